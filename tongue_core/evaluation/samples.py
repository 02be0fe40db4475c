"""Which photos a model is scored on, and against which ground truth. Never a patient whom it saw."""

import hashlib
from enum import StrEnum

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.study.models import Model, learned_here, seen_patients
from tongue_core.study.near_copies import COPY_ACROSS_SPLIT
from tongue_core.study.store import Study


class Sample(StrEnum):
    TRAINING = "training"
    """For day to day: training patients, each answered by a fit that left them out."""
    TEST = "test"
    """The headline: test patients, with their labels as they stood before any prediction was shown."""
    CORRECTED = "corrected"
    """Test patients, with today's labels and exclusions."""

    @property
    def words(self) -> str:
        return {
            Sample.TRAINING: "training patients, out of fold",
            Sample.TEST: "test patients",
            Sample.CORRECTED: "test patients, labels corrected after predictions were shown",
        }[self]


_PHOTOS = "photos JOIN sides ON sides.patient_id = photos.patient_id AND split = :split"

# Merging patients or reassigning a photo can put one patient in two folds, each of which saw the other.
_OUT_OF_FOLD = """
    AND photos.id IN (SELECT photo_id FROM predictions WHERE model_id = :model AND out_of_fold = 1)
    AND photos.patient_id NOT IN (
        SELECT photos.patient_id FROM lessons JOIN photos ON photos.id = photo_id WHERE model_id = :model
        GROUP BY photos.patient_id HAVING count(DISTINCT 2 * fold + validation) > 1)"""


def is_out_of_fold(study: Study, model: Model, sample: Sample) -> bool:
    return sample is Sample.TRAINING and learned_here(study, model)


def sample_rows(study: Study, model: Model, sample: Sample) -> Array:
    """(photos, 3): the ids of each photo, its patient and its ground truth, in order of photo."""
    column = model.kind.truth_column
    truth, joins, where = f"photos.{column}", "", "side = 'test' AND excluded IS NULL"
    if sample is Sample.TRAINING:
        where = f"side != 'test' AND excluded IS NULL {_OUT_OF_FOLD if learned_here(study, model) else ''}"
    elif sample is Sample.TEST:
        truth = f"""CASE WHEN blind.photo_id THEN blind.truth_id
                         WHEN shown.photo_id THEN shown.{column} ELSE photos.{column} END"""
        joins = """LEFT JOIN blind_truths AS blind ON blind.photo_id = photos.id AND kind = :kind
                   LEFT JOIN shown ON shown.photo_id = photos.id"""
        # Excluding a photo once its result is known is a correction like any other, unless it leaks.
        where = """side = 'test' AND excluded IS NOT :copy
                   AND (blind.photo_id OR NOT coalesce(shown.was_excluded, excluded IS NOT NULL))"""
    found = study.rows(
        f"""SELECT photos.id, photos.patient_id, {truth} AS truth FROM {_PHOTOS} {joins}
            WHERE {where} AND truth IS NOT NULL ORDER BY photos.id""",
        {"split": model.split, "model": model.id, "kind": model.kind, "copy": COPY_ACROSS_SPLIT},
    )
    rows = np.array([tuple(row) for row in found], np.int64).reshape(-1, 3)
    return (
        rows if sample is Sample.TRAINING else rows[~np.isin(rows[:, 1], list(seen_patients(study, model)))]
    )


def fingerprint(*arrays: Array) -> str:
    return hashlib.sha256(repr([array.tolist() for array in arrays]).encode()).hexdigest()


def study_state(study: Study) -> int:
    """A number that changes with any photo, patient, side, ground truth or exclusion, to key caches."""
    row = study.rows(
        """SELECT group_concat(printf('%d %d %d %d %.8s %s', id, patient_id, revision_id, diagnosis_id,
                                      sha256, excluded)),
                  (SELECT group_concat(split || patient_id) FROM sides WHERE side = 'test'),
                  (SELECT count(*) FROM sides)
           FROM photos"""
    )[0]
    return hash(tuple(row))
