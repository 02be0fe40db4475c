"""The one decoder: a photo file's bytes to upright sRGB pixels."""

import io

import numpy as np
from PIL import Image, ImageOps

from tongue_core.arrays import Rgb, shrink
from tongue_core.errors import TongueMapError


def decode_photo(data: bytes, name: str, long_side: int | None = None) -> Rgb:
    """The pixels, with the long side at most `long_side`. `name` is for messages."""
    try:
        with Image.open(io.BytesIO(data)) as image:
            return shrink(np.asarray(ImageOps.exif_transpose(image).convert("RGB")), long_side)
    except (OSError, ValueError) as error:
        raise TongueMapError(f"{name} is not a readable photo: copy it from the camera again.") from error
