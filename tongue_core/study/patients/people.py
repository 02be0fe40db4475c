"""Who is who: patients, under every id that they have had, and readers."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass

from tongue_core.domain.patient_ids import id_key, tidy_id
from tongue_core.errors import TongueMapError
from tongue_core.study.patients.erased import has_withdrawn
from tongue_core.study.storage.database import Database

NO_PATIENT = "(no patient yet)"
"""Holds photos until someone says whose they are. They are excluded meanwhile."""
WAITING = "Waiting for a patient id"
OTHER_IDS = (
    "(SELECT id_key, patient_id FROM aliases UNION ALL SELECT id_key, patient_id FROM merged_patients)"
)
"""SQL for the ids that patients had before a correction or a merge."""


@dataclass(frozen=True)
class Patient:
    id: int
    code: str
    """The clinic's own id."""

    @property
    def study_id(self) -> str:
        return patient_study_id(self.id)


@dataclass(frozen=True)
class MergedPatient:
    """A patient as they were when they were merged into another."""

    id: int
    code: str
    details: dict[str, str]
    into: Patient


@dataclass(frozen=True)
class Reader:
    id: int
    name: str


class PatientIndex:
    """Looks up many ids with one read of the study, by the same rule as `look_up_patient`."""

    def __init__(self, study: Database, key: str | None = None) -> None:
        self._by_key: dict[str, list[Patient]] = defaultdict(list)
        for spelling, patient_id, code in study.rows(
            f"""SELECT * FROM (SELECT id_key, id, code FROM patients UNION ALL
                    SELECT other.id_key, id, code FROM {OTHER_IDS} AS other JOIN patients ON id = patient_id)
                {"" if key is None else "WHERE id_key = :key"} ORDER BY id""",
            {"key": key},
        ):
            self._by_key[spelling].append(Patient(patient_id, code))

    def get(self, code: str) -> Patient | None:
        # An old study can hold two patients whose ids now count as one. The exact spelling tells them apart.
        found = self._by_key.get(id_key(code), [])
        return next((one for one in found if one.code == code.strip()), next(iter(found), None))


def patient_study_id(patient_id: int) -> str:
    """What a patient is called in anything that leaves the study."""
    return f"patient-{patient_id:04d}"


def is_study_id(code: str) -> bool:
    """True of every patient's id in a study that was made from a package or an export."""
    return bool(re.fullmatch(r"patient-\d{4,}", id_key(code)))


def stand_in_code(number: int) -> str:
    """The id of a patient whom an import could not name."""
    return f"Unnamed {number:04d}"


def is_stand_in(code: str) -> bool:
    """Such a patient may also be named after their photo's hash.

    >>> is_stand_in(stand_in_code(7)), is_stand_in("photo d357df72c7"), is_stand_in("007")
    (True, True, False)
    """
    return bool(re.fullmatch(r"Unnamed \d{4,}|photo [0-9a-f]{10}", code))


def look_up_patient(study: Database, code: str) -> Patient | None:
    """The patient whom the clinic calls `code`, or called so before a merge."""
    return PatientIndex(study, id_key(code)).get(code)


def find_patient(study: Database, code: str) -> int:
    if patient := look_up_patient(study, code):
        return patient.id
    raise TongueMapError(f"The study has no patient {code.strip()!r}: check the id on the Photos page.")


def get_patient(study: Database, patient_id: int) -> Patient:
    if code := study.value("SELECT code FROM patients WHERE id = ?", (patient_id,)):
        return Patient(patient_id, code)
    raise TongueMapError(f"The study no longer has {patient_study_id(patient_id)}: choose another patient.")


def ensure_patient(study: Database, code: str) -> int:
    """The id of the patient whom the clinic calls `code`, added if new. A withdrawn id is refused."""
    with study.transaction():
        if known := look_up_patient(study, code):
            return known.id
        return study.write("INSERT INTO patients (code, id_key) VALUES (?, ?)", usable_id(study, code))


def usable_id(study: Database, code: str) -> tuple[str, str]:
    """A new id as it is kept, and its key."""
    if not tidy_id(code):
        raise TongueMapError("A photo needs a patient id: say whose it is.")
    if has_withdrawn(study, code):
        raise TongueMapError(
            f"A patient with the id {tidy_id(code)!r} has withdrawn: "
            "if they have agreed to take part again, admit them on the Study page."
        )
    return tidy_id(code), id_key(code)


def merged_patients(study: Database, into_id: int | None = None) -> list[MergedPatient]:
    """Those who were merged into this patient, or into anyone. The latest merge comes first."""
    rows = study.rows(
        """SELECT merged.id, merged.code, merged.details, patients.id, patients.code
           FROM merged_patients AS merged JOIN patients ON patients.id = patient_id
           WHERE :into IS NULL OR patient_id = :into ORDER BY merged_at DESC, merged.id DESC""",
        {"into": into_id},
    )
    return [MergedPatient(row[0], row[1], json.loads(row[2]), Patient(*row[3:])) for row in rows]


def is_same_person(study: Database, earlier_id: int, patient_id: int) -> bool:
    """Whether an id that was noted earlier is this patient's, if only through a merge."""
    return earlier_id == patient_id or any(one.id == earlier_id for one in merged_patients(study, patient_id))


def look_up_merged(study: Database, code: str) -> MergedPatient | None:
    """The patient who had this id until they were merged."""
    patient = look_up_patient(study, code)
    merged = merged_patients(study, patient.id) if patient else []
    found = [one for one in merged if id_key(one.code) == id_key(code)]
    return next((one for one in found if one.code == code.strip()), next(iter(found), None))


def find_merged(study: Database, code: str) -> MergedPatient:
    if merged := look_up_merged(study, code):
        return merged
    if study.rows("SELECT 1 FROM aliases WHERE id_key = ?", (id_key(code),)):
        raise TongueMapError(
            f"{code.strip()} is an earlier id, and nothing records which photos were filed under it: "
            "remove it from the patient's details, and then move those photos to it."
        )
    raise TongueMapError(
        f"No patient {code.strip()!r} was merged into another: give the id that was given up."
    )


def aliases_of(study: Database, patient_id: int) -> list[str]:
    """Ids that were corrected, or given up in a merge that cannot be taken back."""
    return [row[0] for row in study.rows("SELECT code FROM aliases WHERE patient_id = ?", (patient_id,))]


def forget_alias(study: Database, code: str) -> None:
    """Free an id that was given up by mistake, so that it can be another patient's."""
    study.write("DELETE FROM aliases WHERE id_key = ?", (id_key(code),))


def same_id_pairs(study: Database) -> list[tuple[Patient, Patient]]:
    """Patients of an old study whose ids now count as one, the earlier first."""
    rows = study.rows(
        """SELECT one.id, one.code, other.id, other.code FROM patients AS one
           JOIN patients AS other ON other.id_key = one.id_key AND other.id > one.id ORDER BY one.id"""
    )
    return [(Patient(*row[:2]), Patient(*row[2:])) for row in rows]


def ensure_reader(study: Database, name: str) -> Reader:
    if not tidy_id(name):
        raise TongueMapError("A reader needs a name: type one.")
    with study.transaction():
        return look_up_reader(study, name) or get_reader(
            study, study.write("INSERT INTO readers (name) VALUES (?)", (tidy_id(name),))
        )


def look_up_reader(study: Database, name: str) -> Reader | None:
    """Names are compared as patient ids are."""
    found = [reader for reader in list_readers(study) if id_key(reader.name) == id_key(name)]
    return next((reader for reader in found if reader.name == name.strip()), next(iter(found), None))


def has_read_any(study: Database, reader_id: int) -> bool:
    return bool(study.rows("SELECT 1 FROM readings WHERE reader_id = ? LIMIT 1", (reader_id,)))


def get_reader(study: Database, reader_id: int) -> Reader:
    return Reader(reader_id, study.value("SELECT name FROM readers WHERE id = ?", (reader_id,)))


def list_readers(study: Database) -> list[Reader]:
    return [Reader(*row) for row in study.rows("SELECT id, name FROM readers ORDER BY name")]
