"""What is scored of each photo: a few numbers, computed once for a model, a photo and a ground truth."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from tongue_core.domain.answers import Answer, RegionAnswer, ScreeningAnswer
from tongue_core.domain.arrays import Array, Dots, fitted_shape, resize_mask
from tongue_core.domain.classes import CLASSES, Label
from tongue_core.domain.dots import grid_shape, mask_to_dots
from tongue_core.domain.progress import Progress, silent
from tongue_core.evaluation.samples import Sample, is_out_of_fold, sample_rows
from tongue_core.jobs.predicting import predict_photo
from tongue_core.metrics.lesions import SIZES, find_lesions
from tongue_core.metrics.regions import confidences, confusion
from tongue_core.study.background import task
from tongue_core.study.models import Kind, Model, get_model, lessons_of
from tongue_core.study.photos import Photo, get_photo, select_photos
from tongue_core.study.readings import load_mask
from tongue_core.study.splits import seeded_rank
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import load_answer
from tongue_core.study.training_sets import teaching

SCORED_LONG_SIDE = 1024
"""Pixels are scored at no more than this size, which is finer than any model's map."""
AVERAGE_MAP_PHOTOS = 200
RECORDS_A_WRITE = 25
SLACK_DOTS = 3
"""Added under the line when photos are ranked, so that one stray dot does not make the worst photo."""

Recorder = Callable[[Photo, int, Answer], Array]
"""Makes the record of a photo, the id of its ground truth and a prediction."""


def model_classes(model: Model) -> list[str]:
    return list(dict.fromkeys([*model.settings["classes"], *model.settings.get("unseen_classes", ())]))


def record_type(model: Model) -> np.dtype:
    """`baseline` is the trivial answer: the average map's confusion matrix, or the training frequencies."""
    fields: list[tuple[str, str, tuple[int, ...]]]
    if model.kind is Kind.REGIONS:
        fields = [(name, "<i4", (3, 3)) for name in ("dots", "pixels", "baseline")]
        # For each size of lesion: how many there are, and how many the dots and the pixel map found.
        fields += [("lesions", "<i4", (len(SIZES), 3)), ("confidence", "<f8", (3,)), ("doubt", "<f8", ())]
    else:
        fields = [(name, "<f8", (len(model_classes(model)),)) for name in ("probabilities", "baseline")]
        fields += [("risk", "<f8", ()), ("over_threshold", "?", ())]
    return np.dtype([*fields, ("turned_away", "?", ())])


def stored_records(study: Study, model: Model) -> dict[tuple[int, int], bytes]:
    rows = study.rows("SELECT photo_id, truth_id, record FROM records WHERE model_id = ?", (model.id,))
    return {(photo_id, truth_id): record for photo_id, truth_id, record in rows}


@task
def score_photos(study: Study, model_name: str, sample: str, *, progress: Progress = silent) -> str:
    """Make the records that a sample lacks. This runs the model for any photo with no stored answer."""
    model = get_model(study, model_name)
    out_of_fold, stored = is_out_of_fold(study, model, Sample(sample)), stored_records(study, model)
    wanted = sample_rows(study, model, Sample(sample))[:, [0, 2]].tolist()
    missing = [(photo_id, truth_id) for photo_id, truth_id in wanted if (photo_id, truth_id) not in stored]
    if missing:
        record = recorder(study, model)
    for start in range(0, len(missing), RECORDS_A_WRITE):
        made = []
        for done, (photo_id, truth_id) in enumerate(missing[start : start + RECORDS_A_WRITE], start):
            progress(done / len(missing), f"Scoring photo {done + 1} of {len(missing)}")
            prediction = load_answer(study, model, photo_id, out_of_fold=out_of_fold)
            numbers = record(
                get_photo(study, photo_id), truth_id, prediction or predict_photo(study, model, photo_id)
            )
            made.append((model.id, truth_id, numbers.tobytes(), photo_id))
        with study.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO records SELECT ?, id, ?, ? FROM photos WHERE id = ?", made)
    return "The scores are up to date."


def recorder(study: Study, model: Model) -> Recorder:
    taught = {lesson.photo_id: lesson.truth_id for lesson in lessons_of(study, model) if lesson.truth_id} or {
        photo.id: getattr(photo, model.kind.truth_column)
        for photo in select_photos(study, teaching(study, model.kind, model.split), split=model.split)
    }
    if model.kind is Kind.SCREENING:
        diagnoses = dict(map(tuple, study.rows("SELECT id, diagnosis FROM diagnoses")))
        counts = Counter(diagnoses[truth_id] for truth_id in taught.values())
        frequencies = np.array([counts[name] for name in model_classes(model)]) / max(1, counts.total())
        return partial(_screening_record, model, frequencies)
    seed = model.settings.get("seed", 0)
    chosen = sorted(taught, key=lambda photo_id: seeded_rank(seed, photo_id))[:AVERAGE_MAP_PHOTOS]
    photos = [get_photo(study, photo_id) for photo_id in chosen]
    maps = [(photo.patient_id, _truth_dots(study, photo, taught[photo.id])) for photo in photos]
    return partial(_region_record, study, model, maps)


def _screening_record(
    model: Model, frequencies: Array, _photo: Photo, _truth_id: int, answer: Answer
) -> Array:
    assert isinstance(answer, ScreeningAnswer)
    probabilities = [answer.probabilities.get(name, 0.0) for name in model_classes(model)]
    decision = answer.referral_score, answer.over_threshold, answer.reason is not None
    return np.array((probabilities, frequencies, *decision), record_type(model))


def _region_record(
    study: Study, model: Model, maps: list[tuple[int, Dots]], photo: Photo, truth_id: int, answer: Answer
) -> Array:
    assert isinstance(answer, RegionAnswer)
    mask = load_mask(study, truth_id)
    dots, shape = mask_to_dots(mask), fitted_shape(photo.height, photo.width, SCORED_LONG_SIDE)
    mask, pixels = resize_mask(mask, *shape), answer.pixels(*shape)
    record = np.zeros((), record_type(model))
    record["dots"], record["pixels"] = confusion(dots, answer.dots), confusion(mask, pixels)
    others = [theirs for patient_id, theirs in maps if patient_id != photo.patient_id]
    record["baseline"] = confusion(dots, _average_map(others, grid_shape(photo.height, photo.width)))
    for lesion in find_lesions(mask, pixels, answer.dots):
        record["lesions"][list(SIZES).index(lesion.size)] += (1, lesion.found_by_dots, lesion.found_by_pixels)
    record["confidence"] = confidences(dots, answer.dot_probabilities)
    record["doubt"] = _doubt(dots, answer)
    record["turned_away"] = answer.reason is not None
    return record


def _truth_dots(study: Study, photo: Photo, revision_id: int) -> Dots:
    return study.cache.get(
        photo.sha256, f"dots-of-revision-{revision_id}", lambda: mask_to_dots(load_mask(study, revision_id))
    )


def _average_map(maps: list[Dots], shape: tuple[int, int]) -> Dots:
    """The commonest class at each dot."""
    stack = np.array([dots if dots.shape == shape else resize_mask(dots, *shape) for dots in maps])
    votes = [(stack.reshape(-1, *shape) == label).sum(axis=0) for label in CLASSES]
    return np.argmax(votes, axis=0).astype(np.uint8)


def _doubt(truth: Dots, answer: RegionAnswer) -> float:
    """How firmly the model contradicts the label, as a share of the tongue."""
    scored = truth != Label.UNSURE
    probabilities = answer.dot_probabilities[scored]
    margins = probabilities.max(axis=1) - probabilities[np.arange(len(probabilities)), truth[scored]]
    tongue = np.count_nonzero(scored & ((truth != Label.OTHER) | (answer.dots != Label.OTHER)))
    return float(margins.sum() / (tongue + SLACK_DOTS))
