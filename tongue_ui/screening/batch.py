"""Many photos as one list, the most urgent first."""

from collections.abc import Sequence

import streamlit as st

from tongue_core.domain.lesion_kinds import KINDS, likeliest_kinds
from tongue_core.errors import TongueMapError
from tongue_core.jobs.predicting import AnyModel
from tongue_core.reporting.answers.answer_summaries import Summary, unassessed, urgency_csv
from tongue_core.runtime.error_log import explain
from tongue_ui.widgets.answers.pickers import LISTED_PHOTOS, keep_chosen
from tongue_ui.widgets.answers.subjects import Subject
from tongue_ui.widgets.text import plain

LIST_HEIGHT = 300


def choose(subjects: Sequence[Subject], model: AnyModel) -> Subject:
    screened = sorted(zip(subjects, _screen(subjects, model), strict=True), key=lambda pair: -pair[1].urgency)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.write(f"**{sum(summary.refer for _, summary in screened)} of {len(screened)}** need a clinician.")
        table = urgency_csv((subject.name, summary) for subject, summary in screened)
        st.download_button("CSV", table, "screening.csv", icon=":material/download:", on_click="ignore")
    shown = screened[:LISTED_PHOTOS]
    labels = [
        f"**{number}. {summary.headline}:** {plain(subject.title)}"
        for number, (subject, summary) in enumerate(shown, 1)
    ]
    place = st.container(height=LIST_HEIGHT).radio(
        "Photos by urgency",
        range(len(shown)),
        format_func=labels.__getitem__,
        captions=[_caption(summary) for _, summary in shown],
        key=f"urgency_{hash(tuple(subject.question(model) for subject in subjects))}",
        label_visibility="collapsed",
    )
    if len(shown) < len(screened):
        st.caption(f"These are the {len(shown)} most urgent. The CSV has all {len(screened):,}.")
    keep_chosen(subjects, screened[place][0])
    return screened[place][0]


def _caption(summary: Summary) -> str:
    likeliest = [f"Looks like {KINDS[kind].words}." for kind in likeliest_kinds(summary.looks_like)[:1]]
    return plain(" ".join([summary.detail, *likeliest]))


def _screen(subjects: Sequence[Subject], model: AnyModel) -> list[Summary]:
    """Each file is answered once, even if a click interrupts the page."""
    known: dict[tuple[str, ...], Summary] = st.session_state.setdefault("screened", {})
    bar = st.empty()
    for done, subject in enumerate(subjects):
        if (question := subject.question(model)) not in known:
            bar.progress(done / len(subjects), f"Looking at photo {done + 1} of {len(subjects)}")
            try:
                known[question] = subject.predict(model).summary
            except (TongueMapError, OSError) as error:
                known[question] = unassessed(explain(error))
    bar.empty()
    return [known[subject.question(model)] for subject in subjects]
