"""Which patients are for training and which for testing.

A patient gets a subset with their first photo, so that labelling can keep test patients blind. That subset is
provisional, and is allocated again when their diagnosis becomes known. It is fixed for good once a table
names it, or once a model, a score or a shown answer depends on it.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tongue_core.domain.patients import patient_diagnosis
from tongue_core.domain.subsets import DEFAULT_SPLIT, Subset
from tongue_core.errors import TongueMapError
from tongue_core.study.classes import study_diagnoses
from tongue_core.study.patients.patient_details import column_by_photo
from tongue_core.study.storage.database import Database

PAPER_SHARES = {"train": 0.63, "validation": 0.27, "test": 0.1}

_PROVISIONAL = """SELECT split, patient_id, diagnosis FROM allocations WHERE NOT fixed
    AND patient_id NOT IN (SELECT patient_id FROM shown JOIN photos ON photos.id = photo_id)"""
# A near copy's exclusion rests on the subsets of both patients.
_SHARING_A_NEAR_COPY = """SELECT one.patient_id, other.patient_id FROM near_copies
    JOIN photos AS one ON one.id = photo_id JOIN photos AS other ON other.id = earlier_id
    WHERE one.patient_id != other.patient_id"""


@dataclass(frozen=True)
class Shares:
    """A split that allocates patients at random, within each diagnosis."""

    shares: dict[str, float]


@dataclass(frozen=True)
class HoldOut:
    """A split that tests on the patients who have a photo from certain sites, or from a date on."""

    column: str
    values: list[str]
    since: str | None

    def names(self, value: str) -> bool:
        # Text that is not a YYYY-MM-DD date would compare as nonsense, so it counts as undated.
        late = self.since and value[:4].isdigit() and value[4:5] == "-" and value >= self.since
        return bool(late) or value.strip().casefold() in [one.strip().casefold() for one in self.values]


Rule: TypeAlias = Shares | HoldOut


@dataclass(frozen=True)
class Allocation:
    """How the patients of a split that allocates at random came to their subsets."""

    within_diagnosis: int
    before_diagnosis: int
    """Allocated with no diagnosis, or under one that has since changed."""
    given: int
    """With no record of a random allocation, as when a table or a merge gave the subset."""


def list_splits(study: Database) -> dict[str, Rule]:
    """Each split's rule, by name."""
    rules = {name: json.loads(rule) for name, rule in study.rows("SELECT * FROM splits ORDER BY rowid")}
    return {name: Shares(**rule) if "shares" in rule else HoldOut(**rule) for name, rule in rules.items()}


def require_split(study: Database, split: str) -> None:
    if split not in (known := list_splits(study)):
        raise TongueMapError(f"The study has no split named {split!r}: choose from {', '.join(known)}.")


def subset_of(study: Database, patient_id: int, split: str = DEFAULT_SPLIT) -> Subset | None:
    subset = study.value("SELECT side FROM sides WHERE patient_id = ? AND split = ?", (patient_id, split))
    return Subset(subset) if subset else None


def is_tested(study: Database, patient_id: int) -> bool:
    """Whether any split keeps the patient for testing."""
    return bool(study.rows("SELECT 1 FROM sides WHERE patient_id = ? AND side = 'test'", (patient_id,)))


def fixed_subsets(study: Database, split: str = DEFAULT_SPLIT) -> dict[int, Subset]:
    """By patient, the subsets that can no longer change."""
    provisional = _provisional(study, split)
    return {
        patient: subset for patient, subset in _subsets(study, split).items() if patient not in provisional
    }


def subset_counts(study: Database) -> dict[str, Counter[Subset]]:
    """For each split, how many patients with a photo in use are in each subset."""
    counts: dict[str, Counter[Subset]] = {name: Counter() for name in list_splits(study)}
    for split, subset, count in study.rows(
        """SELECT split, side, count(*) FROM sides
           WHERE patient_id IN (SELECT patient_id FROM photos WHERE excluded IS NULL) GROUP BY split, side"""
    ):
        counts[split][Subset(subset)] = count
    return counts


def allocation_of(study: Database, split: str) -> Allocation:
    """Counts the patients with a photo in use."""
    allocated = dict(
        map(tuple, study.rows("SELECT patient_id, diagnosis FROM allocations WHERE split = ?", (split,)))
    )
    today = patient_diagnoses(study)
    within = sum(name is not None and allocated.get(patient) == name for patient, name in today.items())
    given = len(today.keys() - allocated.keys())
    return Allocation(within, len(today) - within - given, given)


def patient_diagnoses(study: Database) -> dict[int, str | None]:
    """For each patient with a photo in use, the most serious diagnosis of those photos."""
    of_photos = defaultdict(list)
    for patient_id, name in study.rows(
        """SELECT DISTINCT patient_id, diagnosis FROM photos
           LEFT JOIN diagnoses ON diagnoses.id = diagnosis_id WHERE excluded IS NULL"""
    ):
        of_photos[patient_id].append(name)
    diagnoses = study_diagnoses(study)
    return {patient_id: patient_diagnosis(names, diagnoses) for patient_id, names in of_photos.items()}


def held_out_photos(study: Database, split: str) -> dict[int, int]:
    """The photos that a hold-out's rule names, with their patients. None of them is ever learned from."""
    rule = list_splits(study)[split]
    if not isinstance(rule, HoldOut):
        return {}
    named = {one for one, value in column_by_photo(study, rule.column).items() if rule.names(str(value))}
    return {one: patient for one, patient in study.rows("SELECT id, patient_id FROM photos") if one in named}


def place(study: Database, patient_id: int, subset: Subset, split: str = DEFAULT_SPLIT) -> None:
    """Put a patient in the subset that the user's table names."""
    with study.transaction():
        current = subset_of(study, patient_id, split)
        if current is None or _is_provisional(study, patient_id, split):
            _give_subset(study, patient_id, subset, split)
        elif (current is Subset.TEST) != (subset is Subset.TEST):
            code = study.value("SELECT code FROM patients WHERE id = ?", (patient_id,))
            raise TongueMapError(
                f"Patient {code} would be in both {current} and {subset}: "
                f"put all of their photos in {current}, or leave their split empty."
            )


def carry_subsets(study: Database, from_patient_id: int, to_patient_id: int) -> bool:
    """Call before a photo changes hands. Says whether its new patient had to leave a test set."""
    left_test = False
    with study.transaction():
        for split, subset in study.rows(
            "SELECT split, side FROM sides WHERE patient_id = ?", (from_patient_id,)
        ):
            current = subset_of(study, to_patient_id, split)
            if _is_provisional(study, from_patient_id, split):
                continue
            # Whatever was learned or chosen from a training photo has now seen its new patient.
            seen = subset != Subset.TEST and current is Subset.TEST
            if seen or current is None or _is_provisional(study, to_patient_id, split):
                _give_subset(study, to_patient_id, Subset.TRAIN if seen else Subset(subset), split)
            left_test |= seen
    return left_test


def fix_subsets(study: Database, split: str, patient_ids: Iterable[int]) -> None:
    """Call when a model or a score comes to depend on these patients' subsets."""
    study.write(
        """UPDATE allocations SET fixed = 1
           WHERE split = ? AND NOT fixed AND patient_id IN (SELECT value FROM json_each(?))""",
        (split, json.dumps(list(patient_ids))),
    )


def create_paper_split(study: Database, name: str) -> None:
    """10% test, 63% training and 27% validation, as in the screening paper."""
    _create(study, name, Shares(PAPER_SHARES))


def keep_all_for_test(study: Database) -> None:
    """For a new study that only validates a model from elsewhere."""
    rule = json.dumps(vars(Shares({Subset.TEST: 1})))
    study.write("UPDATE splits SET rule = ? WHERE name = ?", (rule, DEFAULT_SPLIT))


def create_hold_out(
    study: Database, name: str, column: str, *, values: Sequence[str] = (), since: str | None = None
) -> None:
    """Test on patients with a photo whose `column` is one of `values`, or a date from `since` on.

    `column` is a table column, `site`, `date`, `visit` or `captured_at`. Dates are written YYYY-MM-DD.
    """
    with study.transaction():
        _create(study, name, HoldOut(column, list(values), since))
        if len(set(_subsets(study, name).values())) < 2:
            raise TongueMapError(
                f"That hold-out by {column} leaves no training or no test patients: choose another value."
            )


def place_new_patients(study: Database) -> None:
    """In every split, give a subset to each patient who has none, and renew the provisional ones."""
    with study.transaction() as db:
        diagnoses = patient_diagnoses(study)
        codes = dict(
            map(
                tuple, db.execute("SELECT id, code FROM patients WHERE id IN (SELECT patient_id FROM photos)")
            )
        )
        for split, rule in list_splits(study).items():
            subsets, provisional = _subsets(study, split), _provisional(study, split)
            if isinstance(rule, HoldOut):
                tested = set(held_out_photos(study, split).values())
                due = {one: Subset.TEST if one in tested else Subset.TRAIN for one in codes}
                chosen = {
                    one: subset
                    for one, subset in due.items()
                    if one not in subsets or (one in provisional and subsets[one] is not subset)
                }
            else:
                sharing = {one for pair in db.execute(_SHARING_A_NEAR_COPY) for one in pair}
                for one in provisional.keys() & diagnoses.keys() - sharing:
                    if provisional[one] != diagnoses[one]:
                        del subsets[one]
                seed = study.seed
                waiting = sorted(
                    codes.keys() - subsets.keys(), key=lambda one: seeded_rank(seed, split, codes[one])
                )
                chosen = _allocate(waiting, subsets, diagnoses, rule)
            db.executemany(
                "INSERT OR REPLACE INTO sides VALUES (?, ?, ?)", [(split, *one) for one in chosen.items()]
            )
            db.executemany(
                "INSERT OR REPLACE INTO allocations VALUES (?, ?, ?, 0)",
                [(split, one, diagnoses.get(one)) for one in chosen],
            )


def awaits_allocation(study: Database) -> bool:
    """Whether a provisional patient has been diagnosed anew. It is quick, as `place_new_patients` is not."""
    return bool(
        study.rows(
            f"""SELECT 1 FROM ({_PROVISIONAL}) AS allocated JOIN photos USING (patient_id)
                JOIN diagnoses ON diagnoses.id = diagnosis_id WHERE excluded IS NULL
                GROUP BY split, patient_id
                HAVING NOT max(allocated.diagnosis IS diagnoses.diagnosis) LIMIT 1"""
        )
    )


def seeded_rank(seed: int, *parts: object) -> bytes:
    """A shuffling key that depends on nothing else in the study."""
    return hashlib.sha256(repr((seed, *parts)).encode()).digest()


def _create(study: Database, name: str, rule: Rule) -> None:
    with study.transaction():
        if not name.strip() or name in list_splits(study):
            raise TongueMapError("A new split needs a name that no other split has.")
        study.write("INSERT INTO splits VALUES (?, ?)", (name, json.dumps(vars(rule))))
        place_new_patients(study)


def _subsets(study: Database, split: str) -> dict[int, Subset]:
    rows = study.rows("SELECT patient_id, side FROM sides WHERE split = ?", (split,))
    return {patient_id: Subset(subset) for patient_id, subset in rows}


def _provisional(study: Database, split: str) -> dict[int, str | None]:
    """The patients whose subset may still change, with the diagnosis that they were allocated under."""
    return {one: name for _, one, name in study.rows(f"{_PROVISIONAL} AND split = ?", (split,))}


def _is_provisional(study: Database, patient_id: int, split: str) -> bool:
    return bool(study.rows(f"{_PROVISIONAL} AND split = ? AND patient_id = ?", (split, patient_id)))


def _give_subset(study: Database, patient_id: int, subset: Subset, split: str) -> None:
    """Deleting the old subset deletes its allocation, which leaves the new one fixed."""
    study.write("DELETE FROM sides WHERE split = ? AND patient_id = ?", (split, patient_id))
    study.write("INSERT INTO sides VALUES (?, ?, ?)", (split, patient_id, subset))


def _allocate(
    waiting: Sequence[int], subsets: dict[int, Subset], diagnoses: dict[int, str | None], rule: Shares
) -> dict[int, Subset]:
    """Each waiting patient in turn joins the subset that is furthest short among their diagnosis."""
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for patient_id, subset in subsets.items():
        counts[diagnoses.get(patient_id)][subset if subset in rule.shares else Subset.TRAIN] += 1
    chosen = {}
    for patient_id in waiting:
        placed = counts[diagnoses.get(patient_id)]
        shortfalls = {
            subset: share * (placed.total() + 1) - placed[subset] for subset, share in rule.shares.items()
        }
        chosen[patient_id] = Subset(max(shortfalls, key=shortfalls.__getitem__))
        placed[chosen[patient_id]] += 1
    return chosen
