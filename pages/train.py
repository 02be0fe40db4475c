"""Train: one button for each kind of model, and the published recipes folded away."""

import streamlit as st

from tongue_core.study.models import Kind
from tongue_ui.session import current_study
from tongue_ui.train import defaults, reproduce
from tongue_ui.widgets.job_panel import show_jobs

study = current_study()
st.title("Train")
st.caption("Test patients take no part. Training goes on if you leave this page or close the tab.")
with st.container():
    show_jobs(study, defaults.JOB_GROUP)
for column, kind in zip(st.columns(2, border=True), Kind, strict=True):
    with column:
        defaults.offer_training(study, kind)
papers = st.expander("Reproduce the papers", key="papers", on_change="rerun")
if papers.open:
    with papers:
        reproduce.render(study)
defaults.list_trained(study)
