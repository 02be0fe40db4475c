"""The gallery's dialogs: one photo's details, its near copies, and erasing."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from tongue_core.domain.lesion_records.biopsies import Finding
from tongue_core.domain.sites import Site
from tongue_core.domain.wording import counted
from tongue_core.study.corrections.erasing import Erasure, erase_photos, refuse_to_end_referrals
from tongue_core.study.lesions import biopsies
from tongue_core.study.lesions.moving import biopsies_shown_by
from tongue_core.study.patients import patient_details
from tongue_core.study.patients.people import NO_PATIENT, get_patient
from tongue_core.study.photos import photo_records
from tongue_core.study.photos.conditions import with_ids
from tongue_core.study.photos.photo_records import Photo
from tongue_core.study.readings import blinding
from tongue_core.study.splits.near_copies import mark_not_a_copy, near_copies_of
from tongue_core.study.store import Study
from tongue_core.study.upkeep import background
from tongue_ui import session
from tongue_ui.patient.biopsy_forms import finding_form
from tongue_ui.photos.selection import done
from tongue_ui.widgets.date_field import date_field
from tongue_ui.widgets.notices import shown_errors
from tongue_ui.widgets.patients.patient_form import column_fields, patient_form
from tongue_ui.widgets.text import plain

THUMBNAIL_SIDE = 320
SHOWN_BEFORE_ERASING = 4


@st.dialog("Details", width="medium")
def details(study: Study, photo: Photo) -> None:
    hidden = bool(_hidden(study, [photo]))
    of_photo, of_histology, of_patient = st.tabs(["This photo", "Histology", "Patient"])
    with of_photo, shown_errors():
        _photo_form(study, photo, hidden)
    with of_histology, shown_errors():
        if hidden:
            st.write("Read this photo first, or switch on Show others' readings.")
        else:
            _histology_form(study, photo)
    with of_patient, shown_errors():
        if photo.patient == NO_PATIENT:
            st.write("This photo has no patient yet.")
        else:
            patient_form(study, get_patient(study, photo.patient_id), in_dialog=True)


@st.dialog("Near copies", width="medium")
def near_copies(study: Study, photo: Photo) -> None:
    st.write(
        "The first looks like the others. If their patients are one person, merge them on the Study page."
    )
    _thumbnails(study, [photo, *near_copies_of(study, photo.id)])
    if st.button("It is not a copy"):
        mark_not_a_copy(study, photo.id)
        done("It no longer counts as a copy.")


@st.dialog("Erase for good", width="medium")
def erase(study: Study, photo_ids: Sequence[int]) -> None:
    with shown_errors():
        _thumbnails(
            study, photo_records.select_photos(study, with_ids(photo_ids), limit=SHOWN_BEFORE_ERASING)
        )
        st.write(
            "This is for photos that should never have come in, such as an ID card. Their readings go too, "
            "and a later import leaves them out. It cannot be undone: to keep a photo, exclude it instead."
        )
        refuse_to_end_referrals(study, photo_ids)
        warn_of_running_jobs(study)
        if st.button(f"Erase {counted(len(photo_ids), 'photo')}", type="primary"):
            with st.spinner("Erasing"):
                report_erasure(erase_photos(study, photo_ids))


def warn_of_running_jobs(study: Study) -> None:
    if unfinished := background.unfinished_titles(study):
        st.warning(plain(f"These jobs will have to start from the beginning: {', '.join(unfinished)}."))


def report_erasure(erasure: Erasure) -> NoReturn:
    session.forget_photos()
    said, *consequences = erasure.sentences()
    done(said, consequences)


def _photo_form(study: Study, photo: Photo, hidden: bool) -> None:
    turn = st.session_state["selection_turn"]
    with st.form("photo_details", border=False):
        with st.container(horizontal=True):
            day = date_field("Date of the visit", photo.day, f"date_{photo.id}_{turn}")
            visit = st.text_input("Name of the visit", photo.visit or "")
            sites = list(dict.fromkeys([*filter(None, [photo.site]), *map(str, Site)]))
            site = st.selectbox(
                "Site in the mouth", sites, None, placeholder="Not given", key=_preset("site", photo)
            )
        if photo.date_source:
            st.caption(photo.date_source.sentence)
        columns = patient_details.own_columns(study, photo.id)
        # A table's columns often tell the diagnosis.
        edited = columns if hidden else column_fields(columns, f"photo_{photo.id}_{hash(str(columns))}")
        if st.form_submit_button("Save", type="primary"):
            with study.transaction():
                photo_records.correct_date(study, photo, day)
                photo_records.set_visit(study, photo.id, visit)
                photo_records.set_site(study, photo.id, site)
                patient_details.set_own_columns(study, photo.id, edited)
            done(f"The details of {photo.study_id} are saved.")


def _preset(field: str, photo: Photo) -> str:
    """The key of a list that starts on the photo's value, and can still be emptied."""
    key = f"{field}_{photo.id}_{getattr(photo, field)}"
    st.session_state.setdefault(key, getattr(photo, field))
    return key


def _histology_form(study: Study, photo: Photo) -> None:
    given = biopsies.given_biopsies(study, photo.id)
    st.write("The laboratory's finding outranks every reader's diagnosis of this photo.")
    for biopsy in biopsies_shown_by(study, [photo.id]):
        if biopsy not in given[-1:]:
            st.caption(plain(f"Also on the Patient page: {biopsy}"))

    def save(finding: Finding) -> None:
        if given:
            biopsies.correct_biopsy(study, given[-1].id, finding)
        else:
            biopsies.give_biopsy(study, photo.id, session.named_reader().id, finding)

    if finding_form(study, "histology", given[-1].finding if given else Finding(), save):
        done(f"The biopsy of {photo.study_id} is saved.")
    if given and st.button("Remove histology"):
        biopsies.remove_histology(study, photo.id)
        done(f"The histology that was given for {photo.study_id} is removed.")


def _thumbnails(study: Study, shown: Sequence[Photo]) -> None:
    hidden = _hidden(study, shown)
    with st.container(horizontal=True):
        for photo in shown:
            facts = [photo.study_id if photo.id in hidden else photo.name, photo.patient, photo.subset or ""]
            with shown_errors():
                st.image(
                    photo_records.preview_jpeg(study, photo, THUMBNAIL_SIDE), plain(" · ".join(facts)), 160
                )


def _hidden(study: Study, shown: Sequence[Photo]) -> set[int]:
    return blinding.hidden_from(study, session.current_reader_id(), [photo.id for photo in shown])
