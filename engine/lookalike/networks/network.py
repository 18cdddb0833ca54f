"""A pretrained network as a value: all that the rest of Lookalike may know of one."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.images.pixels import Array, Pixels


@dataclass(frozen=True, kw_only=True)
class Gradient:
    """A network's code at each of its layers, and how the pixels change that."""

    code: Callable[[Array, int], Array]
    """From a picture and a layer, counted from 1, to a (width,) code."""
    loss: Callable[[Array, int, Array], tuple[float, Array]]
    """From a picture, a layer and a target code, to 1 less their cosine, and its gradient."""
    n_layers: int = 1
    patch_side: int = 1
    """A picture's height and width must be multiples of this."""
    side: int
    """The longer side of a sample, by default."""


@dataclass(frozen=True, kw_only=True)
class Network:
    """Pictures are (height, width) or (height, width, 3), on 0..255, and of any size."""

    key: str
    """It must change whenever the outputs would, since they are stored."""
    side: int
    """The side of the square whose area it usually resizes a picture to."""
    embed: Callable[[Pixels, int, Array | None], Array]
    """From a picture, a side, and any mask of the part that counts, to a (width,) vector."""
    patch_tokens: Callable[[Pixels], Array] | None = None
    """From a picture to (n_rows, n_columns, width) tokens that span it, for heat maps."""
    dense_tokens: Callable[[Pixels], Array] | None = None
    """Tokens that keep more of a picture's detail, for Segment. The default is `patch_tokens`."""
    gradient: Gradient | None = None
    model: str | None = None
    """The model in the catalogue that must be installed first."""
    int8_unit: int | None = None
    """If it embeds in int8: the squared distance that counts as 1 beside other cues."""
    n_blocks: int = 1
    """How many parts of equal width, and of different kinds, its vector is made of."""
    matching_cosine: float = 0.7
    """The cosine from which two patch tokens show the same thing."""
