"""From a photo's tokens to the one vector that the probe reads."""

import numpy as np

from tongue_core.arrays import Array
from tongue_core.networks.features import SIDE

EXTREME_PATCHES = SIDE * SIDE // 20
PARTS = 4


def by_channel(tokens: Array) -> Array:
    """(blocks, 384, patches) float32."""
    return np.ascontiguousarray(tokens[:, 1:].transpose(0, 2, 1), dtype=np.float32)


def pool(tokens: Array) -> Array:
    """(blocks, PARTS, 384): the class token, the patches' mean, and the means of their highest and lowest 5%.

    A small lesion hardly moves the mean, but it fills the extremes.
    """
    ranked = np.sort(by_channel(tokens), axis=-1)
    parts = (ranked, ranked[..., -EXTREME_PATCHES:], ranked[..., :EXTREME_PATCHES])
    return np.stack([tokens[:, 0], *(part.mean(axis=-1) for part in parts)], axis=1)
