"""Ridge regression from running sums, so that memory does not grow with the photos and folds are free."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy.linalg

from tongue_core.domain.arrays import Array

ROWS_A_BATCH = 4096


class Sums:
    """The weighted cross-products of rows of [features, 1, targets]."""

    def __init__(self, features: int, targets: int) -> None:
        self.features = features
        self._products = np.zeros((features + 1 + targets,) * 2, np.float32)
        self._waiting: list[Array] = []

    def add(self, features: Array, targets: Array, weights: Array) -> None:
        rows = np.concatenate([features, np.ones((len(features), 1)), targets], axis=1, dtype=np.float32)
        rows *= np.sqrt(weights, dtype=np.float32)[:, None]
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= ROWS_A_BATCH:
            self.products()

    def products(self) -> Array:
        if self._waiting:
            rows = np.concatenate(self._waiting)
            self._products += rows.T @ rows
            self._waiting.clear()
        return self._products


def moments(parts: Iterable[Sums]) -> tuple[Array, Array]:
    """The weighted mean and covariance of all of the rows. With no weight at all, both are zero."""
    first, *others = parts
    products = sum((part.products() for part in others), first.products())
    products = products / max(products[first.features, first.features], 1e-9)
    means = products[first.features]
    return means, products - np.outer(means, means)


def solve(parts: Sequence[Sums], penalty: float) -> Array:
    """The (features + 1, targets) weights, bias last. `penalty` is relative to each feature's variance."""
    count = parts[0].features
    means, covariance = moments(parts)
    spread = covariance[:count, :count].copy()
    spread[np.diag_indices(count)] += penalty * spread.diagonal() + 1e-4
    factor = scipy.linalg.cho_factor(spread.T, overwrite_a=True)
    weights = scipy.linalg.cho_solve(factor, covariance[:count, count + 1 :])
    return np.vstack([weights, means[count + 1 :] - means[:count] @ weights]).astype(np.float32)


def apply(weights: Array, features: Array) -> Array:
    return features @ weights[:-1] + weights[-1]
