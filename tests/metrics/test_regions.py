from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from tongue_core.domain.classes import CLASSES, Label
from tongue_core.metrics import regions
from tongue_core.metrics.agreement import diagnosis_agreement, photo_agreement, region_agreement
from tongue_core.metrics.lesions import Lesion, find_lesions

seeds = st.integers(0, 10_000)


def flat(truth, predicted, both):
    """Dots with this many abnormal in the ground truth, in the prediction and in both."""
    first, second = np.ones((2, 384), np.uint8)
    first[:truth] = second[truth - both : truth - both + predicted] = Label.ABNORMAL
    return first.reshape(16, 24), second.reshape(16, 24)


def test_the_worked_case_for_one_photo():
    found = regions.overlap(*flat(50, 40, 30), Label.ABNORMAL)
    assert (found.truth, found.predicted, found.both) == (50, 40, 30)
    assert (found.iou, found.precision, found.recall) == (0.5, 0.75, 0.6)


def test_the_worked_case_for_average_precision():
    # The first photo stands at exactly 0.5, which is right. The last has no abnormal dot.
    photos = [(50, 40, 30), (50, 40, 29), (9, 9, 9), (9, 9, 8), (0, 5, 0)]
    matrices = np.array([regions.confusion(*flat(*counts)) for counts in photos])
    scores = regions.detection_scores(matrices, np.array([0.9, 0.8, 0.7, 0.6, 0.5]), Label.ABNORMAL, range(5))
    assert scores["ap"].value == pytest.approx(0.625)
    assert scores["ap_11_point"].value == pytest.approx(6.75 / 11)


def test_an_empty_class_is_undefined_and_its_false_alarms_are_counted():
    matrices = np.array([regions.confusion(*flat(0, predicted, 0)) for predicted in (0, 1, 2)])
    scores = regions.overlap_scores(matrices, Label.ABNORMAL, range(3))
    assert regions.Overlap.of(matrices[0], Label.ABNORMAL).iou is None
    assert scores["iou"].estimate().value is None
    assert (scores["false_alarms"].hits, scores["false_alarms"].count) == (1, 3)
    assert scores["pooled_iou"].value == 0


@given(seeds)
@settings(max_examples=10)
def test_scores_match_scikit_learn_with_unsure_left_out(seed):
    random = np.random.default_rng(seed)
    truths, predictions = (
        random.integers(0, 4, (5, 6, 8), np.uint8),
        random.integers(0, 3, (5, 6, 8), np.uint8),
    )
    truths[0][truths[0] == Label.ABNORMAL] = Label.NORMAL
    matrices = np.array([regions.confusion(*pair) for pair in zip(truths, predictions, strict=True)])
    sure = [(truth[truth < 3], said[truth < 3]) for truth, said in zip(truths, predictions, strict=True)]
    pooled = truths[truths < 3], predictions[truths < 3]
    assert (matrices.sum(axis=0) == reference.confusion_matrix(*pooled)).all()
    for label in CLASSES:
        scores = regions.overlap_scores(matrices, label, range(5))
        functions = {
            "iou": reference.jaccard_score,
            "recall": reference.recall_score,
            "f1": reference.f1_score,
        }
        for name, function in functions.items():
            expected = [function(truth == label, said == label) for truth, said in sure if label in truth]
            assert scores[name].value == pytest.approx(np.mean(expected))
        assert scores["pooled_iou"].value == pytest.approx(
            reference.jaccard_score(*(x == label for x in pooled))
        )


@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), max_size=12), st.integers(1, 3))
def test_average_precision_matches_its_definition_in_any_order(detections, undetected):
    positives = sum(right for _, right in detections) + undetected
    points = []
    for level in {confidence for confidence, _ in detections}:
        entered = [right for confidence, right in detections if confidence >= level]
        points.append((Fraction(sum(entered), positives), sum(entered) / len(entered)))

    def best_precision(recall):
        return max((precision for reached, precision in points if reached >= recall), default=0)

    all_point = np.mean([best_precision(Fraction(found, positives)) for found in range(1, positives + 1)])
    eleven = np.mean([best_precision(Fraction(step, 10)) for step in range(11)])
    for order in (detections, detections[::-1]):
        arguments = [one[0] for one in order], [one[1] for one in order], positives
        assert regions.average_precision(*arguments) == pytest.approx(all_point)
        assert regions.average_precision(*arguments, eleven_point=True) == pytest.approx(eleven)


def test_confidence_is_the_mean_over_the_sure_dots_predicted_as_the_class():
    probabilities = np.array([[[0.1, 0.1, 0.8], [0.2, 0.2, 0.6], [0, 0, 1], [0.3, 0.5, 0.2]]])
    found = regions.confidences(np.array([[2, 1, Label.UNSURE, 1]]), probabilities)
    np.testing.assert_allclose(found, [np.nan, 0.5, 0.7])


@given(seeds)
def test_agreement_is_symmetric_and_its_kappa_is_cohens(seed):
    first, second = np.random.default_rng(seed).integers(0, 3, (2, 60), np.uint8)
    figures = photo_agreement(regions.confusion(first, second), Label.ABNORMAL)
    assert figures == pytest.approx(photo_agreement(regions.confusion(second, first), Label.ABNORMAL))
    assert figures[2] == pytest.approx(reference.cohen_kappa_score(first == 2, second == 2))
    kappa = diagnosis_agreement(first, second, range(60))[1]
    assert kappa.value == pytest.approx(reference.cohen_kappa_score(first, second))


def test_agreement_runs_over_photos_where_either_reader_has_the_class():
    matrices = [regions.confusion(*flat(*counts)) for counts in ((50, 40, 30), (0, 4, 0), (0, 0, 0))]
    iou = region_agreement(matrices, Label.ABNORMAL, range(3)).iou
    assert (iou.value, iou.count) == (0.25, 2)


def test_a_small_lesion_between_the_dots_is_found_by_pixels_only():
    truth = np.ones((160, 240), np.uint8)
    truth[7:13, 7:13] = truth[50:100, 50:100] = Label.ABNORMAL
    predicted = truth.copy()
    predicted[60:100] = Label.NORMAL
    found = find_lesions(truth, predicted, predicted[5::10, 5::10])
    assert found == [Lesion("small", False, True, iou=0), Lesion("large", True, False, iou=0)]
