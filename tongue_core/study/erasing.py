"""Removing a patient, or the part of a photo outside the mouth, so that none of it stays in the study."""

import shutil
import time
from dataclasses import dataclass

from tongue_core.domain.encoding import encode_png
from tongue_core.errors import TongueMapError
from tongue_core.formats.fingerprints import fingerprint
from tongue_core.runtime.files import write_atomically
from tongue_core.study import background, near_copies
from tongue_core.study.models import SUGGESTIONS, delete_model, find_model
from tongue_core.study.people import find_patient
from tongue_core.study.photos import content_hash, get_photo, load_pixels, photo_path, select_photos
from tongue_core.study.readings import crop_readings
from tongue_core.study.store import Study

STAGING = "staging"
"""The study's folder for uploads that are not imported yet."""
BACKUPS_WARNING = "Backups, exports, reports and packages made earlier still hold"
SMALLEST_CROP = 64
SECONDS_FOR_JOBS_TO_STOP = 60


@dataclass(frozen=True)
class Withdrawal:
    photos: int
    models: list[str]
    """Those that learned from the patient."""
    twins: list[str]
    """Near copies of the patient's photos that are filed under someone else, and are still there."""

    def sentences(self) -> list[str]:
        said = [f"The patient is withdrawn, with their photos ({self.photos}) and all that came from them."]
        if self.models:
            said.append(f"These models learned from them and are marked: {', '.join(self.models)}.")
        if self.twins:
            said.append(f"Near copies are filed under other patients: look at {', '.join(self.twins)}.")
        return [*said, f"{BACKUPS_WARNING} this patient: delete those, and make them again."]


def withdraw_patient(study: Study, code: str) -> Withdrawal:
    """Running jobs are cancelled. If this is interrupted, the patient is still listed: withdraw again."""
    patient_id = find_patient(study, code)
    _stop_jobs(study)
    # Checkpoints, messages and uploads can hold anyone's pixels or names.
    for folder in ("jobs", STAGING):
        if (study.folder / folder).exists():
            shutil.rmtree(study.folder / folder)
    with study.transaction() as db:
        photos = select_photos(study, "photos.patient_id = :id", {"id": patient_id})
        twins = [twin for photo in photos for twin in near_copies.near_copies_of(study, photo.id)]
        models = db.execute(
            """UPDATE models SET saw_withdrawn = 1 WHERE id IN (SELECT model_id FROM lessons
               JOIN photos ON photos.id = photo_id WHERE photos.patient_id = ?) RETURNING name""",
            (patient_id,),
        ).fetchall()
        if (suggestions := find_model(study, SUGGESTIONS)) and suggestions.saw_withdrawn:
            delete_model(study, suggestions)
        db.execute("DELETE FROM patients WHERE id = ?", (patient_id,))
        study.set_setting("withdrawn_patients", study.setting("withdrawn_patients", 0) + 1)
        remove_stray_files(study)
    _scrub_database(study)
    return Withdrawal(
        len(photos),
        sorted(name for (name,) in models if name != SUGGESTIONS),
        sorted({twin.study_id for twin in twins if twin.patient_id != patient_id}),
    )


def crop_photo(study: Study, photo_id: int, top: int, left: int, bottom: int, right: int) -> None:
    """Keep only this box of the upright photo, for good. Every reading is cropped with it."""
    photo = get_photo(study, photo_id)
    inside = top >= 0 and left >= 0 and bottom <= photo.height and right <= photo.width
    if not inside or min(bottom - top, right - left) < SMALLEST_CROP:
        raise TongueMapError(
            f"A crop must lie inside the photo and be at least {SMALLEST_CROP} pixels a side."
        )
    pixels = load_pixels(study, photo)[top:bottom, left:right].copy()
    data = encode_png(pixels)
    with study.transaction() as db:
        if study.rows("SELECT 1 FROM photos WHERE sha256 = ?", (content_hash(data),)):
            raise TongueMapError("The study already has exactly that picture: choose a different box.")
        write_atomically(photo_path(study, content_hash(data)), data)
        crop_readings(study, photo_id, top, left, bottom, right)
        if not db.execute(
            "UPDATE photos SET sha256 = ?, height = ?, width = ? WHERE id = ? AND sha256 = ?",
            (content_hash(data), *pixels.shape[:2], photo_id, photo.sha256),
        ).rowcount:
            raise TongueMapError("The photo was changed meanwhile: look at it again before cropping.")
        db.execute(
            "INSERT OR IGNORE INTO uncropped VALUES (?, ?, ?, ?, 0, 0)",
            (photo.sha256, photo_id, photo.height, photo.width),
        )
        db.execute(
            "UPDATE uncropped SET crop_top = crop_top + ?, crop_left = crop_left + ? WHERE photo_id = ?",
            (top, left, photo_id),
        )
        db.execute("UPDATE lessons SET cropped = 1 WHERE photo_id = ?", (photo_id,))
        for table in ("predictions", "records"):
            db.execute(f"DELETE FROM {table} WHERE photo_id = ?", (photo_id,))
        near_copies.save_fingerprint(study, photo_id, fingerprint(pixels))
    remove_stray_files(study)
    study.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def remove_stray_files(study: Study) -> None:
    """Delete the photo files and cached arrays that no record names."""
    # Under the write lock, since an import writes a photo's file and its record inside one transaction.
    with study.transaction() as db:
        kept = {sha256 for (sha256,) in db.execute("SELECT sha256 FROM photos")}
        for path in (study.folder / "photos").glob("*/*"):
            if path.name not in kept:
                path.unlink()
        for path in (study.folder / "cache").glob("*/"):
            if path.name not in kept:
                study.cache.forget(path.name)


def _stop_jobs(study: Study) -> None:
    deadline = time.monotonic() + SECONDS_FOR_JOBS_TO_STOP
    while running := [job for job in background.list_jobs(study) if job.state is background.State.RUNNING]:
        if time.monotonic() > deadline:
            raise TongueMapError(
                f"Nothing is withdrawn yet: wait for {running[0].title!r} to stop, and try again."
            )
        for job in running:
            background.cancel(study, job)
        time.sleep(0.2)


def _scrub_database(study: Study) -> None:
    """Deleted rows are zeroed, but copies can linger in rearranged pages and in the write-ahead log."""
    study.rows("VACUUM")
    if study.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise TongueMapError(
            "The patient is withdrawn, but another program holds the study's log: close it to erase the log."
        )
