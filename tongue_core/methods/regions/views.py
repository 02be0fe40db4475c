"""The views of a training photo that the dense head learns from. A photo is always altered the same way."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import ndimage

from tongue_core.domain.arrays import Array, Mask, Rgb, resize
from tongue_core.domain.classes import Label
from tongue_core.domain.examples import Picture
from tongue_core.methods.regions import close_look
from tongue_core.methods.regions.close_look import Window, bounding_box
from tongue_core.methods.regions.findings import LEAST_ZOOM
from tongue_core.methods.regions.patches import class_shares
from tongue_core.networks import features
from tongue_core.networks.features import SIDE, SIZE, patch_features
from tongue_core.runtime.cache import ArrayCache

CLOSE_VIEWS = 2
_HALF = np.flatnonzero(np.indices((SIDE, SIDE)).sum(axis=0) % 2)
"""Every other patch of an altered view teaches as much as all of them, in half the time and space."""


def training_views(picture: Picture, shares: Array, cache: ArrayCache) -> Iterator[tuple[Array, Array]]:
    """Patches' features and class shares, a row a patch: as taken, by a worse camera, and turned."""
    yield patch_features(features.cached_tokens(picture, cache)), shares.reshape(SIDE * SIDE, -1)
    seed = zlib.crc32(picture.key.encode())

    def turned(grid: Array) -> Array:
        return np.rot90(np.fliplr(grid), 1 + seed % 3)

    for name, alter, move in (
        ("worse-camera", partial(_by_a_worse_camera, seed), np.fliplr),
        ("turned", turned, turned),
    ):
        rows = cache.get(picture.key, features.variant(name), partial(_altered_rows, picture, alter))
        yield features.widened(rows), move(shares).reshape(SIDE * SIDE, -1)[_HALF]


def close_views(picture: Picture, labels: Mask, cache: ArrayCache) -> Iterator[tuple[Array, Array]]:
    """The same for the largest lesions, framed as roughly as a first map would frame them."""
    pieces, count = ndimage.label(labels == Label.ABNORMAL)
    largest = 1 + np.argsort(-np.bincount(pieces.ravel())[1:])
    random = np.random.default_rng(zlib.crc32(picture.key.encode()))
    for turn in range(CLOSE_VIEWS if count else 0):
        box = bounding_box(pieces == largest[turn % count])
        box += np.tile(box[2:] - box[:2], 2) * random.normal(0, 0.12, 4)
        window = Window.around(box, picture, random.uniform(1.4, 2.4))
        if window.zoom >= LEAST_ZOOM:
            shares = class_shares(window.of(labels), close_look.SIDE)
            yield patch_features(window.tokens(picture, cache)), shares.reshape(close_look.SIDE**2, -1)


def _altered_rows(picture: Picture, alter: Callable[[Rgb], Rgb]) -> Array:
    view = np.ascontiguousarray(alter(features.network_view(picture)))
    return patch_features(features.tokens_of(view))[_HALF].astype(np.float16)


def _by_a_worse_camera(seed: int, view: Rgb) -> Rgb:
    """Mirrored, softened, darker and with a colour cast."""
    random = np.random.default_rng(seed)
    side = round(SIZE * random.uniform(0.55, 1))
    gains = random.uniform(0.45, 1.1) * random.uniform(0.85, 1.15, 3)
    softened = resize(resize(view, side, side), SIZE, SIZE)
    return np.clip(np.fliplr(softened) * gains, 0, 255).astype(np.uint8)
