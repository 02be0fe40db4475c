"""The final evaluation: the one deliberate step that scores a model on test patients, and its log."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tongue_core.domain.progress import Progress, part, silent
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.evaluation.results import Results, scored_results
from tongue_core.evaluation.samples import Sample, fingerprint, sample_rows
from tongue_core.evaluation.staleness import changes_since_training
from tongue_core.evaluation.summary import baseline_of, estimates, key_scores, summarise
from tongue_core.metrics.intervals import Estimate
from tongue_core.study.background import task
from tongue_core.study.models import Kind, Model, get_model
from tongue_core.study.store import Study, now


@dataclass(frozen=True)
class Openings:
    """How often a model's test patients have been scored."""

    by_this_model: int
    by_any_model: int
    """Of the same kind, on the same split, deleted models included."""
    last_at: str | None
    current: bool
    """The test patients are still those of this model's last final evaluation."""

    def __str__(self) -> str:
        return (
            f"The test patients have been scored {counted(self.by_this_model, 'time')} with this model, "
            f"and {counted(self.by_any_model, 'time')} with any model of its kind."
        )


def openings(study: Study, model: Model) -> Openings:
    rows = study.rows(
        "SELECT * FROM openings WHERE kind = ? AND split = ? ORDER BY id", (model.kind, model.split)
    )
    own = [row for row in rows if row["model_id"] == model.id]
    current = bool(own) and own[-1]["fingerprint"] == _test_fingerprint(study, model)
    return Openings(len(own), len(rows), own[-1]["created_at"] if own else None, current)


def has_test_photos(study: Study, model: Model) -> bool:
    return any(len(sample_rows(study, model, sample)) for sample in (Sample.CORRECTED, Sample.TEST))


def open_test(
    study: Study, model: Model, purpose: str, progress: Progress = silent
) -> tuple[Results, Results | None]:
    """Score the test patients and log it. Gives the headline results, and any corrected ones that differ."""
    if not has_test_photos(study, model):
        needed = "a finished reading" if model.kind is Kind.REGIONS else "a diagnosis"
        raise TongueMapError(
            f"No test patient who is new to {model.name!r} has {needed}: label some test photos first."
        )
    blind = scored_results(study, model, Sample.TEST, part(progress, 0, 0.95))
    corrected = scored_results(study, model, Sample.CORRECTED, part(progress, 0.95, 1))
    truths = dict.fromkeys(corrected.photos.tolist()) | dict(
        zip(blind.photos.tolist(), blind.truths.tolist(), strict=True)
    )
    with study.transaction() as db:
        db.executemany(
            "INSERT OR IGNORE INTO blind_truths SELECT id, ?, ? FROM photos WHERE id = ?",
            [(model.kind, truth_id, photo_id) for photo_id, truth_id in truths.items()],
        )
        db.execute(
            "INSERT INTO openings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (model.id, model.kind, model.split, purpose, _test_fingerprint(study, model), now()),
        )
    return blind, None if corrected.fingerprint == blind.fingerprint else corrected


@task
def final_evaluation(study: Study, model_name: str, *, progress: Progress = silent) -> str:
    open_test(study, get_model(study, model_name), "final evaluation", progress)
    return f"The final evaluation of {model_name} is ready."


def as_json(study: Study, results: Results, corrected: Results | None = None) -> dict[str, Any]:
    """Each score is a plain number, or null if undefined, with its interval and counts under `intervals`."""
    model, opened = results.model, openings(study, results.model)
    settings = ("crop_scores", "threshold", "target_sensitivity", "referable", "unseen_classes")
    return {
        "model": model.name,
        "kind": model.kind,
        "method": model.method,
        "split": model.split,
        "sample": results.sample,
        **_plain(summarise(results)),
        "baseline": _plain(estimates(key_scores(baseline_of(results)))),
        **{name: model.settings[name] for name in settings if name in model.settings},
        "corrected": None if corrected is None else _plain(summarise(corrected)),
        "changes_since_training": changes_since_training(study, model),
        "times_test_was_scored": {"this_model": opened.by_this_model, "any_model": opened.by_any_model},
    }


def _plain(summary: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    intervals = {}
    for name, entry in summary.items():
        if isinstance(entry, Estimate):
            name = name.lower().replace(" ", "_")
            intervals[name] = asdict(entry)
            plain[name] = intervals[name].pop("value")
        else:
            plain[name] = _plain(entry) if isinstance(entry, dict) else entry
    return plain | ({"intervals": intervals} if intervals else {})


def _test_fingerprint(study: Study, model: Model) -> str:
    """It changes with the photos that are tested, and not with a corrected label."""
    blind = sample_rows(study, model, Sample.TEST)
    photos = np.union1d(blind[:, 0], sample_rows(study, model, Sample.CORRECTED)[:, 0])
    hashes = study.rows(
        "SELECT sha256 FROM photos WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
        (str(photos.tolist()),),
    )
    return fingerprint(blind, np.array([sha256 for (sha256,) in hashes]))
