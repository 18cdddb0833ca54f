"""A user's ONNX file, run by onnxruntime."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.networks.added.preprocessing import DEFAULT_SIDE, Preprocessing
from lookalike.networks.gpu import Run, with_gpu
from lookalike.networks.runtime import gpu_offer, open_session, runner

FILE = "model.onnx"
_MOST_BYTES = 2**31 - 1  # that one ONNX file can hold
_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


def read_onnx(source: Path, output: str | int | None) -> bytes:
    """Read a graph, with any weights that lie beside it, as one file that has only one output.

    Args:
        source: The user's file, which is only read.
        output: An output's name or number from 0, or any inner tensor's name. None is the first.
    """
    import onnx

    model = onnx.load(source, format="protobuf")
    names = [one.name for one in model.graph.output]
    inner = {name for node in model.graph.node for name in node.output}
    numbered = {str(number): name for number, name in enumerate(names)}
    wanted = "0" if output is None else str(output)
    if not names:
        raise LookalikeError(f"{source} is not an ONNX model")
    chosen = wanted if wanted in inner and isinstance(output, str) else numbered.get(wanted)
    if chosen is None:
        raise LookalikeError(
            f"it has no output {output!r}. Choose from {', '.join(names)}, or name an inner tensor"
        )
    if model.ByteSize() > _MOST_BYTES:
        raise LookalikeError("it is larger than the limit of 2 GB")
    del model.graph.output[:]
    model.graph.output.add().name = chosen
    return bytes(model.SerializeToString())


@dataclass(frozen=True)
class _Input:
    """The tensor that takes the picture. A length is None if the graph leaves it open."""

    name: str
    dtype: type
    shape: tuple[int | None, ...]

    @property
    def channels_last(self) -> bool:
        return self.shape[-1] in (1, 3) and self.shape[-3] not in (1, 3)

    @property
    def planes_shape(self) -> tuple[int | None, ...]:
        """Its channels, height and width."""
        return (self.shape[-1], *self.shape[-3:-1]) if self.channels_last else self.shape[-3:]


@lru_cache(maxsize=4)
def _opened(path: Path) -> tuple[Run, _Input]:
    session = open_session(path.read_bytes(), optimise=True)
    if len(inputs := session.get_inputs()) != 1:
        names = ", ".join(one.name for one in inputs)
        raise LookalikeError(f"it must take one picture, but its inputs are {names or 'none'}")
    [one] = inputs
    shape = tuple(n if isinstance(n, int) and n > 0 else None for n in one.shape)
    if len(shape) in (3, 4) and one.type in _TYPES:
        found = _Input(one.name, _TYPES[one.type], shape)
        if found.planes_shape[0] in (1, 3, None):
            offer = gpu_offer(path.read_bytes, optimise=True)
            return with_gpu("Your ONNX model", runner(session), offer), found
    raise LookalikeError(
        f"its input is a {one.type} of the shape {one.shape}, not a grey or an RGB picture"
    )


@dataclass(frozen=True)
class OnnxRunner:
    """It loads the file in a folder when it is first needed."""

    folder: Path

    @property
    def input(self) -> _Input:
        return _opened(self.folder / FILE)[1]

    def preprocessing(self) -> Preprocessing:
        """Read the size from the graph. Bytes are passed as they are, and floats as ImageNet's."""
        channels, height, width = self.input.planes_shape
        shape = height or width or DEFAULT_SIDE, width or height or DEFAULT_SIDE
        if self.input.dtype is np.uint8:
            return Preprocessing(shape=shape, channels=channels or 3, mean=[0], std=[1 / 255])
        return Preprocessing(shape=shape, channels=channels or 3)

    def run(self, planes: Array) -> Array:
        run, wanted = _opened(self.folder / FILE)
        tensor = planes.transpose(1, 2, 0) if wanted.channels_last else planes
        if wanted.dtype is np.uint8:
            tensor = np.rint(tensor).clip(0, 255)
        n_copies = (wanted.shape[0] or 1) if len(wanted.shape) == 4 else 0
        batch = np.repeat(tensor[None], n_copies, axis=0) if n_copies else tensor
        [output] = run((None, {wanted.name: np.ascontiguousarray(batch, wanted.dtype)}))
        has_batch = output.ndim > 1 and len(output) == (n_copies or 1)
        return np.asarray(output[0] if has_batch else output)
