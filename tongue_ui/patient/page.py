"""The frame of the Patient page, and its views."""

from functools import partial

import streamlit as st

from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.reporting.patient.note import note_html
from tongue_core.reporting.patient.patient_summary import PatientSummary, summarise_patient
from tongue_core.study.browsing.clinicians import is_second_reader
from tongue_core.study.patients.people import get_patient
from tongue_core.study.readings import blinding
from tongue_core.study.store import Study
from tongue_ui import session
from tongue_ui.examination import address, listing, screen
from tongue_ui.navigation import go_to
from tongue_ui.patient import adding, comparing, finding, lesions, visits
from tongue_ui.patient.biopsy_forms import biopsy_line
from tongue_ui.widgets.blinding_switch import blinding_switch
from tongue_ui.widgets.outcomes import show_outcome
from tongue_ui.widgets.patients.patient_form import patient_form
from tongue_ui.widgets.text import plain

VIEWS = ("Lesions", "Visits", "Examinations", "Plan", "Compare", "Note", "About")
LESIONS, VISITS, EXAMINATIONS, PLAN, COMPARE, NOTE, ABOUT = VIEWS
SECONDS_BETWEEN_CHECKS = 3


def render(study: Study) -> None:
    if asked := address.asked_for():
        screen.render(study, asked)
        return
    patient_id = _chosen_patient(study)
    if patient_id is None:
        finding.render(study)
        return
    reader_id = session.current_reader_id()
    summary = summarise_patient(study, patient_id, reader_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(plain(summary.patient.code), width="stretch")
        st.button(
            "Another patient",
            on_click=finding.choose,
            args=(None,),
            type="tertiary",
            icon=":material/search:",
        )
        if st.button("Add photos", icon=":material/add_photo_alternate:"):
            adding.dialog(study, summary.patient.code)
        st.button("Examine", on_click=address.show_start, args=(patient_id,), type="primary")
    with st.container(horizontal=True, vertical_alignment="center"):
        key = f"patient_view_{patient_id}"
        without_lesions = EXAMINATIONS if summary.examinations else VISITS
        st.session_state.setdefault(key, LESIONS if summary.records or summary.biopsies else without_lesions)
        view = st.segmented_control("View", VIEWS, required=True, key=key, label_visibility="collapsed")
        facts = [*summary.details.values(), counted(len(summary.visits), "visit")]
        st.caption(plain(" · ".join(facts)), width="stretch")
        if is_second_reader(study, reader_id) and (
            summary.hidden or not blinding.reads_blind(study, reader_id)
        ):
            blinding_switch(study)
    show_outcome()
    if view == ABOUT:
        with st.container(width=640):
            patient_form(study, summary.patient)
    elif view == EXAMINATIONS:
        listing.show_examinations(study, summary)
    elif view == PLAN:
        listing.show_plans(study, summary)
    elif view == NOTE and (summary.visits or summary.examinations):
        _note(study, summary, reader_id)
    elif not summary.visits:
        st.info("This patient has no photos, or only excluded ones. Add today's.")
        for biopsy in summary.biopsies:
            biopsy_line(study, biopsy, summary.biopsy_heading(biopsy))
    elif view == COMPARE:
        comparing.render(study, summary)
    else:
        _what_is_missing(summary)
        (lesions if view == LESIONS else visits).render(study, summary)


def _chosen_patient(study: Study) -> int | None:
    """The address keeps the patient through a reload, and the session through a visit to another page."""
    if (asked := st.query_params.get("patient", "")).isdecimal():
        st.session_state["patient"] = int(asked[:18])
    try:
        chosen = get_patient(study, st.session_state.get("patient") or 0).id
    except TongueMapError:
        chosen = None
    finding.choose(chosen)
    return chosen


def _what_is_missing(summary: PatientSummary) -> None:
    if summary.hidden:
        st.info(
            f"Others' readings of {counted(len(summary.hidden), 'photo')} are hidden, so that you can read "
            "blind. Switch on “Show others' readings” to see their lesions."
        )
    for photo in summary.unfinished:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Finish the correction", f"finish_{photo.id}", icon=":material/edit_note:"):
                go_to("label", photo=photo.id, patient=summary.patient.id)
            st.caption(
                plain(f"A photo of {summary.visit_of(photo).title} was changed on Label and not finished.")
            )
    if waiting := summary.not_outlined:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(f"Outline {counted(len(waiting), 'photo')}", icon=":material/brush:"):
                go_to("label", photo=waiting[0].id, patient=summary.patient.id)
            st.caption("A lesion is measured and followed once it is outlined.")


def _note(study: Study, summary: PatientSummary, reader_id: int | None) -> None:
    patient = summary.patient
    with st.spinner("Writing the note"):
        printable = note_html(study, patient.id, reader_id, print_button=True)
    # Written at the click, so that a tab which was left open cannot give the note of a withdrawn patient.
    saved = partial(note_html, study, patient.id, reader_id, print_button=False)
    sheet, beside = st.columns([4, 1])
    sheet.iframe(printable, alt="The note")
    beside.download_button(
        "Download the note", saved, f"note-{patient.study_id}.html", "text/html", icon=":material/download:"
    )
    beside.caption("The note names the patient. Keep it as you would any clinical letter.")
    _leave_when_gone(study, patient.id)


@st.fragment(run_every=SECONDS_BETWEEN_CHECKS)
def _leave_when_gone(study: Study, patient_id: int) -> None:
    """The note can be printed with no click that the server hears of."""
    try:
        get_patient(study, patient_id)
    except TongueMapError:
        st.rerun()
