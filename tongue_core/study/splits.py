"""Which patients are for training and which for testing. Once placed, a patient stays."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from tongue_core.errors import TongueMapError
from tongue_core.study.store import Study

DEFAULT_SPLIT = "default"
PAPER_SHARES = {"train": 0.63, "validation": 0.27, "test": 0.1}


class Side(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    """Training patients whom the published recipes hold out."""
    TEST = "test"


def list_splits(study: Study) -> dict[str, dict[str, Any]]:
    """Each split's rule, by name."""
    return {
        name: json.loads(rule) for name, rule in study.rows("SELECT name, rule FROM splits ORDER BY rowid")
    }


def require_split(study: Study, split: str) -> None:
    if split not in (known := list_splits(study)):
        raise TongueMapError(f"The study has no split named {split!r}: choose from {', '.join(known)}.")


def side_of(study: Study, patient_id: int, split: str = DEFAULT_SPLIT) -> Side | None:
    side = study.value("SELECT side FROM sides WHERE patient_id = ? AND split = ?", (patient_id, split))
    return Side(side) if side else None


def place(study: Study, patient_id: int, side: Side, split: str = DEFAULT_SPLIT) -> None:
    """Put a patient on the side that the user's table names."""
    with study.transaction():
        current = side_of(study, patient_id, split)
        if current is None:
            study.write("INSERT INTO sides VALUES (?, ?, ?)", (split, patient_id, side))
        elif (current is Side.TEST) != (side is Side.TEST):
            code = study.value("SELECT code FROM patients WHERE id = ?", (patient_id,))
            raise TongueMapError(
                f"Patient {code} would be in both {current} and {side}: "
                f"put all of their photos in {current}, or leave their split empty."
            )


def create_paper_split(study: Study, name: str) -> None:
    """10% test, 63% training and 27% validation, as in the screening paper."""
    _create(study, name, {"shares": PAPER_SHARES})


def create_hold_out(
    study: Study, name: str, column: str, *, values: Sequence[str] = (), since: str | None = None
) -> None:
    """Test on patients with a photo whose `column` is one of `values`, or a date from `since` on.

    `column` is a table column, `visit` or `captured_at`. Dates are written YYYY-MM-DD.
    """
    with study.transaction():
        _create(study, name, {"column": column, "values": list(values), "since": since})
        if study.value("SELECT count(DISTINCT side) FROM sides WHERE split = ?", (name,)) < 2:
            raise TongueMapError(f"That hold-out by {column} leaves one side empty: choose another value.")


def place_new_patients(study: Study) -> None:
    """Give a side, in every split, to each patient who has a photo and no side yet."""
    with study.transaction() as db:
        for name, rule in list_splits(study).items():
            chosen = (
                _by_shares(study, name, rule["shares"]) if "shares" in rule else _by_column(study, name, rule)
            )
            db.executemany(
                "INSERT INTO sides VALUES (?, ?, ?)", [(name, *placed) for placed in chosen.items()]
            )


def seeded_rank(seed: int, *parts: object) -> bytes:
    """A shuffling key that depends on nothing else in the study."""
    return hashlib.sha256(repr((seed, *parts)).encode()).digest()


def _create(study: Study, name: str, rule: dict[str, Any]) -> None:
    with study.transaction():
        if not name.strip() or name in list_splits(study):
            raise TongueMapError("A new split needs a name that no other split has.")
        study.write("INSERT INTO splits VALUES (?, ?)", (name, json.dumps(rule)))
        place_new_patients(study)


def _by_shares(study: Study, split: str, shares: dict[str, float]) -> dict[int, str]:
    """Each newcomer, in seeded order, joins the side that is furthest short among their diagnosis."""
    patients = study.rows(
        """SELECT patients.id, code, side, min(diagnosis) AS stratum FROM patients
           JOIN photos ON photos.patient_id = patients.id
           LEFT JOIN diagnoses ON diagnoses.id = photos.diagnosis_id
           LEFT JOIN sides ON sides.patient_id = patients.id AND split = ?
           GROUP BY patients.id""",
        (split,),
    )
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for patient in patients:
        if patient["side"]:
            counts[patient["stratum"]][patient["side"] if patient["side"] in shares else Side.TRAIN] += 1
    seed = study.seed
    newcomers = [patient for patient in patients if not patient["side"]]
    chosen = {}
    for patient in sorted(newcomers, key=lambda patient: seeded_rank(seed, split, patient["code"])):
        placed = counts[patient["stratum"]]
        shortfalls = {side: share * (placed.total() + 1) - placed[side] for side, share in shares.items()}
        chosen[patient["id"]] = max(shortfalls, key=shortfalls.__getitem__)
        placed[chosen[patient["id"]]] += 1
    return chosen


def _by_column(study: Study, split: str, rule: dict[str, Any]) -> dict[int, str]:
    held_out = {value.casefold() for value in rule["values"]}
    chosen: dict[int, str] = {}
    for photo in study.rows(
        """SELECT patient_id, visit, captured_at, columns FROM photos
           WHERE patient_id NOT IN (SELECT patient_id FROM sides WHERE split = ?)""",
        (split,),
    ):
        fields = {
            "visit": photo["visit"],
            "captured_at": photo["captured_at"],
            **json.loads(photo["columns"]),
        }
        value = fields.get(rule["column"]) or ""
        # Text that is not a YYYY-MM-DD date would compare as nonsense, so it counts as undated.
        late = rule["since"] and value[:4].isdigit() and value[4:5] == "-" and value >= rule["since"]
        if late or value.casefold() in held_out:
            chosen[photo["patient_id"]] = Side.TEST
        chosen.setdefault(photo["patient_id"], Side.TRAIN)
    return chosen
