"""How often the 95% intervals cover the truth, over simulated studies with correlated photos.

    python -m benchmarks.interval_coverage [STUDIES]

A patient has one to five photos, and 60% of a photo's variance is its patient's.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import Label
from tongue_core.metrics import intervals, regions, screening
from tongue_core.metrics.intervals import Estimate

CORRELATION = 0.6
POPULATION = 200_000


class Cohort:
    def __init__(self, seed: int, patients: int) -> None:
        self.random = np.random.default_rng(seed)
        self.size = patients
        self.patients = np.repeat(np.arange(patients), self.random.integers(1, 6, patients))

    def normal(self) -> Array:
        """A standard normal value for each photo."""
        shared = self.random.normal(size=self.size)[self.patients]
        own = self.random.normal(size=len(self.patients))
        return CORRELATION**0.5 * shared + (1 - CORRELATION) ** 0.5 * own

    def uniform(self) -> Array:
        return special.ndtr(self.normal())

    def classes(self, *shares: float) -> Array:
        """Each photo's class, which is its patient's."""
        return np.searchsorted(np.cumsum(shares), (self.patients + 0.5) / self.size)

    def share(self, rate: float, among: Array | None = None) -> intervals.Score:
        among = np.ones(len(self.patients), bool) if among is None else among
        return intervals.share(self.uniform() < rate, among, self.patients)


Scenario = Callable[[Cohort], Estimate]


def proportion(rate: float) -> Scenario:
    return lambda cohort: cohort.share(rate).estimate()


def mean_iou(above: float, below: float, missed: float) -> Scenario:
    def scenario(cohort: Cohort) -> Estimate:
        ious = special.betaincinv(above, below, cohort.uniform()) * (cohort.uniform() > missed)
        return intervals.mean(ious, cohort.patients).estimate()

    return scenario


def auroc(separation: float, prevalence: float) -> Scenario:
    def scenario(cohort: Cohort) -> Estimate:
        positive = cohort.classes(prevalence) == 0
        return screening.auroc(positive, cohort.normal() + separation * positive, cohort.patients).estimate()

    return scenario


def summary(name: str, rarest: float = 0.3) -> Scenario:
    def scenario(cohort: Cohort) -> Estimate:
        truth = cohort.classes(rarest, 0.3)
        logits = np.stack([cohort.normal() + 1.5 * (truth == column) for column in range(3)], axis=1)
        return screening.summary_scores(truth, special.softmax(logits, axis=1), cohort.patients)[
            name
        ].estimate()

    return scenario


def average_precision(cohort: Cohort, name: str = "ap") -> Estimate:
    quality = cohort.normal()
    both = np.rint(50 * special.ndtr(quality + 0.7)).astype(int)
    matrices = np.zeros((len(both), 3, 3), int)
    matrices[:, Label.ABNORMAL, Label.ABNORMAL], matrices[:, Label.ABNORMAL, Label.NORMAL] = both, 50 - both
    confidence = special.ndtr(quality + cohort.normal())
    return regions.detection_scores(matrices, confidence, Label.ABNORMAL, cohort.patients)[name].estimate()


def predictive_value(cohort: Cohort) -> Estimate:
    referable = cohort.classes(0.5) == 0
    sensitivity, specificity = cohort.share(0.85, referable), cohort.share(0.7, ~referable)
    return screening.predictive_values(sensitivity.estimate(), specificity.estimate(), 0.1)["positive"]


def paired_difference(gap: float, noise: float) -> Scenario:
    def scenario(cohort: Cohort) -> Estimate:
        ease, everyone = cohort.normal(), np.ones(len(cohort.patients), bool)
        first, second = (
            intervals.share(ease + noise * cohort.normal() + lead > -1, everyone, cohort.patients)
            for lead in (gap, 0)
        )
        return intervals.difference(first, second)

    return scenario


ORDINARY: dict[str, Scenario] = {
    "Proportion near 0.5": proportion(0.5),
    "Proportion near 0.85": proportion(0.85),
    "Mean IoU, a tenth of photos missed": mean_iou(6, 2, 0.1),
    "Mean IoU, tight near 0.92": mean_iou(60, 5, 0),
    "AUROC near 0.85": auroc(1.5, 0.4),
    "Balanced accuracy": summary("balanced_accuracy"),
    "Summary F2": summary("f2"),
    "Brier score": summary("brier"),
    "Positive predictive value": predictive_value,
    "Average precision": average_precision,
    "Average precision, 11-point": partial(average_precision, name="ap_11_point"),
    "Paired difference": paired_difference(0.3, 0.7),
}
"""Each is run at 50 and at 200 patients."""
EXTREME: dict[str, tuple[Scenario, int]] = {
    "Proportion 0.8": (proportion(0.8), 3),
    "Proportion 0.6": (proportion(0.6), 8),
    "Proportion 0.95": (proportion(0.95), 15),
    "Proportion 0.97": (proportion(0.97), 50),
    "Proportion 0.997": (proportion(0.997), 50),
    "Proportion 0.01": (proportion(0.01), 200),
    "Mean IoU, a tenth of photos missed": (mean_iou(6, 2, 0.1), 5),
    "Mean IoU, tight with rare misses": (mean_iou(60, 5, 0.05), 12),
    "AUROC, 3 positive patients": (auroc(1.5, 0.06), 50),
    "Balanced accuracy, a class of 3 patients": (summary("balanced_accuracy", 0.06), 50),
    "AUROC near 0.99": (auroc(3.3, 0.4), 50),
    "Average precision": (average_precision, 8),
    "Paired difference, near twins": (paired_difference(0.05, 0.03), 50),
    "Paired difference": (paired_difference(0.3, 0.7), 8),
}


def coverage(scenario: Scenario, patients: int, studies: int, population: int = POPULATION) -> float:
    """The truth is the same score on one very large cohort."""
    truth = scenario(Cohort(0, population)).value
    found = [scenario(Cohort(seed, patients)) for seed in range(1, studies + 1)]
    return float(np.mean([one.low <= truth <= one.high for one in found]))  # type: ignore[operator]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    cases = [(name, scenario, patients) for name, scenario in ORDINARY.items() for patients in (50, 200)]
    print("| Score | Patients | Coverage |\n|---|---|---|")
    for name, scenario, patients in [*cases, *((name, *case) for name, case in EXTREME.items())]:
        print(f"| {name} | {patients} | {coverage(scenario, patients, studies):.1%} |", flush=True)
