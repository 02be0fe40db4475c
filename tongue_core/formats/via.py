"""VGG Image Annotator 1 and 2: a saved project, or its export of annotations as JSON."""

from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.formats import annotations
from tongue_core.formats.annotations import Annotation, Outline, Shape
from tongue_core.formats.sources import tidy_name

_CLASS_ATTRIBUTES = ("class", "label", "category", "type", "name")
_POINT_RADIUS = 5


def entries(document: dict[str, Any]) -> list[dict[str, Any]]:
    listed = document.get("_via_img_metadata", document).values()
    return [entry for entry in listed if isinstance(entry, dict) and {"filename", "regions"} <= entry.keys()]


def read(document: dict[str, Any], source: str) -> list[Annotation]:
    found = []
    for entry in entries(document):
        name = tidy_name(entry["filename"])
        places = (str(PurePosixPath(source).parent / name), name)
        found.append(
            annotations.outlined(f"{name} in {source}", places, partial(_outlines, entry["regions"]))
        )
    return found


def _outlines(regions: list | dict) -> list[Outline]:
    return [
        Outline(_class_of(region.get("region_attributes") or {}), partial(_fill, region["shape_attributes"]))
        for region in (regions.values() if isinstance(regions, dict) else regions)
    ]


def _class_of(attributes: dict[str, Any]) -> str:
    """The attribute that sounds like the class, or else all of them together."""
    texts = {
        # A checkbox attribute is a dictionary of what was ticked.
        key.casefold(): " ".join(filter(value.get, value)) if isinstance(value, dict) else str(value)
        for key, value in attributes.items()
    }
    likeliest = next((texts[key] for key in _CLASS_ATTRIBUTES if texts.get(key)), None)
    return annotations.tidy_class(likeliest or " ".join(texts.values()))


def _fill(shape: dict[str, Any], canvas: Shape) -> Array:
    match shape["name"]:
        case "polygon" | "polyline":
            return annotations.polygon(
                np.column_stack([shape["all_points_x"], shape["all_points_y"]]), canvas
            )
        case "rect":
            far_corner = (shape["x"] + shape["width"] - 1, shape["y"] + shape["height"] - 1)
            return annotations.box([(shape["x"], shape["y"]), far_corner], canvas)
        case "circle" | "point":
            return annotations.ellipse(
                (shape["cx"], shape["cy"]), [shape.get("r", _POINT_RADIUS)] * 2, canvas
            )
        case "ellipse":
            radii = (shape["rx"], shape["ry"])
            return annotations.ellipse((shape["cx"], shape["cy"]), radii, canvas, shape.get("theta", 0))
        case other:
            raise ValueError(f"its kind is {other}")
