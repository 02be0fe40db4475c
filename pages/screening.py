"""Screening: whether to refer a photo, why, and where the model looked."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui.screening import answer_view, batch
from tongue_ui.session import current_study
from tongue_ui.widgets.answers.pickers import pick_model, pick_subjects
from tongue_ui.widgets.notices import shown_errors

study = current_study()
choices, view = st.columns([1, 3], gap="medium")
with choices:
    st.title("Screening")
    model = pick_model(study, Kind.SCREENING)
    subjects = pick_subjects(study, model, many=True)
    subject = batch.choose(subjects, model) if len(subjects) > 1 else next(iter(subjects), None)
with view, shown_errors():
    if subject:
        answer_view.render(subject, model)
    else:
        st.info("Choose a photo, or upload one or many. Many are listed with the most urgent first.")
    answer_view.describe_model(model)
