"""The default region method: one pass of a frozen DINOv2, and a linear head on every patch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tongue_core.domain.answers import Parameters, RegionAnswer, Trained
from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import CLASSES, Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.examples import Picture, RegionExample
from tongue_core.domain.progress import Progress, part
from tongue_core.errors import TongueMapError
from tongue_core.methods.gate import Gate, gist
from tongue_core.methods.regions import ridge
from tongue_core.methods.regions.likeness import evened_out, likeness
from tongue_core.methods.regions.patches import class_shares
from tongue_core.methods.regions.readout import MOST_LEAN, Readout, peak
from tongue_core.methods.regions.views import training_views
from tongue_core.networks import dinov2, features
from tongue_core.networks.features import FEATURES, SIDE, cached_tokens, patch_features
from tongue_core.runtime.cache import NO_CACHE, ArrayCache

MOST_PHOTOS = 600
"""The head is fitted on a seeded sample of this many, whose views all fit in the cache."""
MOST_CACHED_PHOTOS = 1200
"""In a larger study, the other photos' features would only push the sample's out of the cache."""
PENALTY = 0.1
ABNORMAL_WEIGHT_SHARE = 0.2
SMALL_LESION = 0.01
"""As a share of the photo. Anything smaller gets no further weight, since it may be a slip."""
FEWEST_ABNORMAL_PATIENTS = 2
LIKENESS_FEATURES = slice(FEATURES // 4, 3 * FEATURES // 4)
"""The two middle blocks tell like patches as well as all four."""


@dataclass(frozen=True)
class DenseModel:
    head: Array
    readout: Readout
    gate: Gate

    def scores(self, tokens: Array) -> Array:
        """(SIDE, SIDE, 3), before the readout."""
        return _scores(self.head, tokens)

    def predict(self, picture: Picture, cache: ArrayCache, close_look: bool = True) -> RegionAnswer:
        tokens, reason = self.gate.look(picture, cache)
        return self.readout.prediction(self.scores(tokens), picture.height, picture.width, reason)


def load(parameters: Parameters) -> DenseModel:
    arrays = parameters.arrays
    return DenseModel(arrays["head"], Readout(**parameters.settings["readout"]), Gate.from_arrays(arrays))


def train(
    examples: Sequence[RegionExample],
    *,
    cache: ArrayCache,
    progress: Progress,
    seed: int,
    checkpoints: Path | None = None,
) -> Trained:
    """No checkpoints are needed: an interrupted run finds its features in the cache."""
    sample = _sample(examples, seed, part(progress, 0, 0.02))
    # The sample takes three passes of the network a photo, and the other photos one.
    fitted_at = 0.93 * 3 * len(sample) / (2 * len(sample) + len(examples))
    sums = _accumulate(sample, cache, part(progress, 0.02, fitted_at))
    fold_heads = {
        fold: ridge.solve([sums[other] for other in sums if other != fold], PENALTY)
        for fold in {example.fold for example in examples}
    }

    kept = examples if len(examples) <= MOST_CACHED_PHOTOS else [example for example, _ in sample]
    cached = {example.picture.key for example in kept}
    scores, gists = [], []
    peaks: list[tuple[int, float]] = []
    for done, example in enumerate(examples):
        progress(fitted_at + (1 - fitted_at) * done / len(examples), "Checking on held-out patients")
        tokens = cached_tokens(example.picture, cache if example.picture.key in cached else NO_CACHE)
        scores.append(_scores(fold_heads[example.fold], tokens))
        gists.append(gist(tokens))
        if (mask_to_dots(example.load_labels()) == Label.ABNORMAL).any():
            peaks.append((example.fold, peak(scores[-1])))

    # The readout and the gate that judge a photo have not seen its patient either.
    folds, all_gists = np.array([example.fold for example in examples]), np.array(gists)
    readouts = {fold: Readout.fit([top for own, top in peaks if own != fold]) for fold in fold_heads}
    gates = {fold: Gate.fit(all_gists[folds != fold]) for fold in fold_heads}
    out_of_fold = {
        example.picture.key: readouts[example.fold].prediction(
            own_scores,
            example.picture.height,
            example.picture.width,
            gates[example.fold].strangeness(own_gist),
        )
        for example, own_scores, own_gist in zip(examples, scores, gists, strict=True)
    }
    readout = Readout.fit([top for _, top in peaks])
    settings = {
        "readout": asdict(readout),
        "networks": [dinov2.NETWORK],
        "description": _description(len(sample), len(fold_heads), readout),
    }
    arrays = {"head": ridge.solve(sums.values(), PENALTY), **Gate.fit(all_gists).arrays()}
    return Trained(Parameters(arrays, settings), dict(out_of_fold))


def _sample(
    examples: Sequence[RegionExample], seed: int, progress: Progress
) -> list[tuple[RegionExample, Array]]:
    """Up to `MOST_PHOTOS`, with their patches' class shares. Rare abnormal photos are kept first."""
    with_abnormal: list[tuple[RegionExample, Array]] = []
    without: list[tuple[RegionExample, Array]] = []
    for done, index in enumerate(np.random.default_rng(seed).permutation(len(examples))):
        progress(done / len(examples), "Reading the labels")
        shares = class_shares(examples[index].load_labels())
        (with_abnormal if shares[..., Label.ABNORMAL].any() else without).append((examples[index], shares))
        if len(with_abnormal) >= MOST_PHOTOS // 2 and done + 1 >= MOST_PHOTOS:
            break
    patients = len({example.patient for example, _ in with_abnormal})
    if patients < FEWEST_ABNORMAL_PATIENTS:
        raise TongueMapError(
            f"Training needs abnormal (blue) paint on at least {FEWEST_ABNORMAL_PATIENTS} training patients, "
            f"and the study has {patients}: label more photos with abnormal mucosa."
        )
    return (with_abnormal + without)[:MOST_PHOTOS]


def _accumulate(
    sample: Sequence[tuple[RegionExample, Array]], cache: ArrayCache, progress: Progress
) -> dict[int, ridge.Sums]:
    """Each fold's sums, over every view of its photos."""
    sums = {fold: ridge.Sums(FEATURES, len(CLASSES)) for fold in {example.fold for example, _ in sample}}
    abnormal_weights = _abnormal_weights(np.array([shares.mean(axis=(0, 1)) for _, shares in sample]))
    for done, (example, shares) in enumerate(sample):
        progress(done / len(sample), f"Learning from photo {done + 1} of {len(sample)}")
        for patches, rows in training_views(example.picture, shares, cache):
            targets = rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-6)
            sums[example.fold].add(patches, targets, rows @ [1, 1, abnormal_weights[done]])
    return sums


def _abnormal_weights(areas: Array) -> Array:
    """From each photo's class areas, the weight of its abnormal patches: a small lesion counts as a large."""
    abnormal = areas[:, Label.ABNORMAL]
    rest = areas.sum() - abnormal.sum()
    total = max(abnormal.sum(), rest * ABNORMAL_WEIGHT_SHARE / (1 - ABNORMAL_WEIGHT_SHARE))
    weights = 1 / np.maximum(abnormal, SMALL_LESION)
    return weights * total / (weights @ abnormal)


def _scores(head: Array, tokens: Array) -> Array:
    patches = patch_features(tokens)
    alike = likeness(patches[:, LIKENESS_FEATURES])
    return evened_out(ridge.apply(head, patches), alike).reshape(SIDE, SIDE, len(CLASSES))


def _description(photos: int, folds: int, readout: Readout) -> list[str]:
    return [
        features.DESCRIPTION,
        f"A ridge regression (penalty {PENALTY}) from each patch's features to its share of each class was "
        f"fitted on {photos} photos, each also turned, and mirrored with its exposure, colour and sharpness "
        f"altered; abnormal patches were weighted up to at least {ABNORMAL_WEIGHT_SHARE:.0%} of the total, "
        "about equally for each photo.",
        "Each patch's scores were mixed with those of the patches of the same photo that were most like it.",
        f"The abnormal score was raised by half of what its peak lead fell short of 1, at most {MOST_LEAN}. "
        f"A photo whose peak lead was under {readout.least_peak:.2f}, a level set in {folds}-fold "
        "cross-validation by patient, was given no abnormal dots.",
    ]
