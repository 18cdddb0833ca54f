"""OpenEXR, through its own library."""

from typing import BinaryIO

import numpy as np
import OpenEXR

from lookalike.images.pixels import Array
from lookalike.io.raster import Raster, Stack, check_size


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    headers = [part.header for part in OpenEXR.File(file, header_only=True).parts]
    for header in headers:
        first, last = header["dataWindow"]
        check_size(*(int(end) - int(start) + 1 for start, end in zip(first, last, strict=True)))
    file.seek(0)
    parts = [
        {name: channel.pixels for name, channel in part.channels.items()}
        for part in OpenEXR.File(file, separate_channels=True).parts
    ]
    if len(parts) < len(headers):  # the library leaves out a part that it cannot read
        raise EOFError("the file ends before its pixels do")
    return Stack(lambda index: _raster(parts[index]), len(parts))


def _raster(channels: dict[str, Array]) -> Raster:
    """The first layer in colour; or else the luminance, or all the channels."""
    layers = sorted({name.removesuffix("R") for name in channels if name[-2:] in ("R", ".R")})
    layers.sort(key=lambda layer: (layer != "", "Combined" not in layer))  # Blender's name
    for layer in layers:
        if all(layer + band in channels for band in "GB"):
            return Raster(
                np.dstack([channels[layer + band] for band in "RGB"]),
                rgb=True,
                alpha=channels.get(layer + "A"),
                premultiplied=True,
                linear=True,
                steps=(f"The layer {layer[:-1]}",) if layer else (),
            )
    if "Y" in channels and "X" not in channels:
        return Raster(
            channels["Y"][..., None], alpha=channels.get("A"), premultiplied=True, linear=True
        )
    return Raster(np.dstack(list(channels.values())), names=tuple(channels))
