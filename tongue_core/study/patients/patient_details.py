"""What a table says beside its photos: a patient's details, a photo's own columns, and consent."""

import json
import re
from collections.abc import Mapping, Sequence

from tongue_core.domain.patient_ids import id_key
from tongue_core.errors import TongueMapError
from tongue_core.study.patients.people import NO_PATIENT
from tongue_core.study.storage.database import Database

_PERSONAL = re.compile(
    r"(patient|full|first|last|given|family|sur|fore)? ?name|.*\b(birth|born|dob|birthdate|birthday)\b.*"
    r"|(patient )?(sex|gender|ethnicity|initials|address|postcode|phone|telephone|mobile|e ?mail|mrn)"
    r"|(hospital|nhs|record|medical record) (no|number|id)"
)
COLUMNS = "json_patch(patients.details, photos.columns)"
"""SQL for a photo's further columns, its patient's details included."""
_EVERY_COLUMN = f"""photos JOIN patients ON patients.id = photos.patient_id, json_each(json_patch(
    json_object('visit', visit, 'date', date, 'site', site, 'captured_at', captured_at),
    {COLUMNS})) AS cell"""


def is_personal(heading: str) -> bool:
    """Whether a column describes the patient and not one visit.

    It decides only where the column is shown: no column of either sort follows a photo to another patient.

    >>> is_personal("date of birth"), is_personal("camera")
    (True, False)
    """
    return bool(_PERSONAL.fullmatch(re.sub(r"[\W_]+", " ", heading).strip().casefold()))


def details_of(study: Database, patient_id: int) -> dict[str, str]:
    """By heading, in lower case."""
    return json.loads(study.value("SELECT details FROM patients WHERE id = ?", (patient_id,)) or "{}")


def name_in(details: Mapping[str, str]) -> str:
    """A patient's name from their details, whether it is in one column or two. Empty if there is none.

    >>> name_in({"first_name": "Ann", "sex": "F", "surname": "Example"})
    'Ann Example'
    """
    return " ".join(value for key, value in details.items() if key.endswith("name") and is_personal(key))


def differing_details(study: Database, patient_id: int, other_id: int) -> list[str]:
    """The headings under which both patients have a detail, and not the same one."""
    one, other = details_of(study, patient_id), details_of(study, other_id)
    return [heading for heading in one if id_key(one[heading]) != id_key(other.get(heading, one[heading]))]


def own_columns(study: Database, photo_id: int) -> dict[str, str]:
    """A photo's columns without its patient's details. `Photo.columns` has both."""
    return json.loads(study.value("SELECT columns FROM photos WHERE id = ?", (photo_id,)) or "{}")


def set_details(study: Database, patient_id: int, details: Mapping[str, str]) -> None:
    """Replace a patient's details. One that changes does so on all of their photos."""
    details = _tidied(details)
    with study.transaction() as db:
        changed = dict(details.items() ^ details_of(study, patient_id).items())
        db.execute("UPDATE patients SET details = ? WHERE id = ?", (json.dumps(details), patient_id))
        db.execute(
            "UPDATE photos SET columns = json_patch(columns, ?) WHERE patient_id = ?",
            (json.dumps(dict.fromkeys(changed)), patient_id),
        )


def set_own_columns(study: Database, photo_id: int, columns: Mapping[str, str]) -> None:
    study.write("UPDATE photos SET columns = ? WHERE id = ?", (json.dumps(_tidied(columns)), photo_id))


def record_columns(study: Database, photo_id: int, columns: Mapping[str, str], *, new: bool = False) -> None:
    """Add a table's row to what is known, so that `Photo.columns` holds all of it afterwards.

    A personal column corrects the patient's details, unless it comes with a `new` photo and contradicts
    them. Then both are kept.
    """
    if not columns:
        return
    with study.transaction() as db:
        patient_id, code = db.execute(
            "SELECT id, code FROM patients WHERE id = (SELECT patient_id FROM photos WHERE id = ?)",
            (photo_id,),
        ).fetchone()
        details, own = details_of(study, patient_id), own_columns(study, photo_id)
        for heading, value in columns.items():
            if details.get(heading) == value:
                own.pop(heading, None)
            elif (
                code == NO_PATIENT
                or not is_personal(heading)
                or heading in own
                or (new and heading in details)
            ):
                own[heading] = value
            else:
                details[heading] = value
        db.execute("UPDATE patients SET details = ? WHERE id = ?", (json.dumps(details), patient_id))
        db.execute("UPDATE photos SET columns = ? WHERE id = ?", (json.dumps(own), photo_id))


def set_consent(study: Database, photo_ids: Sequence[int], consented: bool) -> None:
    """Record that these photos' patients do, or do not, agree to their publication."""
    with study.transaction() as db:
        db.executemany(
            "UPDATE photos SET consented = ? WHERE id = ?", [(consented, one) for one in photo_ids]
        )


def take_consent_back(study: Database, patient_id: int) -> None:
    """For all of a patient's photos, and for any that were moved away and may yet come back."""
    with study.transaction() as db:
        db.execute("UPDATE photos SET consented = 0 WHERE patient_id = ?", (patient_id,))
        db.execute(
            """UPDATE former_photos SET left_behind = json_set(left_behind, '$.consented', json('false'))
               WHERE patient_id = ?""",
            (patient_id,),
        )


def column_headings(study: Database) -> list[str]:
    """Every heading that some photo has a value for, `visit`, `date`, `site` and `captured_at` included."""
    rows = study.rows(
        """SELECT key FROM (SELECT DISTINCT columns AS text FROM photos UNION SELECT details FROM patients
               UNION SELECT DISTINCT json_object('visit', visit NOTNULL OR NULL, 'date', date NOTNULL OR NULL,
                   'site', site NOTNULL OR NULL, 'captured_at', captured_at NOTNULL OR NULL) FROM photos),
               json_each(text)
           WHERE value IS NOT NULL GROUP BY key"""
    )
    return [heading for (heading,) in rows]


def column_by_photo(study: Database, heading: str) -> dict[int, str]:
    """One of `column_headings`, for each photo that has a value in it."""
    sql = f"SELECT photos.id, cell.value FROM {_EVERY_COLUMN} WHERE cell.key = ? AND cell.value IS NOT NULL"
    return {row[0]: row[1] for row in study.rows(sql, (heading,))}


def _tidied(columns: Mapping[str, str]) -> dict[str, str]:
    filled = {
        " ".join(key.split()).casefold(): value.strip() for key, value in columns.items() if value.strip()
    }
    if "" in filled:
        raise TongueMapError(f"{filled['']!r} has no heading: say what it is, such as name or date of birth.")
    return filled
