"""What an import asks of the study, and what it remembers there."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tongue_core.errors import TongueMapError
from tongue_core.formats.photos.decoding import (
    DICOM_TELLING_BYTES,
    DicomPatient,
    PhotoFacts,
    is_dicom,
    photo_facts,
)
from tongue_core.study.photos.conditions import Condition, of_patient
from tongue_core.study.photos.photo_records import Photo, content_hash, select_photos
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database


def photos_by_hash(study: Database, hashes: Sequence[str]) -> dict[str, Photo]:
    among = Condition("sha256 IN (SELECT value FROM json_each(?))", (json.dumps(hashes),))
    return {photo.sha256: photo for photo in select_photos(study, among)}


def patient_codes(study: Database) -> list[str]:
    return [code for (code,) in study.rows("SELECT code FROM patients")]


def photo_patients(study: Database) -> list[tuple[str, str]]:
    """Each photo's file name and patient id."""
    rows = study.rows("SELECT name, code FROM photos JOIN patients ON patients.id = patient_id")
    return [(name, code) for name, code in rows]


def has_own_classes(study: Database) -> bool:
    """False while the study has neither named its classes nor used the default ones."""
    return bool(study.setting("diagnoses") or study.rows("SELECT 1 FROM diagnoses LIMIT 1"))


def diagnoses_given(study: Database, reading: Reading) -> set[tuple[str, str]]:
    """Each class and basis that this reader has ever entered for this photo."""
    sql = "SELECT diagnosis, basis FROM diagnoses WHERE photo_id = ? AND reader_id = ?"
    return {(name, basis) for name, basis in study.rows(sql, (reading.photo_id, reading.reader_id))}


def digest(value: str) -> str:
    return content_hash(value.encode(errors="replace"))[:16]


def said_before(study: Database, photo_ids: Sequence[int]) -> dict[int, dict[str, str]]:
    """By photo, the `digest` of each thing that `remember` was last given."""
    said: dict[int, dict[str, str]] = defaultdict(dict)
    sql = "SELECT * FROM imported WHERE photo_id IN (SELECT value FROM json_each(?))"
    for photo_id, what, text in study.rows(sql, (json.dumps(photo_ids),)):
        said[photo_id][what] = text
    return said


def remember(study: Database, photo_id: int, said: Mapping[str, str]) -> None:
    with study.transaction() as db:
        rows = [(photo_id, what, digest(value)) for what, value in said.items()]
        db.executemany("INSERT OR REPLACE INTO imported VALUES (?, ?, ?)", rows)


def keep_answers(study: Database, answers: str) -> None:
    """Then `remember` them for each photo, under a key of the caller's choosing."""
    study.write("INSERT OR IGNORE INTO import_answers VALUES (?, ?)", (digest(answers), answers))


def has_answers(study: Database) -> bool:
    return bool(study.rows("SELECT 1 FROM import_answers LIMIT 1"))


def answers_given(study: Database, sha256: str, key: str) -> str | None:
    return study.value(
        """SELECT answers FROM photos JOIN imported ON photo_id = photos.id JOIN import_answers USING (digest)
           WHERE sha256 = ? AND what = ?""",
        (sha256, key),
    )


def forget_patient_facts(study: Database, photo_id: int) -> None:
    """Not even a digest of them follows a photo to another patient, whose own table can then say them."""
    study.write(
        """UPDATE imported SET digest = ''
           WHERE photo_id = ? AND (what IN ('visit', 'histology', 'lesion', 'next review')
               OR what LIKE 'column %' OR what LIKE 'biopsy %')""",
        (photo_id,),
    )


def stored_facts(study: Database, photo: Photo) -> PhotoFacts:
    try:
        return photo_facts(study.photo_path(photo.sha256).read_bytes(), photo.study_id)
    except FileNotFoundError as error:
        raise TongueMapError(f"The file of {photo.study_id} is missing: restore it from a backup.") from error


def dicom_patients(study: Database, patient_id: int) -> dict[DicomPatient, str]:
    """Whom the DICOM files of a patient name, each with one such photo."""
    found = {}
    for photo in select_photos(study, of_patient(patient_id)):
        if _is_dicom(study, photo) and (patient := stored_facts(study, photo).patient):
            found[patient] = f"the study's {photo.study_id}"
    return found


def has_burned_in_text(study: Database, photo: Photo) -> bool:
    """Whether its DICOM file says that the pixels name the patient. A crop keeps that until it is denied."""
    return photo.may_show_name or (_is_dicom(study, photo) and stored_facts(study, photo).burned_in)


def _is_dicom(study: Database, photo: Photo) -> bool:
    path = study.photo_path(photo.sha256)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return is_dicom(file.read(DICOM_TELLING_BYTES))
