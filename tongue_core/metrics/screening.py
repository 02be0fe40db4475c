"""Scores of whole-photo answers. Classes are columns of `probabilities`, and `truth` holds column numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tongue_core.arrays import Array, Probabilities
from tongue_core.metrics.intervals import (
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
    )


def class_scores(
    truth: Array, probabilities: Probabilities, column: int, patients: ArrayLike
) -> dict[str, Score]:
    """One class against the rest, by the most probable class."""
    has, said = truth == column, probabilities.argmax(axis=1) == column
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


def summary_scores(truth: Array, probabilities: Probabilities, patients: ArrayLike) -> dict[str, Score]:
    """The paper's row (accuracy, precision, recall, F2), and the figures that weigh classes equally.

    The paper weighs precision and recall by support, and takes F2 from those two. A class that was
    never predicted adds no precision. Classes with no photo take no part.
    """
    everyone = np.ones(len(truth), bool)
    accuracy = share(probabilities.argmax(axis=1) == truth, everyone, patients)
    rows = {column: class_scores(truth, probabilities, column, patients) for column in np.unique(truth)}
    parts = [
        combine(
            lambda support, precision: support * np.nan_to_num(precision),
            share(truth == column, everyone, patients),
            row["precision"],
        )
        for column, row in rows.items()
    ]
    precision = replace(_average(parts, accuracy, np.sum), trials=accuracy.trials)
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


def referral_scores(referable: Array, referred: Array, risk: Array, patients: ArrayLike) -> dict[str, Score]:
    """The decision to refer, and the probability `risk` that it rests on."""
    return {
        "sensitivity": share(referred, referable, patients),
        "specificity": share(~referred, ~referable, patients),
        "auroc": auroc(referable, risk, patients),
        "brier": mean((risk - referable) ** 2, patients),
    }


def predictive_values(sensitivity: float, specificity: float, prevalence: float) -> tuple[float, float]:
    """The positive and the negative predictive value. Each rises with both scores. NaN if undefined."""
    found, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
    positive, negative = found + (1 - prevalence - cleared), cleared + (prevalence - found)
    return float(divide(found, positive)), float(divide(cleared, negative))


def roc_curve(positive: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The false and true positive rates when a score from each threshold up is called positive."""
    levels, level = np.unique(-scores, return_inverse=True)
    false, true = (divide(np.bincount(level, side).cumsum(), side.sum()) for side in (~positive, positive))
    return false, true, -levels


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
    return replace(counted_as(average, whole), trials=trials)
