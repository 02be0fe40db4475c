"""Models' stored answers for the study's photos, and the record of which photos' answers were shown."""

import io
import json
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from tongue_core.results import Prediction, RegionPrediction, ScreeningPrediction
from tongue_core.study.models import Model
from tongue_core.study.store import Study, now


def save_prediction(
    study: Study, model: Model, photo_id: int, prediction: Prediction, *, out_of_fold: bool = False
) -> None:
    """Nothing is kept for a photo that was withdrawn meanwhile."""
    if isinstance(prediction, RegionPrediction):
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            dots=prediction.dot_probabilities.astype(np.float32),
            map=prediction.probability_map.astype(np.float16),
        )
        answer, arrays = {"reason": prediction.reason}, buffer.getvalue()
    else:
        answer, arrays = asdict(prediction), None
    study.write(
        "INSERT OR REPLACE INTO predictions SELECT ?, id, ?, ?, ? FROM photos WHERE id = ?",
        (model.id, out_of_fold, json.dumps(answer), arrays, photo_id),
    )


def load_prediction(
    study: Study, model: Model, photo_id: int, *, out_of_fold: bool = False
) -> Prediction | None:
    rows = study.rows(
        "SELECT answer, arrays FROM predictions WHERE model_id = ? AND out_of_fold = ? AND photo_id = ?",
        (model.id, out_of_fold, photo_id),
    )
    if not rows:
        return None
    answer = json.loads(rows[0]["answer"])
    if rows[0]["arrays"] is None:
        return ScreeningPrediction(**answer)
    with np.load(io.BytesIO(rows[0]["arrays"])) as arrays:
        return RegionPrediction(arrays["dots"], arrays["map"].astype(np.float32), answer["reason"])


def predicted_photo_ids(study: Study, model: Model, *, out_of_fold: bool = False) -> set[int]:
    rows = study.rows(
        "SELECT photo_id FROM predictions WHERE model_id = ? AND out_of_fold = ?", (model.id, out_of_fold)
    )
    return {photo_id for (photo_id,) in rows}


def mark_shown(study: Study, photo_ids: Iterable[int]) -> None:
    """Call before anyone sees a prediction: labels made after that are no longer blind."""
    with study.transaction() as db:
        db.executemany(
            "INSERT OR IGNORE INTO shown SELECT id, revision_id, diagnosis_id, ? FROM photos WHERE id = ?",
            [(now(), photo_id) for photo_id in photo_ids],
        )
