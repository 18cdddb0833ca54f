"""Spectral histograms with a border and coarse filters, for whole faces and objects.

Liu, Srivastava and Wang's Fig. 4(b) draws such images, and warns that the boundary needs care.
Here each bin holds a fixed share of a filter's responses, and the code is the bins' means.
"""

from dataclasses import dataclass, replace

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.representations.representation import Representation
from lookalike.representations.sampleable import Marginal, Sampleable
from lookalike.spectral import framed
from lookalike.spectral.filters import FilterTags
from lookalike.spectral.histograms import LEVEL_EDGES, SIGNED_EDGES

_SIDE = 56
# Brightness varies far more than its derivatives do, and would outweigh them.
_FAMILY_WEIGHTS = {"intensity": 0.3, "gaussian": 0.3, "log": 0.7, "edge": 1, "bar": 1}
FILTER_WEIGHTS = np.array([_FAMILY_WEIGHTS[tags.family] for tags in framed.TAGS], np.float32)


@dataclass(frozen=True, eq=False)
class FramedCode(Sampleable):
    """One vector, of a picture in grey whose longer side is brought to `side`."""

    side: int = _SIDE

    takes_components, largest_side = True, 128
    values_per_filter = framed.N_BINS

    @property
    def key(self) -> str:
        return f"framed/1/{self.side}"

    @property
    def filter_tags(self) -> list[FilterTags]:
        return framed.TAGS

    def for_pictures(self, channels: int, side: int | None, layer: int | None) -> "FramedCode":
        return replace(self, side=side or self.side)

    def sized(self, pixels: Pixels) -> Pixels:
        factor = self.side / max(pixels.shape[:2])
        height, width = (max(round(n * factor), PATCH_SIDE) for n in pixels.shape[:2])
        return to_bytes(resize(with_channels(pixels, 1), height, width))

    def _responses(self, pixels: Pixels) -> list[Array]:
        picture = self.sized(pixels).astype(np.float32)
        return [scale.responses(picture) for scale in framed.scales_for(*picture.shape)]

    def measurements(self, pixels: Pixels) -> Array:
        means = np.vstack([framed.bin_means(np.sort(some)) for some in self._responses(pixels)])
        return np.ravel(means * FILTER_WEIGHTS[:, None] * framed.BIN_WEIGHTS)

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        """Count the responses in fixed bins, which are easier to read than the code's own."""
        found = []
        for index, row in enumerate(row for some in self._responses(pixels) for row in some):
            is_level = framed.TAGS[index].family in ("intensity", "gaussian")
            edges = LEVEL_EDGES if is_level else SIGNED_EDGES
            shares = np.bincount(edges.searchsorted(row), minlength=len(edges) + 1) / len(row)
            taps = framed.kernel(index)[..., None]
            found.append(Marginal(framed.NAMES[index], taps, edges, shares))
        return found


class FramedHistograms(Representation):
    """One row: the `FramedCode` at its usual side."""

    key, ignores_size = FramedCode().key, True

    def encode(self, pixels: Pixels) -> Array:
        return FramedCode().encode(pixels)[None]

    @property
    def sampleable(self) -> Sampleable:
        return FramedCode(title=self.title, summary=self.summary)
