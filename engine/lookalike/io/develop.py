"""Developing a raster into the picture that Lookalike sees: its channels and its transparency."""

import colorsys
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.io.profiles import to_srgb
from lookalike.io.ranges import undeclared_no_data
from lookalike.io.raster import Raster, opaque_value
from lookalike.io.reading import Bulk, Reading, ReadOptions
from lookalike.io.tones import known_samples, tone, tone_array

_OVERSHOOT = 1.5  # sharpening or resizing takes an array on 0..1 a little past 1
_CHANNELS_DESCRIBED = 8
_RGB_NAMES = ("Red", "Green", "Blue")
_GREEN_AND_MAGENTA = ((0, 1, 0), (1, 0, 1))
_STRIP_PIXELS = 2**16


def develop(raster: Raster, options: ReadOptions) -> tuple[Pixels, Reading, Array | None]:
    """Make a raster grey or sRGB, and opaque. Also say how, and which pixels are real."""
    steps, has_alpha = list(raster.steps), raster.alpha is not None
    if raster.alpha is not None and raster.alpha.min() >= opaque_value(raster.alpha, raster.white):
        raster = replace(raster, alpha=None)
    if ignoring := _why_ignore_alpha(raster, options.alpha):
        raster = replace(raster, alpha=None)
        steps.append(ignoring)
    elif raster.alpha is not None:
        steps.append("Transparent parts are laid over grey")
    names = _channel_names(raster)
    pixels, bulks = _combine_channels(raster, names, options, steps)
    if raster.alpha is not None:
        opaque = opaque_value(raster.alpha, raster.white)
        pixels = _over_backdrop(pixels, raster.alpha, opaque, premultiplied=raster.premultiplied)
    plain = len(names) == (3 if raster.rgb else 1)
    reading = Reading(
        steps=tuple(steps),
        pixel_size=raster.pixel_size,
        pixel_aspect=raster.pixel_aspect,
        orientation=raster.orientation,
        bar=raster.bar,
        channels=() if plain else names,
        has_alpha=has_alpha,
        alpha_ignored=ignoring is not None,
        bulks=bulks,
    )
    return pixels, reading, _real_pixels(raster, options.channel)


def _real_pixels(raster: Raster, channel: int | None) -> Array | None:
    """Mark the pixels that have a value in some band and are at least half opaque, unless all."""
    if channel is not None and channel < raster.bands.shape[2]:
        raster = _only_channel(raster, channel)
    known = known_samples(raster, undeclared_no_data(raster.bands))
    real = np.True_ if known is None else known.any(axis=2)
    if raster.alpha is not None:  # half of the most, so that an even veil hides nothing
        real = real & (raster.alpha > np.nanmax(raster.alpha).item() / 2)
    return None if real.all() else np.asarray(real)


def _why_ignore_alpha(raster: Raster, rule: str) -> str | None:
    """Word the step of ignoring a raster's alpha, or return None if that is transparency."""
    if raster.alpha is None or rule == "transparency":
        return None
    if rule == "ignore":
        return "Alpha is ignored"
    if not _is_data_band(raster, raster.alpha):
        return None
    return f"Alpha is ignored, since it is {'nowhere opaque' if raster.alpha.any() else 'empty'}"


def _combine_channels(
    raster: Raster, names: tuple[str, ...], options: ReadOptions, steps: list[str]
) -> tuple[Pixels, tuple[Bulk, ...]]:
    """Tone the chosen channel, or grey or RGB, or else every channel for a composite."""
    bulks: list[Bulk] = []

    def toned(part: Raster, channel: int = 0, label: str | None = "") -> Pixels:
        result = tone(part, options, channel)
        if label is not None:
            steps.extend(label + step for step in result.steps)
        bulks.extend([result.bulk] if result.bulk else [])
        pixels = result.pixels if part.rgb else result.pixels[..., 0]
        pixels = 255 - pixels if part.inverted else pixels
        return to_srgb(pixels, part.profile) if part.profile else pixels

    count, chosen = len(names), options.channel
    if chosen is not None and chosen < count > 1:
        steps.append(f"{names[chosen]} alone, of {count} channels")
        pixels = toned(_only_channel(raster, chosen), chosen + 1)
    elif raster.rgb or count == 1:
        if count > 3:
            steps.append(f"Red, green and blue, of {count} channels")
        pixels = toned(replace(raster, bands=raster.bands[..., :3]) if count > 3 else raster)
    else:
        steps.append(f"A composite of {count} channels")
        labels = (f"{name}: " if count <= _CHANNELS_DESCRIBED else None for name in names)
        channels = (
            toned(_only_channel(raster, index), index + 1, label)
            for index, label in enumerate(labels)
        )
        pixels = _composite(raster, channels)
        pixels = to_bytes(pixels) if raster.bands.dtype == np.uint8 else pixels
    return pixels, tuple(bulks)


def from_array(array: Array) -> Pixels:
    """Make a picture of a caller's (height, width) or (height, width, 1 to 4) array."""
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(f"its shape is {array.shape}, not (height, width) or (height, width, 3)")
    raster = Raster.interleaved(array)
    pixels = _array_tones(raster.bands)
    pixels = pixels if raster.rgb else pixels[..., 0]
    if raster.alpha is None:
        return pixels
    alpha = _array_tones(raster.alpha[..., None])[..., 0]
    if _is_data_band(replace(raster, white=255), to_bytes(alpha)):
        return pixels
    return _over_backdrop(pixels, alpha, 255)


def _array_tones(samples: Array) -> Pixels:
    """Bring an array to 0..255. What `read_image` returned stays as it is, however dark."""
    if samples.dtype == np.uint8 or samples.dtype.kind not in "iuf":
        return tone_array(samples)
    least_white = _OVERSHOOT if samples.dtype.kind == "f" else 0
    if not (samples.min() >= 0 and least_white < samples.max() <= 255):
        return tone_array(samples)
    pixels = tone_array(samples, 255)
    rounded = to_bytes(pixels)
    return rounded if (pixels == rounded).all() else pixels  # as its file's, to be resized alike


def _channel_names(raster: Raster) -> tuple[str, ...]:
    given = _RGB_NAMES if raster.rgb else raster.names
    return tuple(
        given[index] if index < len(given) and given[index] else f"Channel {index + 1}"
        for index in range(raster.bands.shape[2])
    )


def _only_channel(raster: Raster, index: int) -> Raster:
    return replace(raster, bands=raster.bands[..., index : index + 1], rgb=False, profile=None)


def _composite(raster: Raster, channels: Iterable[Pixels]) -> Pixels:
    """Add up the raster's toned channels, each in its colour."""
    total = np.zeros((*raster.bands.shape[:2], 3), np.float32)
    for channel, colour in zip(channels, _channel_colours(raster), strict=True):
        for band in np.flatnonzero(colour):
            total[..., band] += channel * colour[band]
    return total.clip(0, 255, out=total)


def _channel_colours(raster: Raster) -> Array:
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


def _is_data_band(raster: Raster, alpha: Array) -> bool:
    """Whether alpha is empty, or is a measurement: nowhere opaque, and hardly anywhere clear."""
    opaque, most = opaque_value(alpha, raster.white), alpha.max()
    if most == 0:
        return True
    if raster.premultiplied or most >= 0.98 * opaque:
        return False
    if (raster.bands == raster.bands[0, 0]).all():  # the picture is drawn in alpha alone
        return False
    if alpha.min() == most:  # an even veil, unless it hides nearly everything
        return bool(most < opaque / 8)
    return bool(np.count_nonzero(alpha) > 0.95 * alpha.size)


def _over_backdrop(
    pixels: Pixels, alpha: Array, opaque: float, *, premultiplied: bool = False
) -> Pixels:
    """Lay the picture over mid grey, on which both black and white drawings stay visible."""
    flat = np.empty(pixels.shape, pixels.dtype)
    step = _STRIP_PIXELS // pixels.shape[1] + 1
    for top in range(0, len(pixels), step):  # in strips, since floats take four times the room
        rows = slice(top, top + step)
        cover = np.nan_to_num(alpha[rows] / np.float32(opaque)).astype(np.float32).clip(0, 1)
        if pixels.ndim == 3:
            cover = cover[..., None]
        strip = (pixels[rows] if premultiplied else pixels[rows] * cover) + MID_GREY * (1 - cover)
        flat[rows] = to_bytes(strip) if pixels.dtype == np.uint8 else strip.clip(0, 255)
    return flat
