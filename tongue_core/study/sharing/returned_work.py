"""The pieces of a colleague's work, and how each is merged into the study that sent the photos."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, TypeAlias

from tongue_core.domain.arrays import Mask
from tongue_core.domain.lesions import Box
from tongue_core.domain.readings.strokes import Action, Entry, Mark, Opinion, mask_entry
from tongue_core.errors import TongueMapError
from tongue_core.study.classes import merged_classes
from tongue_core.study.lesions import biopsies
from tongue_core.study.models import Kind, list_models
from tongue_core.study.patients.people import ensure_reader
from tongue_core.study.photos.photo_records import Photo, get_photo
from tongue_core.study.readings import diagnoses, reading_log
from tongue_core.study.readings.diagnoses import Basis
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.results import reviews
from tongue_core.study.storage.database import Database

SOURCE = "package"


@dataclass(frozen=True)
class Painting:
    """A revision. Its mask travels beside it, as a picture."""

    uid: str
    reader: str
    help: tuple[str, ...]
    accepted_unedited: bool
    boxes: tuple[Box, ...] = ()
    marks: tuple[Mark, ...] = ()
    what: Literal["readings"] = "readings"


@dataclass(frozen=True)
class Diagnosis:
    uid: str
    reader: str
    diagnosis: str | None
    """None takes the reader's diagnosis, or the histology, away."""
    basis: Basis
    date: str | None = None
    standing: bool = True
    """If not, a later piece has taken its place."""
    what: Literal["diagnoses"] = "diagnoses"


@dataclass(frozen=True)
class Judgement:
    """A reviewer's verdict."""

    uid: str
    reader: str
    kind: Kind
    verdict: reviews.Verdict
    comment: str
    created_at: str
    what: Literal["verdicts"] = "verdicts"


Piece: TypeAlias = Painting | Diagnosis | Judgement


class Outcome(StrEnum):
    MERGED = "merged"
    KNOWN = "known"
    SUPERSEDED = "superseded"


@dataclass(frozen=True)
class SentPhoto:
    """A photo as it stood when it was sent."""

    photo_id: int
    sha256: str
    revision_id: int | None
    diagnosis_id: int | None
    model_id: int | None


def sent_photos(study: Database, package_uid: str) -> dict[int, SentPhoto] | None:
    """Those of a package that are still in the study. None if the study sent no such package."""
    if not study.rows("SELECT 1 FROM packages WHERE uid = ?", (package_uid,)):
        return None
    rows = study.rows(
        """SELECT photo_id, sha256, revision_id, diagnosis_id, model_id
           FROM package_photos JOIN packages ON uid = package_uid WHERE uid = ?""",
        (package_uid,),
    )
    return {row[0]: SentPhoto(*row) for row in rows}


def merge_piece(
    study: Database, sent: SentPhoto, piece: Piece, load_mask: Callable[[Photo], Mask]
) -> Outcome:
    """Add one piece, once. Nothing that was done here is overwritten."""
    with study.transaction():
        photo = get_photo(study, sent.photo_id)
        if study.rows("SELECT 1 FROM merged WHERE photo_id = ? AND uid = ?", (photo.id, piece.uid)):
            return Outcome.KNOWN
        reader_id, what = _reader_id(study, photo.id, piece), str(piece.what)
        if isinstance(piece, Painting):
            if photo.sha256 != sent.sha256:
                raise TongueMapError(
                    f"{photo.study_id} was cropped after it was sent: send it to be read again."
                )
            _merge_painting(study, Reading(photo.id, reader_id), piece, load_mask(photo))
        elif isinstance(piece, Judgement):
            _merge_judgement(study, sent, reader_id, piece)
        elif not piece.standing:
            what = Outcome.SUPERSEDED
        elif piece.basis is Basis.HISTOLOGY:
            what = _merge_histology(study, photo, reader_id, piece)
        else:
            _merge_opinion(study, Reading(photo.id, reader_id), piece)
        study.write("INSERT INTO merged VALUES (?, ?, ?, ?)", (photo.id, piece.uid, reader_id, what))
        return Outcome.SUPERSEDED if what == Outcome.SUPERSEDED else Outcome.MERGED


def _merge_painting(study: Database, reading: Reading, piece: Painting, mask: Mask) -> None:
    entry = replace(mask_entry(Action.REPLACE, mask, SOURCE), boxes=piece.boxes, marks=piece.marks)
    reading_log.append(study, reading, [entry])
    reading_log.finish(
        study, reading, help_had=piece.help, accepted_unedited=piece.accepted_unedited, uid=piece.uid
    )


def _merge_opinion(study: Database, reading: Reading, piece: Diagnosis) -> None:
    name = piece.diagnosis and merged_classes(study).get(piece.diagnosis, piece.diagnosis)
    opinion = Opinion(name, piece.basis) if name else None
    reading_log.append(study, reading, [Entry(Action.DIAGNOSE, opinion=opinion, source=SOURCE)])
    diagnoses.count_opinion(study, reading, opinion)


def _merge_histology(study: Database, photo: Photo, reader_id: int, piece: Diagnosis) -> str:
    """A colleague may correct the histology that they gave, but none that was entered here."""
    here = diagnoses.histology_of(study, photo.id)
    theirs = study.rows(
        """SELECT 1 FROM merged JOIN diagnoses USING (photo_id, reader_id)
           WHERE diagnoses.id = ? AND what = 'histology ' || diagnosis""",
        (photo.diagnosis_id,),
    )
    if here and not theirs:
        if piece.diagnosis not in (None, here.diagnosis):
            raise TongueMapError(
                f"The colleague gives other histology for {photo.study_id}, {piece.diagnosis}: "
                "it is left out, so check it against the laboratory's report."
            )
        return Outcome.SUPERSEDED
    if piece.diagnosis:
        biopsies.record_histology(study, photo.id, reader_id, piece.diagnosis, piece.date)
    else:
        biopsies.remove_histology(study, photo.id)
    return f"histology {piece.diagnosis}"


def _merge_judgement(study: Database, sent: SentPhoto, reader_id: int, piece: Judgement) -> None:
    reviews.add_review(
        study,
        sent.photo_id,
        reader_id,
        piece.kind,
        piece.verdict,
        piece.comment,
        model=next((model for model in list_models(study) if model.id == sent.model_id), None),
        truth_id=getattr(sent, piece.kind.truth_column),
        uid=piece.uid,
        created_at=piece.created_at,
    )


def _reader_id(study: Database, photo_id: int, piece: Piece) -> int:
    """Where someone of that name has also read the photo here, both are kept, as two readers."""
    reader_id = ensure_reader(study, piece.reader).id
    read_here = not isinstance(piece, Judgement) and study.rows(
        """SELECT 1 FROM log JOIN readings ON readings.id = reading_id
           WHERE photo_id = :photo AND reader_id = :reader AND NOT adjudication
           AND json_extract(entry, '$[4]') != :source""",
        {"photo": photo_id, "reader": reader_id, "source": SOURCE},
    )
    return ensure_reader(study, f"{piece.reader.strip()} (returned)").id if read_here else reader_id
