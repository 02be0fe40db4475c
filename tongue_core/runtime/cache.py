"""A capped store of arrays computed from photos. It can be deleted at any time."""

import shutil
from collections.abc import Callable, Collection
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
SHARED = "shared"
"""The key for what is computed from several photos. It goes whenever any photo is forgotten."""


class ArrayCache:
    """Keeps `<folder>/<photo key>/<variant>.npy`, dropping the least recently used past the cap.

    A variant names everything but the photo that the array depends on: the weights' revision and
    the preprocessing. With no folder, or for a photo with no key, nothing is kept.
    """

    def __init__(self, folder: Path | None, cap_bytes: int = CAP_BYTES) -> None:
        self.folder = folder
        self.cap_bytes = cap_bytes

    def get(self, photo_key: str, variant: str, compute: Callable[[], Array]) -> Array:
        array = self.find(photo_key, variant)
        if array is None:
            array = compute()
            self.keep(photo_key, variant, array, [photo_key])
        return array

    def has(self, key: str, variant: str) -> bool:
        path = self._path(key, variant)
        return path is not None and path.is_file()

    def find(self, key: str, variant: str) -> Array | None:
        if path := self._path(key, variant):
            with suppress(OSError, ValueError, EOFError):
                array = np.load(path)
                path.touch()
                return array
        return None

    def keep(self, key: str, variant: str, array: Array, photo_keys: Collection[str]) -> None:
        """`photo_keys` are those of all the photos that the array was computed from."""
        path = self._path(key, variant)
        if path is None or not all(map(self._may_keep, photo_keys)):
            return
        # A full disk, or another process trimming, only costs the next caller time.
        with suppress(OSError), atomic_file(path, durable=False) as file:
            np.save(file, array)
        # An erasure deletes the original first and then its cache, so one of the two sees the other.
        with suppress(OSError):
            if not all(map(self._may_keep, photo_keys)):
                self.forget(key)
            self._trim_when_due(path.parents[1], array.nbytes)

    def forget(self, photo_key: str) -> None:
        """Remove everything computed from one photo, alone or with others."""
        for key in (photo_key, SHARED):
            if self.folder is not None and key and (self.folder / key).exists():
                shutil.rmtree(self.folder / key)

    def _may_keep(self, photo_key: str) -> bool:
        return True

    def _path(self, key: str, variant: str) -> Path | None:
        return self.folder / key / f"{variant}.npy" if self.folder is not None and key else None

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
