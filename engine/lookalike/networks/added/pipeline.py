"""A user's model, with its preprocessing and its pooling, as a `Network`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.colour import RGB_TO_YBR
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import covered_cells
from lookalike.jobs import Cancelled
from lookalike.networks.added.pooling import Pooling
from lookalike.networks.added.preprocessing import Preprocessing
from lookalike.networks.installed import ModelError
from lookalike.networks.network import Backward, Gradient, Network


class Runner(Protocol):
    """What runs a model, on one (channels, height, width) picture at a time."""

    def run(self, planes: Array) -> Array:
        """Return the output, without the batch's axis."""


@runtime_checkable
class DifferentiableRunner(Protocol):
    """A runner that also gives the gradient of its pooled output, so that it can be sampled."""

    def pooled_with_gradient(self, planes: Array, pooling: Pooling) -> tuple[Array, Backward]:
        """Return the pooled vector, and the way from a gradient at it to that at the planes."""


@contextmanager
def as_model_error(name: str) -> Iterator[None]:
    """Turn whatever goes wrong inside a user's model into one line that names the cause."""
    try:
        yield
    except (ModelError, Cancelled):
        raise
    except Exception as error:
        cause = (
            str(error) if isinstance(error, LookalikeError) else f"{type(error).__name__}: {error}"
        )
        line = " ".join(cause.split())[:400].rstrip(".")
        raise ModelError(f"Cannot use the model {name}: {line}.") from error


@dataclass(frozen=True)
class ModelPipeline:
    """From a picture to a vector or to tokens: preprocessing, the model, and pooling."""

    name: str
    runner: Runner
    preprocessing: Preprocessing
    pooling: Pooling
    takes_any_size: bool
    """Whether it can be given a larger picture, for finer local features."""

    @classmethod
    def probe(
        cls, name: str, runner: Runner, preprocessing: Preprocessing, *, channels_last: bool = False
    ) -> "ModelPipeline":
        """Try a model on made-up pictures, to learn what it returns and whether that is sound."""
        height, width = preprocessing.shape
        noise = np.random.default_rng(0).integers(0, 256, (2, height, width, 3), np.uint8)
        with as_model_error(name):
            output = runner.run(preprocessing.apply(noise[0]))
            pooling = Pooling.of(output.shape, (height, width), channels_last=channels_last)
        pipeline = cls(name, runner, preprocessing, pooling, takes_any_size=True)
        first, second = (pipeline.embed(one, 0, None) for one in (noise[0], noise[1] // 2))
        if first.shape != second.shape:
            raise ModelError(
                f"Cannot use the model {name}: its output's shape depends on the picture."
            )
        try:
            takes_any_size = pooling.layout != "vector" and pipeline.dense_tokens(noise[0]).size > 0
        except ModelError:
            takes_any_size = False
        return cls(name, runner, preprocessing, pooling, takes_any_size)

    def network(self, key: str) -> Network:
        has_grid = self.pooling.layout != "vector"
        gradient = Gradient(code=self.code, input_shape=self.preprocessing.resized_shape)
        return Network(
            key=key,
            side=max(self.preprocessing.shorter_side or 0, *self.preprocessing.shape),
            embed=self.embed,
            patch_tokens=self.patch_tokens if has_grid else None,
            dense_tokens=self.dense_tokens if self.takes_any_size else None,
            gradient=gradient if isinstance(self.runner, DifferentiableRunner) else None,
        )

    def embed(self, pixels: Pixels, side: int, mask: Array | None) -> Array:
        """Return a picture's vector. The model has one size, so `side` is of no account."""
        is_mean = self.pooling.layout in ("channels first", "channels last")
        if mask is not None and is_mean:
            tokens = self.patch_tokens(pixels)
            return np.asarray(tokens[covered_cells(mask, tokens.shape)].mean(axis=0))
        planes = self.preprocessing.apply(pixels)
        return np.asarray(self.pooling.vector(self._run(planes), planes.shape[1:]))

    def patch_tokens(self, pixels: Pixels, enlargement: int = 1) -> Array:
        height, width = (enlargement * side for side in self.preprocessing.shape)
        output = self._run(self.preprocessing.apply(pixels, (height, width)))
        with as_model_error(self.name):
            return np.asarray(self.pooling.grid(output, (height, width)))

    def dense_tokens(self, pixels: Pixels) -> Array:
        return self.patch_tokens(pixels, enlargement=2)

    def code(self, picture: Array, layer: int | None) -> tuple[Array, Backward]:
        """Return the vector of a picture that has been resized, and the way back to its pixels."""
        assert isinstance(self.runner, DifferentiableRunner)
        preprocessing, middle = self.preprocessing, self.preprocessing.middle(picture.shape)
        with as_model_error(self.name):
            planes = preprocessing.normalise(picture[middle])
            vector, to_planes = self.runner.pooled_with_gradient(planes, self.pooling)

        def backward(at_vector: Array) -> Array:
            with as_model_error(self.name):
                at_channels = to_planes(at_vector).transpose(1, 2, 0)
            at_channels = at_channels / (255 * np.array(preprocessing.std, np.float32))
            gradient = np.zeros(picture.shape, np.float32)
            if picture.ndim == 2:
                gradient[middle] = at_channels.sum(axis=2)
            else:
                gradient[middle] = at_channels * (RGB_TO_YBR[0] if len(planes) == 1 else 1)
            return gradient

        return vector, backward

    def _run(self, planes: Array) -> Array:
        with as_model_error(self.name), np.errstate(over="ignore"):
            output = np.asarray(self.runner.run(planes), np.float32)
            if not np.isfinite(output).all():
                raise LookalikeError("its output holds NaN or infinity")
        return output
