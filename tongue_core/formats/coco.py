"""COCO: one JSON file for many photos, with polygons or column-major run lengths."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from tongue_core.domain.arrays import Array
from tongue_core.formats import annotations
from tongue_core.formats.annotations import Annotation, Outline, Shape
from tongue_core.formats.sources import tidy_name

CATEGORIES = {"normal": 1, "abnormal": 2, "unsure": 3, "other": 4}


def read(document: dict[str, Any], source: str) -> list[Annotation]:
    names = {category["id"]: category["name"] for category in document.get("categories", ())}
    by_photo = defaultdict(list)
    for entry in document["annotations"]:
        name = annotations.tidy_class(names.get(entry["category_id"], entry["category_id"]))
        by_photo[str(entry["image_id"])].append(Outline(name, partial(_fill, entry)))
    found = []
    for image in document["images"]:
        name = tidy_name(image["file_name"])
        canvas = (int(image["height"]), int(image["width"])) if image.get("height") else None
        places = (str(PurePosixPath(source).parent / name), name)
        found.append(
            annotations.outlined(f"{name} in {source}", places, by_photo[str(image["id"])].copy, canvas)
        )
    return found


def new_document() -> dict[str, Any]:
    categories = [{"id": number, "name": name} for name, number in CATEGORIES.items()]
    return {"info": {}, "licenses": [], "categories": categories, "images": [], "annotations": []}


def add(document: dict[str, Any], layers: Mapping[str, Array], shape: Shape, photo_path: str) -> None:
    """Layers are written as run lengths, since polygons hold no holes."""
    image_id = len(document["images"]) + 1
    document["images"].append(
        {"id": image_id, "file_name": photo_path, "height": shape[0], "width": shape[1]}
    )
    for name, pixels in layers.items():
        runs = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
        document["annotations"].append(
            {
                "id": len(document["annotations"]) + 1,
                "image_id": image_id,
                "category_id": CATEGORIES[name],
                "segmentation": {"size": list(shape), "counts": runs["counts"].decode()},
                "area": int(coco_mask.area(runs)),
                "bbox": coco_mask.toBbox(runs).tolist(),
                "iscrowd": 0,
            }
        )


def _fill(entry: dict[str, Any], canvas: Shape) -> Array:
    runs = entry.get("segmentation")
    if not runs:
        left, top, width, height = entry["bbox"]
        runs = [left, top, left + width, top, left + width, top + height, left, top + height]
    if isinstance(runs, list):
        polygons = [
            np.array(one, float).reshape(-1, 2) for one in (runs if isinstance(runs[0], list) else [runs])
        ]
        for points in polygons:
            annotations.check_inside(points, canvas)
        # pycocotools would take four numbers for a box.
        flat = [points.ravel().tolist() for points in polygons if len(points) >= 3]
        runs = coco_mask.merge(coco_mask.frPyObjects(flat, *canvas))
    elif tuple(runs["size"]) != canvas:
        raise annotations.OutsidePhoto
    elif isinstance(runs["counts"], list):
        if sum(runs["counts"]) != canvas[0] * canvas[1]:
            raise ValueError("its run lengths do not fill the photo")
        runs = coco_mask.frPyObjects(runs, *canvas)
    pixels = coco_mask.decode(runs)
    # Runs that stop short leave the rest of the array as whatever was in memory.
    if np.count_nonzero(pixels) != coco_mask.area(runs):
        raise ValueError("its run lengths do not fill the photo")
    return pixels > 0
