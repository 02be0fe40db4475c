"""Help for a reader. All but `refresh_when_due` run networks, so a page calls them through `worker.call`."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tongue_core.domain.arrays import Array, Mask, fitted_shape
from tongue_core.domain.classes import Label
from tongue_core.domain.progress import Progress, silent
from tongue_core.errors import TongueMapError
from tongue_core.jobs import training
from tongue_core.jobs.predicting import load_model
from tongue_core.methods import outline, suggestion
from tongue_core.methods.regions.likeness import likeness
from tongue_core.networks.features import cached_tokens, patch_features
from tongue_core.study import background, models
from tongue_core.study.models import SUGGESTIONS, Kind, Model
from tongue_core.study.photos import get_photo, picture_of
from tongue_core.study.readings import count_revisions
from tongue_core.study.splits import DEFAULT_SPLIT, seeded_rank
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import mark_shown
from tongue_core.study.training_sets import FEWEST_PATIENTS, count_training_photos

JOBS = "suggestions"
MOST_PHOTOS = 200
REFRESH_AFTER_GROWTH = 0.1
_TRIED_AT = "suggestions_tried_at"


@dataclass(frozen=True)
class Proposal:
    mask: Mask
    """Stretched over the photo."""
    source: str
    """`outline`, `strokes` or `model`."""
    doubt: str | None = None


def warm_up(study: Study, photo_id: int) -> None:
    """Compute the photo's features before the reader needs them."""
    cached_tokens(picture_of(study, get_photo(study, photo_id)), study.cache)


def propose_outline(study: Study, photo_id: int) -> Proposal:
    """Normal on the tongue, and unpainted elsewhere."""
    found = outline.find_outline(picture_of(study, get_photo(study, photo_id)), study.cache)
    mask = np.where(found.tongue, np.uint8(Label.NORMAL), np.uint8(Label.UNPAINTED))
    return Proposal(mask, "outline", found.reason or found.doubt)


def suggest(study: Study, photo_id: int, painted: Mask, use_study_model: bool) -> Proposal:
    """Labels for the whole photo that agree with what is `painted` so far."""
    photo = get_photo(study, photo_id)
    model = suggesting_model(study) if use_study_model else None
    if model:
        mark_shown(study, [photo_id])
    scores, alike, doubt = _starting_point(study, photo_id, photo.sha256, model and (model.name, model.id))
    spread = suggestion.AFTER_A_MODEL if model else suggestion.FROM_STROKES
    shape = fitted_shape(photo.height, photo.width, outline.LONG_SIDE)
    mask = suggestion.follow_strokes(scores, alike, painted, spread, shape)
    return Proposal(mask, "model" if model else "strokes", doubt)


def suggesting_model(study: Study) -> Model | None:
    """The newest dense model that has seen no test patient, whether a user trained it or a refresh did."""
    return models.newest_model(study, "dense", DEFAULT_SPLIT)


def refresh_when_due(study: Study) -> None:
    """Start a refresh once the finished readings have grown by a tenth since the last."""
    finished = count_revisions(study)
    if finished <= study.setting(_TRIED_AT, 0) * (1 + REFRESH_AFTER_GROWTH):
        return
    if count_training_photos(study, Kind.REGIONS) >= FEWEST_PATIENTS:
        for job in background.list_jobs(study, JOBS):
            if job.state is not background.State.RUNNING:
                background.dismiss(study, job)
        background.start(study, "Refreshing the suggestions", JOBS, refresh)


@background.task
def refresh(study: Study, *, progress: Progress = silent) -> str:
    study.set_setting(_TRIED_AT, count_revisions(study))
    try:
        seed = study.seed
        photos = sorted(
            training.training_photos(study, Kind.REGIONS), key=lambda photo: seeded_rank(seed, photo.id)
        )
        photos = photos[:MOST_PHOTOS]
        lessons = training.deal_folds(study, photos, Kind.REGIONS)
        examples = training.make_examples(study, Kind.REGIONS, photos, lessons)
        trained = training.fit(study, Kind.REGIONS, "dense", examples, progress)
    except TongueMapError as error:  # Too few labels is no fault here: suggestions go on from strokes.
        return str(error)
    with study.transaction():
        if earlier := models.find_model(study, SUGGESTIONS):
            models.delete_model(study, earlier)
        models.save_model(
            study, SUGGESTIONS, Kind.REGIONS, "dense", DEFAULT_SPLIT, trained.parameters, lessons
        )
    return "The suggestions are up to date."


@lru_cache(maxsize=2)
def _starting_point(
    study: Study, photo_id: int, _sha256: str, model: tuple[str, int] | None
) -> tuple[Array, Array, str | None]:
    """The scores before any stroke, the patches' likeness, and any doubt about the photo."""
    picture = picture_of(study, get_photo(study, photo_id))
    if model is None:
        found = outline.find_outline(picture, study.cache)
        alike = likeness(patch_features(cached_tokens(picture, study.cache)))
        return suggestion.starting_scores(found.tongue), alike, found.reason or found.doubt
    dense = load_model(study, models.get_model(study, model[0]))
    tokens, doubt = dense.gate.look(picture, study.cache)
    return dense.readout.adjusted(dense.scores(tokens)), likeness(patch_features(tokens)), doubt
