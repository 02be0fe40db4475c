"""Point map: the lesions in any photo, with blue, green and red dots."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui.navigation import go_to
from tongue_ui.point_map import answer_view
from tongue_ui.session import current_study
from tongue_ui.widgets.answers.pickers import pick_model, pick_one, pick_subjects
from tongue_ui.widgets.notices import shown_errors

study = current_study()
choices, view = st.columns([1, 3], gap="medium")
with choices:
    st.title("Point map")
    model = pick_model(study, Kind.REGIONS)
    subject = pick_one(pick_subjects(study, model))
    if (
        subject
        and subject.photo
        and st.button("Outline and measure", icon=":material/brush:", width="stretch")
    ):
        go_to("label", photo=subject.photo.id, patient=subject.photo.patient_id)
with view, shown_errors():
    if subject:
        answer_view.render(subject, model)
    else:
        st.info("Choose or upload a photo of a mouth, and its lesions will be outlined here.")
