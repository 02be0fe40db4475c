"""Settling what readers disagree on, as a further reading beside theirs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.encoding import decode_mask, encode_png
from tongue_core.domain.readings.marks import intact_boxes, standing_boxes, standing_marks
from tongue_core.domain.readings.strokes import Action, Entry, mask_entry, paint, painting_steps
from tongue_core.errors import TongueMapError
from tongue_core.study.photos.photo_records import Photo, get_photo
from tongue_core.study.readings import agreement, blinding, reading_log
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class Dispute:
    photo_id: int
    share: float | None
    """How much of the painted area was painted differently. None where only one reader painted it."""
    diagnoses: tuple[str, str] | None
    """Where they differ."""


def open_disputes(comparisons: agreement.Comparisons, pairs: list[agreement.DiagnosisPair]) -> list[Dispute]:
    """What is not adjudicated yet: differing diagnoses first, then the most differently painted."""
    unsettled = ~comparisons.adjudicated
    # Sorted, so that a photo with several readers keeps its largest share.
    shares = dict(
        sorted(
            zip(
                comparisons.photo_ids[unsettled].tolist(),
                comparisons.disputed_shares()[unsettled].tolist(),
                strict=True,
            )
        )
    )
    differing = {pair.photo_id: (pair.first, pair.second) for pair in pairs if pair.disputed}
    photo_ids = sorted({photo_id for photo_id, share in shares.items() if share} | set(differing))
    disputes = [Dispute(photo_id, shares.get(photo_id), differing.get(photo_id)) for photo_id in photo_ids]
    return sorted(disputes, key=lambda dispute: (dispute.diagnoses is None, -(dispute.share or 0)))


def next_dispute_id(study: Database, skipped: list[int]) -> int | None:
    disputes = open_disputes(agreement.load_comparisons(study), agreement.diagnosis_pairs(study))
    return next((each.photo_id for each in disputes if each.photo_id not in skipped), None)


def readers_masks(study: Database, photo_id: int) -> dict[int, Mask]:
    """Each reader's latest labels, by reader. Call `blinding.reveal` before showing them."""
    latest = agreement.latest_revisions(study, photo_id)
    return {reader_id: reading_log.load_mask(study, revision_id) for reader_id, revision_id in latest.items()}


def readers_diagnoses(study: Database, photo_id: int) -> dict[int, str]:
    """Each reader's diagnosis with its basis, by reader. Call `blinding.reveal` before showing them."""
    rows = study.rows(
        """SELECT reader_id, diagnosis, basis FROM diagnoses
           WHERE photo_id = ? AND standing AND NOT adjudication AND basis != 'histology' ORDER BY id""",
        (photo_id,),
    )
    return {reader_id: f"{diagnosis} ({basis})" for reader_id, diagnosis, basis in rows}


def begin(study: Database, reading: Reading) -> None:
    """Open or reopen an adjudication. A draft is left as it is.

    A dispute starts from what the readers agree on, with the rest unsure, so that nothing is settled
    unseen. Anything else starts from the ground truth.
    """
    with study.transaction():
        photo = get_photo(study, reading.photo_id)
        if photo.revision_id is None and photo.diagnosis_id is None:
            raise TongueMapError(f"{photo.study_id} has no ground truth to adjudicate: label it first.")
        blinding.reveal(study, reading.reader_id, [photo.id])
        painter = reading_log.painting_reading(study, photo.id)
        if painter is None or painter == reading or reading_log.is_draft(study, reading):
            return
        revision_ids = list(agreement.latest_revisions(study, photo.id).values())
        if painter.adjudication or len(revision_ids) < 2:
            start = reading_log.revision_entry(study, photo.revision_id or 0, reading_log.REOPENED)
        else:
            start = _agreed(
                [reading_log.revision_entry(study, each, reading_log.AGREED) for each in revision_ids]
            )
        steps = painting_steps(reading_log.load_log(study, reading))
        if not steps or replace(steps[-1], uid=start.uid) != start:
            reading_log.append(study, reading, [start])


def side_with(study: Database, reading: Reading, photo: Photo, reader_id: int, uid: str) -> None:
    """Paint what is still unsure as one reader did."""
    revision_id = agreement.latest_revisions(study, photo.id).get(reader_id)
    if revision_id is None or not reading.adjudication:
        raise TongueMapError("That reader's labels are not under adjudication here: choose another reader.")
    with study.transaction():
        log, theirs = reading_log.load_log(study, reading), reading_log.revision_entry(study, revision_id, "")
        current = paint(log, (photo.height, photo.width))
        their_mask = reading_log.load_mask(study, revision_id)
        settled = np.where(current == Label.UNSURE, their_mask, current)
        if Label.NORMAL in current and Label.NORMAL not in their_mask:
            # They marked lesions only, so what they did not take for one is normal mucosa.
            settled[(current == Label.UNSURE) & (their_mask == Label.OTHER)] = Label.NORMAL
        marks = standing_marks(log, current)
        # Their details come too, for a lesion that has none yet.
        regions = cv2.connectedComponents((settled == Label.ABNORMAL).astype(np.uint8))[1]
        described = {0, *(regions[int(mark.y), int(mark.x)] for mark in marks)}
        marks += tuple(mark for mark in theirs.marks if regions[int(mark.y), int(mark.x)] not in described)
        entry = mask_entry(Action.REPLACE, settled, "adjudicated")
        boxes = (*standing_boxes(log, current), *intact_boxes(theirs.boxes, their_mask, settled))
        reading_log.append(study, reading, [replace(entry, uid=uid, boxes=boxes, marks=marks)])


def _agreed(paintings: list[Entry]) -> Entry:
    """With the first reader's boxes and marks, which stand wherever they are still blue."""
    masks = np.stack([decode_mask(each.mask_png or b"") for each in paintings])
    # A reading with no green says only where the lesions are, and leaves the rest to those that have some.
    whole = [mask for mask in masks if Label.NORMAL in mask] or list(masks)
    first, blue = masks[0], masks == Label.ABNORMAL
    differing = (
        (blue != blue[0]).any(axis=0)
        | (masks == Label.UNSURE).any(axis=0)
        | (np.stack(whole) != whole[0]).any(axis=0)
    )
    agreed = np.where(differing, np.uint8(Label.UNSURE), whole[0])
    boxes = intact_boxes(paintings[0].boxes, first, agreed)
    return replace(paintings[0], mask_png=encode_png(agreed), boxes=boxes)
