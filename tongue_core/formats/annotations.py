"""What every label format is read into: named regions, before anyone says what the names mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageDraw

from tongue_core.domain.arrays import Array, Rgb, resize_mask
from tongue_core.errors import TongueMapError
from tongue_core.formats.limits import check_pixels

Shape: TypeAlias = tuple[int, int]
UNMARKED = ""
_STRAY_SHARE = 0.1
"""How far outside the photo, as a share of its size, a hand may slip."""


@dataclass(frozen=True)
class Regions:
    names: tuple[str, ...]
    indices: Array
    """(height, width) uint8, each a place in `names`."""

    def names_in_use(self) -> set[str]:
        counts = Image.fromarray(self.indices).histogram()
        return {name for name, count in zip(self.names, counts, strict=False) if count}

    def fitted(self, shape: Shape, source: str) -> "Regions":
        check_proportions(self.indices.shape, shape, source)
        return self if self.indices.shape == shape else Regions(self.names, resize_mask(self.indices, *shape))


@dataclass(frozen=True)
class Annotation:
    """One photo's labels in a file."""

    source: str
    """For messages."""
    photo_names: tuple[str, ...]
    """What its photo may be called, the likeliest first."""
    read: Callable[[Shape, Callable[[], Rgb]], Regions]
    """Given the photo's shape and a way to load its pixels."""


@dataclass(frozen=True)
class Outline:
    name: str
    fill: Callable[[Shape], Array]
    """Its pixels, as booleans, on a canvas of this shape."""


def tidy_class(name: object) -> str:
    return " ".join(str(name).split()).casefold() or "unnamed"


def check_proportions(drawn: Sequence[int], shape: Shape, source: str) -> None:
    """Labels may be a scaled copy, to within a pixel's rounding, and never a stretched one."""
    small, large = sorted((tuple(drawn), shape))
    if min(small) < 1 or abs(small[0] * large[1] - small[1] * large[0]) > max(large):
        raise TongueMapError(
            f"{source} is {drawn[1]} x {drawn[0]} and its photo is {shape[1]} x {shape[0]}: "
            "draw the labels on the upright, uncropped photo."
        )


def outlined(
    source: str,
    photo_names: Sequence[str],
    outlines: Callable[[], list[Outline]],
    canvas: Shape | None = None,
    *,
    in_order: bool = False,
) -> Annotation:
    """Outlines drawn on a `canvas`, by default the photo itself.

    Unless the format gives them an order, smaller ones lie on top, so that a tongue never hides its lesion.
    """

    def read(shape: Shape, _load_photo: Callable[[], Rgb]) -> Regions:
        try:
            size = canvas or shape
            check_pixels(*size, source)
            check_proportions(size, shape, source)
            drawn = outlines()
            if not in_order:
                drawn.sort(key=lambda outline: -np.count_nonzero(outline.fill(size)))
            names = (UNMARKED, *dict.fromkeys(outline.name for outline in drawn))
            indices = np.zeros(size, np.uint8)
            for outline in drawn:
                indices[outline.fill(size)] = names.index(outline.name)
        except OutsidePhoto as error:
            raise TongueMapError(
                f"{source} reaches far outside its photo: draw it on this very photo."
            ) from error
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise TongueMapError(
                f"{source} has an outline that cannot be read ({error}): export it again."
            ) from error
        return Regions(names, indices).fitted(shape, source)

    return Annotation(source, tuple(photo_names), read)


class OutsidePhoto(Exception):
    """An outline that was drawn on a picture of another size."""


def check_inside(points: Array, shape: Shape) -> None:
    if not (np.abs(points / shape[::-1] - 0.5) <= 0.5 + _STRAY_SHARE).all():
        raise OutsidePhoto


def polygon(points: Any, shape: Shape) -> Array:
    """`points` are (x, y) pairs, or one flat list of them."""
    corners = np.asarray(points, float).reshape(-1, 2)
    check_inside(corners, shape)
    return _drawn(shape, lambda pen: pen.polygon(corners.ravel().tolist(), fill=1, outline=1))


def box(corners: Any, shape: Shape) -> Array:
    (left, top), (right, bottom) = corners
    return polygon([left, top, right, top, right, bottom, left, bottom], shape)


def ellipse(centre: Sequence[float], radii: Sequence[float], shape: Shape, angle: float = 0) -> Array:
    check_inside(np.array(centre, float), shape)
    around = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    rim = (radii[0] * np.cos(around) + 1j * radii[1] * np.sin(around)) * np.exp(1j * angle)
    points = np.clip(np.column_stack([rim.real, rim.imag]) + centre, -1, shape[::-1])
    return _drawn(shape, lambda pen: pen.polygon(points.round().ravel().tolist(), fill=1))


def line(points: Any, width: int, shape: Shape) -> Array:
    corners = np.asarray(points, float).reshape(-1, 2)
    check_inside(corners, shape)
    return _drawn(shape, lambda pen: pen.line(corners.ravel().tolist(), fill=1, width=width))


def _drawn(shape: Shape, draw: Callable[[ImageDraw.ImageDraw], None]) -> Array:
    image = Image.new("L", shape[::-1])
    draw(ImageDraw.Draw(image))
    return np.asarray(image).view(bool)
