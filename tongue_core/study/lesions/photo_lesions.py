"""The lesions on one photo: those of its ground truth, of another revision, or of a reading under way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tongue_core.domain.arrays import Mask
from tongue_core.domain.lesion_records.lesion_details import IS_NEW, LesionDetails, Said
from tongue_core.domain.lesion_records.outlined import OutlinedLesion, pair_shapes, union
from tongue_core.domain.lesions import Box
from tongue_core.domain.readings.marks import standing_boxes, standing_marks
from tongue_core.domain.readings.strokes import Mark, paint
from tongue_core.study.lesions.descriptions import full_details, located
from tongue_core.study.lesions.outlines import StoredOutline, photo_outlines
from tongue_core.study.lesions.recording import beside_record
from tongue_core.study.photos.photo_records import Photo, get_photo
from tongue_core.study.readings import reading_log
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class DrawnLesion:
    """A lesion of a reading, as the record would have it if the reading became the ground truth."""

    lesion: OutlinedLesion
    recorded: StoredOutline | None
    """The outline in the record that it redraws."""
    is_new: bool
    """Whether the reader has said that it is none of the earlier lesions."""


def lesions_of_photo(study: Database, photo: Photo) -> list[OutlinedLesion]:
    """Those of its ground truth. The caller asks `blinding` before showing them."""
    if not photo.revision_id:
        return []
    study.settle()
    parts = defaultdict(list)
    for outline in photo_outlines(study, photo.id):
        parts[outline.record_id].append(outline.shape)
    details = full_details(study, parts) if parts else {}
    shapes = {record_id: union(own) for record_id, own in parts.items()}
    return [
        replace(shape, details=replace(details[record_id], measured_mm=shape.details.measured_mm))
        for record_id, shape in shapes.items()
    ]


def lesions_of_revision(study: Database, revision_id: int) -> list[OutlinedLesion]:
    """Where one lies over a lesion of the record, it has the record's details."""
    photo = _photo_of(study, revision_id)
    if photo is None or photo.revision_id == revision_id:
        return lesions_of_photo(study, photo) if photo else []
    mask, boxes = reading_log.load_mask(study, revision_id), reading_log.load_boxes(study, revision_id)
    lesions = [
        one.lesion for one in _drawn(study, photo, mask, boxes, reading_log.load_marks(study, revision_id))
    ]
    recorded = lesions_of_photo(study, photo)
    for place, other in pair_shapes(lesions, recorded).items():
        lesions[place] = replace(lesions[place], details=recorded[other].details)
    return lesions


def lesions_of_reading(study: Database, reading: Reading) -> list[DrawnLesion]:
    """As its log stands. A second reader's get nothing from the record, which is not blind."""
    photo, log = get_photo(study, reading.photo_id), reading_log.load_log(study, reading)
    mask = paint(log, (photo.height, photo.width))
    reading_id = None
    if reading.adjudication or reading_log.painting_reading(study, photo.id) == reading:
        sql = "SELECT id FROM readings WHERE photo_id = ? AND reader_id = ? AND adjudication = ?"
        reading_id = study.value(sql, reading.key)
    return _drawn(study, photo, mask, standing_boxes(log, mask), standing_marks(log, mask), reading_id)


def marks_to_send(study: Database, revision_id: int) -> tuple[Mark, ...]:
    """For a package. The ground truth's lesions go as the record has them, with every correction."""
    photo = _photo_of(study, revision_id)
    if photo is None or photo.revision_id != revision_id:
        return reading_log.load_marks(study, revision_id)
    outlines = photo_outlines(study, photo.id)
    details = full_details(study, {outline.record_id for outline in outlines})
    return tuple(
        Mark(
            f"record-{outline.id}",
            *outline.shape.anchor,
            details[outline.record_id].to_json() | outline.shape.details.to_json(),
        )
        for outline in outlines
    )


def unfinished_corrections(study: Database, patient_id: int) -> set[int]:
    """The patient's photos whose ground truth has been drawn or described further, and not finished again."""
    rows = study.rows(
        """SELECT photo_id, reader_id, adjudication FROM photos JOIN readings ON photo_id = photos.id
           WHERE patient_id = ? AND draft AND revision_id NOTNULL
           AND (adjudication OR readings.id = (SELECT reading_id FROM revisions WHERE id = revision_id))""",
        (patient_id,),
    )
    opening = reading_log.AGREED, reading_log.REOPENED
    return {
        reading.photo_id
        for reading in (Reading(*row) for row in rows)
        if reading_log.painting_changed(study, reading, reading_log.load_log(study, reading), opening)
    }


def _photo_of(study: Database, revision_id: int) -> Photo | None:
    photo_id = study.value(
        "SELECT photo_id FROM revisions JOIN readings ON readings.id = reading_id WHERE revisions.id = ?",
        (revision_id,),
    )
    return get_photo(study, photo_id) if photo_id else None


def _drawn(
    study: Database,
    photo: Photo,
    mask: Mask,
    boxes: Sequence[Box],
    marks: Sequence[Mark],
    reading_id: int | None = None,
) -> list[DrawnLesion]:
    """With a `reading_id`, what that reading has not finished yet is laid over the record."""
    known = photo_outlines(study, photo.id, painted_out_too=True) if reading_id else []
    known = [outline for outline in known if outline.lesion_id]
    records = full_details(study, {outline.record_id for outline in known}) if known else {}
    parts: dict[object, list[DrawnLesion]] = defaultdict(list)
    for place, one in enumerate(beside_record(study, mask, boxes, marks, known, reading_id)):
        said: Said = {}
        if recorded := one.redraws:
            said = records[recorded.record_id].to_json() | recorded.shape.details.to_json()
            said[IS_NEW] = study.value("SELECT is_new FROM lesions WHERE id = ?", (recorded.lesion_id,))
        said |= one.changes
        details = located(LesionDetails.from_json(said), [photo.site])
        drawn = DrawnLesion(replace(one.shape, details=details), recorded, bool(said.get(IS_NEW)))
        parts[details.uid or place].append(drawn)
    return [replace(own[0], lesion=union([one.lesion for one in own])) for own in parts.values()]
