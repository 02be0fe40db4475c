"""Models' stored answers for the study's photos, and the record of which photos' answers were shown."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TypeAlias

import numpy as np

from tongue_core.domain.answers import Answer, RegionAnswer, ScreeningAnswer
from tongue_core.domain.lesions import FoundLesion
from tongue_core.study.models import Model
from tongue_core.study.store import Study, now

Packed: TypeAlias = tuple[str, bytes | None]
"""An answer as it is stored: JSON, and arrays for regions."""


def pack(prediction: Answer) -> Packed:
    fields = {name: value for name, value in asdict(prediction).items() if not isinstance(value, np.ndarray)}
    if not isinstance(prediction, RegionAnswer):
        return json.dumps(fields), None
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        dots=prediction.dot_probabilities.astype(np.float32),
        map=prediction.probability_map.astype(np.float16),
    )
    return json.dumps(fields), buffer.getvalue()


def save_packed(study: Study, model: Model, by_photo: Mapping[int, Packed], *, out_of_fold: bool) -> None:
    """Nothing is kept for a photo that was withdrawn meanwhile."""
    with study.transaction() as db:
        db.executemany(
            "INSERT OR REPLACE INTO predictions SELECT ?, id, ?, ?, ? FROM photos WHERE id = ?",
            [(model.id, out_of_fold, *packed, photo_id) for photo_id, packed in by_photo.items()],
        )


def save_answer(
    study: Study, model: Model, photo_id: int, prediction: Answer, *, out_of_fold: bool = False
) -> None:
    save_packed(study, model, {photo_id: pack(prediction)}, out_of_fold=out_of_fold)


def load_answer(study: Study, model: Model, photo_id: int, *, out_of_fold: bool = False) -> Answer | None:
    rows = study.rows(
        "SELECT answer, arrays FROM predictions WHERE model_id = ? AND out_of_fold = ? AND photo_id = ?",
        (model.id, out_of_fold, photo_id),
    )
    if not rows:
        return None
    answer = json.loads(rows[0]["answer"])
    answer["lesions"] = tuple(
        FoundLesion(tuple(map(tuple, found["outline"])), found["score"], found["faint"])
        for found in answer.get("lesions", ())
    )
    if rows[0]["arrays"] is None:
        return ScreeningAnswer(**answer)
    with np.load(io.BytesIO(rows[0]["arrays"])) as arrays:
        return RegionAnswer(arrays["dots"], arrays["map"].astype(np.float32), **answer)


def answered_photo_ids(study: Study, model: Model, *, out_of_fold: bool = False) -> set[int]:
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
