"""What every page shows of the phones: that they can connect, and what they have sent."""

import streamlit as st

from tongue_core.api.phone import switch
from tongue_core.api.phone.pairing import Phone
from tongue_core.api.phone.switch import Link
from tongue_core.domain.wording import counted
from tongue_core.study.care.examinations import MissingExamination, get_examination
from tongue_core.study.care.unconfirmed import Unconfirmed, unconfirmed_examinations
from tongue_core.study.corrections.misfiled_examinations import move_examination
from tongue_core.study.patients.erased import has_withdrawn
from tongue_core.study.patients.people import look_up_patient
from tongue_core.study.photos.photo_records import get_photo, preview_jpeg
from tongue_core.study.store import Study
from tongue_ui.navigation import go_to
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.patients.patient_card import patient_card
from tongue_ui.widgets.text import plain

SECONDS_BETWEEN_LOOKS = 2
THUMBNAIL_SIDE = 256


def show_phones(study: Study | None) -> None:
    """Above the page. It looks again by itself only while phones are on."""
    every = SECONDS_BETWEEN_LOOKS if switch.current_link() else None
    st.fragment(_bars, run_every=every)(study)


def _bars(study: Study | None) -> None:
    if link := switch.current_link():
        with st.container(horizontal=True, vertical_alignment="center", key="phones_on"):
            elsewhere = "" if link.study == study else f" for {plain(link.study.name)}"
            st.badge(f"Phones are on{elsewhere}", icon=":material/wifi_tethering:", color="orange")
            for phone in link.pairings.phones:
                _phone(link, phone, is_open_study=link.study == study)
            st.button("Turn off", "phones_off", on_click=switch.turn_off, type="tertiary")
    if study and (waiting := unconfirmed_examinations(study)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"{counted(len(waiting), 'examination')} from a phone came under an id that is taken.")
            if st.button("Say whose it is"):
                st.session_state["confirming"] = waiting[0]
                st.rerun()


def _phone(link: Link, phone: Phone, *, is_open_study: bool) -> None:
    try:
        latest = list(phone.examinations.values())[-1]
        examination = get_examination(link.study, latest.examination_id) if is_open_study else None
    except (IndexError, MissingExamination):
        examination = None
    if examination is None:
        st.caption(phone.name, width="content")
    else:
        words = (
            f"{phone.name}: {plain(examination.patient.code)}, {counted(len(examination.photos), 'photo')}"
        )
        if st.button(words, f"watch_{phone.name}", type="tertiary", help="Watch its photos arrive"):
            go_to("patient", patient=examination.patient.id, examination=examination.id)
    st.button(
        "Drop", f"drop_paired_{phone.name}", on_click=link.pairings.drop, args=(phone,), type="tertiary"
    )


def ask_whose(study: Study) -> None:
    """Outside the bars, whose timer would close a dialog."""
    if waiting := st.session_state.pop("confirming", None):
        _whose(study, waiting)


@st.dialog("Whose examination is this?", width="large")
def _whose(study: Study, waiting: Unconfirmed) -> None:
    with shown_errors():
        examination = get_examination(study, waiting.examination_id)
        theirs, known = st.columns(2)
        theirs.write(f"The phone sent this as **{plain(waiting.typed_id)}**.")
        if photos := [get_photo(study, photo.photo_id) for photo in examination.photos[:6]]:
            theirs.image([preview_jpeg(study, photo, THUMBNAIL_SIDE) for photo in photos], width=120)
        with known:
            code = st.text_input("The person's id", waiting.typed_id, help="Correct it if it was mistyped.")
            if patient := look_up_patient(study, code):
                patient_card(study, "In the study", patient.id)
            elif has_withdrawn(study, code):
                st.warning(
                    "That patient has withdrawn. On the Study page, admit them again, or withdraw "
                    f"{plain(examination.patient.code)} to erase these photos."
                )
                return
            target = plain(patient.code) if patient else f"a new patient, {plain(code)}"
            # The key changes with the id, so a click cannot confirm an id whose patient was never shown.
            if st.button(f"Add it to {target}", f"confirm_{code}", type="primary"):
                move_examination(study, examination.id, code)
                st.rerun()
