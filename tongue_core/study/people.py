"""Patients and readers."""

from dataclasses import dataclass

from tongue_core.errors import TongueMapError
from tongue_core.study.store import Study


@dataclass(frozen=True)
class Reader:
    id: int
    name: str


def patient_study_id(patient_id: int) -> str:
    """What a patient is called in anything that leaves the study."""
    return f"patient-{patient_id:04d}"


def ensure_patient(study: Study, code: str) -> int:
    """The id of the patient whom the clinic calls `code`, added if new. Letter case is ignored."""
    if not code.strip():
        raise TongueMapError("A photo needs a patient id: say whose it is.")
    with study.transaction():
        known = study.value("SELECT id FROM patients WHERE code = ?", (code.strip(),))
        return known or study.write("INSERT INTO patients (code) VALUES (?)", (code.strip(),))


def ensure_reader(study: Study, name: str) -> Reader:
    if not name.strip():
        raise TongueMapError("A reader needs a name: type one.")
    with study.transaction():
        known = study.value("SELECT id FROM readers WHERE name = ?", (name.strip(),))
        return get_reader(
            study, known or study.write("INSERT INTO readers (name) VALUES (?)", (name.strip(),))
        )


def get_reader(study: Study, reader_id: int) -> Reader:
    return Reader(reader_id, study.value("SELECT name FROM readers WHERE id = ?", (reader_id,)))


def list_readers(study: Study) -> list[Reader]:
    return [Reader(*row) for row in study.rows("SELECT id, name FROM readers ORDER BY name")]
