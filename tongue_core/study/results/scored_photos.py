"""Which photos a model can be scored on, and against which ground truth. Never a patient whom it saw.

Each of the functions for rows gives (photos, 3): the ids of each photo, its patient and its ground truth,
in order of photo.
"""

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.study.classes import diagnosed_healthy
from tongue_core.study.models import Model, learned_here, seen_patients
from tongue_core.study.photos.conditions import COPY_ACROSS_SPLIT
from tongue_core.study.storage.database import Database
from tongue_core.study.stored_answers import held_out

# Merging patients or reassigning a photo can put one patient in two folds, each of which saw the other.
_IN_ONE_FOLD = """photos.patient_id NOT IN (
        SELECT photos.patient_id FROM training_photos JOIN photos ON photos.id = photo_id
        WHERE model_id = :model
        GROUP BY photos.patient_id HAVING count(DISTINCT 2 * fold + validation) > 1)"""


def training_rows(study: Database, model: Model) -> Array:
    """The training patients' photos that have an answer from a fit that never saw their patient."""
    answered = f"AND {held_out(model).sql} AND {_IN_ONE_FOLD}" if learned_here(study, model) else ""
    return _rows(study, model, f"side != 'test' AND excluded IS NULL {answered}")


def current_test_rows(study: Database, model: Model) -> Array:
    """The test photos, with today's labels and exclusions."""
    return _unseen(study, model, _rows(study, model, "side = 'test' AND excluded IS NULL"))


def blind_test_rows(study: Database, model: Model) -> Array:
    """The test photos, with each label and exclusion as it stood before an answer was shown or scored."""
    column = model.kind.truth_column
    truth = f"""CASE WHEN blind.photo_id THEN blind.truth_id
                     WHEN shown.photo_id THEN shown.{column} ELSE photos.{column} END"""
    joins = """LEFT JOIN blind_truths AS blind ON blind.photo_id = photos.id AND kind = :kind
               LEFT JOIN shown ON shown.photo_id = photos.id"""
    # A near copy of a training photo leaks, so that exclusion counts whenever it was made.
    where = """side = 'test' AND excluded IS NOT :copy
               AND (blind.photo_id OR NOT coalesce(shown.was_excluded, excluded IS NOT NULL))"""
    return _unseen(study, model, _rows(study, model, where, truth, joins))


def marks_on_healthy(study: Database, model: Model) -> tuple[int, int]:
    """How many unpainted training photos that are diagnosed normal got a lesion out of fold, of how many."""
    healthy = diagnosed_healthy(study)
    marked, photos = study.rows(
        f"""SELECT total(EXISTS (SELECT 1 FROM json_each(answer, '$.lesions')
                                 WHERE NOT json_extract(value, '$.faint'))), count(*)
            FROM training_photos JOIN answers USING (model_id, photo_id)
            JOIN photos ON photos.id = training_photos.photo_id JOIN diagnoses ON diagnoses.id = diagnosis_id
            WHERE model_id = ? AND truth_id IS NULL AND out_of_fold AND revision_id IS NULL
              AND excluded IS NULL AND {healthy.sql}""",
        (model.id, *healthy.values),
    )[0]
    return int(marked), photos


def study_state(study: Database) -> int:
    """A number that changes with anything that a score depends on, to key caches."""
    row = study.rows(
        """SELECT group_concat(printf('%d %d %d %d %.8s %s %s', id, patient_id, revision_id, diagnosis_id,
                                      sha256, excluded, site)),
                  (SELECT group_concat(split || patient_id) FROM sides WHERE side = 'test'),
                  (SELECT count(*) FROM sides),
                  (SELECT group_concat(record_id || ifnull(type, '') || ifnull(site, '')) FROM lesions),
                  (SELECT count(*) FROM shown JOIN photos ON id = photo_id
                   WHERE was_excluded = (excluded ISNULL)),
                  (SELECT count(*) FROM blind_truths JOIN photos ON id = photo_id WHERE excluded NOTNULL)
           FROM photos"""
    )[0]
    return hash(tuple(row))


def _rows(study: Database, model: Model, where: str, truth: str = "", joins: str = "") -> Array:
    found = study.rows(
        f"""SELECT photos.id, photos.patient_id, {truth or f"photos.{model.kind.truth_column}"} AS truth
            FROM photos JOIN sides ON sides.patient_id = photos.patient_id AND split = :split {joins}
            WHERE {where} AND truth IS NOT NULL ORDER BY photos.id""",
        {"split": model.split, "model": model.id, "kind": model.kind, "copy": COPY_ACROSS_SPLIT},
    )
    return np.array([tuple(row) for row in found], np.int64).reshape(-1, 3)


def _unseen(study: Database, model: Model, rows: Array) -> Array:
    return rows[~np.isin(rows[:, 1], list(seen_patients(study, model)))]
