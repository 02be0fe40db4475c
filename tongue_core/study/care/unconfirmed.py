"""Examinations that a phone began under an id that was already taken.

The id may be mistyped, so each is kept under a stand-in patient until someone at the laptop says whose it is.
The stand-in is listed like anyone else, so a referral is never hidden meanwhile.
"""

import re
from dataclasses import dataclass
from itertools import count

from tongue_core.domain.dates import today
from tongue_core.domain.patient_ids import id_key, tidy_id
from tongue_core.errors import TongueMapError
from tongue_core.study.care.recording import start_examination
from tongue_core.study.patients.erased import has_withdrawn
from tongue_core.study.patients.people import NO_PATIENT, look_up_patient
from tongue_core.study.storage.database import Database

_STAND_IN = re.compile(r"(.+) \(unconfirmed \d+\)")


@dataclass(frozen=True)
class Unconfirmed:
    examination_id: int
    typed_id: str


def start_under_typed_id(study: Database, typed: str, reader_id: int | None) -> int:
    """Today's examination. The caller cannot tell from it whether the id was known, withdrawn or new."""

    def is_taken(code: str) -> bool:
        return bool(look_up_patient(study, code)) or has_withdrawn(study, code)

    if id_key(typed) in ("", id_key(NO_PATIENT)) or typed_id_of(tidy_id(typed)):
        raise TongueMapError("An examination needs a patient id: type the person's own.")
    with study.transaction():
        stand_ins = (f"{tidy_id(typed)} (unconfirmed {number})" for number in count(1))
        code = next(one for one in stand_ins if not is_taken(one)) if is_taken(typed) else typed
        return start_examination(study, code, today(), reader_id)


def typed_id_of(code: str) -> str | None:
    """What was typed on the phone, if this is a stand-in's id.

    >>> typed_id_of("P17 (unconfirmed 2)"), typed_id_of("P17")
    ('P17', None)
    """
    found = _STAND_IN.fullmatch(code)
    return found[1] if found else None


def unconfirmed_examinations(study: Database) -> list[Unconfirmed]:
    """Oldest first."""
    rows = study.rows(
        """SELECT examinations.id, code FROM patients CROSS JOIN examinations ON patient_id = patients.id
           WHERE code LIKE '% (unconfirmed %)' ORDER BY examinations.id"""
    )
    return [Unconfirmed(one, typed) for one, code in rows if (typed := typed_id_of(code))]


def waiting_for_patient(study: Database, patient_id: int) -> list[Unconfirmed]:
    """Those whose typed id names this patient."""
    named = ((one, look_up_patient(study, one.typed_id)) for one in unconfirmed_examinations(study))
    return [one for one, patient in named if patient and patient.id == patient_id]


def refuse_while_unconfirmed(study: Database, codes: list[str]) -> None:
    """Before a withdrawal, which must neither miss this person's photos nor erase someone else's."""
    keys = set(map(id_key, codes))
    if any(id_key(one.typed_id) in keys for one in unconfirmed_examinations(study)):
        raise TongueMapError("A phone's examination is waiting under this id: first say whose it is.")
