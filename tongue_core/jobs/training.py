"""Training a model on a study's training patients."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tongue_core.domain.answers import Parameters, Trained
from tongue_core.domain.examples import FOLDS, RegionExample, ScreeningExample
from tongue_core.domain.progress import Progress, part, silent
from tongue_core.errors import TongueMapError
from tongue_core.jobs.registry import DEFAULT_METHODS, method_module
from tongue_core.study import models
from tongue_core.study.background import job_folder, task
from tongue_core.study.diagnoses import study_diagnoses
from tongue_core.study.models import Kind, Model, TrainingPhoto
from tongue_core.study.near_copies import near_copy_circles, settle_sides
from tongue_core.study.photos import Photo, content_hash, picture_of, select_photos
from tongue_core.study.readings import load_mask
from tongue_core.study.splits import DEFAULT_SPLIT, Side, require_split, seeded_rank
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import pack, save_packed

FEWEST_PATIENTS = 3
VALIDATION_SHARE = 0.3
RECORDED_VERSIONS = ("tensorflow", "keras", "numpy", "scikit-learn", "opencv-python-headless")


def training_filter(kind: Kind) -> str:
    """The `where` for the photos that a model of this kind may learn from."""
    return f"side != 'test' AND excluded IS NULL AND photos.{kind.truth_column} IS NOT NULL"


def training_photos(study: Study, kind: Kind, split: str = DEFAULT_SPLIT) -> list[Photo]:
    require_split(study, split)
    settle_sides(study)
    photos = select_photos(study, training_filter(kind), split=split)
    patients = len({photo.patient_id for photo in photos})
    if patients < FEWEST_PATIENTS:
        needed = "a finished reading" if kind is Kind.REGIONS else "a diagnosis"
        raise TongueMapError(
            f"Training needs at least {FEWEST_PATIENTS} training patients with {needed}, "
            f"and the study has {patients}: label more photos first."
        )
    return photos


def deal_folds(study: Study, photos: Sequence[Photo], kind: Kind) -> list[TrainingPhoto]:
    """Deal the patients, sorted by diagnosis and then shuffled, into folds and a validation share.

    Patients who share a near copy are dealt together.
    """
    seed, circles = study.seed, near_copy_circles(study)
    firsts: dict[int, Photo] = {}
    for photo in sorted(photos, key=lambda photo: photo.diagnosis or "", reverse=True):
        firsts.setdefault(circles.get(photo.patient_id, photo.patient_id), photo)
    order = sorted(
        firsts, key=lambda circle: (firsts[circle].diagnosis or "", seeded_rank(seed, firsts[circle].patient))
    )
    turns = {circle: turn for turn, circle in enumerate(order)}
    if len(turns) < 2:
        raise TongueMapError("The training photos are all copies of one another: add other patients' photos.")
    stated = len({photo.side for photo in photos}) > 1

    def lesson(photo: Photo) -> TrainingPhoto:
        circle = circles.get(photo.patient_id, photo.patient_id)
        turn = turns[circle]
        dealt = round((turn + 1) * VALIDATION_SHARE) > round(turn * VALIDATION_SHARE)
        validation = firsts[circle].side is Side.VALIDATION if stated else dealt
        return TrainingPhoto(
            photo.id, photo.patient_id, getattr(photo, kind.truth_column), turn % FOLDS, validation
        )

    return [lesson(photo) for photo in photos]


def make_examples(
    study: Study, kind: Kind, photos: Sequence[Photo], lessons: Sequence[TrainingPhoto]
) -> list[Any]:
    """`RegionExample`s or `ScreeningExample`s, by kind."""
    examples: list[Any] = []
    for photo, lesson in zip(photos, lessons, strict=True):
        shared = (picture_of(study, photo), lesson.patient_id, lesson.fold, lesson.validation)
        if kind is Kind.REGIONS:
            examples.append(RegionExample(*shared, partial(load_mask, study, lesson.truth_id)))
        else:
            examples.append(ScreeningExample(*shared, str(photo.diagnosis)))
    return examples


def fit(
    study: Study, kind: Kind, method: str, examples: Sequence[Any], progress: Progress, **options: Any
) -> Trained:
    """Run a method on examples from this study, and keep nothing."""
    classes = [study_diagnoses(study)] if kind is Kind.SCREENING else []
    module = method_module(kind, method)
    return module.train(examples, *classes, cache=study.cache, progress=progress, seed=study.seed, **options)


def train(
    study: Study,
    kind: Kind | str,
    name: str,
    *,
    method: str | None = None,
    split: str = DEFAULT_SPLIT,
    progress: Progress = silent,
    checkpoints: Path | None = None,
    **options: Any,
) -> Model:
    """Train and save a model, with its out-of-fold answers. `options` go to the method."""
    kind, name = Kind(kind), models.check_name(name)
    method = method or DEFAULT_METHODS[kind]
    photos = training_photos(study, kind, split)
    lessons = deal_folds(study, photos, kind)
    examples = make_examples(study, kind, photos, lessons)
    trained = fit(study, kind, method, examples, part(progress, 0, 0.98), checkpoints=checkpoints, **options)
    progress(0.98, "Saving the model")
    record = {
        "seed": study.seed,
        "options": options,
        "photos": len(photos),
        "patients": len({photo.patient_id for photo in photos}),
        "versions": {package: version(package) for package in RECORDED_VERSIONS},
    }
    parameters = Parameters(trained.parameters.arrays, {**trained.parameters.settings, **record})
    # Packed before the write lock is taken, which holds up every reader's strokes.
    answers = {
        photo.id: pack(trained.out_of_fold[photo.sha256])
        for photo in photos
        if photo.sha256 in trained.out_of_fold
    }
    with study.transaction():
        model = models.save_model(study, name, kind, method, split, parameters, lessons)
        save_packed(study, model, answers, out_of_fold=True)
    return model


@task
def training_job(study: Study, *, progress: Progress, checkpoints: Path, **arguments: Any) -> str:
    """`train` as a job."""
    return describe(train(study, progress=progress, checkpoints=checkpoints, **arguments))


def describe(model: Model) -> str:
    return (
        f"Trained {model.name} on {model.settings['photos']} photos of {model.settings['patients']} patients."
    )


@contextmanager
def command_checkpoints(study: Study, name: str) -> Iterator[Path]:
    """A checkpoint folder for training outside a job. It is kept only if the training does not end."""
    folder = job_folder(study, f"command-{content_hash(name.encode())[:12]}")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
