"""The probe's two logistic regressions on pooled features, and how far to trust each."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from tongue_core.domain.arrays import Array
from tongue_core.methods.screening.pooling import MIDDLE, WHOLE
from tongue_core.methods.screening.referral import calibrate

INVERSE_PENALTY = 3.0
"""scikit-learn's C, times the number of features."""
MOST_PHOTOS_A_CLASS = 1500
"""Bounds the time and memory of a fit."""
MIDDLE_SHARES = np.linspace(0, 0.8, 5)
"""Never all, so that the whole photo always has a say."""


def fit_heads(pooled: Array, targets: Array, classes: int, among: Array) -> tuple[Array, Array]:
    """Weights (2, classes, features) and biases for the whole photo and its middle, from rows `among`."""
    by_class = [np.flatnonzero(among & (targets == target)) for target in range(classes)]
    rows = np.sort(np.concatenate([_spread_evenly(own, MOST_PHOTOS_A_CLASS) for own in by_class]))
    weights = np.zeros((2, classes, *pooled.shape[1:]), np.float32)
    biases = np.zeros((2, classes), np.float32)
    for head, parts in enumerate((WHOLE, MIDDLE)):
        own = pooled[:, :, parts][rows]
        fitted, biases[head] = fit_head(own.reshape(len(own), -1), targets[rows], classes)
        weights[head, :, :, parts] = fitted.reshape(classes, *own.shape[1:])
    return weights.reshape(2, classes, -1), biases


def best_blend(by_head: Array, targets: Array) -> Array:
    """The two heads' shares that fit their held-out (photos, 2, classes) logits best."""
    blends = np.column_stack([1 - MIDDLE_SHARES, MIDDLE_SHARES]).astype(np.float32)
    return min(blends, key=lambda blend: calibrate(blend @ by_head, targets)[1])


def fit_head(pooled: Array, targets: Array, classes: int) -> tuple[Array, Array]:
    """Weights (classes, features) and bias, with the standardising folded in."""
    mean, deviation = pooled.mean(axis=0), pooled.std(axis=0) + 1e-3
    # A faint average photo of every class keeps a class that this fold lacks among the outputs.
    rows = np.zeros((len(pooled) + classes, pooled.shape[1]), np.float32)
    np.subtract(pooled, mean, out=rows[: len(pooled)])
    rows /= deviation
    importance = np.concatenate([compute_sample_weight("balanced", targets), np.full(classes, 0.1)])
    regression = LogisticRegression(C=INVERSE_PENALTY / pooled.shape[1], max_iter=500)
    regression.fit(rows, np.concatenate([targets, np.arange(classes)]), sample_weight=importance)
    weights, bias = regression.coef_, regression.intercept_
    if classes == 2:
        weights, bias = np.vstack([-weights, weights]) / 2, np.concatenate([-bias, bias]) / 2
    weights = weights / deviation
    return weights.astype(np.float32), (bias - weights @ mean).astype(np.float32)


def _spread_evenly(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
