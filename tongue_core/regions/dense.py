"""The default region method: one pass of a frozen DINOv2, and a linear head on every patch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tongue_core.arrays import Array
from tongue_core.cache import ArrayCache
from tongue_core.errors import TongueMapError
from tongue_core.examples import Picture, RegionExample
from tongue_core.gate import Gate, gist
from tongue_core.labels.classes import CLASSES, Label
from tongue_core.labels.dots import mask_to_dots
from tongue_core.networks import dinov2, features
from tongue_core.networks.features import FEATURES, SIDE, cached_tokens, patch_features
from tongue_core.progress import Progress, part
from tongue_core.regions import ridge
from tongue_core.regions.patches import class_shares
from tongue_core.regions.readout import KEPT_ABNORMAL_PHOTOS, Readout, Trial, try_leans
from tongue_core.results import Parameters, RegionPrediction, Trained

MOST_PHOTOS = 600
"""The head is fitted on a seeded sample of this many, whose two views each fit in the cache."""
PENALTY = 0.1
ABNORMAL_WEIGHT_SHARE = 0.2
FEWEST_ABNORMAL_PATIENTS = 2


@dataclass(frozen=True)
class DenseModel:
    head: Array
    readout: Readout
    gate: Gate

    def scores(self, tokens: Array) -> Array:
        """(SIDE, SIDE, 3), before the readout."""
        return _scores(self.head, tokens)

    def predict(self, picture: Picture, cache: ArrayCache) -> RegionPrediction:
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
    # The sample takes two passes of the network a photo, and the other photos one.
    fitted_at = 0.93 * 2 * len(sample) / (len(sample) + len(examples))
    sums = _accumulate(sample, cache, part(progress, 0.02, fitted_at))
    fold_heads = {
        fold: ridge.solve([sums[other] for other in sums if other != fold], PENALTY)
        for fold in {example.fold for example in examples}
    }

    scores, gists = [], []
    trials: list[tuple[int, Trial]] = []
    for done, example in enumerate(examples):
        progress(fitted_at + (1 - fitted_at) * done / len(examples), "Checking on held-out patients")
        tokens = cached_tokens(example.picture, cache)
        scores.append(_scores(fold_heads[example.fold], tokens))
        gists.append(gist(tokens))
        truth = mask_to_dots(example.load_labels())
        if (truth == Label.ABNORMAL).any():
            trials.append((example.fold, try_leans(scores[-1], truth)))

    # The readout and the gate that judge a photo have not seen its patient either.
    folds, all_gists = np.array([example.fold for example in examples]), np.array(gists)
    readouts = {fold: Readout.fit([trial for own, trial in trials if own != fold]) for fold in fold_heads}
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
    readout = Readout.fit([trial for _, trial in trials])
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
    """Each fold's sums, over every photo as it is and as a worse camera would take it."""
    totals = np.sum([shares.sum(axis=(0, 1)) for _, shares in sample], axis=0)
    odds = totals[Label.ABNORMAL] / max(totals.sum() - totals[Label.ABNORMAL], 1)
    class_weights = np.array([1, 1, max(1, ABNORMAL_WEIGHT_SHARE / (1 - ABNORMAL_WEIGHT_SHARE) / odds)])
    sums = {fold: ridge.Sums(FEATURES, len(CLASSES)) for fold in {example.fold for example, _ in sample}}
    for done, (example, shares) in enumerate(sample):
        progress(done / len(sample), f"Learning from photo {done + 1} of {len(sample)}")
        views = (cached_tokens(example.picture, cache), _altered_tokens(example.picture, cache))
        for tokens, grid in zip(views, (shares, shares[:, ::-1]), strict=True):
            flat = grid.reshape(-1, len(CLASSES))
            targets = flat / np.maximum(flat.sum(axis=1, keepdims=True), 1e-6)
            sums[example.fold].add(patch_features(tokens), targets, flat @ class_weights)
    return sums


def _altered_tokens(picture: Picture, cache: ArrayCache) -> Array:
    def compute() -> Array:
        return features.tokens_of(features.altered_view(picture)).astype(np.float16)

    return cache.get(picture.key, features.variant("altered-tokens"), compute)


def _scores(head: Array, tokens: Array) -> Array:
    return ridge.apply(head, patch_features(tokens)).reshape(SIDE, SIDE, len(CLASSES))


def _description(photos: int, folds: int, readout: Readout) -> list[str]:
    sentences = [
        features.DESCRIPTION,
        f"A ridge regression (penalty {PENALTY}) from each patch's features to its share of each class was "
        f"fitted on {photos} photos, each also mirrored with its exposure, colour and sharpness altered; "
        f"abnormal patches were weighted up to at least {ABNORMAL_WEIGHT_SHARE:.0%} of the total.",
        f"The offset of the abnormal score ({readout.lean:+.2f}) was chosen for photo-mean IoU in "
        f"{folds}-fold cross-validation by patient.",
    ]
    if readout.least_peak:
        sentences.append(
            f"A photo whose peak abnormal score was under {readout.least_peak:.2f}, a level set to keep "
            f"{KEPT_ABNORMAL_PHOTOS:.1%} of held-out abnormal photos, was given no abnormal dots."
        )
    return sentences
