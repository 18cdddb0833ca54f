"""The local features of a field's windows, computed when they are first wanted."""

import threading
from functools import cached_property

import numpy as np

from lookalike.caching import ArrayCache
from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.pixels import Array
from lookalike.items.fields import Field, FieldImage
from lookalike.representations.filter_banks import split_colour
from lookalike.representations.representation import Representation
from lookalike.segmentation.windows import SlidingWindow

_STANDARD_SPREAD = 60  # grey levels, between the 10th and the 90th percentile


class FieldFeatures:
    """One field, which is read only if something is wanted that the cache lacks."""

    def __init__(
        self, field: Field, channels: int, cache: ArrayCache, image: FieldImage | None = None
    ) -> None:
        self.field, self.channels, self._cache = field, channels, cache
        self._image, self._reading = image, threading.Lock()

    @property
    def image(self) -> FieldImage:
        with self._reading:
            if self._image is None:
                pixels = self._cache.get(self.field.key, lambda: self.field.read().pixels)
                self._image = FieldImage(pixels, self.field.item.margin)
            return self._image

    @cached_property
    def _exposure(self) -> tuple[np.float32, np.float32]:
        """The picture's median brightness, and the gain that gives it the standard spread."""
        step = max((pixels := self.image.pixels).shape[:2]) // 512 + 1
        low, median, high = np.percentile(split_colour(pixels[::step, ::step])[0], [10, 50, 90])
        return np.float32(median), np.float32(_STANDARD_SPREAD / max(float(high - low), 2))

    def grey(self, window: SlidingWindow) -> Array:
        """Return a window's luminance, at the working scale."""
        return split_colour(window.cut(self.image.pixels))[0]

    def planes(
        self,
        window: SlidingWindow,
        normalised: bool,
        representation: Representation,
        *,
        keep: bool = True,
    ) -> Array:
        """Return a window's (n_features, n_rows, n_columns), at a standard exposure or its own."""
        is_slow = representation.is_slow
        normalised &= not is_slow  # a network minds exposure too little to be run twice

        def make() -> Array:
            pixels = with_channels(window.cut(self.image.pixels), self.channels)
            if normalised:
                median, gain = self._exposure
                pixels = (pixels - median) * gain + MID_GREY
            assert representation.local_features is not None
            return representation.local_features(pixels)

        key = self.field.key, self.channels, window, normalised, representation.key
        return self._cache.get(key, make, keep=keep or is_slow)
