"""A rough idea of how long the published methods will train on this computer, without TensorFlow.

Work is counted in units: one unit takes as long as a billion multiply-adds in a large matrix product.
The costs below are ratios of processor times, each to such a product on the same computer.
"""

import timeit
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from tongue_core.published.cutting import PAPER_CROPS, share_out
from tongue_core.published.networks.backbones import BACKBONES, VGG16
from tongue_core.published.recipe import Recipe
from tongue_core.published.schedule import Stage, fine_tuning_stage

LEARNING_SHARE = 0.7
STAGE_SET_UP = 400
PHOTO_PASS = {"vgg16": 9.5, "inception_resnet_v2": 6.3, "efficientnet_b0": 1.5}
WHOLE_BACKBONE_STEP = 4
"""Learning from a photo with every block unfrozen, in passes."""
CROP_PASS = 1.5
"""Between float32 and bfloat16."""
CROP_STEP = 0.4
MATRIX_SIDE = 1000


@dataclass(frozen=True)
class Work:
    least: float
    """If early stopping ends every stage at the first chance."""
    most: float
    """If every stage runs all its epochs."""

    def seconds(self) -> tuple[float, float]:
        return self.least * _seconds_a_unit(), self.most * _seconds_a_unit()


def total(works: Iterable[Work]) -> Work:
    works = list(works)
    return Work(sum(work.least for work in works), sum(work.most for work in works))


def recipe_work(recipe: Recipe, photos: int) -> Work:
    """`photos` counts those for training and for validation."""
    one_pass = photos * PHOTO_PASS[recipe.backbone]

    def epoch(stage: Stage) -> float:
        if not stage.blocks:
            return one_pass * LEARNING_SHARE * recipe.augment
        unfrozen = stage.blocks / BACKBONES[recipe.backbone].blocks
        return one_pass * (1 + LEARNING_SHARE * (WHOLE_BACKBONE_STEP - 1) * unfrozen)

    return total([Work(one_pass, one_pass), *(_stage_work(stage, epoch(stage)) for stage in recipe.stages)])


def crops_work(photos: int, max_epochs: int) -> Work:
    chosen, crops_a_photo = share_out(photos, PAPER_CROPS)
    crops = len(chosen) * crops_a_photo
    passes = STAGE_SET_UP + (crops + 384 * photos * (1 - LEARNING_SHARE)) * CROP_PASS
    return total(
        [Work(passes, passes), _stage_work(fine_tuning_stage(VGG16, 1, max_epochs), crops * CROP_STEP)]
    )


def _stage_work(stage: Stage, epoch: float) -> Work:
    fewest_epochs = min(stage.patience, stage.max_epochs)
    return Work(STAGE_SET_UP + fewest_epochs * epoch, STAGE_SET_UP + stage.max_epochs * epoch)


@cache
def _seconds_a_unit() -> float:
    matrix = np.ones((MATRIX_SIDE, MATRIX_SIDE), np.float32)
    return min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=4)) * 1e9 / MATRIX_SIDE**3
