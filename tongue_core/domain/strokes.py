"""A reading's log, and the pixels that it paints.

Coordinates are the photo's own pixels from its top left corner, so the first pixel's centre is (0.5, 0.5).
"""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

import cv2
import numpy as np

from tongue_core.domain.arrays import Array, Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.encoding import decode_mask, encode_png

_FRACTION_BITS = 4
_OPENCV_SPILL = 0.45
"""How many pixels beyond a shape's edge OpenCV fills, on average."""


class Action(StrEnum):
    BRUSH = "brush"
    """With the label `UNPAINTED`, this is the eraser."""
    OUTLINE = "outline"
    REPLACE = "replace"
    """Lays down a whole mask: an import, or a restored revision."""
    FILL = "fill"
    """Lays a mask on the unpainted pixels only: an accepted suggestion."""
    UNDO = "undo"
    REDO = "redo"


@dataclass(frozen=True)
class Entry:
    action: Action
    label: Label = Label.UNPAINTED
    points: tuple[tuple[float, float], ...] = ()
    """(x, y)"""
    width: float = 1.0
    mask_png: bytes | None = None
    """At any resolution, stretched over the photo."""
    source: str = ""
    """Where a mask came from."""
    uid: str = field(default_factory=lambda: uuid.uuid4().hex)


def replay(log: Iterable[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Play undo and redo: the entries that still paint, and those that redo could bring back."""
    done: list[Entry] = []
    undone: list[Entry] = []
    for entry in log:
        if entry.action is Action.UNDO:
            if done:
                undone.append(done.pop())
        elif entry.action is Action.REDO:
            if undone:
                done.append(undone.pop())
        else:
            done.append(entry)
            undone.clear()
    return done, undone


def in_effect(log: Iterable[Entry]) -> list[Entry]:
    return replay(log)[0]


def paint(log: Iterable[Entry], photo_shape: tuple[int, int], shape: tuple[int, int] | None = None) -> Mask:
    """The log's mask at `shape`, by default the photo's own. It may hold unpainted pixels."""
    height, width = shape or photo_shape
    scale = np.array([width / photo_shape[1], height / photo_shape[0]])
    mask = np.full((height, width), Label.UNPAINTED, np.uint8)
    for entry in in_effect(log):
        if entry.mask_png is not None:
            laid = resize_mask(decode_mask(entry.mask_png), height, width)
            np.copyto(mask, laid, where=True if entry.action is Action.REPLACE else mask == Label.UNPAINTED)
        elif entry.action is Action.OUTLINE:
            corners = _fixed_point(np.array(entry.points) * scale)
            cv2.fillPoly(mask, [corners], int(entry.label), shift=_FRACTION_BITS)
        else:
            _brush(mask, np.array(entry.points) * scale, entry.width * scale.mean(), int(entry.label))
    return mask


def mask_entry(action: Action, mask: Mask, source: str) -> Entry:
    """An entry that lays down `mask`. Its other pixels are left unpainted, which comes to the same."""
    return Entry(
        action,
        mask_png=encode_png(np.where(mask == Label.OTHER, np.uint8(Label.UNPAINTED), mask)),
        source=source,
    )


def _brush(mask: Mask, points: Array, width: float, label: int) -> None:
    """Discs joined by bands. `cv2.line` would be up to two pixels wider than the ink on the screen."""
    radius = max(0.0, width / 2 - _OPENCV_SPILL)
    for centre in _fixed_point(points).tolist():
        cv2.circle(mask, centre, round(radius * 2**_FRACTION_BITS), label, cv2.FILLED, shift=_FRACTION_BITS)
    starts, ends = points[:-1], points[1:]
    angles = np.arctan2(*(ends - starts).T)
    across = radius * np.stack([np.cos(angles), -np.sin(angles)], axis=1)
    for band in _fixed_point(np.stack([starts + across, ends + across, ends - across, starts - across], 1)):
        cv2.fillConvexPoly(mask, band, label, shift=_FRACTION_BITS)


def _fixed_point(points: Array) -> Array:
    return np.rint((points - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
