"""Asking, once for a whole import, what its files do not say. Nothing is chosen for the user."""

from dataclasses import replace

import streamlit as st

from tongue_core.exchange.import_choices import IMPORTED, ImportChoices, PatientFrom, Rest
from tongue_core.exchange.meanings import CLASS_WORDS
from tongue_core.exchange.plan import make_plan
from tongue_core.exchange.survey import Survey
from tongue_core.study.diagnoses import Basis, study_diagnoses
from tongue_core.study.people import list_readers
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.widgets.text import plain

_ONE_PATIENT = "All are one patient's"
_PATTERN = "The file name holds the patient id"
_WHOSE = {
    _ONE_PATIENT: "",
    "Each photo is another patient": PatientFrom.PHOTO,
    "Each folder is one patient": PatientFrom.FOLDER,
    _PATTERN: "",
    "I will assign patients in the gallery": PatientFrom.LATER,
}
_RESTS = {
    "Propose the tongue as normal, for me to check": Rest.TONGUE,
    "Other: not tongue": Rest.OTHER,
    "Normal mucosa": Rest.NORMAL,
    "Unsure: leave it out of training and scores": Rest.UNSURE,
}


def ask(study: Study, survey: Survey) -> ImportChoices:
    choices = ImportChoices()
    if any("/" in found.name for found in survey.photos) and not survey.table:
        choices = replace(choices, diagnosis_folders=st.checkbox("The folders are named after diagnoses"))
    if make_plan(study, survey, choices).questions.patients:
        choices = _whose(choices)
    choices = _about_labels(study, survey, choices)
    choices = _about_diagnoses(study, survey, choices)
    if any(step.labels or step.diagnosis for step in make_plan(study, survey, choices).steps):
        reader = session.current_reader()
        first = reader.name if reader and choices.rest == Rest.TONGUE else IMPORTED
        names = list(dict.fromkeys([first, *(known.name for known in list_readers(study))]))
        whose = st.selectbox("Whose labels and diagnoses are these?", names, accept_new_options=True)
        choices = replace(choices, reader=whose or IMPORTED)
    return choices


def _whose(choices: ImportChoices) -> ImportChoices:
    choice = st.radio("Whose photos are these?", list(_WHOSE), index=None)
    if choice == _ONE_PATIENT:
        return replace(choices, patient=st.text_input("Patient id"))
    if choice == _PATTERN:
        hint = "A regular expression. This one takes all before the first dash, underscore or space."
        return replace(choices, patient_from=st.text_input("Pattern", r"^([^-_ ]+)[-_ ]", help=hint))
    return replace(choices, patient_from=_WHOSE.get(choice or "", ""))


def _about_labels(study: Study, survey: Survey, choices: ImportChoices) -> ImportChoices:
    chosen = {
        name: st.selectbox(f"What does “{plain(name)}” mark in the labels?", list(CLASS_WORDS), index=None)
        for name in make_plan(study, survey, choices).questions.classes
    }
    choices = replace(choices, classes={name: word for name, word in chosen.items() if word})
    if all(chosen.values()) and make_plan(study, survey, choices).questions.rest:
        choice = st.radio("The labels mark no normal tongue. What is the rest?", list(_RESTS), index=None)
        choices = replace(choices, rest=_RESTS.get(choice or "", ""))
    return choices


def _about_diagnoses(study: Study, survey: Survey, choices: ImportChoices) -> ImportChoices:
    classes = study_diagnoses(study).classes
    chosen = {
        name: st.selectbox(
            f"Which class is the diagnosis “{plain(name)}”?",
            [*classes, name],
            index=None,
            format_func=lambda option: option if option in classes else "A new class",
        )
        for name in make_plan(study, survey, choices).questions.diagnoses
    }
    choices = replace(choices, diagnoses={name: meant for name, meant in chosen.items() if meant})
    plan = make_plan(study, survey, choices)
    if plan.classes:
        open_classes = [name for name in plan.classes.classes if name not in plan.classes.referable]
        choices = replace(choices, refer=st.multiselect("Which of these mean referral?", open_classes))
    unfounded = (step.found.row for step in plan.steps if step.diagnosis)
    if any(not row or "basis" not in row.fields for row in unfounded):
        bases = [basis.value for basis in reversed(Basis)]
        choices = replace(choices, basis=st.selectbox("What do the diagnoses rest on?", bases))
    return choices
