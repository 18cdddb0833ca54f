"""Bringing pictures to one exposure, whatever share of each the classes fill."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lookalike.images.pixels import Array

_STANDARD_SPREAD = 60  # grey levels, between the 10th and the 90th percentile
_BIN, _N_BINS, _FLOOR = 4, 128, 1e-5
_GAINS, _N_EM_STEPS = (0.7, 1, 1.4), 12
_CLEARLY_BETTER, _AS_GOOD = 0.4, 0.05  # nats for each pixel


class Exposure(NamedTuple):
    """The grey level that becomes mid-grey, and the gain around it."""

    centre: float
    gain: float

    @classmethod
    def by_percentiles(cls, levels: Array) -> "Exposure":
        low, median, high = np.percentile(levels, [10, 50, 90]).tolist()
        return cls(median, _STANDARD_SPREAD / max(high - low, 2))

    def histogram(self, levels: Array) -> Array:
        """Return the share of some grey levels in each bin, once they are evened out."""
        bins = ((levels - self.centre) * self.gain / _BIN + _N_BINS / 2).clip(0, _N_BINS - 1)
        return np.asarray(np.bincount(bins.astype(int), minlength=_N_BINS) / max(len(levels), 1))


class ClassLevels(NamedTuple):
    """How bright each class is in the painted pictures, once they are evened out."""

    histograms: Array
    """(n_classes, n_bins)"""
    gain: float
    """The painted pictures' median gain."""

    @classmethod
    def of(cls, levels: Array, classes: Array, gain: float) -> "ClassLevels":
        """Learn them from painted pixels' evened levels, which are 0 at mid-grey."""
        each = [Exposure(0, 1).histogram(levels[classes == n]) for n in np.unique(classes)]
        return cls(ndimage.gaussian_filter1d(np.array(each), 1) + _FLOOR, gain)

    def exposure(self, levels: Array) -> Exposure:
        """Even out a picture by its percentiles, unless its levels then clearly fit no classes.

        Percentiles mislead where a class that was rare fills the field. The exposure is then the
        one under which some mixture of the classes is likeliest.
        """
        usual = Exposure.by_percentiles(levels)
        gains = [usual.gain, *(self.gain * factor for factor in _GAINS)]
        offsets = sorted(range(-30 * _BIN, 31 * _BIN, _BIN), key=abs)
        tried = [Exposure(usual.centre + by / gain, gain) for by, gain in product(offsets, gains)]
        some = np.quantile(levels, np.linspace(0.002, 0.998, 250))
        seen = np.array([one.histogram(some) for one in tried])
        shares = np.full((len(tried), len(self.histograms)), 1 / len(self.histograms))
        for _ in range(_N_EM_STEPS):
            shares *= (seen / (shares @ self.histograms)) @ self.histograms.T
        fits = (seen * np.log(shares @ self.histograms)).sum(axis=1)
        fits += np.log([one.gain for one in tried])
        if fits.max() < fits[0] + _CLEARLY_BETTER:
            return usual
        # A field of one class fits several alike. Then it is the class that the median was in.
        return tried[np.argmax(fits > fits.max() - _AS_GOOD)]
