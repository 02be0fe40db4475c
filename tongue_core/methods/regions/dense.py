"""The default region method: linear heads on a frozen DINOv2, blended with the finder's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tongue_core.domain.answers import Answer, Parameters, RegionAnswer, Trained
from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Picture, RegionExample
from tongue_core.domain.progress import Progress, part
from tongue_core.methods import finder as built_in
from tongue_core.methods.finder import Finder, has_lesion
from tongue_core.methods.gate import Gate, gist
from tongue_core.methods.look import Look
from tongue_core.methods.regions import blending, close_look
from tongue_core.methods.regions.first_format import FirstFormatModel
from tongue_core.methods.regions.locator import Locator
from tongue_core.methods.regions.teaching import (
    ABNORMAL_WEIGHT_SHARE,
    HEALTHY_SHARE,
    PENALTY,
    Source,
    Teaching,
    sample_photos,
)
from tongue_core.networks import dinov2, features
from tongue_core.networks.features import cached_tokens
from tongue_core.runtime.cache import NO_CACHE, ArrayCache

LEARNS_FROM_HEALTHY = True
MOST_CACHED_PHOTOS = 1200
"""In a larger study, the other photos' features would only push the sample's out of the cache."""


@dataclass(frozen=True)
class DenseModel:
    locator: Locator
    gate: Gate
    finder: Finder

    def class_scores(self, look: Look) -> Array:
        return self.locator.class_scores(look)

    def predict(self, picture: Picture, cache: ArrayCache, *, close_look: bool = True) -> RegionAnswer:
        look = Look.at(picture, cache)
        answer = self.locator.predict(look, picture, cache, close_look=close_look)
        opinion = self.finder.opinion(
            look, picture, cache, close_look=close_look, search=not has_lesion(answer)
        )
        return self.finder.review(answer, self.gate, opinion)


def load(parameters: Parameters, finder: Finder | None = None) -> DenseModel | FirstFormatModel:
    arrays, settings, finder = parameters.arrays, parameters.settings, finder or built_in.load()
    gate = Gate.from_arrays(arrays)
    if "readout" in settings:
        return FirstFormatModel(arrays["head"], settings["readout"]["least_peak"], gate, finder)
    locator = Locator(arrays["head"], arrays["close_head"], settings["least_score"], settings["knows_normal"])
    return DenseModel(locator, gate, finder)


def train(
    examples: Sequence[RegionExample],
    *,
    cache: ArrayCache,
    progress: Progress,
    seed: int,
    checkpoints: Path | None = None,
    finder: Finder | None = None,
) -> Trained:
    """No checkpoints are needed: an interrupted run finds its features in the cache."""
    finder = finder or built_in.load()
    sample = sample_photos(examples, seed, part(progress, 0, 0.02))
    # The sample takes about four passes of the network a photo, and the other photos one.
    fitted_at = 0.9 * 4 * len(sample) / (3 * len(sample) + len(examples))
    teaching = Teaching(sample, cache, part(progress, 0.02, fitted_at))
    gists = np.array([gist(cached_tokens(photo.example.picture, cache)) for photo in sample])
    gate = Gate.fit(gists)
    lacking = HEALTHY_SHARE * len(sample) - sum(not photo.abnormal for photo in sample)
    if lacking > 0 and finder.knows(gate):
        teaching.add_healthy_mucosa(finder.healthy_patches(), lacking / (1 - HEALTHY_SHARE))

    # Nothing that judges a photo has seen its patient: the heads, the blend, the least score or the gate.
    folds = {example.fold for example in examples}
    locators, blend = blending.fit_locators(teaching, sample, folds, finder, cache)
    sample_folds = np.array([photo.example.fold for photo in sample])
    gates = {fold: Gate.fit(gists[sample_folds != fold]) for fold in folds}
    kept = examples if len(examples) <= MOST_CACHED_PHOTOS else [photo.example for photo in sample]
    cached = {example.picture.key for example in kept}

    seen, strongest = [], {}
    for done, example in enumerate(examples):
        progress(fitted_at + (1 - fitted_at) * done / len(examples), "Checking on held-out patients")
        picture, locator = example.picture, locators[example.fold]
        own_cache = cache if picture.key in cached else NO_CACHE
        look = Look.at(picture, own_cache)
        findings = locator.findings(look, picture, own_cache)
        strongest[picture.key] = findings[0].score if findings else 0.0
        # The finder's lesions are wanted only if this model turns out to have none.
        search = strongest[picture.key] < blending.LEAST_SCORE_BOUNDS[1]
        seen.append(
            (look.scores(locator.head), findings, finder.opinion(look, picture, own_cache, search=search))
        )
    peaks = np.array([strongest[photo.example.picture.key] for photo in sample])
    abnormal = np.array([photo.abnormal for photo in sample])
    for fold, locator in locators.items():
        others = sample_folds != fold
        locators[fold] = replace(locator, least_score=blending.least_score(peaks[others], abnormal[others]))
    out_of_fold: dict[str, Answer] = {
        example.picture.key: finder.review(
            locators[example.fold].answer(scores, findings, example.picture), gates[example.fold], opinion
        )
        for example, (scores, findings, opinion) in zip(examples, seen, strict=True)
    }

    locator = locators[None]
    settings = {
        "least_score": locator.least_score,
        "knows_normal": locator.knows_normal,
        "finder_share": blend.finder_share,
        "networks": [dinov2.NETWORK],
        "description": _description(len(sample), len(folds), blend, locator),
    }
    arrays = {"head": locator.head, "close_head": locator.close_head, **gate.arrays()}
    return Trained(Parameters(arrays, settings), out_of_fold)


def _description(photos: int, folds: int, blend: blending.Blend, locator: Locator) -> list[str]:
    healthy = {
        Source.NO_LESION: "photos that were diagnosed normal",
        Source.FINDER: "a summary of healthy mouths that ships with the built-in finder",
    }
    return [
        features.DESCRIPTION,
        f"A ridge regression (penalty {PENALTY}) from each patch's features to its shares of mucosa and of "
        f"lesion was fitted on {photos} photos, each also turned, and mirrored with its exposure, colour and "
        f"sharpness altered; abnormal patches were weighted to at least {ABNORMAL_WEIGHT_SHARE:.0%} of the "
        "total, about equally for each photo. Of a box, only an inner ellipse was taken as lesion.",
        *(f"It also learned from {what}." for source, what in healthy.items() if source in blend.sources),
        f"The built-in finder supplied {blend.finder_share:.0%} of the lesion score, and each patch's scores "
        "were mixed with those of the patches of the same photo that were most like it.",
        f"Each candidate was enlarged to {close_look.SIZE} pixels and outlined again by a second regression. "
        f"It counted as a lesion if its score reached {locator.least_score:.2f}.",
        f"The finder's share and that score were set in {folds}-fold cross-validation by patient.",
    ]
