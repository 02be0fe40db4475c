"""Backup, restore and check; merging and withdrawing patients."""

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange import backups
from tongue_core.study import background, erasing, preferences, reassigning
from tongue_core.study.checking import check_job
from tongue_core.study.people import find_patient
from tongue_core.study.photos import count_photos
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.study import JOBS
from tongue_ui.widgets.outcomes import conclude
from tongue_ui.widgets.text import plain
from tongue_ui.widgets.typed_paths import ask_destination, take_destination, typed_path


def back_up(study: Study) -> None:
    st.subheader("Back up")
    st.write(
        "One file with every photo, reading and model. It names the patients: keep it on an encrypted disk."
    )
    file = ask_destination(study, "New file, best on another disk", "backup", ".zip")
    if st.button("Back up now", type="primary"):
        background.start(study, "Backing up", JOBS, backups.back_up, destination=take_destination(file))
        st.rerun()
    st.subheader("Check")
    st.write(f"Read all of the study in {plain(study.folder)}, and report anything missing or damaged.")
    if st.button("Check the study"):
        background.start(study, "Checking", JOBS, check_job)
        st.rerun()


def restore(_study: Study) -> None:
    st.subheader("Restore")
    st.write("A backup comes back as a new study. The open one is not touched.")
    with st.form("restore", border=False):
        file = st.text_input("Backup file on this computer")
        name = st.text_input("Name for the restored study")
        if st.form_submit_button("Restore and open"):
            with st.spinner("Restoring"):
                restored, faults = backups.restore(typed_path(file), preferences.default_study_folder(name))
            session.switch_study(restored)
            conclude(f"Restored as {restored.name}, which is now open.", faults)


def merge(study: Study) -> None:
    st.subheader("Merge two patients")
    st.write("For one person under two ids. If they were on both sides of a split, they go to training.")
    with st.form("merge_patients", border=False):
        code = st.text_input("Patient id to give up")
        into = st.text_input("Patient id to keep")
        if st.form_submit_button("Merge patients"):
            conclude(f"{code} is now part of {into}.", reassigning.merge_patients(study, code, into))


def withdraw(study: Study) -> None:
    st.subheader("Withdraw a patient")
    st.write(
        "Removes their photos, readings, predictions and thumbnails for good. Running jobs are cancelled."
    )
    code = st.text_input("Patient id to withdraw").strip()
    if not code:
        return
    count = count_photos(study, "photos.patient_id = :id", {"id": find_patient(study, code)})
    with st.form(f"withdraw_{code}", border=False):
        sure = st.checkbox(f"Erase {plain(code)} and their {counted(count, 'photo')}. This cannot be undone.")
        if st.form_submit_button("Withdraw for good"):
            if not sure:
                raise TongueMapError("Tick the box to withdraw the patient.")
            with st.spinner("Withdrawing"):
                done, *notes = erasing.withdraw_patient(study, code).sentences()
            # The session holds their id, and may hold their photos in a preview or an upload.
            session.switch_study(study)
            st.cache_data.clear()
            conclude(done, notes)
