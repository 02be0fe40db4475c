"""The one decoder: a photo file's bytes to upright sRGB pixels."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from tongue_core.domain.arrays import Array, Rgb, fitted_shape, resize
from tongue_core.errors import TongueMapError
from tongue_core.formats import limits
from tongue_core.formats.colour import to_srgb

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp"}
    | {".heic", ".heif", ".hif", ".dcm", ".dicom"}
)
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF")

register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS
# Pillow warns of size and of odd metadata. The first is refused here, and the second is harmless.
warnings.filterwarnings("ignore", module=r"PIL\.|pydicom\.")


@dataclass(frozen=True)
class PhotoFacts:
    shape: tuple[int, int]
    """(height, width), upright."""
    captured_at: str | None
    """YYYY-MM-DDTHH:MM:SS by the camera's clock."""
    patient: str | None = None
    """DICOM's patient id."""


def decode_photo(data: bytes, name: str, long_side: int | None = None) -> Rgb:
    """The pixels, with the long side at most `long_side`. `name` is for messages."""
    with open_picture(data, name) as image:
        turn = orientation(image, data)
        height, width = fitted_shape(image.height, image.width, long_side)
        # A JPEG can be decoded straight to a half, a quarter or an eighth of its size.
        image.draft(None, (width, height))
        pixels, mode = _eight_bit(image)
        if pixels.shape[:2] != (height, width):
            pixels = resize(pixels, height, width)
        return upright(to_srgb(pixels, mode, image), turn)


def photo_shape(data: bytes, name: str) -> tuple[int, int]:
    """The upright (height, width), from the header."""
    return photo_facts(data, name).shape


def photo_facts(data: bytes, name: str) -> PhotoFacts:
    if is_dicom(data):
        from tongue_core.formats import dicom  # slow to load, and few studies need it

        with _as_sentence(data, name):
            header = dicom.read_header(data, name)
            patient = str(header.get("PatientID") or "").strip() or None
            return PhotoFacts((header.Rows, header.Columns), _moment(dicom.taken_at(header)), patient)
    with open_picture(data, name) as image:
        shape = image.size if orientation(image, data) >= 5 else (image.height, image.width)
        taken = _exif(image, data).get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        return PhotoFacts(shape, _moment(str(taken)))


def is_dicom(data: bytes) -> bool:
    return data[128:132] == b"DICM"


@contextmanager
def open_picture(data: bytes, name: str) -> Iterator[Image.Image]:
    """The file, within the limits. Whatever then goes wrong in decoding it becomes a sentence."""
    with _as_sentence(data, name):
        if is_dicom(data):
            from tongue_core.formats import dicom

            yield dicom.first_frame(data, name)
            return
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limits.check_pixels(image.height, image.width, name)
            yield image


def orientation(image: Image.Image, data: bytes) -> int:
    """The EXIF turn, 1 to 8, that is still to make. The TIFF and HEIC readers have made theirs."""
    stated = 1 if image.format == "TIFF" else _exif(image, data).get(ExifTags.Base.Orientation)
    return int(stated) if stated and stated in range(1, 9) else 1


def upright(pixels: Array, turn: int) -> Array:
    turned = pixels.swapaxes(0, 1) if turn >= 5 else pixels
    return np.ascontiguousarray(
        turned[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
    )


@contextmanager
def _as_sentence(data: bytes, name: str) -> Iterator[None]:
    limits.check_bytes(len(data), name)
    if not data:
        raise TongueMapError(f"{name} is empty: copy it again from where it came.")
    try:
        yield
    except TongueMapError:
        raise
    except Image.DecompressionBombError as error:
        raise limits.too_many_pixels(name) from error
    except MemoryError as error:
        raise TongueMapError(f"{name} does not fit in memory: close other programs and try again.") from error
    except Exception as error:  # the decoders raise nearly every kind on a damaged file
        raise TongueMapError(
            f"{name} is cut short, damaged or not a picture: "
            "copy it again, as JPEG, PNG, TIFF, WebP, BMP, HEIC or DICOM."
        ) from error


def _exif(image: Image.Image, data: bytes) -> Image.Exif:
    # Pillow decodes a whole PNG to look for EXIF behind its pixels, so ask only where there is some.
    return (
        Image.Exif() if image.format == "PNG" and not re.search(rb"eXIf|type exif", data) else image.getexif()
    )


def _eight_bit(image: Image.Image) -> tuple[Array, str]:
    if image.mode.startswith(("I", "F")):
        levels = np.asarray(image)
        white = next((top for top in (1, 255, 65535) if levels.max() <= top), levels.max())
        white = 65535 if image.mode.startswith("I;16") else white
        return (levels.clip(0) * np.float32(255 / white)).round().astype(np.uint8), "L"
    if image.has_transparency_data:
        # What was rubbed out, a face perhaps, is often still there under the transparency.
        black = Image.new("RGBA", image.size, "black")
        return np.asarray(Image.alpha_composite(black, image.convert("RGBA")).convert("RGB")), "RGB"
    if image.mode in ("RGB", "L", "CMYK"):
        return np.asarray(image), image.mode
    return np.asarray(image.convert("RGB")), "RGB"


def _moment(text: str) -> str | None:
    with suppress(ValueError):
        return datetime.strptime(re.sub(r"\D", "", text)[:14].ljust(14, "0"), "%Y%m%d%H%M%S").isoformat()
    return None
