import streamlit as st

from tongue_ui import session
from tongue_ui.metrics import page

st.title("Metrics")
page.render(session.current_study())
