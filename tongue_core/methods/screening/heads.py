"""The probe's logistic regression on pooled features."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from tongue_core.domain.arrays import Array
from tongue_core.methods.screening.pooling import LESION

INVERSE_PENALTY = 1.5
PART_VARIANCES = (0.25, 0.25, 0.25, 0.25, 0.3, 0.5)
"""What each pooled part is scaled to in all, which sets how much say it has under the one penalty."""
STRENGTH_VARIANCE = 0.1
"""The same for one more feature: how like a lesion the finder takes the lesion part to be."""
MOST_PHOTOS_A_CLASS = 1500
"""Bounds the time and memory of a fit."""


def fit_probe(
    pooled: Array, targets: Array, classes: int, among: Array, direction: Array
) -> tuple[Array, Array]:
    """Weights (classes, pooled features) and bias, from the rows `among` of (photos, blocks, parts, 384)."""
    by_class = [np.flatnonzero(among & (targets == target)) for target in range(classes)]
    rows = np.sort(np.concatenate([_spread_evenly(own, MOST_PHOTOS_A_CLASS) for own in by_class]))
    strength = np.zeros(pooled.shape[1:], np.float32)
    strength[:, LESION] = direction.reshape(len(strength), -1)
    variances = np.broadcast_to(np.array(PART_VARIANCES)[:, None], strength.shape) / direction.size
    flat = pooled[rows].reshape(len(rows), -1).astype(np.float32)
    weights, bias = fit_head(
        np.column_stack([flat, flat @ strength.ravel()]),
        targets[rows],
        classes,
        np.append(variances, STRENGTH_VARIANCE),
    )
    return weights[:, :-1] + weights[:, -1:] * strength.ravel(), bias


def fit_head(features: Array, targets: Array, classes: int, variances: Array) -> tuple[Array, Array]:
    """Weights (classes, features) and bias, with the scaling to `variances` folded in."""
    mean, scale = features.mean(axis=0), variances**0.5 / (features.std(axis=0) + 1e-3)
    # A faint average photo of every class keeps a class that this fold lacks among the outputs.
    rows = np.zeros((len(features) + classes, features.shape[1]), np.float32)
    np.subtract(features, mean, out=rows[: len(features)])
    rows *= scale
    importance = np.concatenate([compute_sample_weight("balanced", targets), np.full(classes, 0.1)])
    regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=500)
    regression.fit(rows, np.concatenate([targets, np.arange(classes)]), sample_weight=importance)
    weights, bias = regression.coef_, regression.intercept_
    if classes == 2:
        weights, bias = np.vstack([-weights, weights]) / 2, np.concatenate([-bias, bias]) / 2
    weights = weights * scale
    return weights.astype(np.float32), (bias - weights @ mean).astype(np.float32)


def _spread_evenly(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
