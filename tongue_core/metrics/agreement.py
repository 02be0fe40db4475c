"""How far two readers agree. Every figure is symmetric, and unsure in either reading is left out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import Label
from tongue_core.metrics.intervals import Estimate, combine, divide, mean, share
from tongue_core.metrics.regions import class_counts


@dataclass(frozen=True)
class Agreement:
    """Means over the photos where either reader has the class."""

    iou: Estimate
    dice: Estimate
    kappa: Estimate


def photo_agreement(matrices: Array, label: Label) -> tuple[Array, Array, Array]:
    """IoU, Dice and Cohen's kappa of a class against the rest, from `regions.confusion(first, second)`.

    It takes one matrix or a stack. The figures are NaN where neither reader has the class.
    """
    first, second, both = (count.astype(float) for count in class_counts(matrices, label))
    total = matrices.sum(axis=(-2, -1))
    kappa = divide(2 * (both * total - first * second), first * (total - second) + second * (total - first))
    return divide(both, first + second - both), divide(2 * both, first + second), kappa


def region_agreement(matrices: ArrayLike, label: Label, patients: ArrayLike) -> Agreement:
    """From one confusion matrix for each photo that was read twice."""
    iou, dice, kappa = photo_agreement(np.reshape(matrices, (-1, 3, 3)), label)
    return Agreement(
        mean(iou, patients).estimate(),
        mean(dice, patients).estimate(),
        mean(kappa, patients).signed_estimate(),
    )


def diagnosis_agreement(
    first: ArrayLike, second: ArrayLike, patients: ArrayLike
) -> tuple[Estimate, Estimate]:
    """The share of photos given the same diagnosis, and Cohen's kappa."""
    first, second = np.asarray(first), np.asarray(second)
    everyone = np.ones(len(first), bool)
    same = share(first == second, everyone, patients)
    rates = [share(side == name, everyone, patients) for name in np.unique(first) for side in (first, second)]

    def kappa(observed: Array, *rates: Array) -> Array:
        chance = np.sum([one * other for one, other in zip(rates[::2], rates[1::2], strict=True)], axis=0)
        return divide(observed - chance, 1 - chance)

    return same.estimate(), combine(kappa, same, *rates).signed_estimate()
