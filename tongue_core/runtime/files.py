"""Writing files that are whole or absent, and readable by their owner only."""

import errno
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

PARTIAL_SUFFIX = ".partial"

Result = TypeVar("Result")


def private_folder(folder: Path) -> Path:
    """Make the folder, and any missing parent, for the owner alone."""
    if not folder.is_dir():
        if folder.parent == folder:
            raise FileNotFoundError(errno.ENOENT, "that disk is not connected", str(folder))
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def when_free(use: Callable[[], Result]) -> Result:
    """Windows refuses a file for a moment while another process, or a virus scanner, has it open."""
    for pause in (0.01, 0.05, 0.2, 0.5):
        with suppress(PermissionError):
            return use()
        time.sleep(pause)
    return use()


@contextmanager
def atomic_file(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete. `durable` waits for the disk."""
    handle, partial = tempfile.mkstemp(dir=private_folder(path.parent), suffix=PARTIAL_SUFFIX)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        when_free(lambda: Path(partial).replace(path))
    finally:
        Path(partial).unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    with atomic_file(path, durable=durable) as file:
        file.write(data)
