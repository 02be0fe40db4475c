import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from tongue_core.metrics import screening
from tongue_core.metrics.intervals import share

seeds = st.integers(0, 10_000)


def answers(seed, photos=40):
    """With ties among the probabilities."""
    random = np.random.default_rng(seed)
    truth = np.append(np.arange(4), random.integers(0, 4, photos - 4))
    weights = random.integers(1, 4, (photos, 4)) + np.eye(4)[truth]
    return truth, weights / weights.sum(axis=1, keepdims=True), random.integers(0, 15, photos)


@pytest.mark.parametrize(
    ("precision", "recall", "published"),
    [
        (0.8173, 0.8364, 0.8325),
        (0.8247, 0.8446, 0.8405),
        (0.8444, 0.8609, 0.8575),
        (0.8523, 0.8630, 0.8608),
        (0.8588, 0.8098, 0.8191),
        (0.8957, 0.8978, 0.8974),
        (0.9212, 0.9167, 0.9176),
    ],
)
def test_the_papers_f2_column_follows_from_its_precision_and_recall(precision, recall, published):
    assert screening.f2(precision, recall) == pytest.approx(published, abs=1e-4)


@given(seeds)
@settings(max_examples=15)
def test_scores_match_scikit_learn(seed):
    truth, probabilities, patients = answers(seed)
    said = probabilities.argmax(axis=1)
    precision, recall, _, _ = reference.precision_recall_fscore_support(
        truth, said, average="weighted", zero_division=0
    )
    found = {
        name: score.value for name, score in screening.summary_scores(truth, probabilities, patients).items()
    }
    assert found == pytest.approx(
        {
            "balanced_accuracy": reference.balanced_accuracy_score(truth, said),
            "macro_auroc": reference.roc_auc_score(truth, probabilities, multi_class="ovr"),
            "accuracy": reference.accuracy_score(truth, said),
            "precision": precision,
            "recall": recall,
            "f2": 5 * precision * recall / (4 * precision + recall),
            "brier": reference.brier_score_loss(truth, probabilities, scale_by_half=True),
        }
    )
    has, chose = truth == 1, said == 1
    row = {
        name: score.value for name, score in screening.class_scores(truth, probabilities, 1, patients).items()
    }
    assert row == pytest.approx(
        {
            "sensitivity": reference.recall_score(has, chose),
            "specificity": reference.recall_score(~has, ~chose),
            "precision": reference.precision_score(has, chose, zero_division=np.nan),
            "f2": reference.fbeta_score(has, chose, beta=2),
            "auroc": reference.roc_auc_score(has, probabilities[:, 1]),
        },
        nan_ok=True,
    )
    expected = reference.roc_curve(has, probabilities[:, 1], drop_intermediate=False)
    np.testing.assert_allclose(screening.roc_curve(has, probabilities[:, 1]), np.array(expected)[:, 1:])


@given(seeds)
@settings(max_examples=10)
def test_the_auroc_shortcut_really_leaves_each_patient_out(seed):
    truth, probabilities, patients = answers(seed)
    positive, scores = truth < 2, probabilities[:, 0]
    expected = [
        reference.roc_auc_score(positive[patients != one], scores[patients != one])
        for one in np.unique(patients)
    ]
    np.testing.assert_allclose(screening.auroc(positive, scores, patients).left_out, expected)


def test_a_class_with_no_photo_is_undefined_and_takes_no_part_in_the_averages():
    truth, probabilities = np.array([0, 0, 1, 1]), np.eye(3)[[0, 2, 1, 1]]
    absent = screening.class_scores(truth, probabilities, 2, range(4))
    assert [absent[name].estimate().value for name in ("sensitivity", "f2", "auroc")] == [None] * 3
    assert screening.summary_scores(truth, probabilities, range(4))["balanced_accuracy"].value == 0.75


def test_predictive_values_follow_bayes_and_doubt_a_perfect_specificity():
    def rate(hits, photos):
        return share(np.arange(photos) < hits, np.ones(photos, bool), range(photos)).estimate()

    values = screening.predictive_values(rate(90, 100), rate(80, 100), 0.05)
    assert values["positive"].value == pytest.approx(0.045 / (0.045 + 0.19))
    assert values["negative"].value == pytest.approx(0.76 / (0.76 + 0.005))
    perfect = screening.predictive_values(rate(20, 20), rate(20, 20), 0.01)["positive"]
    assert (perfect.value, perfect.high) == (1, 1)
    assert perfect.low < 0.1
    assert screening.predictive_values(rate(20, 20), rate(0, 20), 0.01)["negative"].value is None
