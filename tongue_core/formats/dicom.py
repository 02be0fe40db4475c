"""DICOM photographs. Of all that they say about a patient, only the id and the time are read."""

import io

import numpy as np
import pydicom
from PIL import Image
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.uid import DeflatedExplicitVRLittleEndian

from tongue_core.errors import TongueMapError
from tongue_core.formats.limits import check_pixels


def read_header(data: bytes, name: str) -> pydicom.Dataset:
    # Such a file would be unpacked whole, to any size, before its header could be checked.
    if DeflatedExplicitVRLittleEndian.encode() in data[:1024]:
        raise TongueMapError(f"{name} is a deflated DICOM file: export it uncompressed or as JPEG.")
    header = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=True)
    check_pixels(header.Rows, header.Columns, name)
    return header


def taken_at(header: pydicom.Dataset) -> str:
    """As DICOM writes it: YYYYMMDDHHMMSS, or less."""
    for event in ("Acquisition", "Content", "Study"):
        if date := header.get(f"{event}Date"):
            return f"{date}{header.get(f'{event}Time') or ''}"
    return str(header.get("AcquisitionDateTime") or "")


def first_frame(data: bytes, name: str) -> Image.Image:
    header = read_header(data, name)
    packing = header.file_meta.TransferSyntaxUID
    if not get_decoder(packing).is_available:
        raise TongueMapError(f"{name} is packed as {packing.name}: export it uncompressed or as plain JPEG.")
    pixels = pixel_array(io.BytesIO(data), index=0)
    bits = header.BitsStored
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, header)
        bits = 16 if pixels.max() > 255 else 8
    pixels = (pixels >> max(0, bits - 8)).astype(np.uint8)
    image = Image.fromarray(~pixels if header.PhotometricInterpretation == "MONOCHROME1" else pixels)
    image.info["icc_profile"] = header.get("ICCProfile")
    return image
