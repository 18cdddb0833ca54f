"""Spectral histograms, whole or in a subspace (Liu, Srivastava and Wang, section III)."""

from dataclasses import dataclass

from lookalike.images.colour import n_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.linear import Subspace
from lookalike.representations.representation import Marginal, Representation
from lookalike.spectral.filters import Filter
from lookalike.spectral.histograms import bin_shares, edges, spectral_vector


@dataclass(frozen=True)
class SpectralRepresentation(Representation):
    filters: tuple[Filter, ...]
    subspace: Subspace | None = None
    # Within half the way to a neighbour, no real image is nearer to the sample than the original.
    match_share = 0.5

    def vector(self, pixels: Pixels) -> Array:
        return spectral_vector(pixels, self.filters)

    def marginals(self, pixels: Pixels) -> list[Marginal]:
        return [
            Marginal(one.title, one.kernel(n_channels(pixels)), edges(one), shares)
            for one, shares in zip(self.filters, bin_shares(pixels, self.filters), strict=True)
        ]
