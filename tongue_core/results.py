"""What a method gives back: a trained model, and its answer for a photo."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tongue_core.arrays import Array, Dots, Mask, Probabilities, resize


@dataclass(frozen=True)
class RegionPrediction:
    dot_probabilities: Probabilities
    """(rows, columns, 3), in the order of `CLASSES`."""
    probability_map: Probabilities
    """(any height, any width, 3), stretched over the whole photo."""
    reason: str | None = None
    """Why the photo cannot be assessed. With a reason, the probabilities are for scoring only."""

    @property
    def dots(self) -> Dots:
        return self.dot_probabilities.argmax(axis=-1).astype(np.uint8)

    def pixels(self, height: int, width: int) -> Mask:
        """The pixel map at the given size."""
        stretched = resize(self.probability_map.astype(np.float32), height, width)
        return stretched.argmax(axis=-1).astype(np.uint8)


@dataclass(frozen=True)
class ScreeningPrediction:
    probabilities: dict[str, float]
    """Calibrated, for the classes that the model saw."""
    referral_score: float
    """The probability of a class that means referral."""
    over_threshold: bool
    """The model's own decision, whether or not the photo can be assessed."""
    reason: str | None = None
    """Why the photo cannot be assessed. With a reason, the probabilities are for scoring only."""

    @property
    def refer(self) -> bool:
        return self.over_threshold or self.reason is not None

    @property
    def top_class(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


Prediction: TypeAlias = RegionPrediction | ScreeningPrediction


@dataclass(frozen=True)
class Parameters:
    """A whole model: arrays and JSON, with nothing of any one photo or patient."""

    arrays: dict[str, Array]
    settings: dict[str, Any]
    """What was run and measured. `description` holds the sentences for a report's methods section."""


@dataclass(frozen=True)
class Trained:
    parameters: Parameters
    out_of_fold: dict[str, Prediction] = field(default_factory=dict)
    """By picture key: answers for training photos from a fit that left their patient out."""
