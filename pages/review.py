import streamlit as st

from tongue_ui import session
from tongue_ui.review import page

st.title("Review")
page.render(session.current_study())
