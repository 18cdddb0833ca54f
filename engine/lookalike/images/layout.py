"""How a file becomes the pictures that are modelled: cut into tiles, then reduced."""

from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.errors import require_count
from lookalike.images.colour import drop_absent_colour
from lookalike.images.decode import Decoded, decode
from lookalike.images.patches import PATCH_SIDE, require_patch
from lookalike.images.pixels import area_factor, rescale

MAX_TILES = 10_000


@dataclass(frozen=True)
class Layout:
    rows: int = 1
    columns: int = 1
    max_pixels: int = 100_000

    def __post_init__(self) -> None:
        require_count("number of tile rows", self.rows, 1, MAX_TILES)
        require_count("number of tile columns", self.columns, 1, MAX_TILES)
        require_count("number of tiles in an image", self.n_tiles, 1, MAX_TILES)

    @property
    def n_tiles(self) -> int:
        return self.rows * self.columns

    @property
    def key(self) -> str:
        return f"{self.rows}x{self.columns}@{self.max_pixels}"

    def decode(self, path: Path, *, pixels_per_tile: int | None = None) -> Decoded:
        """Decode a file, at no more than the size that its tiles need."""
        return decode(path, enough_pixels=self.n_tiles * (pixels_per_tile or self.max_pixels))

    def tile(self, image: Decoded, index: int) -> Decoded:
        """One tile, counted along rows. Pixels left over at the right and bottom are unused."""
        height, width = image.height // self.rows, image.width // self.columns
        require_patch(height, width, "it" if self.n_tiles == 1 else "each of its tiles")
        row, column = divmod(index, self.columns)
        down, across = image.pixels.shape[0] // self.rows, image.pixels.shape[1] // self.columns
        pixels = image.pixels[row * down : (row + 1) * down, column * across :][:, :across]
        return Decoded(pixels, height, width, image.frames)

    def picture(self, image: Decoded, index: int) -> Decoded:
        """One tile as it is modelled."""
        return working_copy(self.tile(image, index), self.max_pixels)


def working_copy(image: Decoded, max_pixels: int) -> Decoded:
    """Reduced to about `max_pixels` with its shape kept, and grey unless it has colour."""
    require_patch(*image.pixels.shape[:2])
    factor = area_factor(image.pixels.shape, max_pixels)
    pixels = rescale(image.pixels, factor, shortest=PATCH_SIDE)
    return replace(image, pixels=drop_absent_colour(pixels))
