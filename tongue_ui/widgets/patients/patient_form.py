"""A patient's id, details and consent, to see and to correct."""

from collections.abc import Mapping, Sequence

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.study.corrections.reassigning import rename_patient
from tongue_core.study.patients import patient_details, people
from tongue_core.study.patients.people import Patient
from tongue_core.study.photos.conditions import CONSENTED, of_patient
from tongue_core.study.photos.photo_records import count_photos, select_photo_ids
from tongue_core.study.store import Study
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.patients.merged_patients import list_merged
from tongue_ui.widgets.text import plain


def patient_form(study: Study, patient: Patient, *, in_dialog: bool = False) -> None:
    """The page must call `show_outcome`."""
    details, aliases = patient_details.details_of(study, patient.id), people.aliases_of(study, patient.id)
    photo_ids = select_photo_ids(study, of_patient(patient.id))
    consented = count_photos(study, of_patient(patient.id) & CONSENTED)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write(f"Consent to publish: {consented} of {counted(len(photo_ids), 'photo')}")
        if consented < len(photo_ids) and st.button("Consent for all"):
            patient_details.set_consent(study, photo_ids, True)
            conclude(f"The photos of {patient.code} may now appear in a report.")
        if consented and st.button("Take consent back"):
            patient_details.take_consent_back(study, patient.id)
            conclude(f"No photo of {patient.code} will appear in a new report.")
    list_merged(study, people.merged_patients(study, patient.id), "own", in_dialog=in_dialog)
    # The key follows what is stored, so that a change made in another tab shows here.
    key = f"patient_{patient.id}_{hash((patient.code, *details.items(), *aliases))}"
    with st.form(key, border=False):
        with st.container(horizontal=True):
            code = st.text_input("Patient id", patient.code, key=f"{key}_id")
            kept = st.multiselect("Earlier ids", aliases, aliases, key=f"{key}_ids") if aliases else []
        edited = column_fields(details or {"name": "", "date of birth": ""}, key)
        if st.form_submit_button("Save details", type="primary"):
            with study.transaction():
                for alias in set(aliases) - set(kept):
                    people.forget_alias(study, alias)
                if code.strip() != patient.code:
                    rename_patient(study, patient.id, code)
                patient_details.set_details(study, patient.id, edited)
            conclude(f"The details of {code.strip()} are saved.")


def column_fields(columns: Mapping[str, str], key: str) -> dict[str, str]:
    """Inside a form, a field for each heading and a pair for one more. An emptied field is removed."""
    edited = {}
    for pair in _in_pairs(list(columns)):
        for heading, place in zip(pair, st.columns(2), strict=False):
            edited[heading] = place.text_input(
                plain(heading.capitalize()), columns[heading], key=f"{key}_of_{heading}"
            )
    left, right = st.columns(2)
    heading = left.text_input("Another heading", key=f"{key}_heading")
    value = right.text_input("Its value", key=f"{key}_value")
    return edited | ({heading: value} if value.strip() else {})


def _in_pairs(headings: Sequence[str]) -> list[Sequence[str]]:
    return [headings[start : start + 2] for start in range(0, len(headings), 2)]
