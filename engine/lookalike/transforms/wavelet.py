"""The three-level wavelet transform of a patch (Vasconcelos, equation 31)."""

import numpy as np
import pywt

from lookalike.errors import LookalikeError
from lookalike.images.patches import PATCH_SIDE, PATCH_SIZE
from lookalike.images.pixels import Array

COMMON_FAMILIES = ("db2", "haar", "db4", "sym4", "coif1", "bior2.2")


def require_family(family: str) -> None:
    if family not in pywt.wavelist(kind="discrete"):
        raise LookalikeError(
            f"There is no wavelet {family!r}. Give a discrete one of PyWavelets, such as "
            f"{', '.join(COMMON_FAMILIES)}."
        )


def wavelet_filters(family: str) -> Array:
    """Return (64, 64) rows, from the coarsest scale to the finest, which is by rising frequency."""
    coarse = np.eye(PATCH_SIZE).reshape(PATCH_SIZE, PATCH_SIDE, PATCH_SIDE)
    bands: list[Array] = []
    while coarse.shape[-1] > 1:
        # Only periodization gives as many coefficients as pixels.
        coarse, details = pywt.dwt2(coarse, family, mode="periodization")
        bands = [*details, *bands]
    return np.hstack([band.reshape(PATCH_SIZE, -1) for band in (coarse, *bands)]).T
