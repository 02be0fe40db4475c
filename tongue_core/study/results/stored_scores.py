"""Each photo's scores and a model's learning curve, as JSON text. Both can be computed again."""

from collections.abc import Mapping

from tongue_core.study.models import Model
from tongue_core.study.storage.database import Database


def stored_records(study: Database, model: Model) -> dict[tuple[int, int], str]:
    """By the ids of the photo and of the ground truth that it was scored against."""
    rows = study.rows("SELECT photo_id, truth_id, record FROM records WHERE model_id = ?", (model.id,))
    return {(photo_id, truth_id): record for photo_id, truth_id, record in rows}


def save_records(study: Database, model: Model, records: Mapping[tuple[int, int], str]) -> None:
    """Nothing is kept for a photo or a model that has gone meanwhile."""
    with study.transaction() as db:
        db.executemany(
            """INSERT OR REPLACE INTO records SELECT models.id, photos.id, ?, ? FROM models, photos
               WHERE models.id = ? AND NOT deleted AND photos.id = ?""",
            [(truth_id, text, model.id, photo_id) for (photo_id, truth_id), text in records.items()],
        )


def load_curve(study: Database, model: Model, fingerprint: str) -> str | None:
    """None also when it was drawn for results with another fingerprint."""
    return study.value(
        "SELECT curve FROM learning_curves WHERE model_id = ? AND fingerprint = ?", (model.id, fingerprint)
    )


def save_curve(study: Database, model: Model, fingerprint: str, curve: str) -> None:
    study.write(
        "INSERT OR REPLACE INTO learning_curves SELECT id, ?, ? FROM models WHERE id = ? AND NOT deleted",
        (fingerprint, curve, model.id),
    )
