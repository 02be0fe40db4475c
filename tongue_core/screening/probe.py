"""The default screening method: frozen DINOv2 features, pooled, and two blended logistic regressions."""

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
from tongue_core.screening.pooling import MIDDLE, WHOLE, pool
from tongue_core.screening.referral import (
    DEFAULT_SENSITIVITY,
    Decision,
    calibrate,
    patients_needed,
    seen_classes,
)
from tongue_core.screening.token_cam import token_cam

INVERSE_PENALTY = 3.0
"""scikit-learn's C, times the number of features."""
MIDDLE_SHARES = np.linspace(0, 0.8, 5)
"""Never all, so that the whole photo always has a say."""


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

    by_head = np.zeros((len(examples), 2, len(classes)))
    gates = {}
    for fold in np.unique(folds):
        progress(0.9 + 0.02 * fold, "Checking on held-out patients")
        held_out = folds == fold
        weights, biases = _fit_heads(pooled, targets, len(classes), ~held_out)
        by_head[held_out] = (
            np.tensordot(pooled[held_out].reshape(held_out.sum(), -1), weights, (1, 2)) + biases
        )
        gates[fold] = Gate.fit(gists[~held_out])
    logits = np.zeros((len(examples), len(classes)))
    for fold in gates:
        logits[folds == fold] = (
            _blend(by_head[folds != fold], targets[folds != fold]) @ by_head[folds == fold]
        )
    decision = Decision.fit(logits, examples, classes, diagnoses, target_sensitivity)

    blend = _blend(by_head, targets)
    weights, bias = (np.tensordot(blend, part, 1) for part in _fit_heads(pooled, targets, len(classes)))
    description = [
        features.DESCRIPTION,
        "For each block, the class token, the mean of the patches and the means of their highest and lowest "
        "5% were standardised and given to a class-balanced logistic regression. A second was given the mean "
        f"of the patches in the photo's middle, and supplied {blend[1]:.0%} of each logit.",
        "That share, one temperature that calibrated the probabilities, and the referral threshold were set "
        f"on the answers of {len(gates)}-fold cross-validation by patient.",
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


def _fit_heads(
    pooled: Array, targets: Array, classes: int, rows: Array | slice = slice(None)
) -> tuple[Array, Array]:
    """A head for the whole photo and one for its middle: weights (2, classes, all features) and biases."""
    weights = np.zeros((2, classes, *pooled.shape[1:]), np.float32)
    biases = np.zeros((2, classes), np.float32)
    for head, parts in enumerate((WHOLE, MIDDLE)):
        own = pooled[:, :, parts][rows]
        fitted, biases[head] = fit_head(own.reshape(len(own), -1), targets[rows], classes)
        weights[head, :, :, parts] = fitted.reshape(classes, *own.shape[1:])
    return weights.reshape(2, classes, -1), biases


def _blend(by_head: Array, targets: Array) -> Array:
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


def _summary(picture: Picture, cache: ArrayCache) -> Array:
    """A record of `pooled` and `gist`. It is small, so even a very large study's all stay cached."""

    def compute() -> Array:
        tokens = features.tokens_of(features.network_view(picture)).astype(np.float16)
        pooled, photo_gist = pool(tokens), gist(tokens)
        return np.array(
            (pooled, photo_gist), [("pooled", "f4", pooled.shape), ("gist", "f4", photo_gist.shape)]
        )

    return cache.get(picture.key, features.variant("pooled"), compute)
