"""Screening: a whole photo's class, whether to refer, and where the model looked."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui import screening
from tongue_ui.pickers import pick_model, pick_subjects
from tongue_ui.session import current_study

study = current_study()
st.title("Screening")
st.caption("This is a research tool. Its answer is not a diagnosis.")
with st.container(horizontal=True):
    model = pick_model(study, Kind.SCREENING)
    subjects = pick_subjects(study, model, many=True)
screening.describe_model(model)
if subjects:
    screening.render(study, subjects, model)
else:
    st.info("Choose a photo, or upload one or many.")
