"""Choosing on a study's training folds how much of the finder to use, and how faint a lesion may be."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import Label
from tongue_core.methods.finder import Finder
from tongue_core.methods.look import EXTENT, MUCOSA, Look
from tongue_core.methods.regions.findings import EDGE
from tongue_core.methods.regions.locator import Locator
from tongue_core.methods.regions.teaching import LabelledPhoto, Source, Teaching
from tongue_core.networks.features import cached_tokens
from tongue_core.runtime.cache import ArrayCache

FINDER_SHARES = (0.0, 0.25, 0.5, 0.75)
"""Never all, so that the study's own labels always have a say."""
HEALTHY_PHOTOS_MAY_COST = 0.01
"""Of IoU. If they cost more, "normal" does not mean "nothing blue" in this study, as with fissures."""
MISSED_PHOTOS = 0.05
LEAST_SCORE_BOUNDS = (0.4, 0.7)


@dataclass(frozen=True)
class Blend:
    sources: frozenset[Source]
    finder_share: float


def fit_locators(
    teaching: Teaching,
    photos: Sequence[LabelledPhoto],
    folds: Collection[int],
    finder: Finder,
    cache: ArrayCache,
) -> tuple[dict[int | None, Locator], Blend]:
    """A locator without each fold, and under None the one from all folds, with the blend that it took."""
    everything = frozenset(teaching.sources - {Source.CLOSE_LOOKS})
    choices = list(dict.fromkeys([everything, everything - {Source.NO_LESION}]))
    blends = [Blend(sources, share) for sources in choices for share in FINDER_SHARES]
    heads = {(sources, fold): teaching.solve(sources, fold) for sources in choices for fold in (*folds, None)}

    def mixed(own: Array, blend: Blend) -> Array:
        lesion = (1 - blend.finder_share) * own[:, [1, 1]] + blend.finder_share * finder.locator.head[
            :, EXTENT:
        ]
        return np.hstack([own[:, :1], lesion])

    abnormal = [photo for photo in photos if photo.abnormal]
    overlaps = np.zeros((len(abnormal), len(blends)))
    for row, photo in enumerate(abnormal):
        columns = [mixed(heads[blend.sources, photo.example.fold], blend)[:, EXTENT] for blend in blends]
        extents = Look(cached_tokens(photo.example.picture, cache)).scores(np.column_stack(columns))
        overlaps[row] = _overlaps(extents, photo.shares)
    overlaps += [HEALTHY_PHOTOS_MAY_COST * (blend.sources == everything) for blend in blends]

    locators = {}
    for fold in (*folds, None):
        blend = blends[overlaps[[photo.example.fold != fold for photo in abnormal]].sum(axis=0).argmax()]
        head = mixed(heads[blend.sources, fold], blend)
        if blend.sources != {Source.PAINTED}:
            head[:, MUCOSA] = teaching.solve({Source.PAINTED}, fold)[:, 0]
        close_head = mixed(teaching.solve(blend.sources | {Source.CLOSE_LOOKS}, fold), blend)
        locators[fold] = Locator(head, close_head, 0, knows_normal=bool(head[:, MUCOSA].any()))
    return locators, blend


def least_score(strongest: Array, abnormal: Array) -> float:
    """From the score of each held-out photo's strongest finding, and whether the photo is abnormal."""
    if not abnormal.any():
        return LEAST_SCORE_BOUNDS[0]
    return round(float(np.clip(np.quantile(strongest[abnormal], MISSED_PHOTOS), *LEAST_SCORE_BOUNDS)), 3)


def _overlaps(extents: Array, shares: Array) -> Array:
    """The IoU of each column of `extents` with a photo's abnormal patches. Unsure ones count for neither."""
    marked = extents > EDGE * np.minimum(1, extents.max(axis=(0, 1)))
    abnormal, rest = shares[..., Label.ABNORMAL], shares[..., : Label.ABNORMAL].sum(axis=-1)
    return np.tensordot(abnormal, marked, 2) / (abnormal.sum() + np.tensordot(rest, marked, 2))
