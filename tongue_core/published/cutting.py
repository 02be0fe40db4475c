"""Where the crop method's squares lie on a photo, and cutting them out."""

from collections.abc import Sequence

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Mask, resize, resize_mask
from tongue_core.domain.classes import CLASSES
from tongue_core.domain.dots import dot_centres, grid_shape
from tongue_core.domain.examples import Picture

CROP_SIZE = 96
CROPS_ALONG_LONG_SIDE = 12
PAPER_CROPS = 7782
MOST_CROPS_A_PHOTO = 128
FEWEST_CROPS_A_PHOTO = 8
CANDIDATES_A_DOT = 4
"""On each axis: training crops are centred on a grid this much finer than the dots."""


def grid_centres(height: int, width: int) -> Array:
    """(384, 2): each dot's y and x as shares of the photo's height and width, row by row."""
    ys, xs = dot_centres(height, width)
    return np.stack(np.meshgrid(ys / height, xs / width, indexing="ij"), axis=-1).reshape(-1, 2)


def cut(picture: Picture, centres: Array) -> Array:
    """(crops, 96, 96, 3) uint8: squares of a twelfth of the long side, mirrored at the border."""
    # Scaling the photo once, until a twelfth of it is 96 pixels, resizes every crop.
    long_side = CROP_SIZE * CROPS_ALONG_LONG_SIDE
    scale = long_side / max(picture.height, picture.width)
    shape = max(1, round(picture.height * scale)), max(1, round(picture.width * scale))
    scaled = resize(picture.load(long_side), *shape)
    half = CROP_SIZE // 2
    padded = cv2.copyMakeBorder(scaled, half, half, half, half, cv2.BORDER_REFLECT)
    corners = np.rint(centres * shape).astype(int)
    return np.stack([padded[top : top + CROP_SIZE, left : left + CROP_SIZE] for top, left in corners])


def sample_centres(labels: Mask, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Up to `count` centres, as `cut` takes them, and the label under each. None is on unsure.

    A class's share goes with the square root of its area, so that a small lesion is not passed over.
    """
    shape = [CANDIDATES_A_DOT * dots for dots in grid_shape(*labels.shape)]
    candidates = resize_mask(labels, *shape).ravel()
    usable = np.flatnonzero(np.isin(candidates, CLASSES))
    if not len(usable):
        return np.zeros((0, 2)), candidates[usable]
    odds = np.bincount(candidates)[candidates[usable]] ** -0.5
    chosen = random.choice(usable, min(count, len(usable)), replace=False, p=odds / odds.sum())
    return (np.stack(np.unravel_index(chosen, shape), axis=-1) + 0.5) / shape, candidates[chosen]


def share_out(photos: int, crops: int) -> tuple[Sequence[int], int]:
    """Which of the photos give crops, evenly spread, and how many each gives."""
    used = min(photos, max(1, crops // FEWEST_CROPS_A_PHOTO))
    return [turn * photos // used for turn in range(used)], min(MOST_CROPS_A_PHOTO, crops // used)
