"""Labels as pictures: flat colours, paint over the photo itself, and index or black-and-white masks."""

import colorsys
import re
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

from tongue_core.domain.arrays import Array, Mask, Rgb, resize
from tongue_core.domain.encoding import encode_png
from tongue_core.errors import TongueMapError
from tongue_core.formats.annotations import UNMARKED, Annotation, Regions, Shape, check_proportions
from tongue_core.formats.photos import open_picture, orientation, upright
from tongue_core.formats.sources import SourceFile

BLACK = "black"
MASK_TAIL = re.compile(r"[-_](mask|labels?)(?=\.\w+$)", re.IGNORECASE)
"""What a label picture's name may have beyond its photo's."""
LEGEND_FILE = "legend.txt"
LEGEND = b"green: normal\nblue: abnormal\nyellow: unsure\nblack: other\n"
"""Beside a set of pictures, it says that black is meant, and is not just left unpainted."""
_EXPORT_COLOURS = np.array([(0, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)], np.uint8)

_INDEX_PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0]
"""How labelme and PASCAL VOC colour the indices 0, 1 and 2. Its red and green mean nothing."""
_FEW_COLOURS = 12
_SAME_COLOUR = 40
"""The distance in RGB within which JPEG leaves a flat colour."""
_STRIP_ROWS = 256
_PAINTS = [
    ("green", (0, 255, 0)),
    ("green", (34, 177, 76)),
    ("blue", (0, 0, 255)),
    ("blue", (63, 72, 204)),
    ("yellow", (255, 255, 0)),
    ("red", (255, 0, 0)),
    ("cyan", (0, 255, 255)),
    ("magenta", (255, 0, 255)),
    ("white", (255, 255, 255)),
    ("black paint", (0, 0, 0)),
]
_USUAL_PAINTS = 4


def read(file: SourceFile) -> list[Annotation]:
    return [Annotation(file.name, (file.name, MASK_TAIL.sub("", file.name)), partial(_regions, file))]


def write(mask: Mask) -> bytes:
    return encode_png(_EXPORT_COLOURS[mask])


def _regions(file: SourceFile, shape: Shape, load_photo: Callable[[], Rgb]) -> Regions:
    data = file.read()
    with open_picture(data, file.name) as image:
        turn = orientation(image, data)
        pixels = upright(_values(image), turn)
    check_proportions(pixels.shape[:2], shape, file.name)
    regions = _exact(pixels)
    if regions is None and pixels.ndim == 3:
        regions = _painted_over(pixels, resize(load_photo(), *pixels.shape[:2]))
    regions = regions or _flat(pixels if pixels.ndim == 3 else np.dstack([cv2.convertScaleAbs(pixels)] * 3))
    if regions is None:
        raise TongueMapError(
            f"{file.name} is neither flat colours nor paint on its photo: check that it is the right file."
        )
    return regions.fitted(shape, file.name)


def _values(image: Image.Image) -> Array:
    """RGB with what is transparent made black, or one number a pixel for an index mask."""
    if image.mode.startswith(("I", "F")) or (
        image.mode == "P" and (image.getpalette() or [])[:9] == _INDEX_PALETTE
    ):
        return np.asarray(image).astype(np.uint16)
    if not image.has_transparency_data:
        return np.asarray(image.convert("RGB"))
    layer = np.asarray(image.convert("RGBA"))
    return layer[..., :3] * (layer[..., 3:] > layer[..., 3].max() // 2)


def _exact(pixels: Array) -> Regions | None:
    """A lossless picture of a few colours or indices, where even one pixel counts."""
    if pixels.ndim == 2:
        values, indices = np.unique(pixels, return_inverse=True)
        names = [{0: BLACK, 255: "white", 65535: "white"}.get(value, str(value)) for value in values.tolist()]
        return Regions(tuple(names), indices.astype(np.uint8)) if len(values) <= 4 * _FEW_COLOURS else None
    counted = Image.fromarray(pixels).getcolors(_FEW_COLOURS)
    if counted is None:
        return None
    colours = [np.array(colour) for _, colour in counted]
    indices = np.zeros(pixels.shape[:2], np.uint8)
    for index, colour in enumerate(colours):
        np.putmask(indices, cv2.inRange(pixels, colour, colour) > 0, index)
    return Regions(tuple(_colour_name(colour, slack=0) for colour in colours), indices)


def _flat(pixels: Rgb) -> Regions | None:
    """Flat colours with soft or compressed edges. Each pixel joins the nearest colour that fills an area."""
    steady = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2) <= 4
    codes = (pixels[..., 0] >> 2).astype(np.int32) << 12 | (pixels[..., 1] >> 2).astype(np.int32) << 6
    codes |= pixels[..., 2] >> 2
    cube = np.indices((64, 64, 64), np.float32).reshape(3, -1).T * (255 / 63)
    counts = np.bincount(codes[steady], minlength=len(cube))
    colours: list[Array] = []
    while counts.max() >= 9 and len(colours) <= _FEW_COLOURS:
        colours.append(cube[counts.argmax()])
        counts[np.linalg.norm(cube - colours[-1], axis=1) < 1.5 * _SAME_COLOUR] = 0
    if not 0 < len(colours) <= _FEW_COLOURS:
        return None
    # A thin green or blue stroke has no flat middle, and must not be lost for that.
    found = {_colour_name(colour) for colour in colours}
    colours += [np.array(paint, np.float32) for name, paint in _PAINTS[:_USUAL_PAINTS:2] if name not in found]
    distances = np.stack([np.linalg.norm(cube - colour, axis=1) for colour in colours])
    pure = (distances.min(axis=0) < _SAME_COLOUR / 2)[codes]
    if pure.mean() < 0.7 or pure[steady].mean() < 0.97:
        return None
    return Regions(tuple(map(_colour_name, colours)), distances.argmin(axis=0).astype(np.uint8)[codes])


def _painted_over(pixels: Rgb, photo: Rgb) -> Regions | None:
    """Paint is what differs from the photo, so a blue glove is not paint and see-through paint is."""
    change = cv2.absdiff(pixels, photo).max(axis=2)
    lit = photo.max(axis=2) > _SAME_COLOUR
    coloured = np.ptp(pixels, axis=2) > 15
    if np.mean((change < 12) & lit & coloured) < 0.005:
        return None
    # Faint paint changes the photo little, so look as closely as the file's own noise allows.
    least = min(_SAME_COLOUR, 14 + 5 * np.median(change[change < _SAME_COLOUR / 2]))
    best, best_usual, opacity = np.zeros((3, *pixels.shape[:2]), np.uint8)
    for top in range(0, len(pixels), _STRIP_ROWS):
        strip = slice(top, top + _STRIP_ROWS)
        changed = change[strip] > least
        before, after = photo[strip][changed].astype(np.float32), pixels[strip][changed].astype(np.float32)
        misses, shares = np.stack([_blend(before, after, paint) for _, paint in _PAINTS], axis=1)
        best[strip][changed] = misses.argmin(axis=0) + 1
        usual = misses[:_USUAL_PAINTS].argmin(axis=0), np.arange(len(before))
        best_usual[strip][changed] = (usual[0] + 1) * (misses[usual] < 2 * _SAME_COLOUR)
        opacity[strip][changed] = shares[usual] * 255
    # Along the edges of green and blue, JPEG smears the paint and invents other colours.
    # Real paint is about as strong as its neighbours, and is wider than an edge if faint or unusual.
    window = np.ones((5, 5), np.uint8)
    best_usual[opacity < cv2.dilate(opacity, window) // 2] = 0
    thin = cv2.morphologyEx(best_usual, cv2.MORPH_OPEN, window[:3, :3]) == 0
    best_usual[thin & (change < 2.5 * _SAME_COLOUR)] = 0
    wide = (cv2.erode(best, window) == cv2.dilate(best, window)) & (best > _USUAL_PAINTS)
    unusual = cv2.dilate(best * wide, window)
    indices = np.where(unusual, unusual, best_usual)
    bare = indices == 0
    if np.count_nonzero(bare & (change < _SAME_COLOUR / 2)) < 0.75 * np.count_nonzero(bare):
        return None
    return Regions((UNMARKED, *(name for name, _ in _PAINTS)), indices)


def _blend(before: Array, after: Array, paint: tuple[int, int, int]) -> tuple[Array, Array]:
    """How far each pixel is from the nearest blend of the photo with this paint, and that blend's opacity."""
    towards = np.array(paint, np.float32) - before
    opacity = np.clip(((after - before) * towards).sum(axis=1) / ((towards**2).sum(axis=1) + 1), 0, 1)
    return np.linalg.norm(before + opacity[:, None] * towards - after, axis=1), opacity


def _colour_name(colour: Array, slack: int = 20) -> str:
    red, green, blue = (round(float(level)) for level in colour)
    top, spread = max(red, green, blue), round(float(np.ptp(colour)))
    if top <= slack:
        return BLACK
    if spread <= slack:
        return "white" if top >= 255 - slack else str(top)
    hue = colorsys.rgb_to_hsv(red, green, blue)[0] * 360
    if spread >= max(80, top / 2):
        for name, middle, reach, dimmest in (
            ("green", 122, 38, 100),
            ("blue", 228, 32, 100),
            ("yellow", 58, 10, 200),
            ("red", 0, 12, 200),
        ):
            if abs((hue - middle + 180) % 360 - 180) <= reach and top >= dimmest:
                return name
    return f"#{red:02x}{green:02x}{blue:02x}"
