"""From the dense head's scores to probabilities: how readily, and in which photos, to say abnormal."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from tongue_core.arrays import Array, Dots, resize
from tongue_core.labels.classes import Label
from tongue_core.labels.dots import map_to_dots
from tongue_core.results import RegionPrediction
from tongue_core.screening.referral import conservative_threshold

SHARPNESS = 6.0
"""The head's scores run from about 0 to 1. This turns them into logits."""
LEANS = np.linspace(-0.05, 0.3, 8)
PLAIN_LEAN = 0.05
KEPT_ABNORMAL_PHOTOS = 0.975
MAP_ZOOM = 2


@dataclass(frozen=True)
class Trial:
    """How a held-out photo that has abnormal dots fared."""

    peak: float
    ious: Array
    """At each of `LEANS`."""


def peak(scores: Array) -> float:
    """The strongest abnormal score that more than a single patch supports."""
    abnormal = np.ascontiguousarray(scores[..., Label.ABNORMAL])
    return float(cv2.GaussianBlur(abnormal, (0, 0), 1, borderType=cv2.BORDER_REPLICATE).max())


def try_leans(scores: Array, truth: Dots) -> Trial:
    at_dots = cv2.resize(scores, truth.shape[::-1])[truth != Label.UNSURE]
    abnormal = truth[truth != Label.UNSURE] == Label.ABNORMAL
    said = _abnormal_margin(at_dots) + LEANS[:, None] > 0
    return Trial(peak(scores), (said & abnormal).sum(axis=1) / (said | abnormal).sum(axis=1))


@dataclass(frozen=True)
class Readout:
    lean: float = PLAIN_LEAN
    """Added to the abnormal score."""
    least_peak: float = 0.0
    """Under this peak a photo has no abnormal dots: it is fainter than nearly every abnormal photo was."""

    @staticmethod
    def fit(trials: Sequence[Trial]) -> "Readout":
        ious = np.sum([trial.ious for trial in trials], axis=0)
        # One made-up photo that prefers the plain lean steadies the choice in a small study.
        lean = LEANS[np.argmax(ious - np.abs(LEANS - PLAIN_LEAN))]
        return Readout(
            float(lean), conservative_threshold([trial.peak for trial in trials], KEPT_ABNORMAL_PHOTOS)
        )

    def adjusted(self, scores: Array) -> Array:
        """The scores whose largest is the answer."""
        lean = self.lean
        if (shortfall := self.least_peak - peak(scores)) > 0:
            lean = min(lean, -float(_abnormal_margin(scores).max()) - shortfall)
        return scores + np.array([0, 0, lean], np.float32)

    def prediction(self, scores: Array, height: int, width: int, reason: str | None) -> RegionPrediction:
        logits = SHARPNESS * self.adjusted(scores)
        finer = resize(logits, MAP_ZOOM * logits.shape[0], MAP_ZOOM * logits.shape[1])
        at_dots = softmax(map_to_dots(logits, height, width), axis=-1)
        return RegionPrediction(at_dots, softmax(finer, axis=-1).astype(np.float16), reason)


def _abnormal_margin(scores: Array) -> Array:
    return scores[..., Label.ABNORMAL] - np.maximum(scores[..., Label.OTHER], scores[..., Label.NORMAL])
