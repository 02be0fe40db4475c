"""Format 1 kept every column of a table on the photo. Each now goes where it belongs."""

import json
from contextlib import suppress
from datetime import date
from math import inf

from tongue_core.domain.patient_ids import id_key
from tongue_core.domain.sites import parse_site
from tongue_core.study.patient_details import is_personal
from tongue_core.study.people import NO_PATIENT
from tongue_core.study.store import Study


def migrate(study: Study) -> None:
    for patient_id, code in study.rows("SELECT id, code FROM patients"):
        details: dict[str, str] = {}
        for photo_id, text in study.rows(
            "SELECT id, columns FROM photos WHERE patient_id = ?", (patient_id,)
        ):
            columns = {
                heading: value
                for heading, value in json.loads(text).items()
                if code == NO_PATIENT
                or not is_personal(heading)
                or details.setdefault(heading, value) != value
            }
            study.write(
                "UPDATE photos SET date = ?, site = ?, mm_per_pixel = ?, columns = ? WHERE id = ?",
                (
                    _take_date(columns),
                    _take_site(columns),
                    _take_scale(columns),
                    json.dumps(columns),
                    photo_id,
                ),
            )
        study.write(
            "UPDATE patients SET id_key = ?, details = ? WHERE id = ?",
            (id_key(code), json.dumps(details), patient_id),
        )


def _take_date(columns: dict[str, str]) -> str | None:
    with suppress(KeyError, ValueError):
        day = date.fromisoformat(columns["date"][:10]).isoformat()
        return columns.pop("date") if columns["date"] == day else day
    return None


def _take_site(columns: dict[str, str]) -> str | None:
    return columns.pop("site") if parse_site(columns.get("site")) else None


def _take_scale(columns: dict[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        if 0 < float(columns["mm_per_pixel"]) < inf:
            return float(columns.pop("mm_per_pixel"))
    return None
