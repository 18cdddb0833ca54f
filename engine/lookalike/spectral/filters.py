"""The filters. Their taps are whole numbers, so responses are exact and a sampler never drifts."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lookalike.images.pixels import Array

TAP_UNIT = 4096
"""What a filter's positive taps add up to. Its negative ones cancel them, if it has any."""
COLOUR_UNIT = 256
COLOURS = {
    "luminance": (77, 150, 29),
    "blue difference": (-43, -85, 128),
    "red difference": (128, -107, -21),
    "green difference": (-64, 128, -64),
    "orange difference": (128, 0, -128),
    "red": (256, 0, 0),
    "green": (0, 256, 0),
    "blue": (0, 0, 256),
}


class FilterTags(NamedTuple):
    """The two names under which a filter can be switched off."""

    family: str
    scale: str = ""


@dataclass(frozen=True)
class Filter:
    name: str
    taps: Array = field(compare=False, repr=False)
    """Odd in both sides. The response at a pixel is the convolution there."""
    colour: str = "luminance"

    @property
    def title(self) -> str:
        return self.name if self.colour == "luminance" else f"{self.name}, {self.colour}"

    @property
    def reach(self) -> int:
        """How many pixels it sees to either side."""
        return int(max(self.taps.shape) // 2)

    @property
    def tags(self) -> FilterTags:
        family = self.name.split()[0].lower() if self.colour == "luminance" else "colour"
        scale = "fine" if self.reach <= 3 else "medium" if self.reach <= 6 else "coarse"
        return FilterTags(family, scale if self.reach else "")

    @property
    def signed(self) -> bool:
        """Whether its responses lie around zero, rather than between black and white."""
        return not self.taps.sum() or not sum(COLOURS[self.colour])

    def weights(self, n_channels: int) -> Array:
        """How much of each channel it sees, in `COLOUR_UNIT`s."""
        return np.array(COLOURS[self.colour] if n_channels == 3 else [sum(COLOURS[self.colour])])

    def kernel(self, n_channels: int) -> Array:
        """(height, width, n_channels), scaled so that responses are in grey levels."""
        return np.asarray(self.taps[..., None] * self.weights(n_channels) / TAP_UNIT / COLOUR_UNIT)

    def on(self, colour: str) -> "Filter":
        return replace(self, colour=colour)

    def reduced(self, factor: int) -> "Filter":
        """Return the filter that responds to a reduced picture much as this does to the whole."""
        radius = self.reach // factor
        rows, columns = (
            1
            - abs((np.arange(side) - side // 2) / factor - np.arange(-radius, radius + 1)[:, None])
            for side in self.taps.shape
        )
        shape = rows.clip(0) @ self.taps @ columns.clip(0).T
        return _balanced(f"{self.name} / {factor}", shape).on(self.colour)


def _balanced(name: str, shape: Array) -> Filter:
    """Rounded so that each sign's taps add up to exactly `TAP_UNIT`: flat areas give zero."""
    taps = np.zeros(shape.size, np.int64)
    for sign in (1, -1):
        wanted = np.maximum(sign * shape.ravel(), 0)
        wanted = np.round(wanted * TAP_UNIT / wanted.sum(), 6)  # the same on every machine
        whole = np.floor(wanted).astype(np.int64)
        whole[np.argsort(whole - wanted, kind="stable")[: TAP_UNIT - whole.sum()]] += 1
        taps += sign * whole
    return Filter(name, taps.reshape(shape.shape))


def _disc(sigma: float, reach: float) -> tuple[Array, Array, Array]:
    """Rows, columns, and a Gaussian that is cut off `reach` deviations out."""
    radius = reach * sigma
    y, x = np.indices((2 * int(radius) + 1,) * 2) - int(radius)
    squares = x * x + y * y
    return y, x, np.exp(-squares / (2 * sigma**2)) * (squares <= radius**2)


def _without_mean(wave: Array, envelope: Array) -> Array:
    return np.asarray(envelope * (wave - np.average(wave, weights=envelope)))


def laplacian(sigma: float) -> Filter:
    y, x, envelope = _disc(sigma, 3)
    return _balanced(f"LoG {sigma:g}", _without_mean(-(x * x + y * y), envelope))


def gabor(wavelength: float, degrees: int, *, odd: bool = False) -> Filter:
    """An even one responds to lines and an odd one to edges; at 0 degrees they are upright."""
    y, x, envelope = _disc(0.35 * wavelength, 2.3)
    angle = math.radians(degrees)
    phase = 2 * math.pi / wavelength * (x * math.cos(angle) - y * math.sin(angle))
    name = f"Gabor {wavelength:g} at {degrees}°{' odd' if odd else ''}"
    return _balanced(name, _without_mean(np.sin(phase) if odd else np.cos(phase), envelope))


INTENSITY = Filter("Intensity", np.array([[TAP_UNIT]]))
GRADIENTS = tuple(
    _balanced(name, np.array(shape, float))
    for name, shape in {
        "Gradient x": [[1, -1, 0]],
        "Gradient y": [[1], [-1], [0]],
        "Gradient xx": [[-1, 2, -1]],
        "Gradient yy": [[-1], [2], [-1]],
        # The only one that sees a checkerboard better than stripes, and so forbids speckle.
        "Gradient xy": [[1, -1, 0], [-1, 1, 0], [0, 0, 0]],
    }.items()
)
