"""Lesions as shapes on one photo. Coordinates are the upright photo's pixels from its top left corner."""

from dataclasses import dataclass
from typing import TypeAlias

Box: TypeAlias = tuple[float, float, float, float]
"""x0, y0, x1, y1. It says that a lesion lies inside, and nothing of its outline."""
Outline: TypeAlias = tuple[tuple[float, float], ...]
"""The (x, y) corners of a closed path."""


@dataclass(frozen=True)
class FoundLesion:
    """A place that a model takes for a lesion."""

    outline: Outline
    score: float
    """From 0 to 1."""
    faint: bool = False
    """Worth showing, but too weak to count: it marks no dot and causes no referral."""

    @property
    def box(self) -> Box:
        xs, ys = zip(*self.outline, strict=True)
        return min(xs), min(ys), max(xs), max(ys)
