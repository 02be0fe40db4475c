import streamlit as st

from tongue_ui import session
from tongue_ui.evidence import review_page

st.title("Review")
review_page.render(session.current_study())
