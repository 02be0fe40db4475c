"""Asking the worker for help with a photo, without ever holding up a save."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tongue_core.domain.arrays import Mask, fitted_shape
from tongue_core.domain.strokes import Entry, paint
from tongue_core.errors import TongueMapError
from tongue_core.jobs import suggesting
from tongue_core.runtime import worker
from tongue_core.study import labelling
from tongue_core.study.photos import Photo
from tongue_core.study.readings import Reading, load_log
from tongue_core.study.store import Study
from tongue_ui.label.wire import Json, proposal_json

PAINTED_LONG_SIDE = 256
OUTLINE_PATIENCE_SECONDS = 5

_warmer = ThreadPoolExecutor(1, "warm-up")
_checker = ThreadPoolExecutor(1, "outline")


def warm_up(study: Study, photo: Photo) -> None:
    """A failure here is told when the reader asks for help."""
    _warmer.submit(worker.call, suggesting.warm_up, study, photo.id)


def small_mask(log: list[Entry], photo: Photo) -> Mask:
    shape = photo.height, photo.width
    return paint(log, shape, fitted_shape(*shape, PAINTED_LONG_SIDE))


def outline(study: Study, reading: Reading) -> Json:
    return _shown(study, reading, worker.call(suggesting.propose_outline, study, reading.photo_id))


def suggestion(study: Study, reading: Reading, photo: Photo, use_model: bool) -> Json:
    use_model = use_model and not labelling.sent_back_comments(study, reading)
    painted = small_mask(load_log(study, reading), photo)
    return _shown(study, reading, worker.call(suggesting.suggest, study, photo.id, painted, use_model))


def tongue_if_known(study: Study, photo: Photo) -> Mask | None:
    """The outline, to check a reading against. Finishing does not wait for a download or fail without one."""
    with suppress(TongueMapError, RuntimeError, TimeoutError):
        asked = _checker.submit(worker.call, suggesting.propose_outline, study, photo.id)
        return asked.result(OUTLINE_PATIENCE_SECONDS).mask
    return None


def _shown(study: Study, reading: Reading, proposal: suggesting.Proposal) -> Json:
    labelling.note_help(study, reading, proposal.source)
    return {"entry": proposal_json(proposal.mask, proposal.source), "doubt": proposal.doubt}
