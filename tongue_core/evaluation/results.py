"""A model's records for a sample of photos, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.domain.progress import Progress, silent
from tongue_core.evaluation.records import record_type, score_photos, stored_records
from tongue_core.evaluation.samples import Sample, fingerprint, is_out_of_fold, sample_rows, study_state
from tongue_core.study.models import Kind, Model, get_model
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import answered_photo_ids

QUICKLY_SCORED = {Kind.REGIONS: 40, Kind.SCREENING: 500}


@dataclass(frozen=True, eq=False)
class Results:
    """One entry of each array a photo. It never changes, so what is computed from it can be cached."""

    model: Model
    sample: Sample
    photos: Array
    patients: Array
    truths: Array
    """The revisions or diagnoses that were scored against."""
    diagnoses: Array
    """Empty text for a region model."""
    records: Array
    """Of `record_type(model)`."""

    @staticmethod
    def of(study: Study, model: Model, sample: Sample, rows: Array, records: Sequence[bytes]) -> "Results":
        photos, patients, truths = rows.T
        diagnoses = [""] * len(rows)
        if model.kind is Kind.SCREENING:
            names = dict(map(tuple, study.rows("SELECT id, diagnosis FROM diagnoses")))
            diagnoses = [names[truth_id] for truth_id in truths.tolist()]
        numbers = np.frombuffer(b"".join(records), record_type(model))
        return Results(model, sample, photos, patients, truths, np.array(diagnoses, str), numbers)

    def __len__(self) -> int:
        return len(self.photos)

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.photos, self.patients, self.truths)

    def take(self, rows: Array) -> "Results":
        fields = ("photos", "patients", "truths", "diagnoses", "records")
        return replace(self, **{field: getattr(self, field)[rows] for field in fields})


class Unscored(Exception):
    """Some photos have no record yet. `score_photos` makes them."""

    def __init__(self, quick: bool) -> None:
        self.quick = quick
        """They are few and need no network, so that a page can score them while it waits."""


def load_results(study: Study, model: Model, sample: Sample) -> Results:
    """The results for today's patients and labels. It raises `Unscored` rather than give old ones."""
    return _results(study, model.name, sample, model.id, model.created_at, model.sha256, study_state(study))


def scored_results(study: Study, model: Model, sample: Sample, progress: Progress = silent) -> Results:
    """`load_results`, scoring first whatever that needs. A reader may finish another photo meanwhile."""
    while True:
        try:
            return load_results(study, model, sample)
        except Unscored:
            score_photos(study, model.name, sample, progress=progress)


@lru_cache(maxsize=8)
def _results(study: Study, name: str, sample: Sample, *_state: object) -> Results:
    model = get_model(study, name)
    rows, stored = sample_rows(study, model, sample), stored_records(study, model)
    keys = [(photo_id, truth_id) for photo_id, _, truth_id in rows.tolist()]
    if missing := {photo_id for photo_id, truth_id in keys if (photo_id, truth_id) not in stored}:
        answered = answered_photo_ids(study, model, out_of_fold=is_out_of_fold(study, model, sample))
        raise Unscored(quick=len(missing) <= QUICKLY_SCORED[model.kind] and missing <= answered)
    return Results.of(study, model, sample, rows, [stored[key] for key in keys])
