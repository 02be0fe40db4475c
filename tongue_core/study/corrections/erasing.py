"""Erasing a patient, a photo, or the part of a photo outside the mouth, so that none of it stays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tongue_core.domain.care.decisions import Decision
from tongue_core.domain.patient_ids import id_key, tidy_id
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.formats.photos.fingerprints import DECODED_SIDE, fingerprint
from tongue_core.study.care.examinations import examinations_with_photos, stray_photos
from tongue_core.study.care.unconfirmed import refuse_while_unconfirmed
from tongue_core.study.corrections.ownership import remove_if_empty
from tongue_core.study.models import SUGGESTIONS, find_model, model_path
from tongue_core.study.patients import people
from tongue_core.study.patients.erased import hash_picture, remember_erased
from tongue_core.study.patients.patient_details import details_of
from tongue_core.study.photos.conditions import of_patient, once_of_patient, with_ids
from tongue_core.study.photos.photo_records import (
    Photo,
    Uncropped,
    get_photo,
    load_pixels,
    photo_study_id,
    select_photo_ids,
    select_photos,
    uncropped_files,
)
from tongue_core.study.sharing.imports import stored_facts
from tongue_core.study.splits import near_copies
from tongue_core.study.storage import sweeping
from tongue_core.study.storage.work_locks import alone
from tongue_core.study.store import Study
from tongue_core.study.upkeep import background, saved_copies

BACKUPS_WARNING = "Backups, exports, reports and packages made earlier still hold"
LISTED_IDS = 12


@dataclass
class Erasure:
    """What an erasure did, and where copies remain. It names nobody but by their study id."""

    done: str = ""
    held: str = ""
    """What earlier backups still hold."""
    models: list[str] = field(default_factory=list)
    """Those that learned from what was erased."""
    near_copies: list[str] = field(default_factory=list)
    """Study ids of near copies that are still there."""
    colleagues: dict[str, list[str]] = field(default_factory=dict)
    """Who was sent it in a package, and under which study ids."""
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list, repr=False)
    copies: list[Path] = field(default_factory=list, repr=False)
    """Backups, exports, packages and notes that may still hold it. A path can name the patient."""

    def sentences(self) -> list[str]:
        said = [self.done, *self.notes]
        if self.models:
            said.append(f"These models learned from it and are marked: {', '.join(self.models)}.")
        if self.near_copies:
            said.append(f"Near copies are still in the study: look at {_listed(self.near_copies)}.")
        for colleague, study_ids in self.colleagues.items():
            said.append(f"{colleague} was sent {_listed(study_ids)}: ask them to erase their copy.")
        if self.copies:
            said.append(
                f"The study wrote these, and they are still there: {_listed(list(map(str, self.copies)))}."
            )
        return [*said, f"{BACKUPS_WARNING} {self.held}: delete those, and make them again."]


@dataclass(frozen=True)
class _Trace:
    """What an erased photo is known by if it comes again, as it was before any crop too."""

    files: list[str]
    pictures: list[bytes]


@contextmanager
def erasure(study: Study, *, of_a_crop: bool = False) -> Iterator[Erasure]:
    """The transaction of an erasure, with other work stopped before it and the files swept after it.

    Until the commit nothing of the study is lost. From then on, any opening completes the erasure.
    Jobs and uploads can hold anyone's name, so all of them go, except for a crop, which erases no name.
    """
    study.require_sound()
    running = [job.title for job in background.list_jobs(study) if job.state is background.State.RUNNING]
    record = Erasure(notes=[f"These jobs were stopped: {', '.join(running)}."] if running else [])
    with alone(study):
        sweeping.clear_work_in_progress(study, only_half_written=of_a_crop)
        with study.transaction():
            yield record
            nameless = replace(record, copies=[]).sentences()
            sweeping.order_sweep(study, record.files, nameless, rewrite=not of_a_crop)
        if not sweeping.sweep(study):
            record.notes.append(
                "The last traces could not be removed yet: free some disk space, close other programs "
                "that use the study, and open it again, which completes the erasure."
            )


def withdraw_patient(study: Study, code: str) -> Erasure:
    """Erase a patient with their photos, and remember the withdrawal without keeping who it was."""
    people.find_patient(study, code)
    with erasure(study) as record:
        patient = people.get_patient(study, people.find_patient(study, code))
        namesakes = [pair for pair in people.same_id_pairs(study) if patient in pair]
        if namesakes and patient.code != code.strip():
            spellings = " or ".join(repr(one.code) for one in namesakes[0])
            raise TongueMapError(f"That could be {spellings}: merge the two, or type one exactly.")
        photos = select_photos(study, of_patient(patient.id))
        merged = people.merged_patients(study, patient.id)
        codes = [patient.code, *(one.code for one in merged), *people.aliases_of(study, patient.id)]
        refuse_while_unconfirmed(study, codes)
        former = select_photos(study, once_of_patient(patient.id) & ~of_patient(patient.id))
        details = [details_of(study, patient.id), *(one.details for one in merged)]
        _rename(study, former, [*codes, *(value for each in details for value in each.values())])
        record.notes += [
            f"{photo.study_id} was moved to another patient, and its DICOM file still names this one: "
            "crop it, which keeps only its pixels, or erase it."
            for photo in former
            if _id_in_file(study, photo) in map(id_key, codes)
        ]
        traced = _traced_ids(study, patient.id)
        traces = _erase_records(study, photos, record)
        hashes, pictures = (
            [one for each in traces for one in each.files],
            [one for each in traces for one in each.pictures],
        )
        remember_erased(study, set(codes) - {people.NO_PATIENT}, hashes, pictures, withdrawal=True)
        study.write("DELETE FROM patients WHERE id = ?", (patient.id,))
        study.set_setting("withdrawn_patients", study.setting("withdrawn_patients", 0) + 1)
        # In a colleague's copy a patient's id is the sender's study id, and its own is someone else's.
        known_as = tidy_id(code) if people.is_study_id(code) else patient.study_id
        record.done = (
            f"The patient ({known_as}) is withdrawn, with {counted(len(photos), 'photo')} "
            "and all that came from them."
        )
        record.held = "this patient"
        record.notes += [
            f"{other.study_id} has the same id in another spelling, and is still in the study."
            for pair in namesakes
            for other in pair
            if other != patient
        ]
        held = [copy.path for copy in saved_copies.copies_holding(study, *traced)]
        deleted = saved_copies.delete_copies(study, *traced)
        record.copies = [path for path in held if path not in deleted]
        if deleted:
            record.notes.append(
                f"The saved folder held them in {counted(len(deleted), 'item')}, now deleted. "
                "Make a new backup now."
            )
    return record


def copies_to_delete(study: Study, patient_id: int) -> list[Path]:
    """What a withdrawal would delete from the saved folder, to be shown before it does."""
    held = saved_copies.copies_holding(study, *_traced_ids(study, patient_id))
    return [copy.path for copy in held if copy.is_ours_to_delete()]


def _traced_ids(study: Study, patient_id: int) -> tuple[list[int], list[int]]:
    """The ids of the patients and of the photos under which an earlier copy may hold this person."""
    merged = [one.id for one in people.merged_patients(study, patient_id)]
    return [patient_id, *merged], select_photo_ids(study, of_patient(patient_id))


def erase_photos(study: Study, photo_ids: Sequence[int]) -> Erasure:
    """Erase photos that should never have come in, such as an ID card. Their patients' other photos stay."""
    for photo_id in photo_ids:
        get_photo(study, photo_id)
    refuse_to_end_referrals(study, photo_ids)
    with erasure(study) as record:
        photos = select_photos(study, with_ids(photo_ids))
        # Each by itself, so that admitting one again does not admit the others.
        for trace in _erase_records(study, photos, record):
            remember_erased(study, [], trace.files, trace.pictures, withdrawal=False)
        for patient_id in {photo.patient_id for photo in photos}:
            remove_if_empty(study, patient_id)
        study.set_setting("erased_photos", study.setting("erased_photos", 0) + len(photos))
        record.done = f"Erased {_listed([photo.study_id for photo in photos])}, with all readings."
        record.held = "what was erased"
    return record


def refuse_to_end_referrals(study: Study, photo_ids: Sequence[int]) -> None:
    """A photo's findings go with it, so erasing it could turn a referral into "nothing found" unseen."""
    going = set(photo_ids)
    for examination in examinations_with_photos(study, photo_ids):
        left = replace(examination, photos=tuple(p for p in examination.photos if p.photo_id not in going))
        if (
            examination.conclusion.decision is Decision.REFER
            and left.conclusion.decision is not Decision.REFER
        ):
            grounds = [one.photo_id for one in examination.photos if one.refers and one.photo_id in going]
            raise TongueMapError(
                f"The referral of {examination.day} rests on {_listed(list(map(photo_study_id, grounds)))} "
                "alone: crop instead, or first dismiss the finding or overrule the decision on Patient."
            )
    photos = select_photos(study, with_ids(photo_ids))
    for patient_id in {photo.patient_id for photo in photos if photo.patient != people.NO_PATIENT}:
        for stray in stray_photos(study, patient_id):
            if stray.refers and stray.photo_id in going:
                raise TongueMapError(
                    f"A referral rests on {photo_study_id(stray.photo_id)} alone: crop instead, or first "
                    "press “Examine this photo” on Today and dismiss the finding."
                )


def find_copies(study: Study, photos: Sequence[Photo], record: Erasure) -> None:
    """Note where else these photos can be seen: as near copies, in saved files and in packages."""
    erased = {photo.id for photo in photos}
    record.copies = [copy.path for copy in saved_copies.copies_holding(study, [], erased)]
    others = {copy.id for photo in photos for copy in near_copies.near_copies_of(study, photo.id)}
    record.near_copies = [photo_study_id(photo_id) for photo_id in sorted(others - erased)]
    record.colleagues = defaultdict(list)
    chosen = with_ids(erased)
    for colleague, photo_id, patient_id in study.rows(
        f"""SELECT DISTINCT colleague, photos.id, sent_as
            FROM packages JOIN package_photos ON package_uid = uid
            JOIN photos ON photos.id = photo_id WHERE {chosen.sql} ORDER BY colleague, photos.id""",
        chosen.values,
    ):
        record.colleagues[colleague].append(
            f"{photo_study_id(photo_id)} of {people.patient_study_id(patient_id)}"
        )


def _erase_records(study: Study, photos: Sequence[Photo], record: Erasure) -> list[_Trace]:
    find_copies(study, photos, record)
    earlier = uncropped_files(study)
    traces = [_trace(study, photo, earlier.get(photo.id, [])) for photo in photos]
    chosen = with_ids(photo.id for photo in photos)
    with study.transaction() as db:
        marked = db.execute(
            f"""UPDATE models SET saw_withdrawn = 1 WHERE id IN (SELECT model_id FROM training_photos
                JOIN photos ON photos.id = photo_id WHERE {chosen.sql}) RETURNING name""",
            chosen.values,
        ).fetchall()
        record.models = sorted(name for (name,) in marked if name != SUGGESTIONS)
        if (suggestions := find_model(study, SUGGESTIONS)) and suggestions.saw_withdrawn:
            db.execute("DELETE FROM models WHERE id = ?", (suggestions.id,))
            record.files.append(model_path(study, suggestions.sha256))
        db.execute(f"DELETE FROM photos WHERE {chosen.sql}", chosen.values)
    record.files += [study.photo_path(sha256) for trace in traces for sha256 in trace.files]
    return traces


def _trace(study: Study, photo: Photo, earlier: Sequence[Uncropped]) -> _Trace:
    pictures = [hash_of_picture(study, photo), *(one.picture_hash for one in earlier)]
    return _Trace([photo.sha256, *(one.sha256 for one in earlier)], pictures)


def hash_of_picture(study: Study, photo: Photo) -> bytes:
    """Empty if its file is missing or damaged, which must not hold up an erasure."""
    stored = study.value("SELECT fingerprint FROM fingerprints WHERE photo_id = ?", (photo.id,))
    with suppress(TongueMapError):
        return hash_picture(study, stored or fingerprint(load_pixels(study, photo, DECODED_SIDE)))
    return b""


def _id_in_file(study: Study, photo: Photo) -> str:
    """A file that is missing or damaged must not hold up an erasure."""
    with suppress(TongueMapError):
        patient = stored_facts(study, photo).patient
        return id_key(patient.id if patient else "")
    return ""


def _rename(study: Study, former: Sequence[Photo], traces: Sequence[str]) -> None:
    """A photo that was moved to someone else can still have this patient's id or name in its file name."""
    words = {word for trace in traces for word in re.findall(r"[^\W_]{3,}", id_key(trace))}
    words |= set(map(id_key, traces))
    for photo in former:
        if any(word in id_key(photo.name) for word in words):
            name = photo.study_id + Path(photo.name).suffix
            study.write("UPDATE photos SET name = ? WHERE id = ?", (name, photo.id))


def _listed(study_ids: Sequence[str]) -> str:
    more = f" and {len(study_ids) - LISTED_IDS} more" if len(study_ids) > LISTED_IDS else ""
    return ", ".join(study_ids[:LISTED_IDS]) + more
