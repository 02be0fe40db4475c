"""One pass of the network over a view, and the scores that a linear head gives its patches."""

import math
from dataclasses import dataclass
from functools import cached_property

from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Picture
from tongue_core.methods.gate import picture_fault
from tongue_core.methods.regions import ridge
from tongue_core.methods.regions.likeness import evened_out, influence, likeness
from tongue_core.networks.features import FEATURES, cached_tokens, network_view, patch_features
from tongue_core.runtime.cache import ArrayCache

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

    @staticmethod
    def at(picture: Picture, cache: ArrayCache) -> "Look":
        view = network_view(picture)
        tokens = cached_tokens(picture, cache, view)
        if min(picture.height, picture.width) < SMALLEST_SIDE:
            return Look(tokens, "The photo is too small: use the camera's original.")
        return Look(tokens, picture_fault(view))

    @cached_property
    def patches(self) -> Array:
        return patch_features(self.tokens)

    @cached_property
    def _influence(self) -> Array:
        return influence(likeness(self.patches[:, LIKENESS_FEATURES]))

    def scores(self, head: Array) -> Array:
        """(side, side, columns), for a head of (FEATURES + 1, columns)."""
        side = math.isqrt(len(self.patches))
        return evened_out(ridge.apply(head, self.patches), self._influence).reshape(side, side, -1)
