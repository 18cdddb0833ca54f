"""Gatan's DM3 and DM4, through RosettaSciIO."""

from typing import Any, BinaryIO

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from rsciio.digitalmicrograph import file_reader

from lookalike.errors import ImageError
from lookalike.images.pixels import Array
from lookalike.io.raster import Raster, Stack, check_size, metres


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    stacks = [_planes(signal) for signal in file_reader(file.name) if signal["data"].ndim >= 2]
    if not stacks:
        raise ImageError("it holds a spectrum, and no picture")
    planes = [(plane, sides) for stack, sides in stacks for plane in stack]
    run = range(len(stacks[0][0]))
    return Stack(lambda index: _raster(*planes[index]), len(planes), "page", run)


def _planes(signal: dict[str, Any]) -> tuple[Array, list[float | None]]:
    """Return (n_planes, height, width) samples, and a pixel's width and height in metres."""
    data, axes = signal["data"], signal["axes"]
    steps = [metres(axis["scale"], axis["units"]) for axis in axes]
    spatial = [place for place, step in enumerate(steps) if step][-2:]
    # Spectra along a line have one axis of space, though a wavelength's unit is a length too.
    if len(spatial) < 2 or axes[-2]["navigate"]:
        return data.reshape(-1, *data.shape[-2:]), [None, None]
    data = np.moveaxis(data, spatial, (-2, -1))
    return data.reshape(-1, *data.shape[-2:]), [steps[place] for place in reversed(spatial)]


def _raster(samples: Array, sides: list[float | None]) -> Raster:
    check_size(*samples.shape)
    if samples.dtype.names:  # colour, with a fourth byte that means nothing
        samples = structured_to_unstructured(samples[["R", "G", "B"]])
    elif samples.dtype.kind == "c":  # a Fourier transform, or a wave
        samples = np.abs(samples)
    return Raster.interleaved(samples).with_pixel_size(*sides)
