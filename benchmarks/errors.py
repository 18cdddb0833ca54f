"""The samplers' textures, and measures of how near a sample is. Every release can import this."""

import numpy as np
from scipy import fft
from skimage import data as photographs
from skimage.transform import downscale_local_mean

from lookalike.images.pixels import to_bytes
from lookalike.spectral import histograms as spectral
from lookalike.spectral.banks import TEXTURE_BANK


def textures():
    for name in ("gravel", "grass", "brick"):
        yield name, to_bytes(downscale_local_mean(getattr(photographs, name)(), 2)[:128, :128])


def histogram_error(picture, target):
    """Mean L1 error of a histogram, in the bins that the samplers use."""
    found, wanted = (spectral.histograms(p, TEXTURE_BANK) / p.size for p in (picture, target))
    return np.abs(found - wanted).sum(axis=1).mean()


def quantile_error(picture, target):
    """The same in 12 bins that hold equal shares of the target, which no sampler sees."""
    errors = []
    pairs = zip(*(spectral.responses(p, TEXTURE_BANK) for p in (picture, target)), strict=True)
    for found, wanted in pairs:
        edges = np.quantile(np.rint(wanted), np.arange(1, 12) / 12, method="lower") + 0.5
        counts = [np.bincount(np.searchsorted(edges, r.ravel()), None, 12) for r in (found, wanted)]
        errors.append(np.abs(counts[0] - counts[1]).sum() / target.size)
    return np.mean(errors)


def likeness(picture, target):
    """The greatest correlation with the target under any shift: 1 for a copy."""
    a, b = ((p - p.mean()) / p.std() for p in (picture, target))
    return fft.irfft2(fft.rfft2(a) * fft.rfft2(b).conj(), a.shape).max() / a.size
