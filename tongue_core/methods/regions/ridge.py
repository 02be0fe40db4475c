"""Ridge regression from running sums, so that memory does not grow with the photos and folds are free."""

from collections.abc import Iterable

import numpy as np
import scipy.linalg

from tongue_core.domain.arrays import Array

ROWS_A_BATCH = 4096


class Sums:
    """The weighted cross-products of rows of [features, 1, targets]."""

    def __init__(self, features: int, targets: int) -> None:
        self.features = features
        self._products = np.zeros((features + 1 + targets,) * 2)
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


def solve(parts: Iterable[Sums], penalty: float) -> Array:
    """The (features + 1, targets) weights, bias last. `penalty` is relative to each feature's variance."""
    parts = list(parts)
    count = parts[0].features
    products = np.sum([part.products() for part in parts], axis=0)
    # With no weight at all, everything below comes out as zero.
    products /= max(products[count, count], 1e-9)
    means = products[count]
    covariance = products - np.outer(means, means)
    spread = covariance[:count, :count]
    spread[np.diag_indices(count)] += penalty * spread.diagonal() + 1e-4
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(spread), covariance[:count, count + 1 :])
    return np.vstack([weights, means[count + 1 :] - means[:count] @ weights]).astype(np.float32)


def apply(weights: Array, features: Array) -> Array:
    return features @ weights[:-1] + weights[-1]
