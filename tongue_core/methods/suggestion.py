"""A suggestion for the whole photo that follows a reader's strokes.

Where strokes disagree with the starting scores, the difference spreads to patches that are near
them or look like them, by kernel regression on this photo's own features.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from tongue_core.domain.arrays import Array, Mask, resize
from tongue_core.domain.classes import CLASSES
from tongue_core.methods.regions.patches import class_shares
from tongue_core.networks.features import SIDE


@dataclass(frozen=True)
class Spread:
    reach: float
    """In patches."""
    selectivity: float
    """How quickly influence falls as patches look less alike."""
    far_share: float
    """The part of the influence that goes by looks alone, however far."""
    noise: float = 0.1


AFTER_A_MODEL = Spread(reach=1.2, selectivity=1.0, far_share=0.1)
FROM_STROKES = Spread(reach=3.0, selectivity=2.0, far_share=0.5)


def starting_scores(mucosa: Array) -> Array:
    """With no region model, the mucosa starts as normal and the rest as other."""
    mucosa = resize(mucosa.astype(np.float32), SIDE, SIDE).clip(0, 1)
    return np.stack([1 - mucosa, mucosa, np.zeros_like(mucosa)], axis=-1)


def follow_strokes(
    scores: Array, alike: Array, painted: Mask, spread: Spread, shape: tuple[int, int]
) -> Mask:
    """The suggested labels at `shape`, from (SIDE, SIDE, 3) starting scores."""
    shares = class_shares(painted).reshape(-1, len(CLASSES))
    covered = shares.sum(axis=1)
    marked = np.flatnonzero(covered)
    scores = scores.reshape(-1, len(CLASSES))
    if len(marked):
        rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
        distances = (rows[:, None] - rows[marked]) ** 2 + (columns[:, None] - columns[marked]) ** 2
        nearness = spread.far_share + (1 - spread.far_share) * np.exp(-distances / (2 * spread.reach**2))
        kernel = nearness * np.exp(spread.selectivity * (alike[:, marked] - 1))
        misses = shares[marked] / covered[marked, None] - scores[marked]
        # A patch that a stroke only grazes says little.
        system = kernel[marked] + np.diag(spread.noise / covered[marked] ** 2)
        scores = scores + kernel @ scipy.linalg.solve(system, misses, assume_a="pos")
    grid = scores.reshape(SIDE, SIDE, len(CLASSES)).astype(np.float32)
    return resize(grid, *shape).argmax(axis=-1).astype(np.uint8)
