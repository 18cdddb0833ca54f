"""A pretrained network's vector as a representation."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.images.regions import covered_cells
from lookalike.networks import installed
from lookalike.networks.network import Backward, Gradient, Network
from lookalike.representations.evidence import Evidence, Subimage
from lookalike.representations.metrics import SQUARED_EUCLIDEAN, Metric, int8_distances
from lookalike.representations.representation import FunctionRepresentation, Representation
from lookalike.representations.sampleable import Sampleable

_NATS_PER_COSINE = 25


@dataclass(frozen=True, eq=False)
class Embedding(Representation):
    """One row, compared by squared distance."""

    network: Network = field(repr=False)
    side: int | None = None
    """The side that pictures are resized to, in place of the network's usual one."""
    metric: Metric | None = field(default=SQUARED_EUCLIDEAN, kw_only=True)

    is_slow, ignores_size, cue_title = True, True, "Subject and material"

    @property
    def key(self) -> str:
        return f"{self.network.key}/{self.side or self.network.side}"

    @property
    def problem(self) -> str | None:
        return self.network.model and installed.problem(self.network.model)

    def require_available(self) -> None:
        if self.network.model:
            installed.require(self.network.model)

    def encode(self, pixels: Pixels) -> Array:
        return self.network.embed(pixels, self.side or self.network.side, None)[None]

    def encode_masked(self, pixels: Pixels, mask: Array) -> Array:
        return self.network.embed(pixels, self.side or self.network.side, mask)[None]

    def halved(self) -> "Embedding":
        """Return the same network at half its full side, for a quick look at a window."""
        return replace(self, side=(self.network.full_side or self.network.side) // 2)

    def distances(self, descriptor: Array, matrix: Array) -> Array:
        if self.network.int8_unit:
            return int8_distances(descriptor, matrix, self.network.int8_unit)
        return super().distances(descriptor, matrix)

    @property
    def distance_unit(self) -> float | None:
        return 1 if self.network.int8_unit else None

    @property
    def local_features(self) -> Callable[[Pixels], Array] | None:
        if (tokens := self.network.dense_tokens or self.network.patch_tokens) is None:
            return None
        return lambda pixels: np.ascontiguousarray(np.moveaxis(tokens(pixels), 2, 0))

    def evidence(self, sought: Subimage, picture: Subimage, channels: int) -> Evidence:
        """Give each of the picture's patch tokens its cosine with the nearest sought one."""
        if self.network.patch_tokens is None:
            return super().evidence(sought, picture, channels)
        tokens = FunctionRepresentation(f"{self.network.key}/tokens", self.network.patch_tokens)
        ours, theirs = (_unit_length(part.code(tokens)) for part in (sought, picture))
        if sought.mask is not None:
            ours = ours[covered_cells(sought.mask, ours.shape)]
        cosines = (theirs @ ours.reshape(-1, ours.shape[-1]).T).max(axis=2)
        nats = (cosines - self.network.matching_cosine) * _NATS_PER_COSINE
        shape = picture.pixels.shape[:2]
        step = max(shape) / max(cosines.shape)
        return Evidence(nats, step, shape, step)

    @property
    def sampleable(self) -> Sampleable | None:
        if self.network.gradient is None:
            return None
        return NetworkCode(self.network, title=self.title, summary=self.summary)


@dataclass(frozen=True, eq=False)
class NetworkCode(Sampleable):
    """An `Embedding`'s vector. With a side or a layer, it is a variant in floating point."""

    network: Network = field(repr=False)
    side: int | None = None
    """The longer side of every picture, in place of the network's own size."""
    layer: int | None = None

    is_slow = True

    @property
    def gradient(self) -> Gradient:
        assert self.network.gradient is not None
        return self.network.gradient

    @property
    def key(self) -> str:
        return f"{self.network.key}/side {self.side}/layer {self.layer}"

    @property
    def n_layers(self) -> int:
        return self.gradient.n_layers

    @property
    def largest_side(self) -> int:
        return self.network.full_side or self.network.side

    def for_pictures(self, channels: int, side: int | None, layer: int | None) -> "NetworkCode":
        return replace(self, side=side, layer=layer)

    def sized(self, pixels: Pixels) -> Pixels:
        if self.side is not None:
            patch = self.gradient.patch_side
            scale = self.side // patch / max(pixels.shape[:2])
            height, width = (patch * max(1, round(n * scale)) for n in pixels.shape[:2])
        elif (input_shape := self.gradient.input_shape) is not None:
            height, width = input_shape(pixels.shape)
        else:
            height = width = self.network.side
        return to_bytes(resize(pixels, height, width, Image.Resampling.BICUBIC))

    def measurements(self, pixels: Pixels) -> Array:
        if self.side is None and self.layer is None:
            return self.network.embed(pixels, self.network.side, None).astype(np.float32)
        return self.gradient.code(self.sized(pixels), self.layer)[0]

    def linearised(self, pixels: Pixels) -> tuple[Array, Backward]:
        """Return a `sized` picture's code, and the way back to its pixels.

        The way back is through the network in floating point, but the code is the one that is
        judged, so that a sampler makes up for the rounding of integer products.
        """
        code, backward = self.gradient.code(pixels, self.layer)
        is_rounded = self.network.int8_unit and self.side is None and self.layer is None
        return self.measurements(pixels) if is_rounded else code, backward


def _unit_length(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20))
