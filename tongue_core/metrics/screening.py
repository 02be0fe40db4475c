"""Scores of whole-photo answers. Classes are columns of `probabilities`, and `truth` holds column numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.domain.arrays import Array, Probabilities
from tongue_core.metrics.intervals import (
    Estimate,
    Score,
    combine,
    counted_as,
    divide,
    mean,
    patient_index,
    ratio,
    share,
)


def f2(precision: ArrayLike, recall: ArrayLike) -> Array:
    """5PR / (4P + R), and 0 where both are 0."""
    precision, recall = np.asarray(precision), np.asarray(recall)
    return 5 * precision * recall / np.where(precision + recall == 0, 1, 4 * precision + recall)


def auroc(positive: ArrayLike, scores: ArrayLike, patients: ArrayLike) -> Score:
    """The share of (positive, negative) pairs in the right order. A tie counts half."""
    positive, index = np.asarray(positive, bool), patient_index(patients)
    ranks = np.unique(np.asarray(scores), return_inverse=True)[1]
    positives, negatives = np.bincount(index, positive), np.bincount(index, ~positive)
    beaten, beaten_by = _below(ranks, ranks[~positive]), positive.sum() - _below(ranks, ranks[positive])
    # A pair within one patient would otherwise leave twice when that patient is left out.
    by_patient = index * len(ranks) + ranks
    own = _below(by_patient, by_patient[~positive]) - (negatives.cumsum() - negatives)[index]
    wins = beaten[positive].sum()
    lost = np.bincount(index, np.where(positive, beaten - own, beaten_by))
    return Score(
        value=float(divide(wins, positives.sum() * negatives.sum())),
        left_out=divide(wins - lost, (positives.sum() - positives) * (negatives.sum() - negatives)),
        count=len(positive),
        patients=len(positives),
        trials=min(ratio(side, side, patients).trials for side in (positive, ~positive)),
        # Every patient is ranked against all those on the other side, so a few go further than in a count.
        support=3 * int(min(np.count_nonzero(positives), np.count_nonzero(negatives))),
    )


def class_scores(
    truth: Array,
    probabilities: Probabilities,
    column: int,
    patients: ArrayLike,
    predicted: Array | None = None,
) -> dict[str, Score]:
    """One class against the rest, by the `predicted` columns, which by default are the most probable."""
    has, said = truth == column, (probabilities.argmax(axis=1) if predicted is None else predicted) == column
    sensitivity = share(said, has, patients)
    # F2 written in counts, which stays defined when the class is never predicted.
    f2_score = ratio(5.0 * (has & said), (4 * has + said) * has.any(), patients)
    return {
        "sensitivity": sensitivity,
        "specificity": share(~said, ~has, patients),
        "precision": share(has, said, patients),
        "f2": counted_as(f2_score, sensitivity),
        "auroc": auroc(has, probabilities[:, column], patients),
    }


def summary_scores(
    truth: Array, probabilities: Probabilities, patients: ArrayLike, predicted: Array | None = None
) -> dict[str, Score]:
    """The paper's row (accuracy, precision, recall, F2), and the figures that weigh classes equally.

    The paper weighs precision and recall by support, and takes F2 from those two. A class that was
    never predicted adds no precision. Classes with no photo take no part.
    """
    everyone = np.ones(len(truth), bool)
    predicted = probabilities.argmax(axis=1) if predicted is None else predicted
    accuracy = share(predicted == truth, everyone, patients)
    rows = {
        column: class_scores(truth, probabilities, column, patients, predicted) for column in np.unique(truth)
    }
    parts = [
        combine(
            lambda support, precision: support * np.nan_to_num(precision),
            share(truth == column, everyone, patients),
            row["precision"],
        )
        for column, row in rows.items()
    ]
    precision = replace(_average(parts, accuracy, np.sum), trials=accuracy.trials, support=accuracy.support)
    squared_errors = ((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(axis=1)
    return {
        "balanced_accuracy": _average([row["sensitivity"] for row in rows.values()], accuracy),
        "macro_auroc": _average([row["auroc"] for row in rows.values()], accuracy),
        "accuracy": accuracy,
        "precision": precision,
        "recall": accuracy,
        "f2": combine(f2, precision, accuracy),
        # Halved, so that it runs from 0 to 1 and is the usual Brier score for two classes.
        "brier": mean(squared_errors / 2, patients),
    }


def referral_scores(
    referable: Array, referred: Array, scores: Array, patients: ArrayLike
) -> dict[str, Score]:
    """The decision to refer, and the referral `scores` that it rests on."""
    return {
        "sensitivity": share(referred, referable, patients),
        "specificity": share(~referred, ~referable, patients),
        "auroc": auroc(referable, scores, patients),
        "brier": mean((scores - referable) ** 2, patients),
    }


def predictive_values(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> dict[str, Estimate]:
    """The positive and the negative predictive value where `prevalence` of patients need referral."""
    odds = prevalence / (1 - prevalence)
    return {
        "positive": _after_test(sensitivity, specificity, odds),
        "negative": _after_test(specificity, sensitivity, 1 / odds),
    }


def roc_curve(positive: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The false and true positive rates when a score from each threshold up is called positive."""
    from sklearn import metrics  # It takes a second to load, and only charts need it.

    false, true, levels = metrics.roc_curve(positive, scores, drop_intermediate=False)
    return false[1:], true[1:], levels[1:]


def _below(values: Array, others: Array) -> Array:
    """How many of `others` lie under each value, with equals counted half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def _average(scores: Sequence[Score], whole: Score, function: Callable[..., Array] = np.mean) -> Score:
    if not scores:
        return whole
    average = combine(lambda *values: function(values, axis=0), *scores)
    # The sample size of a mean of independent proportions.
    trials = len(scores) ** 2 / sum(1 / score.trials for score in scores)
    return replace(counted_as(average, whole), trials=trials, support=len(scores) * average.support)


def _after_test(found: Estimate, cleared: Estimate, odds: float) -> Estimate:
    """Bayes' rule, with the interval of the likelihood ratio recovered from those of its two parts."""
    counts = found.count + cleared.count, found.patients + cleared.patients
    right, wrong = np.array(found.ends, float), 1 - np.array(cleared.ends, float)[[0, 2, 1]]
    if not right[0] + wrong[0] > 0:
        return Estimate(None, None, None, *counts)

    def lowest_ratio(above: Array, below: Array) -> float:
        # Donner and Zou's method of variance estimates recovery, in a form that allows zeros.
        product, reach = above[0] * below[0], above[1] * (2 * above[0] - above[1])
        root = math.sqrt(max(0.0, product**2 - reach * below[2] * (2 * below[0] - below[2])))
        return reach / (product + root) if reach else 0.0

    low = odds * lowest_ratio(right, wrong)
    high = odds / (odds + lowest_ratio(wrong, right))
    return Estimate(float(odds * right[0] / (odds * right[0] + wrong[0])), low / (1 + low), high, *counts)
