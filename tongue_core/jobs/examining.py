"""Checking a person's photos with the finder, and keeping them as an examination.

It runs a network, so a page goes through `worker.call`. Each function is safe to repeat.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tongue_core.domain.answers import RegionAnswer
from tongue_core.domain.care.checklist import known_habits
from tongue_core.domain.dates import DateSource, camera_day, past_day, today
from tongue_core.errors import TongueMapError
from tongue_core.formats.photos.decoding import PhotoFacts, decode_photo, photo_facts
from tongue_core.formats.photos.fingerprints import DECODED_SIDE, fingerprint
from tongue_core.jobs.predicting import find_in_file
from tongue_core.runtime.threads import in_threads, meanwhile
from tongue_core.study.care import recording
from tongue_core.study.care.checklists import study_checklist
from tongue_core.study.care.examinations import (
    Examination,
    examinations_with_photo,
    get_examination,
    patient_examinations,
)
from tongue_core.study.care.findings import save_check
from tongue_core.study.corrections.reassigning import move_photo
from tongue_core.study.patients.erased import load_erased
from tongue_core.study.patients.people import NO_PATIENT
from tongue_core.study.photos import photo_records
from tongue_core.study.photos.photo_records import Photo, content_hash
from tongue_core.study.splits import near_copies
from tongue_core.study.splits.subsets import subset_of
from tongue_core.study.storage.work_locks import work_lock
from tongue_core.study.store import Study

MOST_PHOTOS = 60
"""For one person at one examination."""


@dataclass(frozen=True)
class GivenFile:
    view: str | None
    name: str
    data: bytes


@dataclass(frozen=True)
class CheckedPhoto:
    """A photo's file with the finder's answer. Nothing of it is stored yet."""

    name: str
    data: bytes
    facts: PhotoFacts
    fingerprint: bytes
    answer: RegionAnswer


class UsedPhoto(TongueMapError):
    """The study knows this file, and it cannot be a part of this examination."""


def check_photo(name: str, data: bytes) -> CheckedPhoto:
    facts = photo_facts(data, name)
    fingerprinted = meanwhile(lambda: fingerprint(decode_photo(data, name, DECODED_SIDE)))
    answer = find_in_file(data, name)
    return CheckedPhoto(name, data, facts, fingerprinted(), answer)


def check_count(photos: int) -> None:
    if not 0 < photos <= MOST_PHOTOS:
        raise TongueMapError(f"An examination takes 1 to {MOST_PHOTOS} photos of one person, not {photos:,}.")


def add_photo(
    study: Study, examination_id: int, view: str | None, name: str, data: bytes, *, taken_now: bool = False
) -> int:
    """Check a photo and keep it, though it may be poor. Gives its id. The same file is never kept twice."""
    if view is not None:
        get_examination(study, examination_id).checklist.view(view)
    return _add_checked(study, examination_id, view, check_photo(name, data), taken_now=taken_now)


def add_photos(study: Study, examination_id: int, files: Sequence[GivenFile]) -> list[str]:
    """Gives a sentence for each file that is refused. The others are kept."""
    if not files:
        raise TongueMapError("No photo has a site: choose one for each photo that is to be added.")
    check_count(len(files))

    def check(file: GivenFile) -> CheckedPhoto | TongueMapError:
        try:
            return check_photo(file.name, file.data)
        except TongueMapError as error:
            return error

    refusals = []
    for file, checked in zip(files, in_threads(check, files), strict=True):
        try:
            if isinstance(checked, TongueMapError):
                raise checked
            _add_checked(study, examination_id, file.view, checked, taken_now=False)
        except TongueMapError as error:
            refusals.append(f"{file.view}: {error}" if file.view else str(error))
    return refusals


def examine_files(
    study: Study,
    code: str,
    files: Sequence[tuple[str, bytes]],
    *,
    flags: Iterable[str] = (),
    habits: Mapping[str, str] | None = None,
    day: str | None = None,
) -> tuple[Examination, list[CheckedPhoto]]:
    """A whole examination at once, from named files with no sites. It is kept whole or not at all.

    With no `day`, it is on the last day that the photos' camera recorded, or else today.
    """
    checklist = replace(study_checklist(study), views=())
    present, uses = checklist.flags_named(flags), known_habits(habits or {})
    given_day = past_day(day, "examination") if day else None
    check_count(len(files))
    checked = list(in_threads(lambda file: check_photo(*file), files))
    camera_days = [camera_day(photo.facts.captured_at) for photo in checked]
    day = given_day or max(filter(None, camera_days), default=today())
    with work_lock(study), study.transaction():
        patient_id = recording.examined_patient(study, code)
        hashes = {content_hash(photo.data) for photo in checked}
        for earlier in patient_examinations(study, patient_id):
            if (earlier.day, earlier.checklist) == (day, checklist) and _hashes(study, earlier) == hashes:
                examination_id = earlier.id  # The command is being run again, perhaps with a forgotten flag.
                break
        else:
            examination_id = recording.start_examination(study, code, day, checklist=checklist)
        recording.add_to_history(study, examination_id, [flag.name for flag in present], uses)
        source = DateSource.ENTERED if given_day else DateSource.TAKEN_NOW
        for photo, taken in zip(checked, camera_days, strict=True):
            photo_day = None if taken and not given_day else day
            _keep(study, get_examination(study, examination_id), None, photo, photo_day, source)
        _place_in_splits(study, patient_id)
        return recording.finish_examination(study, examination_id), checked


def _add_checked(
    study: Study, examination_id: int, view: str | None, photo: CheckedPhoto, *, taken_now: bool
) -> int:
    with work_lock(study), study.transaction():
        examination = get_examination(study, examination_id)
        source = DateSource.TAKEN_NOW if taken_now else DateSource.ENTERED
        photo_id = _keep(study, examination, view, photo, today() if taken_now else examination.day, source)
        _place_in_splits(study, examination.patient.id)
    return photo_id


def _keep(
    study: Study,
    examination: Examination,
    view: str | None,
    photo: CheckedPhoto,
    day: str | None,
    source: DateSource,
) -> int:
    """With no `day`, the photo has its camera's."""
    known = _known_photo(study, examination, view, photo)
    # The outcome has taken the person off the worklist, so a new finding here would reach nobody.
    if examination.outcome and not (known and known.id in [one.photo_id for one in examination.photos]):
        raise TongueMapError("This examination's referral has an outcome: start a new one for new photos.")
    if known:
        photo_id = known.id
        if known.patient == NO_PATIENT:
            move_photo(study, photo_id, examination.patient.id)
        if day and (known.patient == NO_PATIENT or not known.day):
            photo_records.set_date(study, photo_id, day, source)
    else:
        check_count(len(examination.photos) + 1)
        photo_id = photo_records.add_photo(
            study,
            photo.data,
            photo.name,
            examination.patient.id,
            photo.facts.shape,
            captured_at=photo.facts.captured_at,
            date=day,
            date_source=source,
        )
        near_copies.save_fingerprint(study, photo_id, photo.fingerprint)
    answer = photo.answer
    save_check(study, photo_id, answer.reason, answer.lesions, answer.looks_like)
    recording.link_photo(study, examination.id, photo_id, view)
    return photo_id


def _known_photo(
    study: Study, examination: Examination, view: str | None, photo: CheckedPhoto
) -> Photo | None:
    """The study's record of this very file, if it may be a part of this examination."""
    sha256, again = content_hash(photo.data), "check that you chose the right file"
    if load_erased(study).has_photo(sha256, photo.fingerprint):
        raise UsedPhoto(f"{photo.name} was erased from this study: {again}.")
    if photo_records.was_cropped(study, sha256):
        raise UsedPhoto(f"{photo.name} is in the study already, and has been cropped there: {again}.")
    known = photo_records.find_photo(study, sha256)
    if not known:
        return None
    if known.patient != NO_PATIENT and known.patient_id != examination.patient.id:
        raise UsedPhoto(f"{photo.name} is already another patient's photo: {again}.")
    for other in examinations_with_photo(study, known.id):
        if other.day != examination.day:
            raise UsedPhoto(f"{photo.name} belongs to the examination of {other.day}: {again}.")
    for own in examination.photos:
        if own.photo_id == known.id and own.view != view:
            raise UsedPhoto(f"{photo.name} is already this examination's “{own.title}”: {again}.")
    return known


def _place_in_splits(study: Study, patient_id: int) -> None:
    """Placing goes through the whole study, so it is done for a patient's first photo only."""
    if subset_of(study, patient_id) is None:
        near_copies.settle_subsets(study)


def _hashes(study: Study, examination: Examination) -> set[str]:
    return {photo_records.get_photo(study, photo.photo_id).sha256 for photo in examination.photos}
