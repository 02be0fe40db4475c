"""A reviewer's verdicts on a model's answers."""

import uuid
from dataclasses import dataclass
from enum import StrEnum

from tongue_core.errors import TongueMapError
from tongue_core.study import send_backs
from tongue_core.study.models import Kind, Model
from tongue_core.study.people import Reader, get_reader
from tongue_core.study.photos import get_photo
from tongue_core.study.store import Study, now

AUTHORS = {
    Kind.REGIONS: "SELECT revisions.id, reader_id FROM revisions JOIN readings ON readings.id = reading_id",
    Kind.SCREENING: "SELECT id, reader_id FROM diagnoses",
}
"""SQL for each revision or diagnosis, and its reader."""


class Verdict(StrEnum):
    AGREE = "agree"
    MODEL_WRONG = "model wrong"
    LABEL_WRONG = "label wrong"


@dataclass(frozen=True)
class Review:
    uid: str
    photo_id: int
    reviewer_id: int
    kind: Kind
    model_id: int | None
    truth_id: int
    """The revision or diagnosis that was judged."""
    verdict: Verdict
    comment: str
    created_at: str


def author_of(study: Study, kind: Kind, truth_id: int) -> Reader:
    return get_reader(
        study, study.value(f"SELECT reader_id FROM ({AUTHORS[kind]}) WHERE id = ?", (truth_id,))
    )


def add_review(
    study: Study,
    photo_id: int,
    reviewer_id: int,
    kind: Kind,
    verdict: Verdict,
    comment: str = "",
    *,
    model: Model | None = None,
    truth_id: int | None = None,
    uid: str | None = None,
    created_at: str | None = None,
) -> bool:
    """Record a verdict on `truth_id`, by default the ground truth. False if `uid` is already here.

    The photo is with its reader for as long as some reviewer's last word on its ground truth is
    "label wrong", so a slip of the finger is undone by giving another verdict.
    """
    with study.transaction():
        if study.rows("SELECT 1 FROM reviews WHERE uid = ?", (uid,)):
            return False
        photo = get_photo(study, photo_id)
        current = getattr(photo, kind.truth_column)
        if current is None:
            raise TongueMapError(f"{photo.study_id} has no ground truth to review: label it first.")
        was_disputed = _disputed(study, photo_id, kind, current)
        judged = (photo_id, reviewer_id, kind, model and model.id, truth_id or current, verdict)
        study.write(
            "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (uid or uuid.uuid4().hex, *judged, comment.strip(), created_at or now()),
        )
        reader = author_of(study, kind, current)
        if verdict == Verdict.LABEL_WRONG and truth_id in (None, current):
            send_backs.send_back(study, photo_id, reader.id, kind, comment.strip())
        elif was_disputed and not _disputed(study, photo_id, kind, current):
            send_backs.answer(study, photo_id, reader.id, kind)
        return True


def list_reviews(study: Study, photo_id: int | None = None) -> list[Review]:
    """Oldest first, for one photo or for all."""
    rows = study.rows(
        f"""SELECT uid, photo_id, reviewer_id, kind, model_id, truth_id, verdict, comment, created_at
            FROM reviews WHERE {"? IS NULL" if photo_id is None else "photo_id = ?"} ORDER BY id""",
        (photo_id,),
    )
    return [Review(**{**row, "kind": Kind(row["kind"]), "verdict": Verdict(row["verdict"])}) for row in rows]


def last_verdicts(study: Study, model: Model) -> dict[int, tuple[int, Verdict]]:
    """By photo: the ground truth that was last judged against this model, and the verdict."""
    rows = study.rows(
        "SELECT photo_id, truth_id, verdict FROM reviews WHERE model_id = ? ORDER BY id", (model.id,)
    )
    return {photo_id: (truth_id, Verdict(verdict)) for photo_id, truth_id, verdict in rows}


def _disputed(study: Study, photo_id: int, kind: Kind, truth_id: int) -> bool:
    last_words = {
        review.reviewer_id: review.verdict
        for review in list_reviews(study, photo_id)
        if (review.kind, review.truth_id) == (kind, truth_id)
    }
    return Verdict.LABEL_WRONG in last_words.values()
