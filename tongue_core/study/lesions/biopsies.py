"""A patient's biopsies. Each is one record, and stays with the lesion or photos that it was entered on."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

from tongue_core.domain.dates import past_day
from tongue_core.domain.lesion_records.biopsies import Finding, Grade, read_finding
from tongue_core.errors import TongueMapError
from tongue_core.study.classes import known_class
from tongue_core.study.lesions.descriptions import record_of
from tongue_core.study.lesions.lesion_records import LesionRecord
from tongue_core.study.lesions.matching import named_lesions
from tongue_core.study.lesions.outlines import SHOWN, photo_outlines
from tongue_core.study.photos.photo_records import get_photo
from tongue_core.study.photos.visits import written_day
from tongue_core.study.storage.database import Database

PENDING = "result = '' AND biopsies.diagnosis ISNULL AND grade ISNULL"
"""SQL for `Finding.is_pending`."""
RECORD = f"""coalesce(
    (SELECT record_id FROM lesions WHERE id = biopsies.lesion_id),
    (SELECT iif(count(DISTINCT record_id) = 1, min(record_id), NULL)
     FROM biopsy_photos JOIN {SHOWN} USING (photo_id) WHERE biopsy_id = biopsies.id))"""
"""SQL for `Biopsy.lesion_id`."""


@dataclass(frozen=True)
class Biopsy:
    id: int
    patient_id: int
    finding: Finding
    lesion_id: int | None
    """The id of its lesion's record. One that was given for photos is of the only lesion that they show."""
    photo_ids: tuple[int, ...]
    """The photos that it was given for, as by a table's row. Usually none, if it was entered on a lesion."""
    reader_id: int

    @property
    def needs_class(self) -> bool:
        """Until it has one, its result does not count as the photos' diagnosis."""
        return not (self.finding.is_pending or self.finding.diagnosis)

    def __str__(self) -> str:
        finding = self.finding
        return f"{finding.words}, {written_day(finding.date)}" if finding.date else finding.words


def patient_biopsies(study: Database, patient_id: int) -> list[Biopsy]:
    """Oldest first."""
    study.settle()
    return stored_biopsies(study, patient_id)


def given_biopsies(study: Database, photo_id: int) -> list[Biopsy]:
    """Those that were given for this photo."""
    return select_biopsies(study, "id IN (SELECT biopsy_id FROM biopsy_photos WHERE photo_id = ?)", photo_id)


def stored_biopsies(study: Database, patient_id: int) -> list[Biopsy]:
    return select_biopsies(study, "patient_id = ?", patient_id)


def select_biopsies(study: Database, where: str, *values: object) -> list[Biopsy]:
    rows = study.rows(
        f"""SELECT *, {RECORD} AS record_id,
                (SELECT json_group_array(photo_id) FROM biopsy_photos WHERE biopsy_id = id) AS photo_ids
            FROM biopsies WHERE {where} ORDER BY date, result, diagnosis, grade, id""",
        values,
    )
    return [
        Biopsy(
            row["id"],
            row["patient_id"],
            Finding(row["result"], row["diagnosis"], row["grade"] and Grade(row["grade"]), row["date"]),
            row["record_id"],
            tuple(sorted(json.loads(row["photo_ids"]))),
            row["reader_id"],
        )
        for row in rows
    ]


def add_biopsy(
    study: Database, record: LesionRecord, reader_id: int, finding: Finding, *, photo_id: int | None = None
) -> int:
    """Enter a biopsy of a lesion, once, and give its id. A result completes one of its date that is pending.

    If a match is taken back, it stays with the outline on `photo_id`, or else the last before its date.
    """
    with study.transaction():
        finding = _checked(study, finding)
        until_then = [one for one in record.outlines if (one.visit.day or "") <= (finding.date or "~")]
        chosen = [one for one in record.outlines if one.photo.id == photo_id]
        lesion_id = (chosen or until_then or record.outlines[:1])[-1].lesion_id
        patient_id = study.value("SELECT patient_id FROM lesions WHERE id = ?", (lesion_id,))
        record_id = record_of(study, lesion_id)
        if not study.rows("SELECT 1 FROM lesion_outlines WHERE lesion_id = ?", (lesion_id,)):
            raise TongueMapError("That photo was moved or erased meanwhile: look at the patient again.")
        for known in patient_biopsies(study, patient_id):
            if known.lesion_id == record_id and known.finding.date == finding.date:
                if known.finding == finding:
                    return known.id
                if known.finding.is_pending:
                    correct_biopsy(study, known.id, finding)
                    return known.id
        return _insert(study, patient_id, lesion_id, finding, reader_id)


def give_biopsy(study: Database, photo_id: int, reader_id: int, finding: Finding) -> int:
    """Enter a result for a photo, outlined or not, in place of any that it was given before.

    Giving it again keeps the class and the grade that someone has added, and "pending" never takes the place
    of that biopsy's result.
    """
    with study.transaction():
        finding, before = _checked(study, finding), given_biopsies(study, photo_id)
        if answered := [
            one for one in before if finding.is_pending and finding.date in (None, one.finding.date)
        ]:
            return answered[-1].id
        biopsy_id = attach_biopsy(study, photo_id, reader_id, finding)
        for earlier in before:
            if earlier.id != biopsy_id:
                take_from_photo(study, earlier, photo_id)
        study.settle()
        return biopsy_id


def attach_biopsy(study: Database, photo_id: int, reader_id: int, finding: Finding) -> int:
    """The same result and date on several of a patient's photos is one biopsy."""
    patient_id = get_photo(study, photo_id).patient_id
    # One that was entered on a lesion already speaks for its photos, and is not tied to this one.
    given = [one for one in stored_biopsies(study, patient_id) if one.photo_ids]
    given.sort(key=lambda one: photo_id not in one.photo_ids)
    if same := next((one for one in given if _same_sample(one.finding, finding)), None):
        biopsy_id, known = same.id, same.finding
        fuller = replace(
            known, diagnosis=finding.diagnosis or known.diagnosis, grade=finding.grade or known.grade
        )
        correct_biopsy(study, biopsy_id, fuller)
    else:
        biopsy_id = _insert(study, patient_id, None, finding, reader_id)
    study.write("INSERT OR IGNORE INTO biopsy_photos VALUES (?, ?)", (biopsy_id, photo_id))
    return biopsy_id


def restore_biopsy(
    study: Database,
    shown_on: int,
    lesion_name: str,
    photo_ids: Sequence[int],
    reader_id: int,
    finding: Finding,
) -> bool:
    """Enter a biopsy from an export: of the named lesion on the photo `shown_on`, for `photo_ids`, or both.

    False if it has neither, because that lesion is not outlined.
    """
    with study.transaction():
        study.settle()
        finding, patient_id = _checked(study, finding), get_photo(study, shown_on).patient_id
        shown = {one.record_id: one.lesion_id for one in photo_outlines(study, shown_on)}
        named = named_lesions(study, min(shown.values()), lesion_name) if shown and lesion_name else []
        record_id = next((record_id for _, record_id in named if record_id in shown), None)
        if not (record_id or photo_ids):
            return False
        for known in stored_biopsies(study, patient_id):
            same = known.photo_ids == tuple(sorted(photo_ids)) and record_id in (None, known.lesion_id)
            # With no date, a pending biopsy and a result may as well be two samples.
            completed = known.finding.is_pending and finding.date and known.finding.date == finding.date
            if same and (completed or known.finding == finding):
                correct_biopsy(study, known.id, finding)
                return True
        biopsy_id = _insert(study, patient_id, shown[record_id] if record_id else None, finding, reader_id)
        for photo_id in photo_ids:
            study.write("INSERT INTO biopsy_photos VALUES (?, ?)", (biopsy_id, photo_id))
        return True


def correct_biopsy(study: Database, biopsy_id: int, finding: Finding) -> None:
    """Enter the result of a pending biopsy, give it a class, or put a mistake right."""
    with study.transaction() as db:
        changed = db.execute(
            "UPDATE biopsies SET result = ?, diagnosis = ?, grade = ?, date = ? WHERE id = ?",
            (*astuple(_checked(study, finding)), biopsy_id),
        )
        if not changed.rowcount:
            raise TongueMapError("That biopsy was removed meanwhile: enter it again.")


def remove_biopsy(study: Database, biopsy_id: int) -> None:
    """Take back a biopsy that was entered by mistake."""
    study.write("DELETE FROM biopsies WHERE id = ?", (biopsy_id,))


def record_histology(
    study: Database, photo_id: int, reader_id: int, diagnosis: str, date: str | None = None
) -> None:
    """Give a photo's biopsy a class where no more is known of it. `reader_id` is whoever enters it."""
    with study.transaction():
        name = known_class(study, diagnosis)
        given = [one.finding for one in given_biopsies(study, photo_id)]
        known = next((one for one in given if one.diagnosis in (None, name)), Finding())
        give_biopsy(study, photo_id, reader_id, replace(known, diagnosis=name, date=date or known.date))


def remove_histology(study: Database, photo_id: int) -> None:
    """Take back the results that were given for a photo. A biopsy of one of its lesions still counts."""
    with study.transaction():
        for biopsy in given_biopsies(study, photo_id):
            take_from_photo(study, biopsy, photo_id)
        study.settle()


def take_from_photo(study: Database, biopsy: Biopsy, photo_id: int) -> None:
    """A biopsy that was given for this photo alone goes with that."""
    values = {"biopsy": biopsy.id, "photo": photo_id}
    study.write("DELETE FROM biopsy_photos WHERE biopsy_id = :biopsy AND photo_id = :photo", values)
    study.write("INSERT INTO unsettled VALUES ('patient', ?, NULL)", (biopsy.patient_id,))
    if biopsy.photo_ids == (photo_id,):
        study.write("DELETE FROM biopsies WHERE id = :biopsy AND lesion_id ISNULL", values)


def _same_sample(known: Finding, finding: Finding) -> bool:
    if finding.result:
        return (known.result.casefold(), known.date) == (finding.result.casefold(), finding.date)
    return known == finding


def _insert(study: Database, patient_id: int, lesion_id: int | None, finding: Finding, reader_id: int) -> int:
    return study.write(
        """INSERT INTO biopsies (patient_id, lesion_id, result, diagnosis, grade, date, reader_id)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (patient_id, lesion_id, *astuple(finding), reader_id),
    )


def _checked(study: Database, finding: Finding) -> Finding:
    written = read_finding(finding.result) if finding.result.strip() else Finding()
    if written is None:
        raise TongueMapError(
            f"{finding.result.strip()!r} is no result: give the laboratory's words, or none yet."
        )
    return Finding(
        written.result,
        known_class(study, finding.diagnosis) if finding.diagnosis else None,
        Grade(finding.grade) if finding.grade else None,
        past_day(finding.date, "biopsy") if finding.date else None,
    )
