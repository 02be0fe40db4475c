"""One photo's answer as JSON and as a picture: what `predict` writes and the pages offer to download."""

from typing import Any

import numpy as np

from tongue_core.domain.answers import RegionAnswer, ScreeningAnswer
from tongue_core.domain.arrays import Array, Rgb, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import abnormal_share, grid_shape
from tongue_core.methods.outline import Outline
from tongue_core.reporting.overlays import draw_dots, draw_heat, tinted, with_caption

PICTURE_SIDE = 1600
Drawn = tuple[dict[str, Any], Rgb]


def region_answer(prediction: RegionAnswer, photo: Rgb, *, force: bool = False) -> Drawn:
    dots = prediction.dots
    fields = {
        "dots": [[Label(label).word for label in row] for row in dots],
        "abnormal_share": abnormal_share(dots),
    }
    return _gated(prediction.reason, photo, force, (fields, draw_dots(photo, dots)))


def screening_answer(
    prediction: ScreeningAnswer,
    maps: dict[str, Array],
    unseen: list[str],
    photo: Rgb,
    *,
    force: bool = False,
) -> Drawn:
    top = prediction.top_class
    both = np.concatenate([photo, draw_heat(photo, maps[top])], axis=1)
    caption = f"{'Refer' if prediction.refer else 'No referral'}. Grad-CAM for {top}: red matters most."
    scores = {"probabilities": prediction.probabilities, "referral_score": prediction.referral_score}
    assessed = scores, with_caption(both, caption)
    fields, picture = _gated(prediction.reason, photo, force, assessed)
    return {**fields, "refer": prediction.refer, "unseen_classes": unseen}, picture


def outline_answer(outline: Outline, photo: Rgb, shape: tuple[int, int], *, force: bool = False) -> Drawn:
    """`shape` is the photo's own, which sets the grid."""
    dots = np.where(resize_mask(outline.tongue, *grid_shape(*shape)), "tongue", "other").tolist()
    picture = with_caption(
        tinted(photo, outline.tongue), outline.doubt or "The tongue. This says nothing about health."
    )
    return _gated(
        outline.reason, photo, force, ({"dots": dots, "unsure": outline.doubt is not None}, picture)
    )


def _gated(reason: str | None, photo: Rgb, force: bool, assessed: Drawn) -> Drawn:
    if reason is None:
        return {"assessable": True, **assessed[0]}, assessed[1]
    fields, picture = assessed if force else ({}, photo)
    return {"assessable": False, "reason": reason, **fields}, with_caption(
        picture, f"Cannot assess. {reason}"
    )
