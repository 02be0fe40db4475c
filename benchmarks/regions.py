"""The default region method: worse cameras and both precisions on dorsum, and four folds of the lesions."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import arguments, dorsum, keyed, read_photo, region_examples
from tongue_core.domain.arrays import Mask, Rgb, resize, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.progress import silent
from tongue_core.methods.regions import dense
from tongue_core.metrics.intervals import mean
from tongue_core.metrics.regions import confusion, false_alarms, photo_ious
from tongue_core.networks import dinov2, features
from tongue_core.networks.openvino_runtime import uses_bfloat16
from tongue_core.runtime.cache import ArrayCache

LESION_GRID = 32
LESION_FOLDS = 4
CAMERAS: dict[str, Callable[[Rgb], Rgb]] = {
    "As taken": lambda pixels: pixels,
    "Darkened to 50%": lambda pixels: pixels // 2,
    "Warm cast": lambda pixels: (pixels * [1.15, 1, 0.75]).clip(0, 255).astype(np.uint8),
    "Cold cast": lambda pixels: (pixels * [0.8, 1, 1.2]).clip(0, 255).astype(np.uint8),
    "Half resolution": lambda pixels: resize(pixels, pixels.shape[0] // 2, pixels.shape[1] // 2),
}


def trained_on(pairs: list[tuple[Rgb, Mask]], cache: ArrayCache) -> dense.DenseModel:
    return dense.load(dense.train(region_examples(pairs), cache=cache, progress=silent, seed=0).parameters)


def lesions(data: Path) -> list[tuple[Rgb, Mask]]:
    pairs = []
    entries = json.loads((data / "lesions" / "via_regions.json").read_bytes()).values()
    for entry in sorted(entries, key=lambda entry: entry["filename"]):
        pixels = read_photo(data / "lesions" / entry["filename"])
        mask = np.zeros(pixels.shape[:2], np.uint8)
        for shape in (region["shape_attributes"] for region in entry["regions"]):
            cv2.fillPoly(
                mask, [np.column_stack([shape["all_points_x"], shape["all_points_y"]])], Label.ABNORMAL
            )
        pairs.append((pixels, mask))
    return pairs


def score_cameras(model: dense.DenseModel, pairs: list[tuple[Rgb, Mask]], cache: ArrayCache) -> None:
    for title, camera in CAMERAS.items():
        answers = [model.predict(keyed(camera(pixels)), cache) for pixels, _ in pairs]
        matrices = np.array(
            [confusion(mask_to_dots(mask), one.dots) for (_, mask), one in zip(pairs, answers, strict=True)]
        )
        iou = mean(photo_ious(matrices, Label.ABNORMAL), range(len(pairs))).estimate()
        alarms, refused = (
            false_alarms(matrices, Label.ABNORMAL).sum(),
            sum(bool(one.reason) for one in answers),
        )
        print(
            f"{title}: abnormal IoU {iou.text('.3f')}, {alarms} false alarms, {refused} turned away",
            flush=True,
        )


def compare_precisions(model: dense.DenseModel, pairs: list[tuple[Rgb, Mask]]) -> None:
    differing = []
    for pixels, mask in pairs:
        prepared = dinov2.prepare(pixels, features.SIZE)
        states = [dinov2.normed_tokens(prepared, features.BLOCKS, bfloat16=low) for low in (True, False)]
        scores = [model.scores(each) for each in states]
        fast, exact = (
            model.readout.prediction(each, mask.shape[0], mask.shape[1], None).dots for each in scores
        )
        differing.append((fast != exact).mean())
    print(f"Dots that differ between precisions: {np.mean(differing):.2%}, worst photo {max(differing):.2%}")


def score_lesions(pairs: list[tuple[Rgb, Mask]], cache: ArrayCache) -> None:
    matrices = []
    for fold in range(LESION_FOLDS):
        model = trained_on(
            [pair for number, pair in enumerate(pairs) if number % LESION_FOLDS != fold], cache
        )
        for pixels, mask in pairs[fold::LESION_FOLDS]:
            said = model.predict(keyed(pixels), cache).pixels(LESION_GRID, LESION_GRID)
            matrices.append(confusion(resize_mask(mask, LESION_GRID, LESION_GRID), said))
    iou = mean(photo_ious(np.array(matrices), Label.ABNORMAL), range(len(pairs))).estimate()
    print(f"Lesions, {LESION_FOLDS} folds: IoU {iou.text('.3f')}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    dorsum_model, test = (
        trained_on(dorsum(options.data, "train"), options.cache),
        dorsum(options.data, "test"),
    )
    score_cameras(dorsum_model, test, options.cache)
    if uses_bfloat16():
        compare_precisions(dorsum_model, test)
    score_lesions(lesions(options.data), options.cache)
