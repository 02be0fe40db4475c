import streamlit as st

from tongue_ui import session
from tongue_ui.label.desk import show_desk
from tongue_ui.navigation import stop_with_next_step

study = session.current_study()
has_photos = study.rows("SELECT 1 FROM photos LIMIT 1")
if not has_photos or not session.current_reader():
    st.title("Label")
if not has_photos:
    stop_with_next_step("There are no photos to label yet. Add some first.", "photos")

photo = st.query_params.get("photo", "")
show_desk(
    study,
    session.require_reader(),
    int(photo) if photo.isdecimal() else None,
    adjudication="adjudicate" in st.query_params,
)
