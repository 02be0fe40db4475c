"""The point map's grid: 16 x 24 dots, with the 24 along the photo's long side."""

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Dots, Mask, Probabilities, resize_mask
from tongue_core.domain.classes import Label

SHORT_SIDE_DOTS = 16
LONG_SIDE_DOTS = 24


def grid_shape(height: int, width: int) -> tuple[int, int]:
    """(rows, columns). A square photo counts as landscape."""
    return (LONG_SIDE_DOTS, SHORT_SIDE_DOTS) if height > width else (SHORT_SIDE_DOTS, LONG_SIDE_DOTS)


def dot_centres(height: int, width: int) -> tuple[Array, Array]:
    """The y of each row and the x of each column, in pixels from the photo's top left corner."""
    rows, columns = grid_shape(height, width)
    return (np.arange(rows) + 0.5) * height / rows, (np.arange(columns) + 0.5) * width / columns


def mask_to_dots(mask: Mask) -> Dots:
    """Each dot takes the label of the pixel that it stands on."""
    return resize_mask(mask, *grid_shape(*mask.shape))


def map_to_dots(probability_map: Probabilities, height: int, width: int) -> Probabilities:
    """Read a map of any resolution that covers a `height` x `width` photo at the dots."""
    rows, columns = grid_shape(height, width)
    return cv2.resize(probability_map.astype(np.float32), (columns, rows), interpolation=cv2.INTER_LINEAR)


def abnormal_share(labels: Dots | Mask) -> float | None:
    """The abnormal part of the tongue, or None where there is no tongue."""
    abnormal = int(np.count_nonzero(labels == Label.ABNORMAL))
    tongue = abnormal + int(np.count_nonzero(labels == Label.NORMAL))
    return abnormal / tongue if tongue else None
