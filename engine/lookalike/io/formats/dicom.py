"""DICOM, through pydicom."""

from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import pydicom
from pydicom import encaps, uid
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.raster import Raster, Stack, check_size, metres
from lookalike.io.reading import Range

# pydicom would need further plug-ins for these.
_CODECS = {
    uid.JPEGLossless: imagecodecs.jpeg_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg_decode,
    uid.JPEGExtended12Bit: imagecodecs.jpeg_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
}
_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    data = pydicom.dcmread(file, force=True)
    if "Columns" not in data or not any(name in data for name in _PIXEL_ELEMENTS):
        raise ImageError("it holds no picture, or ends before its picture")
    check_size(data.Columns, data.Rows)
    if "TransferSyntaxUID" not in data.file_meta:  # the oldest files have no header
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    count = max(int(_number(data, "NumberOfFrames") or 1), 1)
    return Stack(lambda index: _frame(data, index, count), count, "frame", range(count))


def _frame(data: pydicom.Dataset, index: int, count: int) -> Raster:
    samples, model = _samples(data, index, count), data.PhotometricInterpretation
    window = None
    if model == "PALETTE COLOR":
        samples = apply_color_lut(samples, data)
    elif samples.ndim == 2 and samples.dtype != np.uint8:
        window = _window(data)
    if data.BitsAllocated == 1:
        samples = samples.astype(bool)
    spacing = _number(data, "PixelSpacing", -1) or _number(data, "ImagerPixelSpacing", -1)
    return Raster.interleaved(
        samples,
        window=window,
        inverted=(model == "MONOCHROME1") != ((_number(data, "RescaleSlope") or 1) < 0),
        pixel_size=metres(spacing, "mm"),
    )


def _samples(data: pydicom.Dataset, index: int, count: int) -> Array:
    if not (codec := _CODECS.get(data.file_meta.TransferSyntaxUID)):
        return pixel_array(data, index=index)
    samples: Array = codec(encaps.get_frame(data.PixelData, index, number_of_frames=count))
    if data.PixelRepresentation:  # the sign is in the highest stored bit
        spare = 8 * samples.itemsize - data.BitsStored
        return np.asarray((samples << spare).view(f"i{samples.itemsize}") >> spare)
    return samples


def _window(data: pydicom.Dataset) -> Range | None:
    """The first window that the file states, in stored values."""
    centre, width = _number(data, "WindowCenter"), _number(data, "WindowWidth")
    if centre is None or not width or width <= 1 or "ModalityLUTSequence" in data:
        return None
    slope, intercept = _number(data, "RescaleSlope") or 1, _number(data, "RescaleIntercept") or 0
    ends = [(end - intercept) / slope for end in (centre - width / 2, centre + width / 2 - 1)]
    return min(ends), max(ends)


def _number(data: pydicom.Dataset, name: str, place: int = 0) -> float | None:
    """One number of an element, unless it is missing or faulty."""
    try:
        value: Any = data.get(name)
        return float(value[place] if isinstance(value, pydicom.multival.MultiValue) else value)
    except (TypeError, ValueError, IndexError):
        return None
