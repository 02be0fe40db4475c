"""labelme: one JSON file a photo. Coordinates are the upright photo's, and later shapes lie on top."""

import base64
import math
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.domain.encoding import encode_png
from tongue_core.formats import annotations
from tongue_core.formats.annotations import Annotation, Outline, Shape
from tongue_core.formats.photos import open_picture
from tongue_core.formats.sources import tidy_name

# As labelme itself turns lines and points into masks.
_LINE_WIDTH = 10
_POINT_RADIUS = 5


def read(document: dict[str, Any], source: str) -> list[Annotation]:
    stated = PurePosixPath(tidy_name(document.get("imagePath") or source)).name
    height, width = document.get("imageHeight"), document.get("imageWidth")

    def outlines() -> list[Outline]:
        return [
            Outline(annotations.tidy_class(shape["label"]), partial(_fill, shape, source))
            for shape in document["shapes"]
        ]

    canvas = (int(height), int(width)) if height and width else None
    names = (source, str(PurePosixPath(source).with_name(stated)))
    return [annotations.outlined(source, names, outlines, canvas, in_order=True)]


def write(layers: Mapping[str, Array], shape: Shape, photo_path: str) -> dict[str, Any]:
    """Each layer becomes a mask shape, which keeps holes and single pixels where a polygon would not."""
    shapes: list[dict[str, Any]] = []
    for name, pixels in layers.items():
        left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
        png = encode_png(pixels[top : top + height, left : left + width].astype(np.uint8))
        shapes.append(
            {
                "label": name,
                "points": [[left, top], [left + width - 1, top + height - 1]],
                "group_id": None,
                "description": "",
                "shape_type": "mask",
                "flags": {},
                "mask": base64.b64encode(png).decode(),
            }
        )
    return {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": photo_path,
        "imageData": None,
        "imageHeight": shape[0],
        "imageWidth": shape[1],
    }


def _fill(shape: dict[str, Any], source: str, canvas: Shape) -> Array:
    points = shape["points"]
    match shape.get("shape_type") or "polygon":
        case "rectangle" if len(points) == 2:
            return annotations.box(points, canvas)
        case "polygon" | "rectangle" | "oriented_rectangle":
            return annotations.polygon(points, canvas)
        case "circle":
            return annotations.ellipse(points[0], [math.dist(*points)] * 2, canvas)
        case "point":
            return annotations.ellipse(points[0], [_POINT_RADIUS] * 2, canvas)
        case "line" | "linestrip":
            return annotations.line(points, _LINE_WIDTH, canvas)
        case "mask":
            annotations.check_inside(np.array(points, float), canvas)
            with open_picture(base64.b64decode(shape["mask"]), source) as image:
                patch = np.asarray(image.convert("L")) > 0
            left, top = np.min(points, axis=0).astype(int)
            shift = np.array([[1, 0, left], [0, 1, top]], float)
            return cv2.warpAffine(patch.view(np.uint8), shift, canvas[::-1], flags=cv2.INTER_NEAREST) > 0
        case other:
            raise ValueError(f"its kind is {other}")
