"""Which filters a spectral histogram is made with."""

import tomllib
from functools import cache
from importlib.resources import files

from lookalike.spectral.filters import COLOURS, GRADIENTS, INTENSITY, Filter, gabor, laplacian

TEXTURE_BANK = (
    INTENSITY,
    *GRADIENTS,
    *map(laplacian, (1, 2, 4)),
    *(gabor(wavelength, degrees) for wavelength in (3, 6, 12) for degrees in (0, 45, 90, 135)),
)
"""21 filters that leave no frequency unseen, as a sampler would fill it with noise."""

BANK_SIZE = 21
CANDIDATES = (
    INTENSITY,
    *GRADIENTS,
    *map(laplacian, (0.7, 1, 1.4, 2, 3, 4)),
    *(
        gabor(wavelength, degrees, odd=odd)
        for wavelength in (3, 4, 6, 9, 12)
        for degrees in (0, 30, 60, 90, 120, 150)
        for odd in (False, True)
    ),
)
"""What recognition's bank is chosen from."""


@cache
def default_bank() -> tuple[Filter, ...]:
    """Recognition's, unless it chooses its own."""
    text = files("lookalike_resources").joinpath("filters.toml").read_text("utf-8")
    by_name = {one.name: one for one in CANDIDATES}
    return tuple(by_name[name] for name in tomllib.loads(text)["filters"])


COLOUR_INTENSITIES = tuple(INTENSITY.on(colour) for colour in COLOURS if colour != "luminance")

# Red and blue overlap the other axes, and so tie changes of colour to changes of brightness.
COLOUR_BANK = (
    *COLOUR_INTENSITIES,
    *(
        shape.on(colour)
        for colour in ("blue difference", "red difference")
        for shape in (*GRADIENTS[:2], laplacian(1.5), laplacian(3))
    ),
    laplacian(2).on("green difference"),
    *(laplacian(1).on(colour) for colour in ("red", "blue")),
)
