"""How a model's output, be it a vector, a feature map or tokens, becomes one vector."""

from dataclasses import dataclass
from math import prod
from typing import Any, Literal

from lookalike.errors import LookalikeError

MAX_WIDTH = 100_000
_MOST_LEADING_TOKENS = 8  # a class token, and any registers


@dataclass(frozen=True)
class Pooling:
    layout: Literal["vector", "channels first", "channels last", "tokens"]
    patch_side: int = 0
    """The pixels across the patch of a token."""

    @classmethod
    def of(
        cls, shape: tuple[int, ...], picture: tuple[int, int], *, channels_last: bool
    ) -> "Pooling":
        """Tell what an output is, from its shape without the batch and the input's shape."""
        pooling, width = cls("vector"), prod(shape)
        if len(shape) == 3:
            # The two axes of the map are those that have the picture's proportions.
            first, last = (abs(a / b - picture[0] / picture[1]) for a, b in (shape[1:], shape[:2]))
            is_last = last < first or (last == first and channels_last)
            if prod(shape[:2] if is_last else shape[1:]) > 1:
                pooling = cls("channels last" if is_last else "channels first")
                width = shape[2] if is_last else shape[0]
        elif len(shape) == 2 and (patch_side := _patch_side(shape[0], picture)):
            pooling, width = cls("tokens", patch_side), shape[1]
        if not shape or len(shape) > 3 or not 0 < width <= MAX_WIDTH:
            raise LookalikeError(
                f"its output for one picture has the shape {shape}, which is not a vector, a "
                f"feature map or tokens of up to {MAX_WIDTH:,} values"
            )
        return pooling

    @property
    def summary(self) -> str:
        if self.layout == "tokens":
            return "Its vector is its class token, or the mean of its tokens if it has none"
        return (
            "Its output is a vector" if self.layout == "vector" else "Its feature map is averaged"
        )

    def grid(self, output: Any, picture: tuple[int, ...]) -> Any:
        """Return an output's (n_rows, n_columns, width) local features."""
        if self.layout == "tokens":
            rows, columns = (side // self.patch_side for side in picture)
            return output[-rows * columns :].reshape(rows, columns, -1)
        return output if self.layout == "channels last" else output.swapaxes(0, 1).swapaxes(1, 2)

    def vector(self, output: Any, picture: tuple[int, ...]) -> Any:
        """Return an output's (width,) vector. It may be a numpy array or a torch tensor."""
        if self.layout == "vector":
            return output.reshape(-1)
        grid = self.grid(output, picture)
        has_class_token = self.layout == "tokens" and len(output) > prod(grid.shape[:2])
        return output[0] if has_class_token else grid.mean((0, 1))


def _patch_side(n_tokens: int, picture: tuple[int, int]) -> int:
    """Find the patch that cuts a picture into so many tokens, but for a few leading ones; or 0."""
    counts = {side: (picture[0] // side) * (picture[1] // side) for side in range(1, min(picture))}
    fitting = [s for s, n in counts.items() if n >= 4 and 0 <= n_tokens - n <= _MOST_LEADING_TOKENS]
    return max(fitting, key=lambda side: (counts[side], side), default=0)
