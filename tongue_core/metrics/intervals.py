"""Scores with 95% intervals that resample patients.

A `Score` carries its value with each patient left out in turn (the jackknife), so a number can be
repeated exactly. The spread of those values gives an effective sample size, and that gives a Wilson
interval. Where few patients carry the spread it cannot be trusted, so the sample size moves toward
one trial a patient, and next to 0% or 100% the interval is Clopper and Pearson's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.domain.arrays import Array

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
AMPLE_PATIENTS = 50
FEW_EVENTS = 3.5
MOST_GROUPS = 100


@dataclass(frozen=True)
class Estimate:
    """A figure as it is reported. All three numbers are None where it is undefined."""

    value: float | None
    low: float | None
    high: float | None
    count: int
    """The photos, dots or lesions behind it."""
    patients: int
    hits: int | None = None
    """For a plain proportion, how many of `count`."""

    @property
    def ends(self) -> tuple[float | None, float | None, float | None]:
        return self.value, self.low, self.high

    def text(self, style: str = "z.2f") -> str:
        if self.value is None:
            return "undefined"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Score:
    value: float
    """NaN where it is undefined."""
    left_out: Array
    """The value without each patient. Scores made from the same `patients` array line up."""
    count: int
    patients: int
    trials: float
    """The sample size if each patient were one trial: fewer where some patients outweigh others."""
    support: int
    """The patients in the scarcest part of the score."""
    hits: int | None = None

    def estimate(self) -> Estimate:
        """For a score that runs from 0 to 1."""
        if math.isnan(self.value):
            return Estimate(None, None, None, self.count, self.patients)
        value = min(max(self.value, 0.0), 1.0)
        variance, doubt = self._spread()
        size = self.trials
        if 0 < value < 1:
            size = 1 / ((1 - doubt) * variance / (value * (1 - value)) + doubt / self.trials)
        low, high = (_exact if size * min(value, 1 - value) < FEW_EVENTS else wilson)(value * size, size)
        return Estimate(value, low, high, self.count, self.patients, self.hits)

    def signed_estimate(self) -> Estimate:
        """For a score that runs from -1 to 1: kappa, or a difference."""
        if math.isnan(self.value):
            return Estimate(None, None, None, self.count, self.patients)
        variance, doubt = self._spread()
        # Two models that agree on everyone so far may still differ on the next patient.
        reach = Z * math.sqrt(variance + doubt * (Z / self.trials) ** 2)
        low, high = max(-1.0, self.value - reach), min(1.0, self.value + reach)
        return Estimate(self.value, low, high, self.count, self.patients)

    def _spread(self) -> tuple[float, float]:
        """The jackknife variance, and how far to distrust it, from 0 to 1."""
        defined = self.left_out[~np.isnan(self.left_out)]
        squares = (defined - defined.mean()) ** 2 if len(defined) else np.zeros(1)
        if squares.max() < 1e-24:
            return 0.0, 1.0
        carrying_patients = squares.sum() ** 2 / (squares**2).sum()
        doubt = max(0.0, 1 - self.support / AMPLE_PATIENTS, 1 - carrying_patients / FEW_EVENTS) ** 2
        return float(squares.sum() * (1 - 1 / len(squares))), doubt


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """
    >>> [round(end, 3) for end in wilson(165, 180)]
    [0.867, 0.949]
    """
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def divide(above: ArrayLike, below: ArrayLike) -> Array:
    """NaN where there is nothing under the line."""
    return np.asarray(above, float) / np.where(np.asarray(below) > 0, below, np.nan)


def patient_index(patients: ArrayLike) -> Array:
    """Each row's patient, counted from 0."""
    return np.unique(np.asarray(patients), return_inverse=True)[1]


def ratio(above: ArrayLike, below: ArrayLike, patients: ArrayLike) -> Score:
    """`sum(above) / sum(below)`, with one entry of each array a photo."""
    index = patient_index(patients)
    tops, bottoms = (np.bincount(index, np.asarray(part, float)) for part in (above, below))
    top, bottom = tops.sum(), bottoms.sum()
    return Score(
        value=float(divide(top, bottom)),
        left_out=divide(top - tops, bottom - bottoms),
        count=round(bottom),
        patients=int(np.count_nonzero(bottoms)),
        trials=float(divide(bottom**2, (bottoms**2).sum())),
        support=int(np.count_nonzero(bottoms)),
        hits=None if np.asarray(above).dtype.kind == "f" else round(top),
    )


def share(flags: ArrayLike, among: ArrayLike, patients: ArrayLike) -> Score:
    """The proportion of the photos in `among` that are flagged."""
    return ratio(np.logical_and(flags, among), among, patients)


def mean(values: ArrayLike, patients: ArrayLike) -> Score:
    """The mean over photos, leaving out those whose value is NaN or None."""
    numbers = np.asarray(values, float)
    return ratio(np.nan_to_num(numbers), ~np.isnan(numbers), patients)


def combine(function: Callable[..., Array], *scores: Score) -> Score:
    """A function of scores on the same patients. It is as uncertain as the scarcest of them allows."""
    return Score(
        value=float(function(*(np.float64(score.value) for score in scores))),
        left_out=function(*(score.left_out for score in scores)),
        count=max(score.count for score in scores),
        patients=max(score.patients for score in scores),
        trials=min(score.trials for score in scores),
        support=min(score.support for score in scores),
    )


def counted_as(score: Score, basis: Score) -> Score:
    """`score`, reported with the count of `basis`."""
    return replace(score, count=basis.count, patients=basis.patients)


def difference(first: Score, second: Score) -> Estimate:
    """`first - second` on the same photos, with the interval of the paired difference."""
    return combine(np.subtract, first, second).signed_estimate()


def resampled(statistic: Callable[[Array], float], among: ArrayLike, patients: ArrayLike) -> Score:
    """Any `statistic(kept photos)`. A large study leaves its patients out in `MOST_GROUPS` groups."""
    groups = patient_index(patients) % MOST_GROUPS
    return replace(
        ratio(among, among, patients),
        value=statistic(np.ones(len(groups), bool)),
        left_out=np.array([statistic(groups != group) for group in np.unique(groups)]),
        hits=None,
    )


def halved(statistic: Callable[[Array], float], among: ArrayLike, patients: ArrayLike) -> Score:
    """`resampled` for a statistic that moves in steps, which leaving out one patient would not show.

    Over fixed halves of the patients, a statistic varies as much as the whole sample's does.
    """
    index, shuffler = patient_index(patients), np.random.RandomState(0)
    halves = [
        statistic((shuffler.permutation(index.max(initial=0) + 1) % 2 == 0)[index])
        for _ in range(MOST_GROUPS)
    ]
    value = statistic(np.ones(len(index), bool))
    left_out = value + (np.array(halves) - value) / math.sqrt(MOST_GROUPS - 1)
    return replace(ratio(among, among, patients), value=value, left_out=left_out, hits=None)


def _exact(hits: float, trials: float) -> tuple[float, float]:
    from scipy import special  # slow to load

    misses = trials - hits
    low = special.betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1.0
    return float(low), float(high)
