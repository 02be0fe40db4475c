"""Readers' finished diagnoses, and a photo's histology, which outranks them and follows from its biopsies."""

from dataclasses import dataclass
from enum import StrEnum

from tongue_core.domain.examples import Diagnoses
from tongue_core.domain.readings.strokes import Action, Entry, Opinion, opinion_of
from tongue_core.errors import TongueMapError
from tongue_core.study.classes import known_class, merged_classes, set_classes, study_diagnoses
from tongue_core.study.readings import reading_log, send_backs
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database, now

_OPINION = "(basis != 'histology')"


class Basis(StrEnum):
    HISTOLOGY = "histology"
    CLINICAL = "clinical"
    PHOTO_ONLY = "photo only"


@dataclass(frozen=True)
class Histology:
    """A laboratory's finding for a photo. It is nobody's reading."""

    diagnosis: str
    date: str | None
    """As 2025-03-31."""


def merge_classes(study: Database, name: str, into: str) -> int:
    """Make two classes one, in every reading and all histology. Gives how many photos change class.

    The old diagnoses are kept as history, so that scores which were frozen on them stay as they are.
    """
    with study.transaction() as db:
        old, new = known_class(study, name), known_class(study, into)
        if old == new:
            raise TongueMapError("Merging needs two different classes: choose two.")
        known = study_diagnoses(study)
        if old in known.referable and new not in known.referable:
            raise TongueMapError(
                f"{old!r} means referral and {new!r} does not: make them agree before merging."
            )
        changed = study.value(
            "SELECT count(*) FROM photos JOIN diagnoses ON diagnoses.id = diagnosis_id WHERE diagnosis = ?",
            (old,),
        )
        # All that stands on those photos is said again in its order, since the latest word wins.
        rows = study.rows(
            """SELECT id, photo_id FROM diagnoses WHERE standing
               AND photo_id IN (SELECT photo_id FROM diagnoses WHERE standing AND diagnosis = ?)
               ORDER BY id""",
            (old,),
        )
        for row_id, photo_id in rows:
            said_again = study.write(
                """INSERT INTO diagnoses
                   (photo_id, reader_id, diagnosis, basis, adjudication, date, created_at)
                   SELECT photo_id, reader_id, iif(diagnosis = ?, ?, diagnosis), basis, adjudication, date,
                       created_at FROM diagnoses WHERE id = ?""",
                (old, new, row_id),
            )
            db.execute("UPDATE diagnoses SET standing = 0 WHERE id = ?", (row_id,))
            db.execute(
                "UPDATE photos SET diagnosis_id = ? WHERE id = ? AND diagnosis_id = ?",
                (said_again, photo_id, row_id),
            )
        db.execute(
            "UPDATE log SET entry = json_set(entry, '$[7][0]', ?) WHERE json_extract(entry, '$[7][0]') = ?",
            (new, old),
        )
        db.execute("UPDATE biopsies SET diagnosis = ? WHERE diagnosis = ?", (new, old))
        merged = {was: new if became == old else became for was, became in merged_classes(study).items()}
        study.set_setting("merged_classes", {**merged, old: new})
        kept = Diagnoses.of([each for each in known.classes if each != old], known.roles)
        set_classes(study, kept.classes, kept.roles)
        return changed


def add_diagnosis(
    study: Database,
    photo_id: int,
    reader_id: int,
    diagnosis: str,
    basis: Basis,
    *,
    adjudication: bool = False,
) -> None:
    """Give a diagnosis that counts at once, as an import does. Paint that is a draft stays a draft."""
    if basis == Basis.HISTOLOGY:
        raise TongueMapError("Histology is nobody's diagnosis: enter it as a biopsy.")
    reading = Reading(photo_id, reader_id, adjudication)
    with study.transaction():
        opinion = Opinion(known_class(study, diagnosis), basis)
        if opinion != opinion_of(reading_log.load_log(study, reading)):
            reading_log.append(study, reading, [Entry(Action.DIAGNOSE, opinion=opinion)])
        count_opinion(study, reading, opinion)


def overrule(study: Database, photo_id: int, reader_id: int, diagnosis: str, basis: Basis) -> None:
    """Set a photo's diagnosis outright. Over anything but the reader's own reading, it is an adjudication."""
    with study.transaction():
        leading = _leading_opinion(study, photo_id)
        over = leading is not None and leading[1] != Reading(photo_id, reader_id)
        add_diagnosis(study, photo_id, reader_id, diagnosis, basis, adjudication=over)


def count_opinion(study: Database, reading: Reading, opinion: Opinion | None) -> None:
    """Make this the reading's finished diagnosis, or with None leave it without one."""
    with study.transaction():
        opinion = opinion and Opinion(known_class(study, opinion.diagnosis), opinion.basis)
        leading = _leading_opinion(study, reading.photo_id)
        # An adjudication that is finished again outranks those made since.
        reasserted = opinion and reading.adjudication and leading and leading[1] != reading
        if reasserted or opinion != reading_log.finished_opinion(study, reading):
            study.write(
                f"""UPDATE diagnoses SET standing = 0
                    WHERE photo_id = ? AND reader_id = ? AND adjudication = ? AND {_OPINION}""",
                reading.key,
            )
            if opinion:
                _insert(study, reading, opinion)
            _settle_ground_truth(study, reading.photo_id)
            reading_log.update_draft(study, reading)
        send_backs.answer(study, reading.photo_id, reading.answers_for, "screening")


def own_diagnosis(study: Database, photo_id: int, reader_id: int) -> Opinion | None:
    return reading_log.finished_opinion(study, Reading(photo_id, reader_id))


def diagnosing_reading(study: Database, photo_id: int) -> Reading | None:
    """Whose diagnosis is the ground truth, unless there is histology."""
    leading = _leading_opinion(study, photo_id)
    return leading[1] if leading else None


def keep_histology(study: Database, photo_id: int, histology: Histology | None, reader_id: int = 0) -> None:
    """Only for `lesions.histology`, which derives it. `reader_id` is whoever entered the biopsy."""
    with study.transaction():
        known, where = histology_of(study, photo_id), f"photo_id = ? AND standing AND NOT {_OPINION}"
        if known and histology and known.diagnosis == histology.diagnosis:
            # The ground truth is the same, so no model or score turns stale.
            study.write(f"UPDATE diagnoses SET date = ? WHERE {where}", (histology.date, photo_id))
            return
        # The date is the patient's, and the photo may be leaving them.
        study.write(f"UPDATE diagnoses SET standing = 0, date = NULL WHERE {where}", (photo_id,))
        if histology:
            opinion = Opinion(histology.diagnosis, Basis.HISTOLOGY)
            _insert(study, Reading(photo_id, reader_id), opinion, histology.date)
            send_backs.answer(study, photo_id, None, "screening")
        _settle_ground_truth(study, photo_id)


def histology_of(study: Database, photo_id: int) -> Histology | None:
    rows = study.rows(
        f"SELECT diagnosis, date FROM diagnoses WHERE photo_id = ? AND standing AND NOT {_OPINION}",
        (photo_id,),
    )
    return Histology(*rows[0]) if rows else None


def _insert(study: Database, reading: Reading, opinion: Opinion, date: str | None = None) -> None:
    study.write(
        """INSERT INTO diagnoses (photo_id, reader_id, adjudication, diagnosis, basis, date, created_at)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (*reading.key, *opinion, date, now()),
    )


def _leading_opinion(study: Database, photo_id: int) -> tuple[int, Reading] | None:
    """The latest adjudication's diagnosis, else that of the reader who diagnosed the photo first."""
    rows = study.rows(
        f"""SELECT id, reader_id, adjudication FROM diagnoses AS own
            WHERE photo_id = :photo AND standing AND {_OPINION}
            ORDER BY adjudication * id DESC, (
                SELECT min(id) FROM diagnoses
                WHERE photo_id = :photo AND reader_id = own.reader_id AND NOT adjudication AND {_OPINION})""",
        {"photo": photo_id},
    )
    return (rows[0][0], Reading(photo_id, rows[0][1], bool(rows[0][2]))) if rows else None


def _settle_ground_truth(study: Database, photo_id: int) -> None:
    leading = _leading_opinion(study, photo_id)
    study.write(
        f"""UPDATE photos SET diagnosis_id = coalesce(
                (SELECT id FROM diagnoses WHERE photo_id = :photo AND standing AND NOT {_OPINION}), :opinion)
            WHERE id = :photo""",
        {"photo": photo_id, "opinion": leading[0] if leading else None},
    )
