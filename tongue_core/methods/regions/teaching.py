"""What a study's labels teach a head: running sums for each kind of label and each fold."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.examples import RegionExample
from tongue_core.domain.progress import Progress
from tongue_core.errors import TongueMapError
from tongue_core.methods.regions import close_look, ridge
from tongue_core.methods.regions.patches import class_shares
from tongue_core.methods.regions.views import close_views, training_views
from tongue_core.networks.features import FEATURES, SIDE
from tongue_core.runtime.cache import ArrayCache

MOST_PHOTOS = 600
"""A head is fitted on a seeded sample of this many, whose views all fit in the cache."""
FEWEST_ABNORMAL_PATIENTS = 2
PENALTY = 0.1
LABEL_SIDE = 8 * close_look.STEPS
BOX_CORE = 0.85
"""Of a box, the ellipse of this share of its sides is taken as lesion, and the rest teaches nothing."""
ABNORMAL_WEIGHT_SHARE = 0.2
SMALL_LESION = 0.01
"""As a share of the photo. Anything smaller gets no further weight, since it may be a slip."""
PLAIN_PATCHES_KEPT = 0.3
"""Patches that lie wholly in other or in normal are many and alike, so a weighted sample stands for them."""
CLOSE_WEIGHT = 2.0
HEALTHY_SHARE = 0.25
"""In a study of mouths, the finder's healthy mucosa makes up what healthy photos lack of this share."""


class Source(Enum):
    PAINTED = auto()
    """Photos with green, which alone teach what is mucosa."""
    LESIONS_ONLY = auto()
    NO_LESION = auto()
    """Photos with neither green nor blue, such as those that are only diagnosed normal."""
    CLOSE_LOOKS = auto()
    FINDER = auto()


@dataclass(frozen=True)
class LabelledPhoto:
    example: RegionExample
    labels: Mask
    """(LABEL_SIDE, LABEL_SIDE)"""

    @staticmethod
    def of(example: RegionExample) -> "LabelledPhoto":
        labels = np.ascontiguousarray(resize_mask(example.load_labels(), LABEL_SIDE, LABEL_SIDE))
        scale = LABEL_SIDE / np.array([example.picture.width, example.picture.height])
        boxes = [np.reshape(box, (2, 2)) * scale for box in example.boxes]
        for start, end in boxes:
            labels[int(start[1]) : int(end[1]) + 1, int(start[0]) : int(end[0]) + 1] = Label.UNSURE
        for start, end in boxes:
            core = ((start + end) / 2).tolist(), ((end - start) * BOX_CORE).tolist(), 0
            cv2.ellipse(labels, core, Label.ABNORMAL, cv2.FILLED)
        return LabelledPhoto(example, labels)

    @cached_property
    def shares(self) -> Array:
        return class_shares(self.labels)

    @property
    def abnormal(self) -> bool:
        return bool(self.shares[..., Label.ABNORMAL].any())

    @property
    def source(self) -> Source:
        if self.shares[..., Label.NORMAL].any():
            return Source.PAINTED
        return Source.LESIONS_ONLY if self.abnormal else Source.NO_LESION


def sample_photos(examples: Sequence[RegionExample], seed: int, progress: Progress) -> list[LabelledPhoto]:
    """Up to `MOST_PHOTOS`. Rare abnormal photos are kept first, and then painted ones."""
    groups: list[list[LabelledPhoto]] = [[], [], []]
    for done, index in enumerate(np.random.default_rng(seed).permutation(len(examples))):
        progress(done / len(examples), "Reading the labels")
        photo = LabelledPhoto.of(examples[index])
        group = groups[0 if photo.abnormal else 1 if photo.source is Source.PAINTED else 2]
        group += [photo] * (len(group) < MOST_PHOTOS)
        if len(groups[0]) >= MOST_PHOTOS // 2 and done + 1 >= MOST_PHOTOS:
            break
    patients = len({photo.example.patient for photo in groups[0]})
    if patients < FEWEST_ABNORMAL_PATIENTS:
        raise TongueMapError(
            f"Training needs abnormal (blue) paint on at least {FEWEST_ABNORMAL_PATIENTS} training patients, "
            f"and the study has {patients}: label more photos with abnormal mucosa."
        )
    return [photo for group in groups for photo in group][:MOST_PHOTOS]


class Teaching:
    """Each row's targets are its share of mucosa and its share of lesion."""

    def __init__(self, photos: Sequence[LabelledPhoto], cache: ArrayCache, progress: Progress) -> None:
        self._sums: dict[tuple[Source, int], ridge.Sums] = defaultdict(lambda: ridge.Sums(FEATURES, 2))
        weights = _abnormal_weights(np.array([photo.shares.mean(axis=(0, 1)) for photo in photos]))
        for done, (photo, weight) in enumerate(zip(photos, weights, strict=True)):
            progress(done / len(photos), f"Learning from photo {done + 1} of {len(photos)}")
            picture, fold = photo.example.picture, photo.example.fold
            random = np.random.default_rng(zlib.crc32(picture.key.encode()))
            for patches, shares in training_views(picture, photo.shares, cache):
                self._add((photo.source, fold), patches, shares, np.array([1, 1, weight]), random)
            for patches, shares in close_views(picture, photo.labels, cache):
                self._add((Source.CLOSE_LOOKS, fold), patches, shares, np.full(3, CLOSE_WEIGHT), random)

    def add_healthy_mucosa(self, patches: Array, photos: float) -> None:
        """Let these patches, which belong to no fold, count as so many healthy photos."""
        weights = np.full(len(patches), photos * 2 * SIDE * SIDE / len(patches))
        self._sums[Source.FINDER, -1].add(patches, np.zeros((len(patches), 2)), weights)

    def solve(self, sources: Collection[Source], left_out: int | None = None) -> Array:
        """(FEATURES + 1, 2), from every fold but one. It is all zero if nothing is left."""
        parts = [
            sums for (source, fold), sums in self._sums.items() if source in sources and fold != left_out
        ]
        return ridge.solve(parts, PENALTY) if parts else np.zeros((FEATURES + 1, 2), np.float32)

    @property
    def sources(self) -> set[Source]:
        return {source for source, _ in self._sums}

    def _add(
        self,
        part: tuple[Source, int],
        patches: Array,
        shares: Array,
        by_class: Array,
        random: np.random.Generator,
    ) -> None:
        chance = np.where(shares[:, : Label.ABNORMAL].max(axis=1) == 1, PLAIN_PATCHES_KEPT, 1)
        kept = (random.random(len(shares)) < chance) & shares.any(axis=1)
        shares, chance = shares[kept], chance[kept]
        targets = shares @ [[0, 0], [1, 0], [1, 1]] / shares.sum(axis=1, keepdims=True)
        self._sums[part].add(patches[kept], targets, shares @ by_class / chance)


def _abnormal_weights(areas: Array) -> Array:
    """From each photo's class areas, the weight of its abnormal patches: a small lesion counts as a large."""
    abnormal = areas[:, Label.ABNORMAL]
    rest = areas.sum() - abnormal.sum()
    total = max(abnormal.sum(), rest * ABNORMAL_WEIGHT_SHARE / (1 - ABNORMAL_WEIGHT_SHARE))
    weights = 1 / np.maximum(abnormal, SMALL_LESION)
    return weights * total / (weights @ abnormal)
