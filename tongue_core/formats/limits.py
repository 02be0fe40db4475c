"""The most that is read. Each limit is checked before anything is decoded or unpacked."""

from tongue_core.errors import TongueMapError

MAX_PIXELS = 100_000_000
MAX_FILE_BYTES = 400_000_000
MAX_TEXT_BYTES = 100_000_000
"""For a table or a JSON file, which takes several times its size in memory."""
MAX_XML_BYTES = 30_000_000
MAX_LEGEND_BYTES = 1_000_000
MAX_TABLE_ROWS = 100_000
MAX_TABLE_COLUMNS = 250
MAX_TABLE_CELLS = 2_000_000
MAX_FILE_SHAPES = 200_000
MAX_PHOTO_SHAPES = 1_000
MAX_PHOTO_CORNERS = 100_000
MAX_PHOTO_OUTLINE = 1_000_000
MAX_SHAPE_PIXELS = 2_000_000_000
"""In the bounds of one photo's shapes, added up."""
MAX_ZIP_BYTES = 50_000_000_000
"""Unpacked."""
MAX_ZIP_FILES = 100_000


def too_many_pixels(name: str) -> TongueMapError:
    return TongueMapError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels: save a smaller copy.")


def check_pixels(height: float, width: float, name: str) -> None:
    if height * width > MAX_PIXELS:
        raise too_many_pixels(name)


def check_file_shapes(count: int, name: str) -> None:
    if count > MAX_FILE_SHAPES:
        raise TongueMapError(f"{name} lists more than {MAX_FILE_SHAPES:,} shapes: export it in parts.")


def check_shapes(count: int, corners: int, length: float, name: str) -> None:
    if count > MAX_PHOTO_SHAPES or corners > MAX_PHOTO_CORNERS or length > MAX_PHOTO_OUTLINE:
        raise TongueMapError(
            f"{name} has more than {MAX_PHOTO_SHAPES:,} shapes, {MAX_PHOTO_CORNERS:,} corners or "
            f"{MAX_PHOTO_OUTLINE:,} pixels of outline on one photo: export it as masks."
        )


def check_table(rows: int, columns: int, cells: int, name: str) -> None:
    if rows > MAX_TABLE_ROWS or columns > MAX_TABLE_COLUMNS or cells > MAX_TABLE_CELLS:
        raise TongueMapError(
            f"{name} has more than {MAX_TABLE_ROWS:,} rows, {MAX_TABLE_COLUMNS} columns or "
            f"{MAX_TABLE_CELLS:,} cells: keep only the photos' rows, or import it in parts."
        )


def check_bytes(size: int, name: str, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise TongueMapError(f"{name} is larger than {limit // 10**6:,} MB: save it smaller, or in parts.")
