"""Tables with a row for each box, as Roboflow, makesense.ai and TensorFlow's tutorials write them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from tongue_core.formats import shapes
from tongue_core.formats.annotations import Annotation, Size, stated_size, tidy_class
from tongue_core.formats.shapes import Shape
from tongue_core.formats.tables import FILE_HEADINGS, NO_VALUE, Table, letters

_EDGES = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
_CORNER_AND_SIZE = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]]
_CENTRE_AND_SIZE = [[1, 0, -0.5, 0], [0, 1, 0, -0.5], [1, 0, 0.5, 0], [0, 1, 0, 0.5]]
_LAYOUTS = {
    **dict.fromkeys(("xmin ymin xmax ymax", "x1 y1 x2 y2", "x0 y0 x1 y1", "left top right bottom"), _EDGES),
    **{
        f"{place} {size}": edges
        for size in ("bboxwidth bboxheight", "bboxw bboxh", "w h", "width height")
        for places, edges in (
            (("xcenter ycenter", "centerx centery", "cx cy"), _CENTRE_AND_SIZE),
            (("bboxx bboxy", "xmin ymin", "left top", "x y"), _CORNER_AND_SIZE),
        )
        for place in places
    },
}
"""Four headings, and the matrix that takes their numbers to a box's edges."""
_NAMES = ("class", "label", "classname", "labelname", "category", "type", "name", "classid")
_TURNS = ("rotation", "angle")
_PHOTO_SIZES = (("imageheight", "imagewidth"), ("imgheight", "imgwidth"), ("height", "width"))


def recognises(table: Table) -> bool:
    return bool(_layout(table))


def box_headings(table: Table) -> list[str]:
    """The columns that describe a box, and not its photo. There are none in any other table."""
    layout = _layout(table)
    own = {*layout.split(), *_NAMES, *_TURNS, *(key for pair in _PHOTO_SIZES for key in pair)}
    return [heading for heading in table.headings if layout and letters(heading) in own]


def read(table: Table) -> list[Annotation]:
    layout, by_photo = _layout(table), defaultdict(list)
    keys = list(map(letters, table.headings))
    for _, cells in table.lines:
        row = {key: cell for key, cell in zip(keys, cells, strict=False) if cell.casefold() not in NO_VALUE}
        if any(map(str.isdigit, "".join(row.get(key, "") for key in layout.split()))):  # not a row of units
            by_photo[_first(row, (*FILE_HEADINGS, "imageid", "id"))].append(row)
    found = []
    for name, rows in by_photo.items():
        sizes = (
            stated_size(*map(rows[0].get, pair)) for pair in _PHOTO_SIZES if pair[0] not in layout.split()
        )
        where = f"{name or 'a row with no file'} in {table.name}"
        read_shapes = shapes.reader(where, partial(_shapes, rows, layout), next(filter(None, sizes), None))
        found.append(Annotation(where, read_shapes, name, one_of_many=True))
    return found


def _layout(table: Table) -> str:
    headings = set(map(letters, table.headings))
    return next((layout for layout in _LAYOUTS if headings.issuperset(layout.split())), "")


def _first(row: Mapping[str, str], headings: tuple[str, ...]) -> str:
    return next(filter(None, map(row.get, headings)), "")


def _shapes(rows: list[dict[str, str]], layout: str, canvas: Size) -> Iterator[Shape | None]:
    for row in rows:
        cells = [
            unicodedata.normalize("NFKC", row.get(heading, "")).replace(",", ".")
            for heading in layout.split()
        ]
        numbers = np.array(cells, float)
        in_shares = numbers.max() <= 1
        x0, y0, x1, y1 = _LAYOUTS[layout] @ numbers * (canvas[::-1] * 2 if in_shares else 1)
        turn = _first(row, _TURNS).replace(",", ".")
        yield shapes.box(tidy_class(_first(row, _NAMES)), x0, y0, x1, y1, turn)
