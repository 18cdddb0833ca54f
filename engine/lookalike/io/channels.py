"""Channels that are not just grey or RGB: naming them, choosing one, and their composite."""

import colorsys
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.io.raster import Raster

_RGB_NAMES = ("Red", "Green", "Blue")
_GREEN_AND_MAGENTA = ((0, 1, 0), (1, 0, 1))


def channel_names(raster: Raster) -> tuple[str, ...]:
    """A name for each band."""
    given = _RGB_NAMES if raster.rgb else raster.names
    return tuple(
        given[index] if index < len(given) and given[index] else f"Channel {index + 1}"
        for index in range(raster.bands.shape[2])
    )


def only_channel(raster: Raster, index: int) -> Raster:
    return replace(raster, bands=raster.bands[..., index : index + 1], rgb=False, profile=None)


def composite(raster: Raster, channels: Iterable[Pixels]) -> Pixels:
    """Add up the raster's toned channels, each in its colour."""
    total = np.zeros((*raster.bands.shape[:2], 3), np.float32)
    for channel, colour in zip(channels, _colours(raster), strict=True):
        for band in np.flatnonzero(colour):
            total[..., band] += channel * colour[band]
    return total.clip(0, 255, out=total)


def _colours(raster: Raster) -> Array:
    """The file's colours if they tell the channels apart, dimmed so that no sum is clipped."""
    count = raster.bands.shape[2]
    if len(set(raster.colours)) == len(raster.colours) == count and all(map(any, raster.colours)):
        colours = np.array(raster.colours, np.float32)
    elif count == 2:
        colours = np.array(_GREEN_AND_MAGENTA, np.float32)
    else:  # three are red, green and blue
        hues = np.linspace(0, 2 / 3, count)
        colours = np.array([colorsys.hsv_to_rgb(hue, 1, 1) for hue in hues], np.float32).round(6)
    return np.asarray(colours / np.maximum(colours.sum(axis=0), 1))
