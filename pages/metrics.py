import streamlit as st

from tongue_ui import session
from tongue_ui.evidence import metrics_page

st.title("Metrics")
metrics_page.render(session.current_study())
