"""YOLO: one text file a photo, each line a class number and a polygon or a box, in shares of the photo."""

from functools import partial

import numpy as np
import yaml

from tongue_core.domain.arrays import Array
from tongue_core.errors import TongueMapError
from tongue_core.formats import annotations
from tongue_core.formats.annotations import Annotation, Outline, Shape

NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names")


def read_names(data: bytes, source: str) -> dict[int, str]:
    """Each class number's name, from one of `NAME_FILES`."""
    try:
        is_yaml = source.endswith((".yaml", ".yml"))
        names = yaml.safe_load(data)["names"] if is_yaml else data.decode("utf-8-sig").splitlines()
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): name for number, name in numbered if isinstance(name, str)}
    except (yaml.YAMLError, LookupError, TypeError, ValueError) as error:
        raise TongueMapError(f"{source} has no readable list of class names: mend or remove it.") from error


def read(data: bytes, source: str, names: dict[int, str]) -> list[Annotation]:
    def outlines() -> list[Outline]:
        lines = [line.split() for line in data.decode("utf-8-sig").splitlines() if line.strip()]
        return [
            Outline(annotations.tidy_class(names.get(int(float(number)), number)), partial(_fill, shares))
            for number, *shares in lines
        ]

    return [annotations.outlined(source, (source,), outlines)]


def _fill(shares: list[str], canvas: Shape) -> Array:
    points = np.array(shares, float).reshape(-1, 2) * canvas[::-1]
    if len(points) == 2:
        centre, size = points
        return annotations.box([(centre - size / 2).round(), (centre + size / 2).round() - 1], canvas)
    return annotations.polygon(points.round(3), canvas)
