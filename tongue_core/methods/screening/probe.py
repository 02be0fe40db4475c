"""The default screening method: frozen DINOv2 features, pooled, and two blended logistic regressions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tongue_core.domain.answers import Parameters, ScreeningAnswer, Trained
from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Diagnoses, Picture, ScreeningExample
from tongue_core.domain.progress import Progress
from tongue_core.methods.gate import Gate, gist
from tongue_core.methods.screening.heads import MOST_PHOTOS_A_CLASS, best_blend, fit_heads
from tongue_core.methods.screening.pooling import pool
from tongue_core.methods.screening.referral import (
    DEFAULT_SENSITIVITY,
    Decision,
    patients_needed,
    seen_classes,
)
from tongue_core.methods.screening.token_cam import token_cam
from tongue_core.networks import dinov2, features
from tongue_core.runtime.cache import ArrayCache


@dataclass(frozen=True)
class ProbeModel:
    weights: Array
    """(classes, pooled features)"""
    bias: Array
    decision: Decision
    gate: Gate

    def predict(self, picture: Picture, cache: ArrayCache) -> ScreeningAnswer:
        return self._answer(*self.gate.look(picture, cache))

    def explain(self, picture: Picture, cache: ArrayCache) -> tuple[ScreeningAnswer, dict[str, Array]]:
        tokens, reason = self.gate.look(picture, cache)
        maps = dict(zip(self.decision.classes, token_cam(tokens, self.weights), strict=True))
        return self._answer(tokens, reason), maps

    def _answer(self, tokens: Array, reason: str | None) -> ScreeningAnswer:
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
    first = _summary(examples[0].picture, cache)
    summaries = np.empty(len(examples), first.dtype)
    for done, example in enumerate(examples):
        progress(0.9 * done / len(examples), f"Looking at photo {done + 1} of {len(examples)}")
        summaries[done] = _summary(example.picture, cache)
    pooled, gists = summaries["pooled"], summaries["gist"]
    targets = np.array([classes.index(example.diagnosis) for example in examples])
    folds = np.array([example.fold for example in examples])

    by_head = np.zeros((len(examples), 2, len(classes)))
    gates = {}
    for fold in np.unique(folds):
        progress(0.9 + 0.02 * fold, "Checking on held-out patients")
        held_out = folds == fold
        weights, biases = fit_heads(pooled, targets, len(classes), ~held_out)
        rows = pooled[held_out].reshape(held_out.sum(), -1)
        by_head[held_out] = np.tensordot(rows, weights, (1, 2)) + biases
        gates[fold] = Gate.fit(gists[~held_out])
    logits = np.zeros((len(examples), len(classes)))
    for held_out in (folds == fold for fold in gates):
        logits[held_out] = best_blend(by_head[~held_out], targets[~held_out]) @ by_head[held_out]
    decision = Decision.fit(logits, examples, classes, diagnoses, target_sensitivity)

    blend = best_blend(by_head, targets)
    heads = fit_heads(pooled, targets, len(classes), np.ones(len(examples), bool))
    weights, bias = (np.tensordot(blend, part, 1) for part in heads)
    description = [
        features.DESCRIPTION,
        "For each block, the class token, the mean of the patches and the means of their highest and lowest "
        "5% were standardised and given to a class-balanced logistic regression. A second was given the mean "
        f"of the patches in the photo's middle, and supplied {blend[1]:.0%} of each logit.",
        f"Each learned from at most {MOST_PHOTOS_A_CLASS:,} photos of a class.",
        "The share, one temperature that calibrated the probabilities, and the referral threshold were set "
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


def _summary(picture: Picture, cache: ArrayCache) -> Array:
    """A record of `pooled` and `gist`. It is small, so even a very large study's all stay cached."""

    def compute() -> Array:
        tokens = features.tokens_of(features.network_view(picture)).astype(np.float16)
        pooled, photo_gist = pool(tokens), gist(tokens)
        return np.array(
            (pooled, photo_gist), [("pooled", "f4", pooled.shape), ("gist", "f4", photo_gist.shape)]
        )

    return cache.get(picture.key, features.variant("pooled"), compute)
