"""The log of test photos whose answers were seen one by one. Care comes first, so they are never hidden."""

from tongue_core.study.models import Model
from tongue_core.study.storage.database import Database, now


def log_answer_seen(study: Database, model: Model, photo_id: int) -> None:
    """Call before anyone sees a trained model's answer. Only a test patient's is logged, and only once."""
    study.write(
        """INSERT OR IGNORE INTO test_answers_seen
           SELECT photos.id, ?, ?, split, ? FROM photos JOIN sides USING (patient_id)
           WHERE photos.id = ? AND split = ? AND side = 'test'""",
        (model.id, model.kind, now(), photo_id, model.split),
    )


def count_answers_seen(study: Database, model: Model) -> int:
    """Of how many test photos an answer was seen, by any model of this one's kind and split."""
    return study.value(
        "SELECT count(DISTINCT photo_id) FROM test_answers_seen WHERE kind = ? AND split = ?",
        (model.kind, model.split),
    )
