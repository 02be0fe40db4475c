"""Private folders for work in progress. One that a killed process left is removed by the next."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tongue_core.runtime.files import PARTIAL_SUFFIX, private_folder
from tongue_core.runtime.locks import file_lock, is_locked

_PREFIX = "tonguemap-"
_LOCK = "in use"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder below `parent`, from which a finished file can be renamed into place."""
    remove_abandoned(parent)
    outer = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, _PREFIX, private_folder(parent)))
    try:
        with file_lock(outer / _LOCK):
            yield private_folder(outer / "work")
    finally:
        shutil.rmtree(outer, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    # The inner folder is made under the lock, so one that is only just beginning is never taken.
    for work in parent.glob(f"{_PREFIX}*{PARTIAL_SUFFIX}/work"):
        if not is_locked(work.parent / _LOCK):
            shutil.rmtree(work.parent, ignore_errors=True)
