"""Choosing on a study's training folds how much of the finder to use, and how faint a lesion may be."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import Label
from tongue_core.domain.examples import Example
from tongue_core.methods.encoded_photos import EXTENT, MUCOSA, EncodedPhoto
from tongue_core.methods.finder import Finder
from tongue_core.methods.finder.findings import EDGE, FOR_SMALL_LESIONS, ORDINARY
from tongue_core.methods.finder.head import Head
from tongue_core.methods.finder.locator import Locator
from tongue_core.methods.regions.labelled_photos import LabelledPhoto, Source
from tongue_core.methods.regions.training_sums import TrainingSums
from tongue_core.networks import features
from tongue_core.runtime.cache import ArrayCache
from tongue_core.runtime.threads import in_threads, serial_products

COLUMNS = [MUCOSA, EXTENT, EXTENT]
"""A study's regression has one lesion score, which serves for both extent and presence."""
FINDER_SHARES = (0.0, 0.25, 0.5, 0.75)
"""Never all, so that the study's own labels always have a say."""
HEALTHY_PHOTOS_MAY_COST = 0.01
"""Of IoU. If they cost more, "normal" does not mean "nothing blue" in this study, as with fissures."""
MISSED_PHOTOS = 0.05
LEAST_SCORE_BOUNDS = (0.4, 0.7)
SHARE_LOOKED_AT, FEWEST_LOOKED_AT = 0.25, 8
SMALL_AREA, SMALL_SHARE = 3, 0.1
"""A study's lesions are small if they cover under so many patches in over this share of its photos."""
CLEARLY_FOUND = 0.75
"""A close look hardly ever takes a finding from this score to below the greatest least score."""


@dataclass(frozen=True)
class Blend:
    sources: frozenset[Source]
    finder_share: float


@dataclass(frozen=True)
class BlendedHead:
    """A study's own linear head, with a share of the lesion scores taken from the finder's."""

    own: Array
    """(FEATURES + 1, 3)"""
    finder: Head | None = None
    finder_share: float = 0

    def scores(self, encoded: EncodedPhoto) -> Array:
        scores = encoded.scores(self.own)
        if self.finder and self.finder_share:
            scores[..., EXTENT:] += self.finder_share * (
                self.finder.lesion_scores(encoded) - scores[..., EXTENT:]
            )
        return scores


@dataclass(frozen=True)
class Fit:
    """What one set of folds gives."""

    head: Array
    close_head: Array
    finder_share: float
    small_lesions: bool
    least_score: float = 0

    def locator(self, finder: Head | None) -> Locator:
        whole, close = (BlendedHead(own, finder, self.finder_share) for own in (self.head, self.close_head))
        search = FOR_SMALL_LESIONS if self.small_lesions else ORDINARY
        return Locator(whole, close, self.least_score, bool(self.head[:, MUCOSA].any()), search)


def fit_blends(
    training_sums: TrainingSums,
    photos: Sequence[LabelledPhoto],
    folds: Collection[int],
    finder: Finder,
    cache: ArrayCache,
) -> tuple[dict[int | None, Fit], Blend]:
    """A fit without each fold, and under None the one from all folds, with the blend that it took."""
    everything = frozenset(training_sums.sources - {Source.CLOSE_LOOKS})
    choices = list(dict.fromkeys([everything, everything - {Source.NO_LESION}]))
    blends = [Blend(sources, share) for sources in choices for share in FINDER_SHARES]
    heads = {
        (sources, fold): training_sums.solve(sources, fold) for sources in choices for fold in (*folds, None)
    }

    trials = {
        fold: np.column_stack([heads[one.sources, fold][:, EXTENT] for one in blends]) for fold in folds
    }
    shares = np.array([blend.finder_share for blend in blends])

    def held_out(photo: LabelledPhoto) -> tuple[Array, Array]:
        """For each blend, the IoU of the photo's coarse map and the score of its strongest finding."""
        picture = photo.example.picture
        encoded, variant = EncodedPhoto.again(picture, cache), features.variant(f"lesion-scores-{finder.tag}")
        built_in = cache.get(picture.key, variant, lambda: finder.head.lesion_scores(encoded))
        own = (1 - shares) * encoded.scores(trials[photo.example.fold])
        extents, presences = (own + shares * built_in[..., [column]] for column in range(2))
        return _overlaps(extents, photo.shares), presences.max(axis=(0, 1))

    abnormal = [photo for photo in photos if photo.abnormal]
    with serial_products():
        overlaps, peaks = np.stack(list(in_threads(held_out, abnormal)), axis=1)
    # A finder that is blind to a study's lesions leaves their outlines alone, but sinks their scores.
    overlaps *= (peaks / LEAST_SCORE_BOUNDS[1]).clip(0, 1)
    overlaps += [HEALTHY_PHOTOS_MAY_COST * (blend.sources == everything) for blend in blends]

    fits, chosen = {}, {}
    abnormal_folds = np.array([photo.example.fold for photo in abnormal])
    areas = np.array([photo.shares[..., Label.ABNORMAL].sum() for photo in abnormal])
    for fold in (*folds, None):
        chosen[fold] = overlaps[abnormal_folds != fold].sum(axis=0).argmax()
        blend = blends[chosen[fold]]
        head = heads[blend.sources, fold][:, COLUMNS]
        if blend.sources != {Source.PAINTED}:
            head[:, MUCOSA] = training_sums.solve({Source.PAINTED}, fold)[:, 0]
        close_head = training_sums.solve(blend.sources | {Source.CLOSE_LOOKS}, fold)[:, COLUMNS]
        fits[fold] = Fit(head, close_head, blend.finder_share, _are_small(areas[abnormal_folds != fold]))
    locators = {fold: fit.locator(finder.head) for fold, fit in fits.items()}

    first_peaks = peaks[range(len(abnormal)), [chosen[fold] for fold in abnormal_folds]]
    strongest = _after_close_looks(first_peaks, [photo.example for photo in abnormal], locators, cache)
    return {
        fold: replace(fit, least_score=least_score(strongest[abnormal_folds != fold]))
        for fold, fit in fits.items()
    }, blend


def _after_close_looks(
    peaks: Array, examples: Sequence[Example], locators: Mapping[int | None, Locator], cache: ArrayCache
) -> Array:
    """Each photo's strongest finding. Only the weakest decide the least score, so only they are looked at."""

    def strongest(example: Example) -> float:
        encoded = EncodedPhoto.again(example.picture, cache)
        findings = locators[example.fold].findings(encoded, example.picture, cache, close_looks=1)
        return findings[0].score if findings else 0.0

    weakest = np.argsort(peaks)[: max(FEWEST_LOOKED_AT, round(SHARE_LOOKED_AT * len(peaks)))]
    weakest, peaks = weakest[peaks[weakest] < CLEARLY_FOUND], peaks.copy()
    with serial_products():
        peaks[weakest] = list(in_threads(strongest, [examples[row] for row in weakest]))
    return peaks


def _are_small(areas: Array) -> bool:
    """From each photo's abnormal area, in patches."""
    return bool(np.sum(areas < SMALL_AREA) > SMALL_SHARE * len(areas))


def least_score(strongest: Array) -> float:
    """From the score of each held-out abnormal photo's strongest finding."""
    if not len(strongest):
        return LEAST_SCORE_BOUNDS[0]
    return round(float(np.clip(np.quantile(strongest, MISSED_PHOTOS), *LEAST_SCORE_BOUNDS)), 3)


def _overlaps(extents: Array, shares: Array) -> Array:
    """The IoU of each column of `extents` with a photo's abnormal patches. Unsure ones count for neither."""
    marked = extents > EDGE * np.minimum(1, extents.max(axis=(0, 1)))
    abnormal, rest = shares[..., Label.ABNORMAL], shares[..., : Label.ABNORMAL].sum(axis=-1)
    return np.tensordot(abnormal, marked, 2) / (abnormal.sum() + np.tensordot(rest, marked, 2))
