"""A study that was made from a colleague's package, and the work in it that goes back."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from tongue_core.study.lesions.photo_lesions import marks_to_send
from tongue_core.study.patients.people import list_readers
from tongue_core.study.readings import reading_log
from tongue_core.study.readings.agreement import REVIEW
from tongue_core.study.readings.diagnoses import Basis
from tongue_core.study.results import reviews
from tongue_core.study.sharing.returned_work import Diagnosis, Judgement, Painting, Piece
from tongue_core.study.storage.database import Database

SENDER = "Sending study"
"""Whose the ground truth is, in a package for review."""


@dataclass(frozen=True)
class Received:
    uid: str
    copy: str
    """Tells two studies that were made from one package apart."""
    colleague: str
    reviewing: bool
    photos: list[int]


def received_package(study: Database) -> Received | None:
    stored = study.setting("package")
    return Received(**stored) if stored else None


def set_received(study: Database, received: Received) -> None:
    study.set_setting("package", asdict(received))


def number_next_photo(study: Database, photo_id: int) -> None:
    """So that a photo keeps the study id that it has in the sending study."""
    with study.transaction() as db:
        db.execute("DELETE FROM sqlite_sequence WHERE name = 'photos'")
        db.execute("INSERT INTO sqlite_sequence VALUES ('photos', ?)", (photo_id - 1,))


def count_drafts(study: Database) -> int:
    return study.value("SELECT count(*) FROM readings WHERE draft")


def has_unsent_work(study: Database) -> bool:
    return _work_done(study) != study.setting("work_packed", [0] * 3)


def note_work_packed(study: Database) -> None:
    if not study.read_only:
        study.set_setting("work_packed", _work_done(study))


def finished_work(study: Database, photo_id: int, received: Received) -> list[Piece]:
    """All that was finished here on one photo, oldest first."""
    names = {reader.id: reader.name for reader in list_readers(study)}
    pieces: list[Piece] = [
        Painting(
            revision.uid,
            names[revision.reading.reader_id],
            (*revision.help, *([REVIEW] if received.reviewing else [])),
            revision.accepted_unedited,
            reading_log.load_boxes(study, revision.id),
            marks_to_send(study, revision.id),
        )
        for revision in reading_log.list_revisions(study, photo_id)
    ]
    pieces += _diagnoses(study, photo_id, received.copy)
    pieces += [
        Judgement(one.uid, names[one.reviewer_id], one.kind, one.verdict, one.comment, one.created_at)
        for one in reviews.list_reviews(study, photo_id)
        # A verdict on the colleague's own labels says nothing about the ground truth that was sent.
        if reviews.author_of(study, one.kind, one.truth_id).name == SENDER
    ]
    return [piece for piece in pieces if piece.reader != SENDER]


def _diagnoses(study: Database, photo_id: int, copy: str) -> Iterator[Diagnosis]:
    """What was taken back goes too, so that an earlier file, merged late, cannot bring it back."""
    for row in study.rows(
        """SELECT diagnoses.*, name,
               diagnoses.id = max(diagnoses.id) OVER theirs AND NOT max(standing) OVER theirs AS cleared
           FROM diagnoses JOIN readers ON readers.id = reader_id WHERE photo_id = ?
           WINDOW theirs AS (PARTITION BY iif(basis = 'histology', 0, reader_id)) ORDER BY diagnoses.id""",
        (photo_id,),
    ):
        uid, basis = f"{copy}-{row['id']}{' ' + row['date'] if row['date'] else ''}", Basis(row["basis"])
        yield Diagnosis(uid, row["name"], row["diagnosis"], basis, row["date"], bool(row["standing"]))
        if not row["standing"]:
            yield Diagnosis(f"{uid} cleared", row["name"], None, basis, None, bool(row["cleared"]))


def _work_done(study: Database) -> list[int]:
    """Numbers that change with each revision, diagnosis or verdict made here."""
    (row,) = study.rows(
        """WITH own AS (SELECT id FROM readers WHERE name != ?) SELECT
               (SELECT count(*) FROM revisions JOIN readings ON readings.id = reading_id
                WHERE reader_id IN own),
               (SELECT count(*) + count(nullif(standing, 1)) FROM diagnoses WHERE reader_id IN own),
               (SELECT count(*) FROM reviews)""",
        (SENDER,),
    )
    return list(row)
