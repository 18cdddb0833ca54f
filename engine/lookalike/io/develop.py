"""From a raster to the picture that Lookalike sees, with a record of each choice."""

from dataclasses import replace

import numpy as np

from lookalike.errors import ImageError
from lookalike.images.pixels import Array, Pixels, to_bytes
from lookalike.io.alpha import is_data, opaque_value, over_backdrop
from lookalike.io.channels import channel_names, composite, only_channel
from lookalike.io.profiles import to_srgb
from lookalike.io.ranges import undeclared_no_data
from lookalike.io.raster import Raster
from lookalike.io.reading import Bulk, Options, Reading
from lookalike.io.tones import known_samples, tone, tone_array

_OVERSHOOT = 1.5  # sharpening or resizing takes an array on 0..1 a little past 1
_CHANNELS_DESCRIBED = 8


def develop(raster: Raster, options: Options) -> tuple[Pixels, Reading, Array | None]:
    """Make a raster grey or sRGB, and opaque. Also say how, and which pixels are real."""
    steps, has_alpha = list(raster.steps), raster.alpha is not None
    raster = _settle_alpha(raster, options.alpha, steps)
    names = channel_names(raster)
    pixels, bulks = _mix(raster, names, options, steps)
    if raster.alpha is not None:
        opaque = opaque_value(raster.alpha, raster.white)
        pixels = over_backdrop(pixels, raster.alpha, opaque, premultiplied=raster.premultiplied)
    plain = len(names) == (3 if raster.rgb else 1)
    reading = Reading(
        steps=tuple(steps),
        pixel_size=raster.pixel_size,
        pixel_aspect=raster.pixel_aspect,
        orientation=raster.orientation,
        bar=raster.bar,
        channels=() if plain else names,
        has_alpha=has_alpha,
        bulks=bulks,
    )
    return pixels, reading, _real_pixels(raster, options.channel)


def _real_pixels(raster: Raster, channel: int | None) -> Array | None:
    """Mark the pixels that have a value in some band and are at least half opaque, unless all."""
    if channel is not None and channel < raster.bands.shape[2]:
        raster = only_channel(raster, channel)
    known = known_samples(raster, undeclared_no_data(raster.bands))
    real = np.True_ if known is None else known.any(axis=2)
    if raster.alpha is not None:  # half of the most, so that an even veil hides nothing
        real = real & (raster.alpha > np.nanmax(raster.alpha).item() / 2)
    return None if real.all() else np.asarray(real)


def _settle_alpha(raster: Raster, rule: str, steps: list[str]) -> Raster:
    """Keep alpha only if it is transparency."""
    if (alpha := raster.alpha) is None:
        return raster
    if alpha.min() >= opaque_value(alpha, raster.white):
        return replace(raster, alpha=None)
    if rule == "ignore":
        steps.append("Alpha is ignored")
    elif rule == "auto" and is_data(raster, alpha):
        steps.append(
            f"Alpha is ignored, since it is {'nowhere opaque' if alpha.any() else 'empty'}"
        )
    else:
        steps.append("Transparent parts are laid over grey")
        return raster
    return replace(raster, alpha=None)


def _mix(
    raster: Raster, names: tuple[str, ...], options: Options, steps: list[str]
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
        pixels = toned(only_channel(raster, chosen), chosen + 1)
    elif raster.rgb or count == 1:
        if count > 3:
            steps.append(f"Red, green and blue, of {count} channels")
        pixels = toned(replace(raster, bands=raster.bands[..., :3]) if count > 3 else raster)
    else:
        steps.append(f"A composite of {count} channels")
        labels = (f"{name}: " if count <= _CHANNELS_DESCRIBED else None for name in names)
        channels = (
            toned(only_channel(raster, index), index + 1, label)
            for index, label in enumerate(labels)
        )
        pixels = composite(raster, channels)
        pixels = to_bytes(pixels) if raster.bands.dtype == np.uint8 else pixels
    return pixels, tuple(bulks)


def from_array(array: Array) -> Pixels:
    """Accept a caller's (height, width) or (height, width, 1 to 4) array."""
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise ImageError(f"its shape is {array.shape}, not (height, width) or (height, width, 3)")
    raster = Raster.interleaved(array)
    pixels = _on_scale(raster.bands)
    pixels = pixels if raster.rgb else pixels[..., 0]
    if raster.alpha is None:
        return pixels
    alpha = _on_scale(raster.alpha[..., None])[..., 0]
    if is_data(replace(raster, white=255), to_bytes(alpha)):
        return pixels
    return over_backdrop(pixels, alpha, 255)


def _on_scale(samples: Array) -> Pixels:
    """What `read_image` returned must come back unchanged, however dark it is."""
    if samples.dtype == np.uint8 or samples.dtype.kind not in "iuf":
        return tone_array(samples)
    least_white = _OVERSHOOT if samples.dtype.kind == "f" else 0
    if not (samples.min() >= 0 and least_white < samples.max() <= 255):
        return tone_array(samples)
    pixels = tone_array(samples, 255)
    rounded = to_bytes(pixels)
    return rounded if (pixels == rounded).all() else pixels  # as its file's, to be resized alike
