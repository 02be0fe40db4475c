"""Import, training, prediction and pages on a generated study of any size.

python -m benchmarks.scale build FOLDER PHOTOS
python -m benchmarks.scale pages FOLDER...

The photos are small, but for a few of 24 megapixels. Stand-in features of the real size take the
place of the network, whose time a photo does not depend on the study.
"""

import statistics
import sys
import time
from pathlib import Path
from urllib.parse import urljoin

import cv2
import numpy as np

from benchmarks.commands import measure
from tongue_core.arrays import Array, Rgb, resize, resize_mask
from tongue_core.examples import Diagnoses
from tongue_core.formats import label_pictures
from tongue_core.formats.encoding import encode_jpeg
from tongue_core.formats.spreadsheet import csv_bytes
from tongue_core.networks import features
from tongue_core.study.store import Study

SHAPE, LARGE_SHAPE, LARGE_EVERY = (120, 160), (4000, 6000), 500
PAGES = ("", "photos", "label", "agreement", "train", "point_map", "screening", "review", "metrics", "study")
_PROJECTION = np.random.default_rng(0).standard_normal((len(features.BLOCKS), 3, 384), np.float32)


def stand_in_tokens(view: Rgb) -> Array:
    colours = resize(view, features.SIDE, features.SIDE).reshape(-1, 3).astype(np.float32) / 64 - 2
    return np.vstack([colours.mean(axis=0), colours]) @ _PROJECTION


def generate(folder: Path, count: int) -> None:
    """Two photos a patient, all diagnosed, and nine in ten painted."""
    random, rows = np.random.default_rng(0), []
    for shelf in ("photos", "labels"):
        (folder / shelf).mkdir(parents=True)
    for number in range(count):
        mask, diagnosis = np.zeros(SHAPE, np.uint8), number // 2 % 4
        cv2.ellipse(mask, ((80, 60), random.uniform(70, 115, 2).tolist(), 0), 1, cv2.FILLED)
        cv2.circle(mask, random.integers(45, 80, 2).tolist(), 6 * (3 - diagnosis), 2, cv2.FILLED)
        light = cv2.resize(random.uniform(0.7, 1.1, (14, 18)), SHAPE[::-1], interpolation=cv2.INTER_CUBIC)
        pixels = np.array([(150, 110, 80), (215, 125, 130), (235, 215, 210)])[mask] * light[..., None]
        shape = SHAPE if (number + 1) % LARGE_EVERY else LARGE_SHAPE
        (folder / "photos" / f"{number}.jpg").write_bytes(
            encode_jpeg(resize(pixels.clip(0, 255).astype(np.uint8), *shape))
        )
        if number % 10:
            (folder / "labels" / f"{number}.png").write_bytes(label_pictures.write(resize_mask(mask, *shape)))
        rows.append((f"{number}.jpg", f"P{number // 2}", Diagnoses().classes[diagnosis]))
    (folder / "photos.csv").write_bytes(csv_bytes(("file", "patient", "diagnosis"), rows))


def build(folder: Path, count: int) -> None:
    generate(folder, count)
    study, photos = folder / "study", folder / "photos"
    for title, *words in (
        ("import", "import", study, photos, "--table", folder / "photos.csv", "--labels", folder / "labels"),
        ("train regions", "train", study, "regions", "--name", "regions"),
        ("train screening", "train", study, "screening", "--name", "screening"),
        ("evaluate regions", "evaluate", study, "regions"),
        ("score out of fold", "evaluate", study, "regions", "--out-of-fold"),
        ("score screening out of fold", "evaluate", study, "screening", "--out-of-fold"),
        ("predict every photo", "predict", study, "regions", photos, "--out", folder / "answers"),
    ):
        cost = measure("benchmarks.scale", "tonguemap", *words)
        print(
            f"{count} photos, {title}: {cost.processor_seconds:.0f} processor s, {cost.gigabytes:.2f} GB",
            flush=True,
        )


def time_pages(folder: Path) -> None:
    from scripts.browser import label_page

    study = Study.open(folder / "study")
    with label_page(study) as tab:
        for name in PAGES:
            times = []
            for _ in range(4):
                started = time.perf_counter()
                tab.goto(urljoin(tab.url, f"/{name}"))
                tab.locator(
                    '#desk[aria-busy="false"][data-photo]' if name == "label" else "h1"
                ).first.wait_for()
                tab.wait_for_selector('[data-test-script-state="notRunning"]')
                times.append(time.perf_counter() - started)
            print(f"{folder.name}, {name or 'home'}: {statistics.median(times[1:]):.2f} s", flush=True)


if __name__ == "__main__":
    action, *given = sys.argv[1:]
    if action == "build":
        build(Path(given[0]), int(given[1]))
    elif action == "pages":
        for path in given:
            time_pages(Path(path))
    else:
        from tongue_core.cli import main

        features.tokens_of = stand_in_tokens
        main(given)
