"""Finding a patient by a part of their id or of their details, and what tells them from another."""

import difflib
import json
from dataclasses import dataclass

from tongue_core.domain.patient_ids import id_key
from tongue_core.domain.wording import counted
from tongue_core.study.browsing.gallery import MOST_WORDS, anywhere
from tongue_core.study.patients.people import NO_PATIENT, OTHER_IDS, Patient, get_patient, look_up_patient
from tongue_core.study.photos.conditions import DAY
from tongue_core.study.photos.visits import written_day
from tongue_core.study.storage.database import Database

_HAS_WORD = f"""(instr(id_key, ?) OR id IN (SELECT patient_id FROM {OTHER_IDS} WHERE instr(id_key, ?))
    OR EXISTS (SELECT 1 FROM json_each(details) WHERE value GLOB ?)
    OR id IN (SELECT patient_id FROM merged_patients AS merged, json_each(merged.details)
              WHERE value GLOB ?))"""
# All of their photos were moved to someone else. They are kept so that the move can be taken back.
_EMPTIED = """(id IN (SELECT patient_id FROM former_photos)
    AND NOT EXISTS (SELECT 1 FROM photos WHERE patient_id = patients.id))"""


@dataclass(frozen=True)
class FoundPatient:
    patient: Patient
    details: dict[str, str]
    photos: int
    last_day: str | None

    @property
    def description(self) -> str:
        """As in "Maja Berg · 1958-03-25 · 2 photos · last seen 4 Mar 2025"."""
        seen = [f"last seen {written_day(self.last_day)}"] if self.last_day else []
        return " · ".join([*self.details.values(), counted(self.photos, "photo"), *seen])


def search_patients(study: Database, text: str, limit: int) -> list[FoundPatient]:
    """The one with exactly this id comes first, and then the newest."""
    words, exact = text.split()[:MOST_WORDS], look_up_patient(study, text)
    matching = " AND ".join([_HAS_WORD] * len(words)) or f"NOT {_EMPTIED}"
    values = [value for word in words for value in (*[id_key(word)] * 2, *[anywhere(word)] * 2)]
    newest = study.rows(
        f"SELECT id FROM patients WHERE {matching} ORDER BY id DESC LIMIT ?", (*values, limit)
    )
    found = _overviews(
        study, list(dict.fromkeys([*([exact.id] if exact else []), *(one for (one,) in newest)]))
    )
    return [one for one in found if one.patient.code != NO_PATIENT]


def similar_ids(study: Database, code: str) -> list[str]:
    """The few ids of which this one could be a mistyping."""
    codes = dict(map(tuple, study.rows("SELECT id_key, code FROM patients WHERE code != ?", (NO_PATIENT,))))
    return [codes[key] for key in difflib.get_close_matches(id_key(code), codes, cutoff=0.65)]


def patient_overview(study: Database, patient_id: int) -> FoundPatient:
    return _overviews(study, [get_patient(study, patient_id).id])[0]


def _overviews(study: Database, patient_ids: list[int]) -> list[FoundPatient]:
    rows = study.rows(
        f"""SELECT patients.id, code, details, count(photos.id), max({DAY})
            FROM json_each(?) AS wanted JOIN patients ON patients.id = wanted.value
            LEFT JOIN photos ON patient_id = patients.id AND excluded IS NULL
            GROUP BY wanted.key ORDER BY wanted.key""",
        (json.dumps(patient_ids),),
    )
    return [FoundPatient(Patient(*row[:2]), json.loads(row[2]), *row[3:]) for row in rows]
