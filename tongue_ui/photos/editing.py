"""What can be done to the photos that are selected in the gallery."""

from collections.abc import Iterable, Sequence

import streamlit as st

from tongue_core.domain.encoding import encode_jpeg
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.study import near_copies, reassigning
from tongue_core.study.cropping import crop_photo
from tongue_core.study.diagnoses import Basis, study_diagnoses
from tongue_core.study.erasing import BACKUPS_WARNING
from tongue_core.study.patient_details import set_consent
from tongue_core.study.photos import Photo, exclude, get_photo, load_pixels, preview_jpeg
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.text import plain

CROP_PREVIEW_SIDE = 720


def selection() -> set[int]:
    return st.session_state["selection"]


def select(photo_ids: Iterable[int]) -> None:
    st.session_state["selection"] = set(photo_ids)
    # The checkboxes take new keys, and with them their new values.
    st.session_state["selection_turn"] = st.session_state.get("selection_turn", 0) + 1


def toggle(photo_id: int) -> None:
    selection().symmetric_difference_update({photo_id})


def render(study: Study, photo_ids: Sequence[int]) -> None:
    with st.container(border=True), shown_errors():
        _assign(study, photo_ids)
        with st.container(horizontal=True):
            with st.popover("Exclude"), st.form("exclude", border=False):
                reason = st.text_input("Reason")
                excluding = st.form_submit_button("Exclude these")
            if excluding:
                with study.transaction():
                    for photo_id in photo_ids:
                        exclude(study, photo_id, reason)
                _done("Excluded from labelling, training and scores.")
            if st.button("Include"):
                _done("Included.", reassigning.include_photos(study, photo_ids))
            for label, consented in (("Consent to publish", True), ("No consent", False)):
                if st.button(label):
                    set_consent(study, photo_ids, consented)
                    _done(f"These photos may {'now' if consented else 'not'} appear in a report.")
            if len(photo_ids) == 1 and st.button("Crop to the mouth"):
                _crop(study, get_photo(study, photo_ids[0]))
        if len(photo_ids) == 1:
            _twins(study, photo_ids[0])


def _assign(study: Study, photo_ids: Sequence[int]) -> None:
    with st.form(f"assign_{st.session_state['selection_turn']}", border=False):
        columns = st.columns([3, 3, 3, 3, 2], vertical_alignment="bottom")
        patient = columns[0].text_input("Patient", placeholder="Unchanged")
        visit = columns[1].text_input("Visit", placeholder="Unchanged")
        name = columns[2].selectbox(
            "Diagnosis", study_diagnoses(study).classes, index=None, placeholder="Unchanged"
        )
        basis = columns[3].selectbox("Basis", [basis.value for basis in reversed(Basis)])
        if not columns[4].form_submit_button("Apply", type="primary", width="stretch"):
            return
    reader = session.current_reader()
    if name and not reader:
        raise TongueMapError(
            "A diagnosis is saved under its reader: type your name under Reader, on the left."
        )
    if not (patient.strip() or visit.strip() or name):
        raise TongueMapError("Give a patient, a visit or a diagnosis to apply.")
    diagnosis = (reader.id, name, Basis(basis)) if name and reader else None
    notes = reassigning.assign(study, photo_ids, patient=patient, visit=visit, diagnosis=diagnosis)
    _done(f"Saved for {counted(len(photo_ids), 'photo')}.", notes)


def _twins(study: Study, photo_id: int) -> None:
    twins = near_copies.near_copies_of(study, photo_id)
    if not twins:
        return
    st.write(
        "This photo is a near copy of these. If the patients are one person, merge them on the Study page."
    )
    with st.container(horizontal=True):
        for twin in twins:
            st.image(
                preview_jpeg(study, twin, 320), plain(f"{twin.name} · {twin.patient} · {twin.side}"), 180
            )
    if st.button("It is not a copy"):
        near_copies.mark_not_a_copy(study, photo_id)
        _done("It no longer counts as a copy.")


@st.dialog("Crop to the mouth", width="medium")
def _crop(study: Study, photo: Photo) -> None:
    picture = st.empty()
    left, right = st.slider("Left and right", 0, photo.width, (0, photo.width))
    top, bottom = st.slider("Top and bottom", 0, photo.height, (0, photo.height))
    st.caption(
        f"The dark part is erased for good, from every reading too. {BACKUPS_WARNING} the whole photo."
    )
    with shown_errors():
        pixels = load_pixels(study, photo, CROP_PREVIEW_SIDE)
        scale = len(pixels) / photo.height
        box = tuple(
            slice(round(start * scale), round(end * scale)) for start, end in ((top, bottom), (left, right))
        )
        shown = pixels // 4
        shown[box] = pixels[box]
        picture.image(encode_jpeg(shown), width=min(600, round(420 * photo.width / photo.height)))
        whole = (bottom - top, right - left) == (photo.height, photo.width)
        if st.button("Crop for good", type="primary", disabled=whole):
            crop_photo(study, photo.id, top, left, bottom, right)
            _done("Cropped.")


def _done(sentence: str, consequences: Sequence[str] = ()) -> None:
    select([])
    conclude(sentence, consequences)
