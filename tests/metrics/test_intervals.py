import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel

from benchmarks.interval_coverage import EXTREME, ORDINARY, coverage
from tongue_core.metrics import intervals


def proportion(hits, patients, photos_each=1):
    owners = np.repeat(np.arange(patients), photos_each)
    return intervals.share(owners < hits, np.ones(len(owners), bool), owners).estimate()


def test_one_photo_a_patient_gives_wilsons_interval():
    found = proportion(165, 180)
    assert (round(found.low, 3), round(found.high, 3), found.hits, found.count) == (0.867, 0.949, 165, 180)
    assert intervals.wilson(165, 180) == pytest.approx(binomtest(165, 180).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("hits", "patients"), [(0, 1), (3, 3), (0, 20), (60, 60), (59, 60)])
def test_the_extremes_get_the_exact_interval(hits, patients):
    found = proportion(hits, patients)
    assert (found.low, found.high) == pytest.approx(binomtest(hits, patients).proportion_ci(), abs=0.002)


@pytest.mark.parametrize("hits", [0, 20, 30])
def test_copies_of_a_patients_photo_do_not_narrow_the_interval(hits):
    assert proportion(hits, 30, photos_each=10).ends == pytest.approx(proportion(hits, 30).ends)


def test_a_difference_is_paired():
    random = np.random.default_rng(0)
    first = random.uniform(0.2, 0.8, 300)
    second = first + random.normal(0.01, 0.02, 300)
    found = intervals.difference(intervals.mean(first, range(300)), intervals.mean(second, range(300)))
    assert (found.low, found.high) == pytest.approx(ttest_rel(first, second).confidence_interval(), abs=1e-4)


def test_two_models_that_have_never_disagreed_may_still_differ():
    score = intervals.share(np.arange(20) < 15, np.ones(20, bool), range(20))
    found = intervals.difference(score, score)
    assert found.low < -0.05 and found.value == 0 and found.high > 0.05


@pytest.mark.parametrize(
    "name", ["Proportion near 0.5", "Mean IoU, a tenth of photos missed", "AUROC near 0.85"]
)
def test_intervals_cover_the_truth_with_correlated_photos(name):
    assert 0.92 <= coverage(ORDINARY[name], 50, studies=1000, population=50_000) <= 0.98


@pytest.mark.parametrize("name", ["Proportion 0.8", "Proportion 0.97", "Mean IoU, tight with rare misses"])
def test_intervals_stay_honest_for_tiny_classes_and_extremes(name):
    assert coverage(*EXTREME[name], studies=1000, population=50_000) >= 0.92
