"""A reading's log, and the pixels that it paints.

Coordinates are the photo's own pixels from its top left corner, so the first pixel's centre is (0.5, 0.5).
"""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise

import cv2
import numpy as np

from tongue_core.arrays import Mask, resize_mask
from tongue_core.formats.encoding import decode_mask
from tongue_core.labels.classes import Label

_FRACTION_BITS = 4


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


def in_effect(log: Iterable[Entry]) -> list[Entry]:
    """The entries that still paint, once undo and redo have been played."""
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
    return done


def paint(log: Iterable[Entry], photo_shape: tuple[int, int], shape: tuple[int, int] | None = None) -> Mask:
    """The log's mask at `shape`, by default the photo's own. It may hold unpainted pixels."""
    height, width = shape or photo_shape
    scale = np.array([width / photo_shape[1], height / photo_shape[0]])
    mask = np.full((height, width), Label.UNPAINTED, np.uint8)
    for entry in in_effect(log):
        if entry.mask_png is not None:
            laid = resize_mask(decode_mask(entry.mask_png), height, width)
            np.copyto(mask, laid, where=True if entry.action is Action.REPLACE else mask == Label.UNPAINTED)
            continue
        points = np.rint((np.array(entry.points) * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        if entry.action is Action.OUTLINE:
            cv2.fillPoly(mask, [points], int(entry.label), shift=_FRACTION_BITS)
            continue
        thickness = max(1, round(entry.width * scale.mean()))
        for start, end in pairwise([points[0].tolist(), *points.tolist()]):
            cv2.line(mask, start, end, int(entry.label), thickness, shift=_FRACTION_BITS)
    return mask
