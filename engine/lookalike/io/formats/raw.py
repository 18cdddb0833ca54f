"""Cameras' raw files and DNG, developed by LibRaw through rawpy."""

from typing import BinaryIO

import rawpy

from lookalike.io.raster import Raster, Stack, check_size

_SRGB_CURVE = (2.4, 12.92)
_STEP = "Developed from raw, with the camera's white balance and its exposure unchanged"


def read(file: BinaryIO, enough_pixels: int | None) -> Stack:
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(file)
            height, width = raw.sizes.height, raw.sizes.width
            check_size(width, height)
            if raw.sizes.flip & 4:  # it is turned upright as it is developed
                height, width = width, height
            # Half the size needs no demosaicing, which takes most of the time.
            halved = bool(enough_pixels and 4 * enough_pixels <= height * width)
            samples = raw.postprocess(
                half_size=halved,
                use_camera_wb=True,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                gamma=_SRGB_CURVE,
            )
    except rawpy.LibRawFileUnsupportedError:
        raise NotImplementedError("a damaged raw file, or a camera that LibRaw lacks") from None
    except rawpy.LibRawError as error:
        raise EOFError("LibRaw cannot unpack its pixels") from error
    shape = (height, width) if halved else None
    return Stack.of(Raster.interleaved(samples, lossy=True, full_shape=shape, steps=(_STEP,)))
