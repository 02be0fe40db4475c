"""Log entries and masks as they travel to and from the browser."""

import base64
from typing import Any, TypeAlias

import numpy as np

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.contours import contours
from tongue_core.domain.encoding import decode_mask
from tongue_core.domain.strokes import Action, Entry, mask_entry
from tongue_core.study.labelling import PROPOSALS, Edit

Json: TypeAlias = dict[str, Any]
FARTHEST_PIXEL = 1e6


def regions_json(mask: Mask) -> Json:
    painted = contours(mask)
    painted.pop(Label.OTHER, None)
    return {"height": mask.shape[0], "width": mask.shape[1], "contours": painted}


def entry_json(entry: Entry) -> Json:
    head = {"uid": entry.uid, "action": entry.action}
    if entry.mask_png is not None:
        return {**head, "regions": regions_json(decode_mask(entry.mask_png))}
    return {**head, "label": entry.label, "points": entry.points, "width": entry.width}


def proposal_json(mask: Mask, source: str) -> Json:
    """An entry to show, and to send back if the reader accepts it."""
    png = mask_entry(Action.FILL, mask, source).mask_png or b""
    encoded = base64.b64encode(png).decode()
    return {"action": Action.FILL, "source": source, "mask": encoded, "regions": regions_json(mask)}


def parse_edit(sent: Json) -> Edit:
    """Raises ValueError for anything that could not be painted: the log is for good."""
    action, uid = Action(sent["action"]), str(sent["uid"])
    if action in (Action.UNDO, Action.REDO):
        return Edit(Entry(action, uid=uid), sent["target"])
    if action is Action.FILL:
        png = base64.b64decode(sent["mask"])
        mask = decode_mask(png)
        if mask.ndim != 2 or mask.max() > max(Label) or sent["source"] not in PROPOSALS:
            raise ValueError("not a proposal")
        return Edit(Entry(action, mask_png=png, source=sent["source"], uid=uid))
    points, width = np.array(sent["points"], float), float(sent["width"])
    drawable = points.shape[1:] == (2,) and (np.abs(points) < FARTHEST_PIXEL).all()
    if action is Action.REPLACE or not drawable or not 0 < width < FARTHEST_PIXEL:
        raise ValueError("not a stroke")
    return Edit(Entry(action, Label(sent["label"]), tuple(map(tuple, points.tolist())), width, uid=uid))
