"""Point map: blue, green and red dots on any photo."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui.point_map import answer_view
from tongue_ui.session import current_study
from tongue_ui.widgets.pickers import pick_model, pick_subjects

study = current_study()
st.title("Point map")
choices, view = st.columns([1, 3], gap="large")
with choices:
    model = pick_model(study, Kind.REGIONS)
    subjects = pick_subjects(study, model, many=False)
with view:
    if subjects:
        answer_view.render(subjects[0], model)
    else:
        st.info("Choose or upload a photo.")
