"""Prediction and training times as ratios to B, and peak memory. Run it on a quiet computer.

Set TONGUEMAP_PRECISION=float32 for the path that x86 CPUs without bfloat16 take, and
TONGUEMAP_RUNTIME=tensorflow for that of all others.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.baseline import measure_b, median_seconds, report
from benchmarks.commands import measure
from benchmarks.data import arguments, read_photo, table
from tongue_core.domain.arrays import resize
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.jobs import predicting
from tongue_core.reporting.photo_answers import PhotoAnswer, undecoded_picture
from tongue_core.runtime import worker
from tongue_core.study.conditions import TRAINING_SIDE
from tongue_core.study.models import Model, get_model
from tongue_core.study.photos import select_photos
from tongue_core.study.store import Study


def report_command(name: str, b: float, *words: object) -> None:
    cost = measure("tongue_core", *words)
    report(f"{name} (peak {cost.gigabytes:.2f} GB)", cost.seconds, b)


def warm_median(answer: Callable[[bytes], object], files: list[bytes]) -> float:
    answer(files[0])
    remaining = iter(files[1:])
    return median_seconds(lambda: answer(next(remaining)), len(files) - 1)


def region_answer(study: Study, model: predicting.AnyModel, close_look: bool, data: bytes) -> object:
    return worker.call(predicting.predict_file, study, model, data, "photo", close_look=close_look)


def answer_with_overlay(study: Study, model: Model, data: bytes) -> object:
    answer, grad_cam = worker.call(predicting.explain_file, study, model, data, "photo")
    return encode_jpeg(PhotoAnswer("photo", model, answer, undecoded_picture(data, "photo"), grad_cam).draw())


def main(data: Path, scratch: Path) -> None:
    dorsum, regions, screening = data / "dorsum", scratch / "regions", scratch / "screening"
    measure(
        "tongue_core",
        "import",
        regions,
        dorsum / "photos",
        "--table",
        dorsum / "photos.csv",
        "--labels",
        dorsum / "labels",
    )
    measure(
        "tongue_core", "import", screening, data / "screening", "--table", data / "screening" / "photos.csv"
    )
    b = measure_b()

    study = Study.open(regions)
    report_command("Training on 80 photos, cold", b, "train", regions, "regions", "--name", "cold")
    shutil.rmtree(regions / "cache" / select_photos(study, TRAINING_SIDE)[0].sha256)
    report_command("Training after one more photo", b, "train", regions, "regions", "--name", "dense")
    report_command(
        "Training screening on 296 photos, cold", b, "train", screening, "screening", "--name", "probe"
    )

    paths = [dorsum / "photos" / row["file"] for row in table(dorsum, "test")]
    files = [path.read_bytes() for path in paths]
    large = [encode_jpeg(resize(read_photo(path), 4000, 6000)) for path in paths[:6]]
    mapping = partial(region_answer, study, get_model(study, "dense"), False)
    report("Warm point map, decoding included", warm_median(mapping, files), b)
    report("The same at 24 megapixels", warm_median(mapping, large), b)
    whole = partial(region_answer, study, get_model(study, "dense"), True)
    report("The whole answer, with its close looks", warm_median(whole, files), b)
    mouths = [path.read_bytes() for path in sorted((data / "lesions").glob("*.jpg"))]
    finding = partial(region_answer, study, predicting.FINDER, True)
    report("The finder's whole answer on lesions", warm_median(finding, mouths), b)
    study = Study.open(screening)
    explaining = partial(answer_with_overlay, study, get_model(study, "probe"))
    report("Warm screening answer with its overlay", warm_median(explaining, files), b)
    largest = max(child.memory_info().rss for child in psutil.Process().children())
    print(f"The answering process: {largest / 1e9:.2f} GB")
    print("Again, to show how steady the computer was:")
    measure_b()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(arguments(__doc__).parse_args().data, Path(folder))
