"""Lesions as shapes on one photo. Coordinates are the upright photo's pixels from its top left corner."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, resize_mask

_FINEST_NEEDED = 364

Box: TypeAlias = tuple[float, float, float, float]
"""x0, y0, x1, y1. It says that a lesion lies inside, and nothing of its outline."""
Outline: TypeAlias = tuple[tuple[float, float], ...]
"""The (x, y) corners of a closed path."""


@dataclass(frozen=True)
class FoundLesion:
    """A place that a model takes for a lesion."""

    outline: Outline
    score: float
    """From 0 to 1."""
    faint: bool = False
    """Worth showing, but too weak to count: it marks no dot and causes no referral."""

    @property
    def box(self) -> Box:
        xs, ys = zip(*self.outline, strict=True)
        return min(xs), min(ys), max(xs), max(ys)


def counting(lesions: Iterable[FoundLesion]) -> tuple[FoundLesion, ...]:
    """Those that mark dots and cause referral: all but the faint ones."""
    return tuple(lesion for lesion in lesions if not lesion.faint)


def fill_outlines(outlines: Iterable[Outline], photo_shape: tuple[int, int], shape: tuple[int, int]) -> Array:
    """Booleans of `shape`, stretched over the photo, that are true inside any of the outlines."""
    # OpenCV fills every cell that an edge touches, which would swell a lesion on a coarse grid.
    drawn = np.maximum(shape, _FINEST_NEEDED)
    inside = np.zeros(drawn, np.uint8)
    for outline in outlines:
        corners = np.array(outline) * np.divide(drawn, photo_shape)[::-1] - 0.5
        cv2.fillPoly(inside, [np.rint(16 * corners).astype(np.int32)], 1, shift=4)
    return resize_mask(inside, *shape) > 0
