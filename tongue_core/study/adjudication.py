"""Settling what readers disagree on, as a further reading beside theirs."""

from dataclasses import dataclass, replace

import numpy as np

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import Action, mask_entry, paint
from tongue_core.errors import TongueMapError
from tongue_core.study import agreement, readings
from tongue_core.study.photos import Photo
from tongue_core.study.readings import Reading
from tongue_core.study.store import Study

_AGREED = "agreed"


@dataclass(frozen=True)
class Dispute:
    photo_id: int
    share: float | None
    """How much of the tongue was painted differently. None where only one reader painted it."""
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


def next_dispute_id(study: Study, skipped: list[int]) -> int | None:
    disputes = open_disputes(agreement.load_comparisons(study), agreement.diagnosis_pairs(study))
    return next((each.photo_id for each in disputes if each.photo_id not in skipped), None)


def disputed_masks(study: Study, photo_id: int) -> dict[int, Mask]:
    """Each reader's latest labels, by reader. A lone reading stays hidden: it may yet be read blind."""
    latest = agreement.latest_revisions(study, photo_id)
    if len(latest) < 2:
        return {}
    return {reader_id: readings.load_mask(study, revision_id) for reader_id, revision_id in latest.items()}


def disputed_diagnoses(study: Study, photo_id: int) -> dict[int, str]:
    """Each reader's latest diagnosis with its basis, by reader, where there are at least two."""
    rows = study.rows(
        """SELECT reader_id, diagnosis, basis FROM diagnoses
           WHERE photo_id = ? AND NOT adjudication ORDER BY id""",
        (photo_id,),
    )
    latest = {reader_id: f"{diagnosis} ({basis})" for reader_id, diagnosis, basis in rows}
    return latest if len(latest) > 1 else {}


def begin(study: Study, reading: Reading, masks: list[Mask]) -> None:
    """Start from what the readers agree on. The rest is unsure, so that nothing is settled unseen."""
    log = readings.load_log(study, reading)
    if not masks or any(entry.source != _AGREED for entry in log):
        return
    agreed = masks[0].copy()
    for mask in masks[1:]:
        agreed[mask != agreed] = Label.UNSURE
    entry = mask_entry(Action.REPLACE, agreed, _AGREED)
    if not log or log[-1].mask_png != entry.mask_png:
        readings.append(study, reading, [entry])


def side_with(study: Study, reading: Reading, photo: Photo, reader_id: int, uid: str) -> None:
    """Paint what is still unsure as one reader did."""
    theirs = disputed_masks(study, photo.id).get(reader_id)
    if theirs is None or not reading.adjudication:
        raise TongueMapError("That reader's labels are not under adjudication here: choose another reader.")
    with study.transaction():
        current = paint(readings.load_log(study, reading), (photo.height, photo.width))
        entry = mask_entry(Action.REPLACE, np.where(current == Label.UNSURE, theirs, current), "adjudicated")
        readings.append(study, reading, [replace(entry, uid=uid)])


def finish_warning(study: Study, photo_id: int, painted: Mask) -> str | None:
    if any(pair.photo_id == photo_id and pair.disputed for pair in agreement.diagnosis_pairs(study)):
        return "The readers' diagnoses differ, and you have not chosen one."
    if (painted == Label.UNSURE).any():
        return "Some of the photo is still yellow. It will be left out of training and scores."
    return None
