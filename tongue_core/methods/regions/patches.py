"""Labels on the network's grid of patches."""

import numpy as np

from tongue_core.domain.arrays import Array, Mask, resize_mask
from tongue_core.domain.classes import CLASSES
from tongue_core.networks.features import SIDE

SAMPLES_A_SIDE = 8


def class_shares(mask: Mask, side: int = SIDE) -> Array:
    """(side, side, 3): how much of each cell each class covers. Unsure and unpainted count for none."""
    fine = resize_mask(mask, side * SAMPLES_A_SIDE, side * SAMPLES_A_SIDE)
    cells = fine.reshape(side, SAMPLES_A_SIDE, side, SAMPLES_A_SIDE)
    return np.stack([(cells == label).mean(axis=(1, 3), dtype=np.float32) for label in CLASSES], axis=-1)
