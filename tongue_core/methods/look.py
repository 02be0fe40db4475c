"""One pass of the network over a view, and the scores that a linear head gives its patches."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Picture
from tongue_core.methods.gate import picture_fault
from tongue_core.methods.regions import ridge
from tongue_core.methods.regions.likeness import RECIPE, evened_out, influence, likeness
from tongue_core.networks.features import (
    FEATURES,
    cached_tokens,
    narrowed,
    network_view,
    patch_features,
    rough_tokens_of,
    variant,
    widened,
)
from tongue_core.runtime.cache import ArrayCache
from tongue_core.runtime.threads import serial_products

MUCOSA, EXTENT, PRESENCE = range(3)
"""A head's columns, each from about 0 to 1: the patch's share of mucosa, its share of lesion, and whether
there is a lesion here at all. Extent learns from the rims of lesions, and the finder's presence does not."""
LIKENESS_FEATURES = slice(FEATURES // 4, 3 * FEATURES // 4)
"""The two middle blocks tell like patches as well as all four."""
SMALLEST_SIDE = 64


@dataclass(frozen=True)
class Look:
    tokens: Array
    fault: str | None = None
    """What is wrong with the picture itself, whatever the model."""
    known_influence: Array | None = None

    @staticmethod
    def at(picture: Picture, cache: ArrayCache, *, first_map: bool = False) -> "Look":
        """A look for a `first_map` is rougher, so no answer that is kept or acted on may come from it."""
        view = network_view(picture)
        tokens = rough_tokens_of(view) if first_map else cached_tokens(picture, cache, view)
        if min(picture.height, picture.width) < SMALLEST_SIDE:
            return Look(tokens, "The photo is too small: use the camera's original.")
        return Look(tokens, picture_fault(view))

    @staticmethod
    def again(picture: Picture, cache: ArrayCache) -> "Look":
        """For a photo that every training scores. It is not checked, and its likeness is cached too."""
        look = Look(cached_tokens(picture, cache))
        kept = cache.get(picture.key, variant(f"influence-{RECIPE}"), lambda: narrowed(look._influence))
        return replace(look, known_influence=widened(kept))

    @cached_property
    def patches(self) -> Array:
        return patch_features(self.tokens)

    @cached_property
    def _influence(self) -> Array:
        if self.known_influence is not None:
            return self.known_influence
        return influence(likeness(self.patches[:, LIKENESS_FEATURES]))

    def scores(self, head: Array) -> Array:
        """(side, side, columns), for a head of (FEATURES + 1, columns)."""
        side = math.isqrt(len(self.patches))
        with serial_products():
            return evened_out(ridge.apply(head, self.patches), self._influence).reshape(side, side, -1)
