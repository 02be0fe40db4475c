"""What a pixel or a dot can be."""

from enum import IntEnum

import numpy as np

from tongue_core.domain.arrays import Mask


class Label(IntEnum):
    """The first three values are also the order of a region model's probabilities."""

    OTHER = 0
    NORMAL = 1
    ABNORMAL = 2
    UNSURE = 3
    UNPAINTED = 4

    @property
    def word(self) -> str:
        return self.name.lower()


CLASSES = (Label.OTHER, Label.NORMAL, Label.ABNORMAL)
"""What is learned and scored. Unsure is left out of both."""

SCREEN_COLOURS = {
    Label.OTHER: (214, 58, 58),
    Label.NORMAL: (0, 176, 80),
    Label.ABNORMAL: (20, 80, 255),
    Label.UNSURE: (250, 204, 21),
}


def as_finished(mask: Mask) -> Mask:
    """In a finished reading, unpainted means other."""
    return np.where(mask == Label.UNPAINTED, np.uint8(Label.OTHER), mask)
