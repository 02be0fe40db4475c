"""A model's answers. These functions run networks, so a page calls them through `worker.call`."""

from functools import lru_cache, partial
from typing import Any

from tongue_core.domain.answers import Answer, ScreeningAnswer
from tongue_core.domain.arrays import Array
from tongue_core.domain.examples import Picture
from tongue_core.formats.photos import decode_photo, photo_shape
from tongue_core.jobs.registry import method_module
from tongue_core.runtime.cache import NO_CACHE
from tongue_core.study.models import Model, get_model, load_parameters
from tongue_core.study.photos import content_hash, find_photo, get_photo, picture_of
from tongue_core.study.store import Study
from tongue_core.study.stored_answers import load_answer, mark_shown, save_answer


def load_model(study: Study, model: Model) -> Any:
    """What the method's `load` gives, kept warm."""
    return _loaded(study, model.name, model.id, model.sha256)


def predict_photo(study: Study, model: Model, photo_id: int) -> Answer:
    """The answer for one of the study's photos, computed once and stored. Nothing is marked as shown."""
    if stored := load_answer(study, model, photo_id):
        return stored
    prediction = load_model(study, model).predict(picture_of(study, get_photo(study, photo_id)), study.cache)
    save_answer(study, model, photo_id, prediction)
    # Give what was stored, so that the first answer equals every later one.
    return load_answer(study, model, photo_id) or prediction


def picture_from_file(data: bytes, name: str) -> Picture:
    """A photo from outside the study. It has no key, so nothing of it is cached."""
    return Picture("", *photo_shape(data, name), lru_cache(maxsize=1)(partial(decode_photo, data, name)))


def predict_file(study: Study, model: Model, data: bytes, name: str) -> Answer:
    """The answer for any photo file, to be shown. No answer is stored."""
    note_shown(study, data)
    return load_model(study, model).predict(picture_from_file(data, name), NO_CACHE)


def explain_file(
    study: Study, model: Model, data: bytes, name: str
) -> tuple[ScreeningAnswer, dict[str, Array]]:
    """A screening model's answer, to be shown, and a Grad-CAM map for each class."""
    note_shown(study, data)
    return load_model(study, model).explain(picture_from_file(data, name), NO_CACHE)


def explain_photo(study: Study, model: Model, photo_id: int) -> tuple[ScreeningAnswer, dict[str, Array]]:
    """The same for one of the study's photos. Nothing is marked as shown."""
    return load_model(study, model).explain(picture_of(study, get_photo(study, photo_id)), study.cache)


def note_shown(study: Study, data: bytes) -> None:
    """A file from outside may be one of the study's own photos, whose labels then stop being blind."""
    if photo := find_photo(study, content_hash(data)):
        mark_shown(study, [photo.id])


@lru_cache(maxsize=4)
def _loaded(study: Study, name: str, *_identity: object) -> Any:
    model = get_model(study, name)
    return method_module(model.kind, model.method).load(load_parameters(study, model))
