"""A pretrained network as a value: all that the rest of Lookalike may know of one."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.images.pixels import Array, Pixels

Backward = Callable[[Array], Array]
"""From the gradient of anything at a function's output to its gradient at the input."""


@dataclass(frozen=True, kw_only=True)
class Gradient:
    """A network in floating point, with how the pixels change its output. Sample needs it."""

    code: Callable[[Array, int | None], tuple[Array, Backward]]
    """From a picture, as it is, and a layer to a (width,) vector, and the way back to the pixels.

    With no layer, the vector is that of `Network.embed`, but for rounding.
    """
    n_layers: int = 0
    """How many layers, counted from 1, can give a code of their own."""
    patch_side: int = 1
    """A picture's height and width must be multiples of this."""
    input_shape: Callable[[tuple[int, ...]], tuple[int, int]] | None = None
    """The height and width that `Network.embed` gives a picture. The default is a square."""


@dataclass(frozen=True, kw_only=True)
class Network:
    """Pictures are (height, width) or (height, width, 3), on 0..255, and of any size."""

    key: str
    """It must change whenever the outputs would, since they are stored."""
    side: int
    """The side of the square whose area it usually resizes a picture to."""
    full_side: int | None = None
    """The side that its makers use, where `side` is smaller to save time."""
    embed: Callable[[Pixels, int, Array | None], Array]
    """From a picture, a side, and any mask of the part that counts, to a (width,) vector."""
    patch_tokens: Callable[[Pixels], Array] | None = None
    """From a picture to (n_rows, n_columns, width) tokens that span it, for heat maps."""
    dense_tokens: Callable[[Pixels], Array] | None = None
    """Tokens that keep more of a picture's detail, for Segment. The default is `patch_tokens`."""
    middle_tokens: Callable[[Pixels, int], Array] | None = None
    """From a picture and a side to (n_layers, n_rows, n_columns, width) tokens, for inspection."""
    gradient: Gradient | None = None
    model: str | None = None
    """The model in the catalogue that must be installed first."""
    int8_unit: int | None = None
    """If it embeds in int8: the squared distance that counts as 1 beside other cues."""
    matching_cosine: float = 0.7
    """The cosine from which two patch tokens show the same thing."""
