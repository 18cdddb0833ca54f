"""The dictionary of patch transforms. To add one, write its file and a line in `TRANSFORMS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.images.pixels import Array
from lookalike.subspaces.pca import principal_axes
from lookalike.transforms.basis import Basis
from lookalike.transforms.dct import dct_filters


@dataclass(frozen=True)
class Transform:
    title: str
    filters: Callable[[Array], Array]
    """From one channel's (n_patches, 64) patches to (64, 64) filters, as ordered rows."""

    def learn(self, patches: Sequence[Array]) -> Basis:
        """Learn from each channel's patches. A channel that has none gets the DCT."""
        return Basis(np.stack([self.filters(p) if len(p) else dct_filters() for p in patches]))


TRANSFORMS = {
    "dct": Transform("DCT", lambda _: dct_filters()),
    "pca": Transform("PCA", principal_axes),
}

DCT = Basis(np.stack([dct_filters()] * 3))
"""The reference basis. It needs no training, so models stay valid as a collection grows."""
