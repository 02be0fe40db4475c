"""What a reader is asked before a reading is finished."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from tongue_core.domain.arrays import Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.readings.strokes import Action, opinion_of, paint_small, painting_steps
from tongue_core.study.photos.photo_records import Photo
from tongue_core.study.readings import agreement, reading_log
from tongue_core.study.readings.labelling import LAST_OUTLINE, has_painting, shows_mucosa
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database

MUCH_UNPAINTED = 0.2
"""The share of the tongue from which finishing asks first."""
ON_THE_TONGUE = 0.5
"""With less than this share of its green on the outlined tongue, a reading is of another site."""


@dataclass(frozen=True)
class Question:
    kind: str
    words: str


def next_question(
    study: Database,
    reading: Reading,
    photo: Photo,
    answered: Collection[str],
    find_tongue: Callable[[], Mask | None],
    *,
    suggesting: bool = False,
) -> Question | None:
    """Each question that applies is asked in turn. `find_tongue` is slow, and called only if need be.

    `suggesting` says that a suggestion is on the screen.
    """
    if "tongue" in answered:
        find_tongue = _no_tongue
    questions = _questions(study, reading, photo, find_tongue, suggesting)
    return next((question for question in questions if question.kind not in answered), None)


def unpainted_tongue(painted: Mask, tongue: Mask) -> float | None:
    """The share of the outlined tongue that would count as other, if it is large and the green is on it."""
    on_tongue = painted[resize_mask(tongue, *painted.shape) == Label.NORMAL]
    green = np.count_nonzero(painted == Label.NORMAL)
    if not green or np.count_nonzero(on_tongue == Label.NORMAL) < ON_THE_TONGUE * green:
        return None
    share = float(np.mean(on_tongue == Label.UNPAINTED))
    return share if share >= MUCH_UNPAINTED else None


def _no_tongue() -> None:
    return None


def _questions(
    study: Database, reading: Reading, photo: Photo, find_tongue: Callable[[], Mask | None], suggesting: bool
) -> Iterator[Question]:
    log = reading_log.load_log(study, reading)
    painted = paint_small(log, (photo.height, photo.width))
    is_painting = shows_mucosa(painted) or has_painting(study, reading, photo, log)
    # With nothing painted, the suggestion is the model's. It comes unasked and at no set time, so it must
    # not change what finishing does.
    if suggesting and is_painting:
        yield Question("suggestion", "The suggestion is not accepted, so it is not part of your reading.")
    if reading.adjudication and not opinion_of(log):
        pairs = agreement.diagnosis_pairs(study)
        if any(pair.disputed and pair.photo_id == photo.id for pair in pairs):
            yield Question("diagnosis", "The readers' diagnoses differ, and you have not chosen one.")
    if not is_painting or not reading_log.painting_changed(study, reading, log, [reading_log.REOPENED]):
        return
    # Left as it is, it would say that the lesion has not changed.
    if [step.source for step in painting_steps(log) if step.action is not Action.MARK][-1:] == [LAST_OUTLINE]:
        yield Question(
            LAST_OUTLINE, "The last visit's outline has not been corrected. Does it fit today's lesion?"
        )
    if not shows_mucosa(painted):
        yield Question("erased", "All the paint is erased, so this photo will count as one with no lesion.")
    elif reading.adjudication:
        if (painted == Label.UNSURE).any():
            yield Question(
                "yellow", "Some of the photo is still yellow. It will be left out of training and scores."
            )
    elif not (painted == Label.NORMAL).any():
        yield Question("lesions only", "Nothing is painted green, so this reading will mark lesions only.")
    elif (tongue := find_tongue()) is not None and (share := unpainted_tongue(painted, tongue)):
        yield Question(
            "tongue", f"About {share:.0%} of the tongue is unpainted, and would not count as normal."
        )
