"""Predicting many photo files into a folder. Run again, it skips what is already done."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tongue_core.domain.encoding import encode_png
from tongue_core.domain.progress import Progress, silent
from tongue_core.errors import TongueMapError
from tongue_core.formats.limits import check_bytes
from tongue_core.formats.photos import PHOTO_SUFFIXES
from tongue_core.jobs.predicting import load_model, note_shown, picture_from_file
from tongue_core.methods.outline import HEAD_FILE, find_outline
from tongue_core.reporting import answer_pictures
from tongue_core.runtime.cache import NO_CACHE
from tongue_core.runtime.files import write_atomically
from tongue_core.study.models import OUTLINE, Kind, Model, get_model
from tongue_core.study.photos import content_hash
from tongue_core.study.store import Study

STAMP = "made_from"
"""In each JSON file: a hash of the photo, the model and the options."""


def predict_files(
    study: Study,
    model_name: str,
    paths: Sequence[Path],
    out: Path,
    *,
    force: bool = False,
    progress: Progress = silent,
) -> Iterator[tuple[Path, dict[str, Any] | TongueMapError]]:
    """Write `<stem>.json` and `<stem>.png` for each photo, and give its JSON or why it failed."""
    model = None if model_name.casefold() == OUTLINE else get_model(study, model_name)
    photos = _photo_files(paths)
    _check_outputs(photos, out)
    recipe = [model.sha256, model.settings] if model else content_hash(HEAD_FILE.read_bytes())
    for done, path in enumerate(photos):
        progress(done / len(photos), f"Predicting photo {done + 1} of {len(photos)}")
        json_path, png_path = _outputs(path, out)
        try:
            check_bytes(path.stat().st_size, path.name)
            data = path.read_bytes()
            stamp = content_hash(json.dumps([content_hash(data), recipe, force]).encode())
            fields = _earlier_answer(json_path)
            if fields.get(STAMP) != stamp or not png_path.exists():
                # An answer for an earlier photo of this name must not outlive a failure on this one.
                png_path.unlink(missing_ok=True)
                json_path.unlink(missing_ok=True)
                fields, picture = _answer(study, model, data, path.name, force)
                write_atomically(json_path, json.dumps({**fields, STAMP: stamp}).encode(), durable=False)
                write_atomically(png_path, encode_png(picture), durable=False)
        except TongueMapError as error:
            yield path, error
        else:
            yield path, fields


def _answer(study: Study, model: Model | None, data: bytes, name: str, force: bool) -> answer_pictures.Drawn:
    picture = picture_from_file(data, name)
    photo = picture.load(answer_pictures.PICTURE_SIDE)
    if model is None:
        shape = (picture.height, picture.width)
        return answer_pictures.outline_answer(find_outline(picture, NO_CACHE), photo, shape, force=force)
    note_shown(study, data)
    loaded = load_model(study, model)
    if model.kind is Kind.REGIONS:
        return answer_pictures.region_answer(loaded.predict(picture, NO_CACHE), photo, force=force)
    prediction, maps = loaded.explain(picture, NO_CACHE)
    return answer_pictures.screening_answer(
        prediction, maps, model.settings["unseen_classes"], photo, force=force
    )


def _photo_files(paths: Sequence[Path]) -> list[Path]:
    photos = []
    for path in paths:
        if path.is_dir():
            found = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in PHOTO_SUFFIXES)
        else:
            found = [path] if path.is_file() else []
        if not found:
            raise TongueMapError(f"There is no photo at {path}: check the path.")
        photos += found
    return photos


def _outputs(photo: Path, out: Path) -> tuple[Path, Path]:
    return out / f"{photo.stem}.json", out / f"{photo.stem}.png"


def _check_outputs(photos: Sequence[Path], out: Path) -> None:
    inputs = {photo.resolve() for photo in photos}
    by_stem: dict[str, Path] = {}
    for photo in photos:
        # Windows and macOS ignore letter case in file names.
        if other := by_stem.get(photo.stem.casefold()):
            raise TongueMapError(f"{other} and {photo} would both be saved as {photo.stem}: rename one.")
        by_stem[photo.stem.casefold()] = photo
        outputs = _outputs(photo, out)
        for output in outputs:
            if output.resolve() in inputs or (output.exists() and STAMP not in _earlier_answer(outputs[0])):
                raise TongueMapError(f"{output} would be replaced: give --out another folder.")


def _earlier_answer(json_path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(json_path.read_bytes()))
    return {}
