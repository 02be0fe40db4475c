"""Reading any label file, whatever its format."""

import json

from tongue_core.errors import TongueMapError
from tongue_core.formats import coco, label_pictures, labelme, via, yolo
from tongue_core.formats.annotations import Annotation
from tongue_core.formats.limits import MAX_TEXT_BYTES
from tongue_core.formats.photos import PHOTO_SUFFIXES
from tongue_core.formats.sources import SourceFile

OUTLINE_SUFFIXES = (".json", ".txt")
_NOT_LABELS = (*yolo.NAME_FILES, label_pictures.LEGEND_FILE, "train.txt", "val.txt", "test.txt")


def holds_labels(file: SourceFile) -> bool:
    name = file.place.name.lower()
    suffixes = (*OUTLINE_SUFFIXES, *PHOTO_SUFFIXES)
    return file.suffix in suffixes and name not in _NOT_LABELS and not name.startswith(("readme", "license"))


def read_label_file(file: SourceFile, yolo_names: dict[int, str]) -> list[Annotation]:
    if file.suffix in PHOTO_SUFFIXES:
        return label_pictures.read(file)
    data = file.read(MAX_TEXT_BYTES)
    if file.suffix == ".txt":
        return yolo.read(data, file.name, yolo_names)
    try:
        document = json.loads(data)
        if isinstance(document, dict):
            if "shapes" in document:
                # It may hold the whole photo, and a folder of those would fill the memory.
                return labelme.read({**document, "imageData": None}, file.name)
            if "images" in document and "annotations" in document:
                return coco.read(document, file.name)
            if via.entries(document):
                return via.read(document, file.name)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise TongueMapError(f"{file.name} is damaged or incomplete ({error}): export it again.") from error
    raise TongueMapError(
        f"{file.name} is not labelme, COCO or VIA: export the labels as one of those, or as masks."
    )
