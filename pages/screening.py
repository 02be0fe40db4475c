"""Screening: a whole photo's class, whether to refer, and where the model looked."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui.screening import answer_view
from tongue_ui.session import current_study
from tongue_ui.widgets.pickers import pick_model, pick_subjects

study = current_study()
st.title("Screening")
st.caption("This is a research tool. Its answer is not a diagnosis.")
with st.container(horizontal=True):
    model = pick_model(study, Kind.SCREENING)
    subjects = pick_subjects(study, model, many=True)
answer_view.describe_model(model)
if subjects:
    answer_view.render(study, subjects, model)
else:
    st.info("Choose a photo, or upload one or many.")
