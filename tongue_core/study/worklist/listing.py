"""The worklist as it stands on a day."""

import datetime
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tongue_core.domain.dates import iso_day, today
from tongue_core.study.lesions.overview import followed_lesions
from tongue_core.study.patients.patient_details import name_in
from tongue_core.study.patients.people import Patient
from tongue_core.study.storage.database import DATABASE, Database
from tongue_core.study.worklist.comparisons import stored_comparisons
from tongue_core.study.worklist.entries import Entry, Reason
from tongue_core.study.worklist.lesion_entries import biopsy_entries, unmatched_entries, worsening_entries
from tongue_core.study.worklist.referrals import referral_entries, retake_entries
from tongue_core.study.worklist.reviews import plans_made_by, review_entries

_RANKS = {reason: rank for rank, reason in enumerate(Reason)}


@dataclass(frozen=True)
class ListedPatient:
    patient: Patient
    name: str
    """From their details. Empty if none is recorded."""
    entries: tuple[Entry, ...]
    """The most urgent first."""


@dataclass(frozen=True)
class Worklist:
    on: str
    patients: tuple[ListedPatient, ...]
    """The most urgent first."""
    waiting: int
    """How many lesions have not been compared yet, and so may have grown or become redder unlisted."""


def list_day(on: str | datetime.date | None) -> str:
    """As YYYY-MM-DD. It may be past or still to come, and is today by default."""
    return iso_day(on or today())


def read_worklist(study: Database, on: str | datetime.date | None = None) -> Worklist:
    """Whatever is dated after `on` is left out. It reads no photo, and uses the comparisons made so far."""
    on = list_day(on)
    lesions, plans = followed_lesions(study), plans_made_by(study, on)
    comparisons = stored_comparisons(study, lesions, on)
    entries = [
        *referral_entries(study, on),
        *retake_entries(study, on),
        *worsening_entries(study, comparisons, plans, on),
        *biopsy_entries(study, lesions, on),
        *review_entries(study, plans, on),
        *unmatched_entries(lesions, on),
    ]
    by_patient: dict[int, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=urgency):
        by_patient[entry.patient_id].append(entry)
    rows = study.rows(
        """SELECT patients.id, code, details FROM json_each(?) AS listed
           JOIN patients ON patients.id = listed.value ORDER BY listed.key""",
        (json.dumps(list(by_patient)),),
    )
    patients = (
        ListedPatient(Patient(patient_id, code), name_in(json.loads(details)), tuple(by_patient[patient_id]))
        for patient_id, code, details in rows
    )
    return Worklist(on, tuple(patients), len(comparisons.waiting))


def last_change(study: Database) -> int:
    """A number that changes whenever any process writes to the study. Asking for it reads nothing."""
    times = [0]
    # The log comes first, because it is moved into the database before it is removed. Readers leave it empty.
    for name in (f"{DATABASE}-wal", DATABASE):
        with suppress(FileNotFoundError):
            file = (study.folder / name).stat()
            times.append(file.st_mtime_ns if file.st_size else 0)
    return max(times)


def urgency(entry: Entry) -> tuple[int, float, str, int]:
    """To sort by: the reason, then what looks most like cancer, and then who has waited longest."""
    return _RANKS[entry.reason], -round(entry.alarm, 1), entry.since or "", entry.patient_id
