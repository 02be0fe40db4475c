"""Scores of predicted regions against ground truth, on dots or on pixels. Unsure is left out."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.domain.arrays import Array, Dots, Mask, Probabilities
from tongue_core.domain.classes import CLASSES, Label
from tongue_core.metrics.intervals import Score, divide, halved, mean, ratio, resampled, share

CORRECT_IOU = 0.5
FALSE_ALARM_DOTS = 2


@dataclass(frozen=True)
class Overlap:
    """One class in one photo. A ratio with nothing under the line is None.

    >>> Overlap(truth=50, predicted=40, both=30).iou
    0.5
    """

    truth: int
    predicted: int
    both: int

    @staticmethod
    def of(matrix: Array, label: Label) -> "Overlap":
        return Overlap(*(int(count) for count in class_counts(matrix, label)))

    @property
    def iou(self) -> float | None:
        return _part(self.both, self.truth + self.predicted - self.both)

    @property
    def precision(self) -> float | None:
        return _part(self.both, self.predicted)

    @property
    def recall(self) -> float | None:
        return _part(self.both, self.truth)


def confusion(truth: Dots | Mask, predicted: Dots | Mask) -> Array:
    """(3, 3) counts in the order of `CLASSES`, a row a true class. Unsure in either is left out."""
    if truth.shape != predicted.shape:
        raise ValueError(f"The labels have different shapes: {truth.shape} and {predicted.shape}.")
    pairs = truth.astype(np.uint8) * len(Label) + predicted.astype(np.uint8)
    return np.array(
        [[np.count_nonzero(pairs == row * len(Label) + column) for column in CLASSES] for row in CLASSES]
    )


def class_counts(matrices: Array, label: Label) -> tuple[Array, Array, Array]:
    """G, P and I from one confusion matrix, or from a stack of them."""
    return matrices[..., label, :].sum(-1), matrices[..., :, label].sum(-1), matrices[..., label, label]


def overlap(truth: Dots | Mask, predicted: Dots | Mask, label: Label) -> Overlap:
    return Overlap.of(confusion(truth, predicted), label)


def confidences(truth: Dots, probabilities: Probabilities) -> Array:
    """For each class, its mean probability over the dots predicted as it. NaN where there is none."""
    scored = probabilities[truth < len(CLASSES)].astype(float)
    chosen = scored.argmax(axis=-1)[:, None] == np.arange(len(CLASSES))
    return divide((scored * chosen).sum(axis=0), chosen.sum(axis=0))


def precision_recall(confidence: ArrayLike, correct: ArrayLike, positives: int) -> tuple[Array, Array, Array]:
    """Precision, recall and confidence at each level, most confident first. Equals enter together.

    Unlike scikit-learn's curve, recall is out of all `positives`, also those with no detection.
    """
    order = np.argsort(-np.asarray(confidence, float), kind="stable")
    levels = np.asarray(confidence, float)[order]
    last = np.flatnonzero(np.diff(levels, append=-np.inf))
    hits = np.asarray(correct, float)[order].cumsum()[last]
    return hits / (last + 1), divide(hits, positives), levels[last]


def average_precision(
    confidence: ArrayLike, correct: ArrayLike, positives: int, *, eleven_point: bool = False
) -> float:
    """PASCAL VOC's AP of detections, where `positives` photos have the class. NaN if none has.

    >>> average_precision([0.9, 0.8, 0.7, 0.6, 0.5], [1, 0, 1, 1, 0], 4)
    0.625
    """
    if not positives:
        return math.nan
    precision, recall, _ = precision_recall(confidence, correct, positives)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    if eleven_point:
        return float(np.append(envelope, 0)[np.searchsorted(recall, np.arange(11) / 10)].mean())
    return float(np.diff(recall, prepend=0) @ envelope)


def photo_ious(matrices: Array, label: Label) -> Array:
    """Each photo's IoU, and NaN where its ground truth lacks the class."""
    truth, predicted, both = class_counts(matrices, label)
    return divide(both, np.where(truth > 0, truth + predicted - both, 0))


def false_alarms(matrices: Array, label: Label) -> Array:
    truth, predicted, _ = class_counts(matrices, label)
    return (truth == 0) & (predicted >= FALSE_ALARM_DOTS)


def overlap_scores(matrices: Array, label: Label, patients: ArrayLike) -> dict[str, Score]:
    """From (photos, 3, 3) confusion matrices: means over photos, and figures pooled over all of them.

    Precision is a mean over the photos where the class was predicted, the others over those that have it.
    A photo whose matrix is empty takes no part.
    """
    truth, predicted, both = class_counts(matrices, label)
    return {
        "iou": mean(photo_ious(matrices, label), patients),
        "precision": mean(divide(both, predicted), patients),
        "recall": mean(divide(both, truth), patients),
        "f1": mean(divide(2 * both, np.where(truth > 0, truth + predicted, 0)), patients),
        "pooled_iou": ratio(both, truth + predicted - both, patients),
        "pooled_precision": ratio(both, predicted, patients),
        "pooled_recall": ratio(both, truth, patients),
        "false_alarms": share(
            false_alarms(matrices, label), (truth == 0) & matrices.any(axis=(1, 2)), patients
        ),
    }


def detection_scores(
    matrices: Array, confidence: Array, label: Label, patients: ArrayLike
) -> dict[str, Score]:
    """AP, from dot confusion matrices and each photo's confidence in the class."""
    present = class_counts(matrices, label)[0] > 0
    correct = photo_ious(matrices, label) >= CORRECT_IOU
    # Sorted once, so that each resample's sort has nothing to do. NaN, no detection, sorts last.
    detected = np.argsort(-confidence)[: np.count_nonzero(~np.isnan(confidence))]

    def ap(kept: Array, eleven_point: bool = False) -> float:
        found = detected[kept[detected]]
        return average_precision(
            confidence[found], correct[found], int(present[kept].sum()), eleven_point=eleven_point
        )

    return {
        "ap": resampled(ap, present, patients),
        "ap_11_point": halved(partial(ap, eleven_point=True), present, patients),
    }


def _part(above: int, below: int) -> float | None:
    return above / below if below else None
