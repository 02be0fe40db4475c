"""Keeping long work and erasure apart, whichever processes they run in.

Work holds the study with a file lock of its own. An erasure closes the gate to new holds, and waits for
those that exist, whose work stops at its next report of progress. A lock ends with its process.
"""

import functools
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock, Timeout

from tongue_core.domain.progress import CurvePoint, Progress, silent
from tongue_core.errors import Cancelled, TongueMapError
from tongue_core.runtime.files import private_folder
from tongue_core.study.store import Study

LOCKS = "locks"
SECONDS_TO_WAIT = 120

Work = TypeVar("Work", bound=Callable[..., object])
_own_holds: ContextVar[tuple[Path, ...]] = ContextVar("holds", default=())


@contextmanager
def holding(study: Study, progress: Progress = silent) -> Iterator[Progress]:
    """No erasure happens inside. The progress that it gives raises `Cancelled` while one is waiting."""
    stop = study.folder / LOCKS / "stop"

    def stoppable(fraction: float, message: str, point: CurvePoint | None = None) -> None:
        if stop.exists() and is_locked(_gate(study).lock_file):
            raise Cancelled("It was stopped, because a patient or a photo was being erased: start it again.")
        progress(fraction, message, point)

    with ExitStack() as held:
        if not any(path.parent == stop.parent for path in _own_holds.get()):
            path = stop.with_name(f"{uuid.uuid4().hex}.hold")
            # Where no lock can be written, nothing can be erased either.
            with suppress(OSError), _closed_gate(study):
                stop.unlink(missing_ok=True)
                held.callback(_remove, path)
                held.enter_context(file_lock(path))
                held.callback(_own_holds.reset, _own_holds.set((*_own_holds.get(), path)))
        yield stoppable


def holds_study(function: Work) -> Work:
    """Make `function(study, ..., *, progress)` run inside `holding`."""

    @functools.wraps(function)
    def held(study: Study, *arguments: Any, progress: Progress = silent, **options: Any) -> object:
        with holding(study, progress) as stoppable:
            return function(study, *arguments, progress=stoppable, **options)

    return cast(Work, held)


@contextmanager
def alone(study: Study) -> Iterator[None]:
    """Stop all work that holds the study, and let none start inside."""
    stop = study.folder / LOCKS / "stop"
    with _closed_gate(study):
        stop.touch(mode=0o600)
        try:
            deadline = time.monotonic() + SECONDS_TO_WAIT
            for path in set(stop.parent.glob("*.hold")) - set(_own_holds.get()):
                while is_locked(path):
                    if time.monotonic() > deadline:
                        raise TongueMapError(
                            "Nothing is erased yet, because other work on the study has not stopped: "
                            "end that work, and try again."
                        )
                    time.sleep(0.05)
                _remove(path)
            yield
        finally:
            stop.unlink(missing_ok=True)


def file_lock(path: Path | str, timeout: float = 0) -> FileLock:
    return FileLock(path, timeout=timeout, mode=0o600)


def is_locked(path: Path | str) -> bool:
    try:
        with file_lock(path):
            return False
    except Timeout:
        return True


def _gate(study: Study) -> FileLock:
    return file_lock(private_folder(study.folder / LOCKS) / "gate", SECONDS_TO_WAIT)


@contextmanager
def _closed_gate(study: Study) -> Iterator[None]:
    try:
        closed = _gate(study).acquire()
    except Timeout as error:
        raise TongueMapError("An erasure is still at work on the study: try again when it ends.") from error
    with closed:
        yield


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
