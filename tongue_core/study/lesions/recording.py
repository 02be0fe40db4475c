"""Entering a photo's ground truth in the patient's record.

A reader's marks are their own opinion, and stay in their reading. When the reading becomes the ground truth,
the record takes over what is new in them and nothing else, so an old mark never undoes a later correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tongue_core.domain.arrays import Mask
from tongue_core.domain.lesion_records.lesion_details import IS_NEW, LesionDetails, Said
from tongue_core.domain.lesion_records.outlined import OutlinedLesion, find_shapes, is_speck, pair_shapes
from tongue_core.domain.lesions import Box
from tongue_core.domain.readings.marks import all_said, marks_by_shape, said_since
from tongue_core.domain.readings.strokes import Mark
from tongue_core.study.lesions import matching
from tongue_core.study.lesions.descriptions import change_details, described
from tongue_core.study.lesions.outlines import (
    StoredOutline,
    photo_outlines,
    save_outline,
    set_measured_length,
)
from tongue_core.study.readings import reading_log
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class Drawn:
    """One shape of a reading, beside the record."""

    shape: OutlinedLesion
    marks: dict[str, Said]
    redraws: StoredOutline | None
    changes: Said
    """What it would change in its lesion's details, if the reading became the ground truth."""


def record_ground_truth(study: Database, photo_id: int) -> None:
    """Bring a photo's outlines up to date. One that overlaps an earlier outline is that lesion, redrawn."""
    rows = study.rows(
        """SELECT patient_id, revision_id, reading_id FROM photos
           JOIN revisions ON revisions.id = revision_id WHERE photos.id = ?""",
        (photo_id,),
    )
    # A damaged painting is for the study's check to report. It must not block every later write.
    if not rows or (mask := reading_log.load_mask(study, rows[0]["revision_id"])).ndim != 2:
        return
    patient_id, revision_id, reading_id = rows[0]
    boxes, marks = reading_log.load_boxes(study, revision_id), reading_log.load_marks(study, revision_id)
    known = photo_outlines(study, photo_id, painted_out_too=True)
    shapes = beside_record(study, mask, boxes, marks, known, reading_id)
    study.write("UPDATE outlines SET standing = 0 WHERE photo_id = ?", (photo_id,))
    study.write("INSERT INTO unsettled VALUES ('patient', ?, NULL)", (patient_id,))
    for drawn in shapes:
        outline_id, lesion_id = (drawn.redraws.id, drawn.redraws.lesion_id) if drawn.redraws else (None, 0)
        outline_id = save_outline(study, outline_id, photo_id, drawn.shape, [reading_id, drawn.marks])
        if not lesion_id:
            lesion_id = study.write("INSERT INTO lesions (patient_id) VALUES (?)", (patient_id,))
            study.write("UPDATE lesions SET record_id = id WHERE id = ?", (lesion_id,))
            study.write("INSERT INTO lesion_outlines VALUES (?, ?, ?)", (outline_id, photo_id, lesion_id))
        _take_over(study, lesion_id, outline_id, drawn.changes)
    if len(shapes) == 1:
        for (name,) in study.rows(
            "DELETE FROM awaited_lesions WHERE photo_id = ? RETURNING name", (photo_id,)
        ):
            if "uid" not in shapes[0].changes:
                matching.give_name(study, lesion_id, name)


def beside_record(
    study: Database,
    mask: Mask,
    boxes: Sequence[Box],
    marks: Sequence[Mark],
    known: Sequence[StoredOutline],
    reading_id: int | None,
) -> list[Drawn]:
    """A reading's shapes, without specks, each with the one of the `known` outlines that it redraws."""
    found = find_shapes(mask, boxes)
    kept = [
        (shape, own)
        for shape, own in zip(found, marks_by_shape(found, marks), strict=True)
        if own or not is_speck(shape, mask.size)
    ]
    pairs = pair_shapes([shape for shape, _ in kept], [outline.shape for outline in known])
    standing_keys, shapes = {mark.key for mark in marks}, []
    for place, (shape, own) in enumerate(kept):
        redraws = known[pairs[place]] if place in pairs else None
        earlier_reading, earlier = redraws.taken_over if redraws else (None, {})
        # Cutting a lesion in two, or painting two together, carries old marks into another shape.
        strayed = [
            mark
            for other in (known if own else ())
            if other is not redraws and shape.overlap(other.shape)
            for mark in other.taken_over[1].items()
            if mark[0] not in earlier
        ]
        said = {key: details for key, details in own.items() if (key, details) not in strayed}
        before = {key: details for key, details in earlier.items() if key in own or key not in standing_keys}
        changes = said_since(before, said)
        if redraws and earlier_reading == reading_id:
            changes |= _taken_back(study, redraws, all_said(before), all_said(said))
        shapes.append(Drawn(shape, own, redraws, changes))
    return shapes


def _taken_back(study: Database, outline: StoredOutline, before: Said, now: Said) -> Said:
    """What the reader has undone goes from the record, unless it has been corrected since."""
    if not (undone := {name: value for name, value in before.items() if name not in now}):
        return {}
    record = described(study, [outline.record_id]).get(outline.record_id, LesionDetails())
    stands = record.to_json() | outline.shape.details.to_json()
    return {
        name: None for name, value in undone.items() if name in ("uid", IS_NEW) or stands.get(name) == value
    }


def _take_over(study: Database, lesion_id: int, outline_id: int, changes: Said) -> None:
    """Details come before a new match, so that they belong to this lesion if the match is taken back."""
    if not changes:
        return
    if "uid" in changes and not changes["uid"]:
        matching.unlink(study, lesion_id)
    change_details(study, lesion_id, changes)
    if name := changes.get("uid"):
        matching.give_name(study, lesion_id, str(name))
    if IS_NEW in changes:
        matching.set_new(study, lesion_id, bool(changes[IS_NEW]))
    if "measured_mm" in changes:
        set_measured_length(study, [outline_id], LesionDetails.from_json(changes).measured_mm)
