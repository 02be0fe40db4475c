"""Where things that leave a study are written: whole or not at all, and never over something else."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tongue_core.errors import TongueMapError
from tongue_core.runtime.files import PARTIAL_SUFFIX, atomic_file, private_folder, when_free
from tongue_core.study.store import Study


def outside(study: Study, destination: Path | str) -> Path:
    """A copy inside the study would outlive a patient's withdrawal."""
    path = Path(destination).expanduser().resolve()
    if path.is_relative_to(study.folder):
        raise TongueMapError(f"{destination} is inside the study: choose a place outside it.")
    return path


def new_file(study: Study, destination: Path | str) -> Path:
    path = outside(study, destination)
    if path.exists():
        raise TongueMapError(f"{destination} exists already: give a new file name.")
    return path


@contextmanager
def new_zip(study: Study, destination: Path | str) -> Iterator[zipfile.ZipFile]:
    with atomic_file(new_file(study, destination)) as file, zipfile.ZipFile(file, "w") as archive:
        yield archive


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A private folder to fill, which becomes `path` once it is complete."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise TongueMapError(f"{path} holds other things: give a new or empty folder.")
    partial = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, f"{path.name}.", private_folder(path.parent)))
    try:
        yield partial
        if path.exists():
            path.rmdir()
        when_free(lambda: partial.rename(path))
    finally:
        shutil.rmtree(partial, ignore_errors=True)
