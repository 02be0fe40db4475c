"""From the dense head's scores to probabilities: how readily, and in which photos, to say abnormal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from tongue_core.domain.answers import RegionAnswer
from tongue_core.domain.arrays import Array, resize
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import map_to_dots
from tongue_core.methods.screening.referral import conservative_threshold, patients_needed

SHARPNESS = 6.0
"""The head's scores run from about 0 to 1. This turns them into logits."""
MOST_LEAN = 0.5
KEPT_ABNORMAL_PHOTOS = 0.975
PLAIN_LEAST_PEAK = -0.05
MAP_ZOOM = 2


def peak(scores: Array) -> float:
    """By how much abnormal leads where it leads most: from about -1 to 1."""
    rest = np.maximum(scores[..., Label.OTHER], scores[..., Label.NORMAL])
    return float((scores[..., Label.ABNORMAL] - rest).max())


@dataclass(frozen=True)
class Readout:
    least_peak: float
    """Under this peak a photo has no abnormal dots: it is fainter than nearly every abnormal photo was."""

    @staticmethod
    def fit(peaks: Sequence[float]) -> "Readout":
        """From the peaks of held-out photos that have abnormal dots."""
        if len(peaks) < patients_needed(KEPT_ABNORMAL_PHOTOS):
            return Readout(min([PLAIN_LEAST_PEAK, *peaks]))
        return Readout(conservative_threshold(peaks, KEPT_ABNORMAL_PHOTOS))

    def adjusted(self, scores: Array) -> Array:
        """The scores whose largest is the answer."""
        top = peak(scores)
        # A region ends at half its peak's height, so a faint one needs more help than a plain one.
        lean = np.clip((1 - top) / 2, 0, MOST_LEAN)
        if top < self.least_peak:
            lean = min(0.0, -self.least_peak)
        return scores + np.array([0, 0, lean], np.float32)

    def prediction(self, scores: Array, height: int, width: int, reason: str | None) -> RegionAnswer:
        logits = SHARPNESS * self.adjusted(scores)
        finer = resize(logits, MAP_ZOOM * logits.shape[0], MAP_ZOOM * logits.shape[1])
        at_dots = softmax(map_to_dots(logits, height, width), axis=-1)
        return RegionAnswer(at_dots, softmax(finer, axis=-1).astype(np.float16), reason)
