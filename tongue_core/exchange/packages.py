"""Photos for a colleague on another laptop, to read blind or to review. They open as a study of their own."""

import io
import json
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tongue_core.domain.answers import Answer, RegionAnswer, ScreeningAnswer
from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.encoding import encode_jpeg, encode_png
from tongue_core.domain.progress import Progress, silent
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange.destinations import new_folder, new_zip
from tongue_core.exchange.model_files import import_model, model_bytes
from tongue_core.formats import limits
from tongue_core.formats.photos import open_picture, photo_shape
from tongue_core.formats.sources import open_zip, read_member
from tongue_core.study import diagnoses, photos, readings, splits, stored_answers
from tongue_core.study.background import task
from tongue_core.study.models import Kind, Model, get_model
from tongue_core.study.people import ensure_patient, ensure_reader, patient_study_id
from tongue_core.study.photos import Photo
from tongue_core.study.splits import Side
from tongue_core.study.store import Study, now

MANIFEST = "package.json"
SOURCE = "package"
SENDER = "Sending study"
"""Whose the ground truth is, in a package for review."""
_MODEL = "model.safetensors"
_SHARED_SETTINGS = ("diagnoses", "labelling_rules", "synthetic")
_QUALITY = 95


def choose_photos(
    study: Study, colleague: str, count: int, *, second_reading: bool, model: Model | None
) -> list[int]:
    """A seeded choice. For review, only training photos go, so that the test set stays unspent."""
    if model:
        where = f"""side != 'test' AND photos.{model.kind.truth_column} IS NOT NULL AND photos.id IN
                    (SELECT photo_id FROM predictions WHERE model_id = :model AND out_of_fold)"""
    else:
        where = f"""(revision_id IS NOT NULL) = {second_reading:d} AND photos.id NOT IN
                    (SELECT photo_id FROM readings JOIN readers ON readers.id = reader_id
                     WHERE readers.name = :name)"""
    found = photos.select_photos(
        study,
        f"excluded IS NULL AND {where}",
        {"model": model and model.id, "name": colleague.strip()},
        split=model.split if model else splits.DEFAULT_SPLIT,
    )
    seed = study.seed
    return sorted((photo.id for photo in found), key=lambda one: splits.seeded_rank(seed, one))[:count]


@task
def send_package(
    study: Study,
    destination: Path | str,
    colleague: str,
    photo_ids: Sequence[int],
    model_name: str | None = None,
    *,
    progress: Progress = silent,
) -> str:
    """Pixels and study ids only. With a model, its answers and the ground truth go too, for review."""
    if not colleague.strip() or not photo_ids:
        raise TongueMapError("A package needs a colleague's name, and photos that are ready: check both.")
    model = get_model(study, model_name) if model_name else None
    sent = [photos.get_photo(study, photo_id) for photo_id in sorted(set(photo_ids))]
    manifest: dict[str, Any] = {
        "uid": uuid.uuid4().hex,
        "colleague": colleague.strip(),
        "settings": {key: study.setting(key) for key in _SHARED_SETTINGS if study.setting(key)},
        "photos": [],
    }
    with new_zip(study, destination) as archive:
        if model:
            archive.writestr(_MODEL, model_bytes(study, model))
        for done, photo in enumerate(sent):
            progress(done / len(sent), f"Packing photo {done + 1} of {len(sent)}")
            archive.writestr(f"{photo.study_id}.jpg", encode_jpeg(photos.load_pixels(study, photo), _QUALITY))
            tested = study.rows(
                "SELECT 1 FROM sides WHERE patient_id = ? AND side = 'test'", (photo.patient_id,)
            )
            entry = {"id": photo.id, "patient": photo.patient_id, "test": bool(tested) and not model}
            manifest["photos"].append(
                entry | (_pack_for_review(study, archive, photo, model) if model else {})
            )
        archive.writestr(MANIFEST, json.dumps(manifest))
        with study.transaction() as db:
            record = (manifest["uid"], manifest["colleague"], model and model.id, now())
            db.execute("INSERT INTO packages VALUES (?, ?, ?, ?, NULL)", record)
            db.executemany(
                "INSERT INTO package_photos VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (manifest["uid"], one.id, one.sha256, one.revision_id, one.diagnosis_id, one.patient_id)
                    for one in sent
                ],
            )
            if model:
                stored_answers.mark_shown(study, photo_ids)
    return f"Packed {counted(len(sent), 'photo')} for {colleague.strip()} in {destination}."


def open_package(package: Path, folder: Path, *, progress: Progress = silent) -> Study:
    """Make a new study of a package. Its photos keep their study ids."""
    folder = folder.expanduser().resolve()
    with (
        opened(package, MANIFEST, "a package of photos") as (archive, manifest),
        new_folder(folder) as partial,
    ):
        study = Study.create(partial)
        for key in _SHARED_SETTINGS:
            if key in manifest["settings"]:
                study.set_setting(key, manifest["settings"][key])
        ensure_reader(study, manifest["colleague"])
        reviewing = _MODEL in archive.namelist()
        model = (
            import_model(study, member(archive, _MODEL), package.name, "under review") if reviewing else None
        )
        hashes = {}
        for done, entry in enumerate(manifest["photos"]):
            progress(
                done / len(manifest["photos"]), f"Unpacking photo {done + 1} of {len(manifest['photos'])}"
            )
            with study.transaction():
                if photo := _unpack_photo(study, archive, entry):
                    hashes[photo.id] = photo.sha256
                    if model:
                        _unpack_for_review(study, archive, entry, photo, model)
        facts = {"uid": manifest["uid"], "copy": uuid.uuid4().hex, "colleague": manifest["colleague"]}
        study.set_setting("package", {**facts, "reviewing": reviewing, "photos": hashes})
    return Study.open(folder)


@contextmanager
def opened(path: Path, manifest_name: str, what: str) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """A zip that this product wrote, and its manifest. Nothing in it is trusted to be well formed."""
    with open_zip(path) as archive:
        if manifest_name not in archive.namelist():
            raise TongueMapError(f"{path.name} is not {what}: check that it is the right file.")
        try:
            yield archive, json.loads(member(archive, manifest_name, limits.MAX_TEXT_BYTES))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise TongueMapError(f"{path.name} is damaged: ask for it again.") from error


def member(archive: zipfile.ZipFile, name: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
    found = archive.getinfo(name)
    limits.check_bytes(found.file_size, name, limit)
    return read_member(archive, found, found.file_size + 1)


def packed_mask(archive: zipfile.ZipFile, name: str, photo: Photo) -> Mask:
    with open_picture(member(archive, name), name) as image:
        mask = np.asarray(image)
    if mask.shape != (photo.height, photo.width) or mask.dtype != np.uint8 or mask.max() > Label.UNSURE:
        raise TongueMapError(f"A reading of {photo.study_id} does not fit that photo: ask for it again.")
    return mask


def _pack_for_review(study: Study, archive: zipfile.ZipFile, photo: Photo, model: Model) -> dict[str, Any]:
    answer = stored_answers.load_answer(study, model, photo.id, out_of_fold=True)
    if answer is None or getattr(photo, model.kind.truth_column) is None:
        raise TongueMapError(f"{photo.study_id} is not one of the model's training photos: leave it out.")
    if isinstance(answer, ScreeningAnswer):
        return {"diagnosis": photo.diagnosis, "basis": photo.basis, "answer": vars(answer)}
    archive.writestr(f"{photo.study_id}.png", encode_png(readings.load_mask(study, photo.revision_id or 0)))
    for part, array in (("dots", answer.dot_probabilities), ("map", answer.probability_map)):
        buffer = io.BytesIO()
        np.save(buffer, array)
        archive.writestr(f"{photo.study_id}.{part}.npy", buffer.getvalue(), zipfile.ZIP_DEFLATED)
    return {"answer": {"reason": answer.reason}}


def _unpack_photo(study: Study, archive: zipfile.ZipFile, entry: dict[str, Any]) -> Photo | None:
    """None for a second photo with the very same pixels."""
    name = f"{photos.photo_study_id(entry['id'])}.jpg"
    data = member(archive, name)
    if photos.find_photo(study, photos.content_hash(data)):
        return None
    patient_id = ensure_patient(study, patient_study_id(entry["patient"]))
    splits.place(study, patient_id, Side.TEST if entry["test"] else Side.TRAIN)
    study.write("DELETE FROM sqlite_sequence WHERE name = 'photos'")
    study.write("INSERT INTO sqlite_sequence VALUES ('photos', ?)", (entry["id"] - 1,))
    photo_id = photos.add_photo(study, data, name, patient_id, photo_shape(data, name))
    if photo_id != entry["id"]:
        raise ValueError("the photos are out of order")
    return photos.get_photo(study, photo_id)


def _unpack_for_review(
    study: Study, archive: zipfile.ZipFile, entry: dict[str, Any], photo: Photo, model: Model
) -> None:
    sender = ensure_reader(study, SENDER)
    answer: Answer
    if model.kind is Kind.SCREENING:
        diagnoses.add_diagnosis(
            study, photo.id, sender.id, entry["diagnosis"], diagnoses.Basis(entry["basis"])
        )
        answer = ScreeningAnswer(**entry["answer"])
    else:
        mask = packed_mask(archive, f"{photo.study_id}.png", photo)
        readings.save_mask(study, readings.Reading(photo.id, sender.id), mask, SOURCE)
        dots, pixel_map = (
            np.load(io.BytesIO(member(archive, f"{photo.study_id}.{part}.npy"))) for part in ("dots", "map")
        )
        answer = RegionAnswer(dots, pixel_map, entry["answer"]["reason"])
    stored_answers.save_answer(study, model, photo.id, answer)
