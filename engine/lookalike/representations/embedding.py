"""A pretrained network's vector as a representation."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.images.regions import covered_cells
from lookalike.networks import installed
from lookalike.networks.network import Gradient, Network
from lookalike.representations.evidence import Evidence, Part
from lookalike.representations.metrics import SQUARED_EUCLIDEAN, Metric, int8_distances
from lookalike.representations.representation import Function, Representation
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

    def evidence(self, sought: Part, picture: Part, channels: int) -> Evidence:
        """Give each of the picture's patch tokens its cosine with the nearest sought one."""
        if self.network.patch_tokens is None:
            return super().evidence(sought, picture, channels)
        tokens = Function(f"{self.network.key}/tokens", self.network.patch_tokens)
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
        if (gradient := self.network.gradient) is None:
            return None
        summary = "The network's code at a layer that you pick"
        return LayerCode(
            self.network, gradient.side, gradient.n_layers, title=self.title, summary=summary
        )


@dataclass(frozen=True, eq=False)
class LayerCode(Sampleable):
    """A network's code at one layer, at unit length. Pictures are brought to one longer side."""

    network: Network = field(repr=False)
    side: int
    layer: int

    @property
    def gradient(self) -> Gradient:
        assert self.network.gradient is not None
        return self.network.gradient

    @property
    def key(self) -> str:
        return f"{self.network.key}/{self.side}/layer {self.layer}"

    @property
    def n_layers(self) -> int:
        return self.gradient.n_layers

    @property
    def usual_side(self) -> int:
        return self.gradient.side

    @property
    def largest_side(self) -> int:
        return self.network.side

    def for_pictures(self, channels: int, side: int, layer: int | None) -> "LayerCode":
        return replace(self, side=side, layer=layer or self.n_layers)

    def sized(self, pixels: Pixels) -> Pixels:
        patch = self.gradient.patch_side
        scale = self.side // patch / max(pixels.shape[:2])
        height, width = (patch * max(1, round(n * scale)) for n in pixels.shape[:2])
        return to_bytes(resize(pixels, height, width, Image.Resampling.BICUBIC))

    def measurements(self, pixels: Pixels) -> Array:
        return _unit_length(self.gradient.code(self.sized(pixels), self.layer))


def _unit_length(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20))
