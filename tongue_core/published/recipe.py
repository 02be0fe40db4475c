"""The published screening recipe's switches, its class weights and its augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Rgb
from tongue_core.errors import TongueMapError
from tongue_core.published.networks.backbones import EFFICIENTNET_B0, backbone_named
from tongue_core.published.schedule import MAX_EPOCHS, Stage, fine_tuning_stage, transfer_stage

INPUT_SIZE = 224
BATCH_SIZE = 8
WEIGHT_STEPS = 20
"""Class weights are rounded to twentieths."""
ROTATION_DEGREES = 30
SMALLEST_ZOOM = 0.8
SHIFT = 0.1


@dataclass(frozen=True)
class Recipe:
    backbone: str = EFFICIENTNET_B0.name
    transfer: bool = True
    augment: bool = True
    balance: bool = True
    fine_tune: bool = True
    max_epochs: int = MAX_EPOCHS
    """For each stage."""

    def __post_init__(self) -> None:
        if not self.stages:
            raise TongueMapError("With neither transfer nor fine-tuning nothing is trained: switch one on.")

    @property
    def stages(self) -> list[Stage]:
        backbone = backbone_named(self.backbone)
        unfrozen = range(1, backbone.blocks + 1) if self.fine_tune else ()
        transfer = [transfer_stage(self.max_epochs)] if self.transfer else []
        return transfer + [fine_tuning_stage(backbone, blocks, self.max_epochs) for blocks in unfrozen]

    @property
    def title(self) -> str:
        """As the paper's tables name it: `EfficientNetB0 + DA + WB + FT`."""
        switches = {"DA": self.augment, "WB": self.balance, "FT": self.fine_tune}
        return " + ".join([backbone_named(self.backbone).title, *filter(switches.get, switches)])


def class_weights(counts: Sequence[int] | Array) -> Array:
    """The inverse counts scaled to sum to one, to the nearest 0.05, and never 0.

    >>> class_weights([372, 141, 144, 1153]).tolist()
    [0.15, 0.4, 0.4, 0.05]
    """
    inverses = 1 / np.asarray(counts)
    return np.maximum(1, np.rint(WEIGHT_STEPS * inverses / inverses.sum())) / WEIGHT_STEPS


def augmented(pixels: Rgb, random: np.random.Generator) -> Rgb:
    """A random view: turned, zoomed, flipped and shifted, with the nearest pixel filling the gaps."""
    height, width = pixels.shape[:2]
    view = random_view(width, height, random)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, view, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def random_view(width: int, height: int, random: np.random.Generator) -> Array:
    """The 2 x 3 matrix that takes the x and y of a view's pixel to its place in the photo."""
    angle = np.radians(random.uniform(-ROTATION_DEGREES, ROTATION_DEGREES))
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation * random.uniform(SMALLEST_ZOOM, 1) * random.choice((-1, 1), 2)
    centre = (np.array([width, height]) - 1) / 2
    shift = random.uniform(-SHIFT, SHIFT, 2) * (width, height)
    return np.column_stack([linear, centre + shift - linear @ centre])
