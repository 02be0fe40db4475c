"""How alike a photo's patches look, and evening out the scores of those that look alike."""

import numpy as np

from tongue_core.domain.arrays import Array

SELECTIVITY = 14.0
"""How quickly a patch's influence falls with its cosine."""
BORROWED_SHARE = 0.5
STEPS = 4


def likeness(patches: Array) -> Array:
    """(patches, patches): the cosine of each pair's features, about the photo's mean."""
    centred = patches - patches.mean(axis=0)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-6
    return centred @ centred.T


def evened_out(scores: Array, alike: Array) -> Array:
    """Each row of `scores` mixed with those of its likest patches.

    A head that has seen few lesions finds only parts of a new one, but those parts resemble the rest.
    """
    influence = SELECTIVITY * alike
    np.exp(influence, out=influence)
    np.fill_diagonal(influence, 0)
    influence *= BORROWED_SHARE / influence.sum(axis=1, keepdims=True)
    evened = scores
    for _ in range(STEPS):
        evened = (1 - BORROWED_SHARE) * scores + influence @ evened
    return evened
