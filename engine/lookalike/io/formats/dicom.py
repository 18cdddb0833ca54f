"""DICOM, through pydicom."""

from contextlib import suppress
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
_SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
# Where an enhanced file keeps its spacing, its window and its rescaling.
_MACROS = (
    *("PixelMeasuresSequence", "FramePixelDataPropertiesSequence"),
    *("FrameVOILUTSequence", "PixelValueTransformationSequence"),
)
_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    data = pydicom.dcmread(file, force=True)
    if "Columns" not in data or not any(name in data for name in _PIXEL_ELEMENTS):
        raise ImageError("it holds no picture, or ends before its picture")
    check_size(data.Columns, data.Rows)
    if "TransferSyntaxUID" not in data.file_meta:  # the oldest files have no header
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    count = max(int(_number([data], "NumberOfFrames") or 1), 1)
    return Stack(lambda index: _frame(data, index, count), count, "frame", range(count))


def _frame(data: pydicom.Dataset, index: int, count: int) -> Raster:
    samples, model = _samples(data, index, count), data.PhotometricInterpretation
    elements, window = _frame_elements(data, index), None
    if model == "PALETTE COLOR":
        samples = apply_color_lut(samples, data)
    elif samples.ndim == 2 and samples.dtype != np.uint8:
        window = _window(elements)
    if data.BitsAllocated == 1:
        samples = samples.astype(bool)
    inverted = (model == "MONOCHROME1") != ((_number(elements, "RescaleSlope") or 1) < 0)
    raster = Raster.interleaved(samples, window=window, inverted=inverted)
    # Each pair gives the height first.
    for name in _SPACINGS:
        if width := metres(_number(elements, name, -1), "mm"):
            return raster.with_pixel_size(width, metres(_number(elements, name), "mm"))
    height, width = (_number(elements, "PixelAspectRatio", place) for place in (0, -1))
    return raster.with_pixel_aspect(width, height)


def _frame_elements(data: pydicom.Dataset, index: int) -> list[pydicom.Dataset]:
    """List where a frame's facts may be: its functional groups, the shared ones, and the file."""
    own = data.get("PerFrameFunctionalGroupsSequence") or []
    groups = [*own[index : index + 1], *(data.get("SharedFunctionalGroupsSequence") or [])]
    return [*(one for group in groups for name in _MACROS for one in group.get(name) or []), data]


def _samples(data: pydicom.Dataset, index: int, count: int) -> Array:
    if not (codec := _CODECS.get(data.file_meta.TransferSyntaxUID)):
        return pixel_array(data, index=index)
    samples: Array = codec(encaps.get_frame(data.PixelData, index, number_of_frames=count))
    if data.PixelRepresentation:  # the sign is in the highest stored bit
        spare = 8 * samples.itemsize - data.BitsStored
        return np.asarray((samples << spare).view(f"i{samples.itemsize}") >> spare)
    return samples


def _window(elements: list[pydicom.Dataset]) -> Range | None:
    """The first window that the file states, in stored values."""
    centre, width = _number(elements, "WindowCenter"), _number(elements, "WindowWidth")
    if centre is None or not width or width <= 1 or "ModalityLUTSequence" in elements[-1]:
        return None
    slope = _number(elements, "RescaleSlope") or 1
    intercept = _number(elements, "RescaleIntercept") or 0
    ends = [(end - intercept) / slope for end in (centre - width / 2, centre + width / 2 - 1)]
    return min(ends), max(ends)


def _number(elements: list[pydicom.Dataset], name: str, place: int = 0) -> float | None:
    """Read one number of the first element of this name that is neither missing nor faulty."""
    for data in elements:
        with suppress(TypeError, ValueError, IndexError):
            value: Any = data.get(name)
            return float(value[place] if isinstance(value, pydicom.multival.MultiValue) else value)
    return None
