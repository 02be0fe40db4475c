"""Making a model's finding a lesion's outline, when a clinician confirms it."""

from dataclasses import replace

from tongue_core.domain.classes import Label
from tongue_core.domain.lesion_records.lesion_details import LesionDetails
from tongue_core.domain.lesion_records.outlined import find_shapes, point_inside
from tongue_core.domain.lesions import Outline
from tongue_core.domain.readings.strokes import Action, Entry, Mark, in_effect, paint, painting_steps
from tongue_core.errors import TongueMapError
from tongue_core.study.lesions.outlines import photo_outlines
from tongue_core.study.photos.photo_records import Photo, get_photo
from tongue_core.study.readings import blinding, reading_log
from tongue_core.study.readings.reading_log import Reading
from tongue_core.study.storage.database import Database

SOURCE = "model"


def confirm_outline(
    study: Database, photo_id: int, reader_id: int, outline: Outline, details: LesionDetails | None = None
) -> int:
    """Add this polygon to the photo's ground truth, as the reader's work with the model's help.

    Gives the id of the lesion's record. Where a lesion is outlined there already, that outline stays.
    """
    with study.transaction():
        photo = get_photo(study, photo_id)
        inside = point_inside(outline, (photo.height, photo.width)) if len(outline) > 2 else None
        if inside is None:
            raise TongueMapError("That finding does not lie on the photo: outline the lesion on Label.")
        entry = Entry(Action.OUTLINE, Label.ABNORMAL, _points(outline), source=SOURCE)
        if record_id := _record_under(study, photo, entry):
            return record_id
        marks = (Mark(entry.uid, *inside, details.to_json()),) if details else ()
        _finish_with(study, photo, reader_id, replace(entry, marks=marks))
        return _record_under(study, get_photo(study, photo_id), entry)


def take_back_outline(study: Database, photo_id: int, reader_id: int, outline: Outline) -> None:
    """Undo `confirm_outline`. An outline that a reader drew, or took over from another reader, stays."""
    with study.transaction():
        photo, reading = get_photo(study, photo_id), reading_log.painting_reading(study, photo_id)
        log = in_effect(reading_log.load_log(study, reading)) if reading else []
        confirmed = tuple(one.uid for one in log if (one.source, one.points) == (SOURCE, _points(outline)))
        if reading and confirmed:
            if reading.reader_id != reader_id:
                raise TongueMapError("Another reader confirmed that outline: correct it on Label.")
            _finish_with(study, photo, reader_id, Entry(Action.MARK, replaces=confirmed))


def _points(outline: Outline) -> Outline:
    return tuple((float(x), float(y)) for x, y in outline)


def _finish_with(study: Database, photo: Photo, reader_id: int, entry: Entry) -> None:
    """In the reader's own reading, or as an adjudication where another's painting is the ground truth."""
    painter = reading_log.painting_reading(study, photo.id)
    reading = Reading(photo.id, reader_id, adjudication=painter not in (None, Reading(photo.id, reader_id)))
    log = reading_log.load_log(study, reading)
    if reading_log.painting_changed(study, reading, log, (reading_log.AGREED, reading_log.REOPENED)):
        raise TongueMapError("You have unfinished painting on this photo: finish or undo it on Label first.")
    start = []
    if photo.revision_id and painter != reading:
        blinding.reveal(study, reader_id, [photo.id])
        start = [reading_log.revision_entry(study, photo.revision_id, reading_log.REOPENED)]
    blinding.note_help(study, reader_id, [photo.id], SOURCE)
    reading_log.append(study, reading, [*start, entry])
    unedited = all(step.source == SOURCE for step in painting_steps([*log, *start, entry]))
    helped = blinding.help_shown(study, reader_id, photo.id)
    reading_log.finish(study, reading, help_had=list(helped), accepted_unedited=unedited)
    study.settle()


def _record_under(study: Database, photo: Photo, entry: Entry) -> int:
    """The id of the photo's lesion that overlaps the entry's outline most, or zero."""
    drawn = paint([entry], (photo.height, photo.width))
    overlaps = [
        (shape.overlap(outline.shape), outline.record_id)
        for shape in find_shapes(drawn)
        for outline in photo_outlines(study, photo.id)
    ]
    return max((pair for pair in overlaps if pair[0]), default=(0, 0))[1]
