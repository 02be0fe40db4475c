"""From a photo's tokens to the one vector that the probe reads."""

import numpy as np
from scipy import ndimage

from tongue_core.domain.arrays import Array
from tongue_core.methods.look import EXTENT, MUCOSA, PRESENCE, Look
from tongue_core.networks.features import SIDE

EXTREME_PATCHES = SIDE * SIDE // 20
WHOLE, LESION, TISSUE = slice(0, 4), 4, 5
"""The parts that describe the whole photo, its likeliest lesion, and its broadest stretch of mucosa."""
LESION_EDGE = 0.62
TISSUE_PATCHES = 70
TISSUE_SPREAD = 3.5
"""In patches."""


def lesion_direction(finder_head: Array) -> Array:
    """The weights that give a patch's likeness to a lesion, but for a constant."""
    return finder_head[:-1, EXTENT] + finder_head[:-1, PRESENCE]


def chosen_patches(look: Look, finder_head: Array) -> Array:
    """(2, patches): the weights that average the lesion and the mucosa, wherever in the photo they lie."""
    scores = look.scores(finder_head)
    lesion = (scores[..., EXTENT] + scores[..., PRESENCE]).ravel()
    depth = ndimage.gaussian_filter(scores[..., MUCOSA].clip(0, 1), TISSUE_SPREAD).ravel()
    peak = lesion.max()
    members = np.stack([lesion >= min(peak, LESION_EDGE * peak), depth >= np.sort(depth)[-TISSUE_PATCHES]])
    return (members / members.sum(axis=1, keepdims=True)).astype(np.float32)


def middle_patches() -> Array:
    """(1, patches): what a probe that was saved in format 1 reads in their place."""
    bell = np.exp(-8 * np.linspace(-1, 1, SIDE) ** 2)
    return (np.outer(bell, bell).reshape(1, -1) / bell.sum() ** 2).astype(np.float32)


def by_channel(tokens: Array) -> Array:
    """(blocks, 384, patches) float32."""
    return np.ascontiguousarray(tokens[:, 1:].transpose(0, 2, 1), dtype=np.float32)


def pool(tokens: Array, chosen: Array) -> Array:
    """(blocks, parts, 384): the class token, and the means of all, the highest, lowest and chosen patches.

    A small lesion hardly moves the mean of all, but it fills the extremes.
    """
    channels = by_channel(tokens)
    ranked = np.sort(channels, axis=-1)
    parts = (ranked, ranked[..., -EXTREME_PATCHES:], ranked[..., :EXTREME_PATCHES])
    means = [part.mean(axis=-1) for part in parts]
    return np.stack([tokens[:, 0], *means, *(channels @ weights for weights in chosen)], axis=1)
