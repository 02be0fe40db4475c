"""The default screening method: frozen DINOv2 features, pooled, and a logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from tongue_core.arrays import Array
from tongue_core.cache import ArrayCache
from tongue_core.examples import Diagnoses, Picture, ScreeningExample
from tongue_core.gate import Gate, gist
from tongue_core.networks import dinov2, features
from tongue_core.progress import Progress
from tongue_core.results import Parameters, ScreeningPrediction, Trained
from tongue_core.screening.pooling import pool
from tongue_core.screening.referral import DEFAULT_SENSITIVITY, Decision, patients_needed, seen_classes
from tongue_core.screening.token_cam import token_cam

INVERSE_PENALTY = 3.0
"""scikit-learn's C, times the number of features."""


@dataclass(frozen=True)
class ProbeModel:
    weights: Array
    """(classes, pooled features)"""
    bias: Array
    decision: Decision
    gate: Gate

    def predict(self, picture: Picture, cache: ArrayCache) -> ScreeningPrediction:
        return self._answer(*self.gate.look(picture, cache))

    def explain(self, picture: Picture, cache: ArrayCache) -> tuple[ScreeningPrediction, dict[str, Array]]:
        tokens, reason = self.gate.look(picture, cache)
        maps = dict(zip(self.decision.classes, token_cam(tokens, self.weights), strict=True))
        return self._answer(tokens, reason), maps

    def _answer(self, tokens: Array, reason: str | None) -> ScreeningPrediction:
        return self.decision.answer((self.weights * pool(tokens).ravel()).sum(axis=1) + self.bias, reason)


def load(parameters: Parameters) -> ProbeModel:
    arrays = parameters.arrays
    decision = Decision.from_settings(parameters.settings)
    return ProbeModel(arrays["weights"], arrays["bias"], decision, Gate.from_arrays(arrays))


def train(
    examples: Sequence[ScreeningExample],
    diagnoses: Diagnoses,
    *,
    cache: ArrayCache,
    progress: Progress,
    seed: int,
    checkpoints: Path | None = None,
    target_sensitivity: float = DEFAULT_SENSITIVITY,
) -> Trained:
    """Nothing here is random, and an interrupted run finds its features in the cache."""
    classes = seen_classes(examples, diagnoses)
    patients_needed(target_sensitivity)
    summaries = []
    for done, example in enumerate(examples):
        progress(0.9 * done / len(examples), f"Looking at photo {done + 1} of {len(examples)}")
        summaries.append(_summary(example.picture, cache))
    pooled = np.array([summary["pooled"] for summary in summaries])
    gists = np.array([summary["gist"] for summary in summaries])
    del summaries
    targets = np.array([classes.index(example.diagnosis) for example in examples])
    folds = np.array([example.fold for example in examples])

    logits = np.zeros((len(examples), len(classes)))
    gates = {}
    for fold in np.unique(folds):
        progress(0.9 + 0.02 * fold, "Checking on held-out patients")
        weights, bias = fit_head(pooled[folds != fold], targets[folds != fold], len(classes))
        logits[folds == fold] = pooled[folds == fold] @ weights.T + bias
        gates[fold] = Gate.fit(gists[folds != fold])
    decision = Decision.fit(logits, examples, classes, diagnoses, target_sensitivity)

    weights, bias = fit_head(pooled, targets, len(classes))
    description = [
        features.DESCRIPTION,
        "For each block, the class token, the mean of the patches and the means of their highest and lowest "
        "5% were standardised and given to a class-balanced logistic regression.",
        f"One temperature calibrated the probabilities, and the referral threshold was set, on the answers "
        f"of {len(gates)}-fold cross-validation by patient.",
    ]
    parameters = Parameters(
        {"weights": weights, "bias": bias, **Gate.fit(gists).arrays()},
        {**decision.settings(), "networks": [dinov2.NETWORK], "description": description},
    )
    return Trained(
        parameters,
        {
            example.picture.key: decision.answer(row, gates[example.fold].strangeness(own_gist))
            for example, row, own_gist in zip(examples, logits, gists, strict=True)
        },
    )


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


def _summary(picture: Picture, cache: ArrayCache) -> Array:
    """A record of `pooled` and `gist`. It is small, so even a very large study's all stay cached."""

    def compute() -> Array:
        tokens = features.tokens_of(features.network_view(picture)).astype(np.float16)
        pooled, photo_gist = pool(tokens).ravel(), gist(tokens)
        return np.array(
            (pooled, photo_gist), [("pooled", "f4", pooled.shape), ("gist", "f4", photo_gist.shape)]
        )

    return cache.get(picture.key, features.variant("summary"), compute)
