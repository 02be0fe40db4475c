"""A patient's details; withdrawing one, and admitting one again."""

import uuid

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.study.corrections.erasing import copies_to_delete, withdraw_patient
from tongue_core.study.patients import people
from tongue_core.study.patients.erased import admit_again
from tongue_core.study.patients.patient_details import details_of
from tongue_core.study.photos.conditions import of_patient
from tongue_core.study.photos.photo_records import count_photos
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.photos.dialogs import warn_of_running_jobs
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.patients.patient_form import patient_form
from tongue_ui.widgets.text import plain


def details(study: Study) -> None:
    st.subheader("Details and consent")
    if code := st.text_input("Patient id to look up").strip():
        patient_form(study, people.get_patient(study, people.find_patient(study, code)))


def withdraw(study: Study) -> None:
    st.subheader("Withdraw a patient")
    st.write("This erases their photos, details, readings and answers for good.")
    # A withdrawal empties the session, and the new key then empties the field.
    key = st.session_state.setdefault("withdrawal_field", uuid.uuid4().hex)
    code = st.text_input("Patient id to withdraw", key=key).strip()
    if not code:
        return
    patient = people.get_patient(study, people.find_patient(study, code))
    warn_of_running_jobs(study)
    if merged := people.merged_patients(study, patient.id):
        st.warning(
            plain(f"This erases {', '.join(one.code for one in merged)} too, merged into this patient.")
        )
    if copies := copies_to_delete(study, patient.id):
        names = ", ".join(path.name for path in copies)
        st.warning(plain(f"These hold the patient, and will be deleted from the saved folder: {names}."))
    with st.form(f"withdraw_{patient.id}", border=False):
        sure = st.checkbox(f"Erase {_described(study, patient)}. This cannot be undone.")
        if st.form_submit_button("Withdraw for good"):
            if not sure:
                raise TongueMapError("Tick the box to withdraw the patient.")
            with st.spinner("Withdrawing"):
                done, *notes = withdraw_patient(study, code).sentences()
            session.forget_photos()
            conclude(done, notes)


def admit(study: Study) -> None:
    st.subheader("Admit a patient again")
    st.write(
        "Imports leave a withdrawn patient out. If they have agreed to take part again, type their id here, "
        "and then import their photos."
    )
    with st.form("admit", border=False, clear_on_submit=True):
        code = st.text_input("Patient id to admit")
        if st.form_submit_button("Admit again"):
            if not admit_again(study, [code]):
                raise TongueMapError("No patient with that id has withdrawn: check the id.")
            conclude(f"{code} may be imported again.")


def _described(study: Study, patient: people.Patient) -> str:
    photos = counted(count_photos(study, of_patient(patient.id)), "photo")
    facts = [value for heading, value in details_of(study, patient.id).items() if "name" in heading]
    return f"**{plain(patient.code)}** ({plain(', '.join([*facts, photos]))})"
