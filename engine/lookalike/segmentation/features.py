"""The local features of a field's windows, computed when they are first wanted."""

import threading
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from lookalike.caching import ArrayCache
from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.pixels import Array
from lookalike.items.fields import Field, FieldImage
from lookalike.representations.filter_banks import split_colour
from lookalike.representations.representation import Representation
from lookalike.segmentation.exposure import Exposure
from lookalike.segmentation.windows import SlidingWindow


class FieldFeatures:
    """One field, which is read only if something is wanted that the cache lacks."""

    def __init__(
        self, field: Field, channels: int, arrays: ArrayCache, image: FieldImage | None = None
    ) -> None:
        self.field, self.channels, self._cache = field, channels, arrays
        self._image, self._reading = image, threading.Lock()

    @property
    def image(self) -> FieldImage:
        with self._reading:
            if self._image is None:
                read = cache(self.field.read)
                parts = (
                    lambda: read().pixels,
                    lambda: np.array(read().margin),
                    lambda: np.asarray(read().real),
                )
                pixels, margin, real = (
                    self._cache.get((self.field.key, n), part) for n, part in enumerate(parts)
                )
                self._image = FieldImage(
                    pixels, tuple(margin.tolist()), real if real.ndim else None
                )
            return self._image

    @cached_property
    def levels(self) -> Array:
        """The grey levels of an even spread of its real pixels."""
        pixels, _, real = self.image
        some = np.s_[:: (step := max(pixels.shape[:2]) // 512 + 1), ::step]
        grey = split_colour(pixels[some])[0]
        return grey[real[some]] if real is not None and real[some].any() else grey.ravel()

    @cached_property
    def exposure(self) -> Exposure:
        return Exposure.by_percentiles(self.levels)

    def real(self, window: SlidingWindow) -> Array:
        """Say which of a window's working pixels are made of real ones alone."""
        real = self.image.real
        return np.ones(window.shape, bool) if real is None else window.cut(real) > 0.999

    def _pixels(self, window: SlidingWindow) -> Array:
        """Cut a window, and mirror the real pixels into any holes, whose rims are not edges."""
        pixels, real = window.cut(self.image.pixels), self.real(window)
        if real.all() or not real.any():
            return pixels
        nearest = ndimage.distance_transform_edt(~real, return_distances=False, return_indices=True)
        last = np.reshape(real.shape, (2, 1, 1)) - 1
        mirrored = (2 * nearest - np.indices(real.shape)).clip(0, last)
        return np.asarray(pixels[*np.where(real[*mirrored], mirrored, nearest)])

    def grey(self, window: SlidingWindow) -> Array:
        """Return a window's luminance, at the working scale."""
        return split_colour(self._pixels(window))[0]

    def planes(
        self,
        window: SlidingWindow,
        exposure: Exposure | None,
        representation: Representation,
        *,
        keep: bool = True,
        roll: float = 0,
    ) -> Array:
        """Return a window's (n_features, n_rows, n_columns), evened out by any exposure.

        With `roll`, the window is first rolled down and across by that share of its sides.
        """
        is_slow = representation.is_slow
        exposure = (
            None if is_slow else exposure
        )  # a network minds exposure too little to be run twice

        def make() -> Array:
            pixels = with_channels(self._pixels(window), self.channels)
            if roll:
                pixels = np.roll(pixels, np.multiply(window.shape, roll).astype(int), (0, 1))
            if exposure:
                pixels = (pixels - exposure.centre) * exposure.gain + MID_GREY
            assert representation.local_features is not None
            return representation.local_features(pixels)

        key = self.field.key, self.channels, window, exposure, roll, representation.key
        return self._cache.get(key, make, keep=keep or is_slow)
