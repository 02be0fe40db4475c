"""A capped store of arrays computed from photos. It can be deleted at any time."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.runtime.files import atomic_file

CAP_BYTES = 4 * 2**30
TRIMS_PER_CAP = 20
BLOCK_BYTES = 4096
TALLY = "tally"
"""A file with a byte for each block that any process has written since the last trim."""


class ArrayCache:
    """Keeps `<folder>/<photo key>/<variant>.npy`, dropping the least recently used past the cap.

    A variant names everything but the photo that the array depends on: the weights' revision and
    the preprocessing. With no folder, or for a photo with no key, nothing is kept.
    """

    def __init__(self, folder: Path | None, cap_bytes: int = CAP_BYTES) -> None:
        self.folder = folder
        self.cap_bytes = cap_bytes

    def get(self, photo_key: str, variant: str, compute: Callable[[], Array]) -> Array:
        if self.folder is None or not photo_key:
            return compute()
        path = self.folder / photo_key / f"{variant}.npy"
        with suppress(OSError, ValueError, EOFError):
            array = np.load(path)
            path.touch()
            return array
        array = compute()
        # A full disk, or another process trimming, only costs the next caller time.
        with suppress(OSError):
            with atomic_file(path, durable=False) as file:
                np.save(file, array)
            self._trim_when_due(self.folder, array.nbytes)
        return array

    def forget(self, photo_key: str) -> None:
        """Remove everything computed from one photo."""
        if self.folder is not None and photo_key and (self.folder / photo_key).exists():
            shutil.rmtree(self.folder / photo_key)

    def _trim_when_due(self, folder: Path, written: int) -> None:
        # Listing the folder is slow in a large study, so leave headroom and list it rarely.
        headroom = self.cap_bytes // TRIMS_PER_CAP
        (folder / TALLY).touch(mode=0o600)
        with (folder / TALLY).open("ab") as tally:
            tally.write(bytes(written // BLOCK_BYTES + 1))
            if tally.tell() * BLOCK_BYTES <= headroom:
                return
        (folder / TALLY).unlink()
        files = [(path.stat(), path) for path in folder.glob("*/*.npy")]
        kept = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            kept += status.st_size
            if kept > self.cap_bytes - headroom:
                path.unlink(missing_ok=True)


NO_CACHE = ArrayCache(None)
