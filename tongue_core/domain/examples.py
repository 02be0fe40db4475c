"""What a method is given. Pixels load on demand, so that memory does not grow with the study."""

from collections.abc import Callable
from dataclasses import dataclass

from tongue_core.domain.arrays import Mask, Rgb, shrink
from tongue_core.domain.lesions import Box

FOLDS = 5
HEALTHY_CLASSES = ("normal", "healthy", "no lesion")
"""The diagnoses which say that a photo shows no lesion."""


@dataclass(frozen=True)
class Picture:
    key: str
    """The photo's content hash, which keys the caches. Empty for a photo that must leave no trace."""
    height: int
    width: int
    load: Callable[[int | None], Rgb]
    """Gives the pixels with the long side at most this many; all of them for None."""

    @staticmethod
    def of(pixels: Rgb, key: str = "") -> "Picture":
        return Picture(key, pixels.shape[0], pixels.shape[1], lambda long_side: shrink(pixels, long_side))


@dataclass(frozen=True)
class Example:
    """A training photo. All of a patient's photos share `fold` and `validation`."""

    picture: Picture
    patient: int
    fold: int
    """Below `FOLDS`, for methods that cross-validate. A small study leaves some folds empty."""
    validation: bool
    """Held out by the published recipes, which train once."""


@dataclass(frozen=True)
class RegionExample(Example):
    load_labels: Callable[[], Mask]
    """The ground truth in the photo's own pixels: other, normal, abnormal or unsure.

    Without any normal it marks lesions only, so its other pixels may well be healthy mucosa.
    A photo that is only diagnosed normal is such a mask with no lesion in it.
    """
    boxes: tuple[Box, ...] = ()
    """Lesions that were boxed and not outlined. The labels have them filled as abnormal."""
    labels_key: str = ""
    """It changes whenever the labels or boxes do, and keys the caches. If empty, nothing of them is kept."""


@dataclass(frozen=True)
class ScreeningExample(Example):
    diagnosis: str


@dataclass(frozen=True)
class Diagnoses:
    """A study's screening classes, most serious first, and those that mean referral."""

    classes: tuple[str, ...] = ("cancer", "precancer", "benign", "normal")
    referable: tuple[str, ...] = ("cancer", "precancer")
