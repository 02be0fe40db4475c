"""Lesions found and missed, since a small one can fall between the dots."""

from dataclasses import dataclass

import cv2
import numpy as np

from tongue_core.domain.arrays import Dots, Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import LONG_SIDE_DOTS, SHORT_SIDE_DOTS

FOUND_SHARE = 0.25
SIZES = {"small": 1, "medium": 10, "large": np.inf}
"""The area that each size stays under, in cells of the dot grid."""
SPECK_CELLS = 0.01
"""Anything smaller is a slip of the brush or a trace of compression."""


@dataclass(frozen=True)
class Lesion:
    """One connected abnormal region of the ground truth."""

    size: str
    found_by_dots: bool
    """A dot that stands on it was predicted abnormal."""
    found_by_pixels: bool
    """The pixel map covers at least `FOUND_SHARE` of it."""


def find_lesions(truth: Mask, predicted: Mask, predicted_dots: Dots) -> list[Lesion]:
    count, regions = cv2.connectedComponents((truth == Label.ABNORMAL).astype(np.uint8))
    areas = np.bincount(regions[regions > 0], minlength=count)
    covered = np.bincount(regions[predicted == Label.ABNORMAL], minlength=count)
    dotted = set(resize_mask(regions, *predicted_dots.shape)[predicted_dots == Label.ABNORMAL].tolist())
    cells = areas * LONG_SIDE_DOTS * SHORT_SIDE_DOTS / truth.size
    return [
        Lesion(
            next(size for size, limit in SIZES.items() if cells[region] < limit),
            region in dotted,
            bool(covered[region] >= FOUND_SHARE * areas[region]),
        )
        for region in range(1, count)
        if cells[region] >= SPECK_CELLS
    ]
