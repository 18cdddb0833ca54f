"""Gatan's DM3 and DM4, through RosettaSciIO."""

from typing import Any, BinaryIO

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from rsciio.digitalmicrograph import file_reader

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.raster import Raster, Stack, check_size, metres


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    signals = [signal for signal in file_reader(file.name) if signal["data"].ndim >= 2]
    if not signals:
        raise ImageError("it holds a spectrum, and no picture")
    planes = [
        (plane, signal["axes"][-1])
        for signal in signals
        for plane in signal["data"].reshape(-1, *signal["data"].shape[-2:])
    ]
    first = signals[0]["data"]
    run = range(first.size // planes[0][0].size)
    return Stack(lambda index: _raster(*planes[index]), len(planes), "page", run)


def _raster(samples: Array, across: dict[str, Any]) -> Raster:
    check_size(*samples.shape)
    if samples.dtype.names:  # colour, with a fourth byte that means nothing
        samples = structured_to_unstructured(samples[["R", "G", "B"]])
    elif samples.dtype.kind == "c":  # a Fourier transform, or a wave
        samples = np.abs(samples)
    return Raster.interleaved(samples, pixel_size=metres(across["scale"], across["units"]))
