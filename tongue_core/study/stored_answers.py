"""Models' stored answers for the study's photos, and the record of which photos' answers were shown."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TypeAlias

import numpy as np

from tongue_core.domain.answers import Answer, RegionAnswer, ScreeningAnswer
from tongue_core.domain.lesions import FoundLesion
from tongue_core.study.models import KEEPS_FOLDS, Model
from tongue_core.study.photos.conditions import Condition
from tongue_core.study.storage.database import Database, now

Packed: TypeAlias = tuple[str, bytes | None]
"""An answer as it is stored: JSON, and arrays for regions."""


def pack(answer: Answer) -> Packed:
    fields = {name: value for name, value in asdict(answer).items() if not isinstance(value, np.ndarray)}
    if not isinstance(answer, RegionAnswer):
        return json.dumps(fields), None
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        dots=answer.dot_probabilities.astype(np.float32),
        map=answer.probability_map.astype(np.float16),
    )
    return json.dumps(fields), buffer.getvalue()


def unpack(packed: Packed) -> Answer:
    text, arrays = packed
    fields = json.loads(text)
    fields["lesions"] = tuple(
        FoundLesion(**{**found, "outline": tuple(map(tuple, found["outline"]))})
        for found in fields.get("lesions", ())
    )
    if arrays is None:
        return ScreeningAnswer(**fields | {"healthy": tuple(fields.get("healthy", ()))})
    if fields.get("outlined_on"):
        fields["outlined_on"] = tuple(fields["outlined_on"])
    with np.load(io.BytesIO(arrays)) as loaded:
        return RegionAnswer(loaded["dots"], loaded["map"].astype(np.float32), **fields)


def _under_todays_roles(answer: Answer, model: Model) -> Answer:
    """A class may have been given another role since the answer was stored."""
    if not isinstance(answer, ScreeningAnswer):
        return answer
    return answer.decided(model.settings["referable"], model.settings["roles"], model.settings["threshold"])


def save_packed(study: Database, model: Model, by_hash: Mapping[str, Packed], *, out_of_fold: bool) -> None:
    """By the answered picture's hash, so that nothing is kept for one erased or cropped meanwhile."""
    with study.transaction() as db:
        db.executemany(
            """INSERT OR REPLACE INTO answers (model_id, photo_id, out_of_fold, answer, arrays)
               SELECT models.id, photos.id, ?, ?, ? FROM models, photos
               WHERE models.id = ? AND NOT deleted AND photos.sha256 = ?""",
            [(out_of_fold, *packed, model.id, sha256) for sha256, packed in by_hash.items()],
        )


def save_answer(
    study: Database, model: Model, photo_id: int, answer: Answer, *, out_of_fold: bool = False
) -> None:
    sha256 = study.value("SELECT sha256 FROM photos WHERE id = ?", (photo_id,))
    save_packed(study, model, {sha256: pack(answer)}, out_of_fold=out_of_fold)


def load_answer(study: Database, model: Model, photo_id: int, *, out_of_fold: bool = False) -> Answer | None:
    rows = study.rows(
        "SELECT answer, arrays FROM answers WHERE model_id = ? AND out_of_fold = ? AND photo_id = ?",
        (model.id, out_of_fold, photo_id),
    )
    return _under_todays_roles(unpack(tuple(rows[0])), model) if rows else None


def answer_to_show(study: Database, model: Model, photo_id: int) -> Answer | None:
    """Out of fold if there is one. Never one that awaits the finder, which may say normal over a lesion."""
    rows = study.rows(
        """SELECT answer, arrays FROM answers WHERE model_id = ? AND photo_id = ?
           AND out_of_fold IN (0, 1) AND NOT awaits_finder ORDER BY out_of_fold DESC""",
        (model.id, photo_id),
    )
    return _under_todays_roles(unpack(tuple(rows[0])), model) if rows else None


def answered_photo_ids(study: Database, model: Model, *, out_of_fold: bool = False) -> set[int]:
    rows = study.rows(
        "SELECT photo_id FROM answers WHERE model_id = ? AND out_of_fold = ?", (model.id, out_of_fold)
    )
    return {photo_id for (photo_id,) in rows}


def held_out(model: Model) -> Condition:
    """The photos for which the model has an out-of-fold answer, or can give one."""
    table, where = (
        ("training_photos", "NOT cropped") if model.settings.get(KEEPS_FOLDS) else ("answers", "out_of_fold")
    )
    return Condition(f"photos.id IN (SELECT photo_id FROM {table} WHERE model_id = {model.id:d} AND {where})")


def folds_to_answer(study: Database, model: Model, photo_id: int | None = None) -> dict[int, int]:
    """By id, the fold of each `held_out` photo that has no answer yet, or only of the one that is named."""
    rows = study.rows(
        f"""SELECT photos.id, fold FROM training_photos AS taught JOIN photos ON photos.id = taught.photo_id
            WHERE model_id = :model AND photos.id = coalesce(:photo, photos.id) AND {held_out(model).sql}
              AND photos.id NOT IN (SELECT photo_id FROM answers WHERE model_id = :model AND out_of_fold)""",
        {"model": model.id, "photo": photo_id},
    )
    return {row["id"]: row["fold"] for row in rows}


def photos_awaiting_finder(study: Database, model: Model) -> set[int]:
    """The ids of those whose stored answer lacks the finder's lesions and the checks of the photo."""
    rows = study.rows("SELECT photo_id FROM answers WHERE model_id = ? AND awaits_finder", (model.id,))
    return {photo_id for (photo_id,) in rows}


def mark_shown(study: Database, photo_ids: Iterable[int]) -> None:
    """Call before anyone sees an answer: labels and exclusions made after that are no longer blind."""
    with study.transaction() as db:
        db.executemany(
            """INSERT OR IGNORE INTO shown
               SELECT id, revision_id, diagnosis_id, ?, excluded IS NOT NULL FROM photos WHERE id = ?""",
            [(now(), photo_id) for photo_id in photo_ids],
        )
