"""The most that is read. Each limit is checked before anything is decoded or unpacked."""

from tongue_core.errors import TongueMapError

MAX_PIXELS = 100_000_000
MAX_FILE_BYTES = 400_000_000
MAX_TEXT_BYTES = 100_000_000
"""For a table or a JSON file, which takes several times its size in memory."""
MAX_ZIP_BYTES = 50_000_000_000
"""Unpacked."""
MAX_ZIP_FILES = 100_000


def too_many_pixels(name: str) -> TongueMapError:
    return TongueMapError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels: save a smaller copy.")


def check_pixels(height: float, width: float, name: str) -> None:
    if height * width > MAX_PIXELS:
        raise too_many_pixels(name)


def check_bytes(size: int, name: str, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise TongueMapError(f"{name} is larger than {limit // 10**6:,} MB: save it smaller, or in parts.")
