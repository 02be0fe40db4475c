"""The pairs of points with which a reader has aligned two photos."""

import json

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.study.storage.database import Database


def load_pairs(study: Database, source_id: int, target_id: int) -> Array | None:
    """(pairs, 2, 2): a point in the source photo, and the same tissue in the target photo."""
    stored = study.value(
        "SELECT pairs FROM point_pairs WHERE photo_id = ? AND other_id = ?", sorted((source_id, target_id))
    )
    return _turned(np.array(json.loads(stored)), source_id, target_id) if stored else None


def save_pairs(study: Database, source_id: int, target_id: int, pairs: Array | None) -> None:
    """None goes back to automatic alignment."""
    ids = sorted((source_id, target_id))
    with study.transaction() as db:
        db.execute("DELETE FROM point_pairs WHERE photo_id = ? AND other_id = ?", ids)
        if pairs is not None:
            stored = json.dumps(_turned(pairs, source_id, target_id).tolist())
            db.execute("INSERT INTO point_pairs VALUES (?, ?, ?)", (*ids, stored))


def _turned(pairs: Array, source_id: int, target_id: int) -> Array:
    return pairs if source_id < target_id else pairs[:, ::-1]
