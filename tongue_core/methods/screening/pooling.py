"""From a photo's tokens to the one vector that the probe reads."""

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.networks.features import SIDE

EXTREME_PATCHES = SIDE * SIDE // 20
PARTS = 5
WHOLE, MIDDLE = slice(0, 4), slice(4, 5)
"""The parts that describe the whole photo, and its middle."""
MIDDLE_SPREAD = 0.25
"""A standard deviation, in halves of the photo's side."""
_BELL = np.exp(-((np.linspace(-1, 1, SIDE) / MIDDLE_SPREAD) ** 2) / 2)
MIDDLE_WEIGHTS = (np.outer(_BELL, _BELL).ravel() / _BELL.sum() ** 2).astype(np.float32)


def by_channel(tokens: Array) -> Array:
    """(blocks, 384, patches) float32."""
    return np.ascontiguousarray(tokens[:, 1:].transpose(0, 2, 1), dtype=np.float32)


def pool(tokens: Array) -> Array:
    """(blocks, PARTS, 384): the class token, and the mean of all, the highest, lowest and middle patches.

    A small lesion hardly moves the mean, but it fills the extremes. The middle leaves out lips and skin.
    """
    channels = by_channel(tokens)
    ranked = np.sort(channels, axis=-1)
    parts = (ranked, ranked[..., -EXTREME_PATCHES:], ranked[..., :EXTREME_PATCHES])
    means = [part.mean(axis=-1) for part in parts]
    return np.stack([tokens[:, 0], *means, channels @ MIDDLE_WEIGHTS], axis=1)
