"""The note for a referral letter: one patient's lesions on one printable page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tongue_core.domain.dates import today
from tongue_core.domain.encoding import data_address
from tongue_core.domain.lesion_records.lesion_details import State
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange.destinations import outside
from tongue_core.jobs.following import Step, align_ahead, compare, propose
from tongue_core.reporting.care.note_part import care_part
from tongue_core.reporting.patient import patient_summary
from tongue_core.reporting.patient.lesion_pictures import close_ups, whole_photo
from tongue_core.reporting.patient.patient_summary import (
    PatientSummary,
    biopsy_word,
    follow,
    summarise_patient,
)
from tongue_core.reporting.tables import TEMPLATES
from tongue_core.runtime.files import write_atomically
from tongue_core.study.lesions.lesion_records import LesionRecord, StateAtVisit
from tongue_core.study.lesions.photo_lesions import lesions_of_photo
from tongue_core.study.patients.people import NO_PATIENT, find_patient
from tongue_core.study.photos.visits import written_day
from tongue_core.study.readings.diagnoses import Basis
from tongue_core.study.storage.work_locks import work_lock
from tongue_core.study.store import Study
from tongue_core.study.upkeep.saved_copies import note_copy

Shown = TypeVar("Shown")


@dataclass(frozen=True)
class Room:
    """What each lesion gets, so that all of them share the page."""

    name: str
    pictures: int
    rows: int
    whole_photos: int

    @property
    def with_change(self) -> bool:
        """Whether the table has room for each visit's change."""
        return self.rows > 2


_ROOMS = (Room("wide", 4, 8, 4), Room("shared", 3, 5, 4), Room("tight", 2, 3, 0), Room("columns", 1, 2, 0))


MOST_IN_FULL = 8
"""Beyond this many lesions, the least pressing get a line each, with no picture and no comparison."""
MOST_PROPOSED = 2
"""For how many of the latest unmatched lesions the photos are aligned, to say which they may be."""


@dataclass(frozen=True)
class _Entry:
    title: str
    note: str | None
    findings: list[str]
    biopsies: list[tuple[str, str]]
    """Each one's heading and words."""
    pictures: list[tuple[str, str]]
    """Each one's address and caption."""
    rows: list[list[str]]
    left_out: int


def note_html(
    study: Study, patient_id: int, reader_id: int | None = None, *, print_button: bool = False
) -> str:
    summary = summarise_patient(study, patient_id, reader_id)
    if summary.patient.code == NO_PATIENT or not (summary.visits or summary.examinations):
        raise TongueMapError(f"{summary.patient.code} has no photos to write a note from: add some first.")
    if summary.hidden:
        raise TongueMapError(
            "A note holds every lesion, and some readings are hidden from you: show others' readings first."
        )
    room = _ROOMS[sum(len(summary.records) > most for most in (1, 2, 4))]
    latest = summary.visits[-1] if summary.visits else None
    latest_photos = latest.photos if latest else ()
    care = care_part(study, summary.patient.id, summary.examinations)
    # Histology is printed once, with its biopsy.
    diagnoses = {
        f"{visit.title}, {photo.diagnosis} ({photo.basis})": None
        for visit in summary.visits
        for photo in visit.photos
        if photo.diagnosis and photo.basis != Basis.HISTOLOGY
    }
    in_full, doubts = _most_pressing(summary), _doubts_about_matches(study, summary)
    align_ahead(study, _compared(study, summary, in_full, room))
    answers = {
        f"{name}: {answer}": None
        for photo in latest_photos
        for name, answer in patient_summary.stored_summaries(study, photo, reader_id).items()
    }
    return TEMPLATES.get_template("note.html").render(
        summary=summary,
        room=room,
        entries=[
            _entry(study, summary, record, room, doubts.get(record.id, []))
            for record in summary.records
            if record.id in in_full
        ],
        briefs=[
            _brief(study, summary, record, doubts.get(record.id, []))
            for record in summary.records
            if record.id not in in_full
        ],
        latest=latest,
        photos=[
            data_address(whole_photo(study, photo, lesions_of_photo(study, photo)))
            for photo in [one for one in latest_photos if one.id not in care.photo_ids][: room.whole_photos]
        ],
        care=care,
        diagnoses=list(diagnoses),
        answers=list(answers),
        counted=counted,
        today=written_day(today()),
        synthetic=study.synthetic,
        print_button=print_button,
    )


def write_note(study: Study, code: str, destination: Path | str) -> None:
    """It replaces an earlier note on this patient, and no other file."""
    path = outside(study, destination)
    if path.suffix.casefold() not in (".html", ".htm"):
        raise TongueMapError(
            f"A note is a web page, which a browser can print as PDF: name it *.html, not {path.name}."
        )
    with work_lock(study):
        patient_id = find_patient(study, code)
        html = note_html(study, patient_id)
        if path.exists() and not (path.is_file() and _opening(path.read_bytes()) == _opening(html.encode())):
            raise TongueMapError(
                f"{destination} exists, and is no note on this patient: give a new file name."
            )
        write_atomically(path, html.encode())
        note_copy(study, path, patient_ids=[patient_id])


def _opening(page: bytes) -> bytes | None:
    """A note's heading, which names its patient."""
    heading = re.search(rb"<h1>Oral lesion note: .*</h1>", page)
    return heading and heading[0]


def _most_pressing(summary: PatientSummary) -> set[int]:
    """The ids of the lesions that are shown in full: those with a biopsy, and then those seen last."""
    biopsied = {biopsy.lesion_id for biopsy in summary.biopsies}
    places = {photo.id: place for place, photo in enumerate(summary.photos)}
    ranked = sorted(summary.records, key=lambda one: (one.id in biopsied, places[one.outlines[-1].photo.id]))
    return {record.id for record in ranked[-MOST_IN_FULL:]}


def _compared(study: Study, summary: PatientSummary, in_full: set[int], room: Room) -> Iterator[Step]:
    """The steps whose change the note states."""
    for course in (follow(study, summary, record) for record in summary.records if record.id in in_full):
        yield from _first_and_last(course.steps, room.rows) if room.with_change else course.steps[-1:]
        yield from filter(None, [course.overall])


def _entry(
    study: Study, summary: PatientSummary, record: LesionRecord, room: Room, doubts: list[str]
) -> _Entry:
    course = follow(study, summary, record)
    pictured = [step.later for step in _first_and_last(course.steps, room.pictures)]
    steps = {id(step.later.visit): step for step in course.steps}
    rows = [
        _row(study, state, steps.get(id(state.visit)), room)
        for state in _first_and_last(record.states, room.rows)
    ]
    return _Entry(
        record.title,
        record.details.note,
        [*course.changes, *course.standing, *doubts],
        [(biopsy_word(biopsy), str(biopsy)) for biopsy in summary.biopsies_of(record)],
        [
            (data_address(jpeg), one.visit.title + ("" if one.size else ", no scale"))
            for jpeg, one in zip(close_ups(study, pictured), pictured, strict=True)
        ],
        rows,
        len(record.states) - len(rows),
    )


def _brief(study: Study, summary: PatientSummary, record: LesionRecord, doubts: list[str]) -> _Entry:
    course = follow(study, summary, record)
    biopsies = [(biopsy_word(biopsy), str(biopsy)) for biopsy in summary.biopsies_of(record)]
    return _Entry(
        record.title, record.details.note, [course.size, *course.standing, *doubts], biopsies, [], [], 0
    )


def _doubts_about_matches(study: Study, summary: PatientSummary) -> dict[int, list[str]]:
    """By the record's id. Without them, one lesion that has grown would read as two that have not."""
    unmatched = summary.unmatched
    doubts = {
        one.id: ["Nobody has confirmed yet whether this is an earlier lesion again."] for one in unmatched
    }
    for record in unmatched[-MOST_PROPOSED:]:
        if (proposal := propose(study, record, summary.records)) and (match := proposal.match):
            first = record.outlines[0]
            doubts[record.id] = [
                f"This may be lesion {match.record.number} again: nobody has confirmed it yet."
            ]
            if (change := compare(study, match.source, first)).ratio:
                period = f"from {match.source.visit.title} to {first.visit.title}"
                doubts[record.id][0] += f" If it is, then {period}, {change.phrase}."
    return doubts


def _row(study: Study, state: StateAtVisit, step: Step | None, room: Room) -> list[str]:
    said = [patient_summary.size_phrase(step.later)] if step else []
    said += [state.state] if not step or state.state is not State.PRESENT else []
    said += [state.appearance] if state.appearance else []
    change = ""
    if step and step.earlier and room.with_change and step.change:
        change = step.change.verdict
        change += f" since {step.earlier.visit.title}" if step.change.ratio else ""
    who = patient_summary.outlined_by(study, step.later.photo) if step else ""
    return [state.visit.title, ", ".join(said), change, who]


def _first_and_last(things: Sequence[Shown], most: int) -> list[Shown]:
    """The first and the latest, or only the latest if there is room for one."""
    if len(things) <= most or most == 1:
        return list(things[-most:])
    return [things[0], *things[1 - most :]]
