"""The log of each time that test patients were scored. Their scores can be seen only once it has an entry."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tongue_core.domain.wording import counted
from tongue_core.study.models import Model
from tongue_core.study.results.answers_seen import count_answers_seen
from tongue_core.study.results.scored_photos import blind_test_rows, current_test_rows, study_state
from tongue_core.study.splits.subsets import fix_subsets
from tongue_core.study.storage.database import Database, now

REPORT = "report"
"""The purpose of a scoring that a report asked for."""


@dataclass(frozen=True)
class Scorings:
    """How often a model's test patients have been scored."""

    by_this_model: int
    by_any_model: int
    """Of the same kind, on the same split, deleted models included."""
    last_at: str | None
    current: bool
    """The test photos are still those of this model's last scoring."""
    answers_seen: int = 0
    """How many test photos' answers were seen one by one, as on Screening's list."""

    def __str__(self) -> str:
        seen = f" Answers were also seen for {counted(self.answers_seen, 'test photo')}."
        return (
            f"The test patients have been scored {counted(self.by_this_model, 'time')} with this model, "
            f"and {counted(self.by_any_model, 'time')} with any model of its kind."
            + (seen if self.answers_seen else "")
        )


def scorings_of(study: Database, model: Model) -> Scorings:
    rows = study.rows(
        "SELECT * FROM scorings WHERE kind = ? AND split = ? ORDER BY id", (model.kind, model.split)
    )
    own = [row for row in rows if row["model_id"] == model.id]
    current = bool(own) and own[-1]["fingerprint"] == _fingerprint(study, model, study_state(study))
    return Scorings(
        len(own), len(rows), own[-1]["created_at"] if own else None, current, count_answers_seen(study, model)
    )


def scored_model_ids(study: Database) -> set[int]:
    return {model_id for (model_id,) in study.rows("SELECT model_id FROM scorings")}


def has_test_photos(study: Database, model: Model) -> bool:
    return bool(len(current_test_rows(study, model)) or len(blind_test_rows(study, model)))


def log_scoring(study: Database, model: Model, purpose: str) -> None:
    """From here on, a change to these photos' labels alters only the corrected score.

    A report of results that are already in the log only looks at them again, and is not counted.
    """
    with study.transaction() as db:
        if purpose == REPORT and scorings_of(study, model).current:
            return
        blind, current = blind_test_rows(study, model), current_test_rows(study, model)
        truths = dict.fromkeys(current[:, 0].tolist()) | dict(blind[:, [0, 2]].tolist())
        db.executemany(
            "INSERT OR IGNORE INTO blind_truths VALUES (?, ?, ?)",
            [(photo_id, model.kind, truth_id) for photo_id, truth_id in truths.items()],
        )
        fix_subsets(study, model.split, np.union1d(blind[:, 1], current[:, 1]).tolist())
        db.execute(
            "INSERT INTO scorings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                model.id,
                model.kind,
                model.split,
                purpose,
                _fingerprint(study, model, study_state(study)),
                now(),
            ),
        )


@lru_cache(maxsize=8)
def _fingerprint(study: Database, model: Model, _state: int) -> str:
    """It changes with the photos that are tested, and not with a corrected label."""
    blind = blind_test_rows(study, model)
    photos = np.union1d(blind[:, 0], current_test_rows(study, model)[:, 0])
    hashes = study.rows(
        "SELECT sha256 FROM photos WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
        (json.dumps(photos.tolist()),),
    )
    return hashlib.sha256(repr([blind.tolist(), [sha256 for (sha256,) in hashes]]).encode()).hexdigest()
