"""The public data sets, read straight from their folders."""

import argparse
import csv
from pathlib import Path

from tongue_core.domain.arrays import Mask, Rgb
from tongue_core.domain.classes import Label
from tongue_core.domain.examples import FOLDS, Picture, RegionExample
from tongue_core.formats.photos import decode_photo
from tongue_core.runtime.cache import ArrayCache
from tongue_core.study.photos import content_hash


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds dorsum/, lesions/ and the other sets")
    parser.add_argument("--cache", type=lambda folder: ArrayCache(Path(folder)), default=ArrayCache(None))
    return parser


def read_photo(path: Path) -> Rgb:
    return decode_photo(path.read_bytes(), path.name)


def keyed(pixels: Rgb) -> Picture:
    return Picture.of(pixels, content_hash(pixels.tobytes()))


def table(folder: Path, side: str) -> list[dict[str, str]]:
    with (folder / "photos.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["split"] == side]


def dorsum(data: Path, side: str) -> list[tuple[Rgb, Mask]]:
    """One photo a patient."""
    pairs = []
    for row in table(data / "dorsum", side):
        colours = read_photo((data / "dorsum" / "labels" / row["file"]).with_suffix(".png")) > 127
        mask = colours[..., 1] * Label.NORMAL + colours[..., 2] * Label.ABNORMAL
        pairs.append((read_photo(data / "dorsum" / "photos" / row["file"]), mask.astype("uint8")))
    return pairs


def region_examples(pairs: list[tuple[Rgb, Mask]]) -> list[RegionExample]:
    return [
        RegionExample(keyed(pixels), number, number % FOLDS, False, mask.copy)
        for number, (pixels, mask) in enumerate(pairs)
    ]
