"""A reviewer's verdicts on a model's answers."""

import uuid
from dataclasses import dataclass
from enum import StrEnum

from tongue_core.errors import TongueMapError
from tongue_core.study.models import Kind, Model
from tongue_core.study.patients.people import Reader, get_reader
from tongue_core.study.photos.photo_records import get_photo
from tongue_core.study.readings import send_backs
from tongue_core.study.results.provenance import IMPORTED, author_of
from tongue_core.study.storage.database import Database, now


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


def default_recipient(study: Database, kind: Kind, truth_id: int, reviewer_id: int) -> Reader:
    """Who should look again at a wrong label: its author, or for an imported label the reviewer."""
    author = author_of(study, kind, truth_id)
    return get_reader(study, reviewer_id) if author.name == IMPORTED else author


def add_review(
    study: Database,
    photo_id: int,
    reviewer_id: int,
    kind: Kind,
    verdict: Verdict,
    comment: str = "",
    *,
    model: Model | None = None,
    truth_id: int | None = None,
    send_to: int | None = None,
    uid: str | None = None,
    created_at: str | None = None,
) -> bool:
    """Record a verdict on `truth_id`, by default the ground truth. False if it was already recorded.

    The photo is with the reader `send_to` for as long as some reviewer's last word on its ground truth is
    "label wrong", so a slip of the finger is undone by giving another verdict.
    """
    with study.transaction():
        if study.rows("SELECT 1 FROM reviews WHERE uid = ?", (uid,)):
            return False
        photo = get_photo(study, photo_id)
        if (current := kind.truth_of(photo)) is None:
            raise TongueMapError(f"{photo.study_id} has no ground truth to review: label it first.")
        was_disputed, comment = _disputed(study, photo_id, kind, current), comment.strip()
        judged = (photo_id, reviewer_id, kind, model and model.id, truth_id or current, verdict)
        sends_back = verdict == Verdict.LABEL_WRONG and truth_id in (None, current)
        if sends_back:
            send_to = send_to or default_recipient(study, kind, current, reviewer_id).id
            waiting = {
                (one.photo_id, one.kind): one.comment for one in send_backs.waiting_for(study, send_to)
            }
            sends_back = (photo_id, kind) not in waiting or comment not in ("", waiting[photo_id, kind])
        if uid is None and not sends_back and _says_nothing_new(study, judged, comment):
            return False
        study.write(
            "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (uid or uuid.uuid4().hex, *judged, comment, created_at or now()),
        )
        if sends_back and send_to:
            send_backs.send_back(study, photo_id, send_to, kind, comment)
        elif was_disputed and not _disputed(study, photo_id, kind, current):
            send_backs.take_back(study, photo_id, kind)
        return True


def about_send_back(study: Database, photo_id: int, kind: Kind) -> str | None:
    """Says whom the photo is with, or that they have let the disputed label stand."""
    fate, truth_id = send_backs.last_fate(study, photo_id, kind), kind.truth_of(get_photo(study, photo_id))
    if fate is None or truth_id is None:
        return None
    if fate.answered_at is None:
        return f"Sent back to {fate.reader}, who has not answered yet."
    answered = f"Sent back to {fate.reader}, and answered on {fate.answered_at[:10]}"
    return f"{answered}: the label stands." if _disputed(study, photo_id, kind, truth_id) else f"{answered}."


def list_reviews(study: Database, photo_id: int | None = None) -> list[Review]:
    """Oldest first, for one photo or for all."""
    rows = study.rows(
        f"""SELECT uid, photo_id, reviewer_id, kind, model_id, truth_id, verdict, comment, created_at
            FROM reviews WHERE {"? IS NULL" if photo_id is None else "photo_id = ?"} ORDER BY id""",
        (photo_id,),
    )
    return [Review(**{**row, "kind": Kind(row["kind"]), "verdict": Verdict(row["verdict"])}) for row in rows]


def last_verdicts(
    study: Database, model: Model, reviewer_id: int | None = None
) -> dict[int, tuple[int, Verdict]]:
    """By photo: the ground truth that was last judged against this model, by anyone or by one reviewer."""
    rows = study.rows(
        """SELECT photo_id, truth_id, verdict FROM reviews
           WHERE model_id = ? AND reviewer_id = coalesce(?, reviewer_id) ORDER BY id""",
        (model.id, reviewer_id),
    )
    return {photo_id: (truth_id, Verdict(verdict)) for photo_id, truth_id, verdict in rows}


def _says_nothing_new(study: Database, judged: tuple[object, ...], comment: str) -> bool:
    """Whether this repeats the reviewer's last word on the photo, as a double click does."""
    last = study.rows(
        """SELECT photo_id, reviewer_id, kind, model_id, truth_id, verdict, comment FROM reviews
           WHERE photo_id = ? AND reviewer_id = ? ORDER BY id DESC LIMIT 1""",
        judged[:2],
    )
    return bool(last) and tuple(last[0][:-1]) == judged and comment in ("", last[0]["comment"])


def _disputed(study: Database, photo_id: int, kind: Kind, truth_id: int) -> bool:
    last_words = {
        review.reviewer_id: review.verdict
        for review in list_reviews(study, photo_id)
        if (review.kind, review.truth_id) == (kind, truth_id)
    }
    return Verdict.LABEL_WRONG in last_words.values()
