"""Turning the makers' weights into graphs, in 8 bits if this machine gets those right."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import skimage.data
from safetensors.numpy import save

from lookalike.images.pixels import Array
from lookalike.jobs import Progress
from lookalike.networks import checkpoints
from lookalike.networks.catalogue import TOKENIZER, WEIGHTS, Model
from lookalike.networks.graph import to_graph
from lookalike.networks.runtime import OnnxEncoder
from lookalike.networks.vision import Vision
from lookalike.networks.words import ImageEmbedder, TextEmbedder

# Rounding alone stays well above this, so less means that the integer kernels are at fault.
LEAST_COSINE = 0.96
_PICTURES = ("astronaut", "brick", "coffee")
_TEXTS = ("a red bus", "an elephant beside a river at sunset", "rough grey stone")

Reader = Callable[[checkpoints.Tensors, int], checkpoints.Part]
Trial = Callable[[OnnxEncoder, Path], list[Array]]


def _pictures() -> list[Array]:
    return [getattr(skimage.data, name)() for name in _PICTURES]


def _try_vision(network: OnnxEncoder, _: Path) -> list[Array]:
    return [Vision(network).summarise(picture).class_token for picture in _pictures()]


def _try_images(network: OnnxEncoder, _: Path) -> list[Array]:
    return list(map(ImageEmbedder(network).embed, _pictures()))


def _try_texts(network: OnnxEncoder, source: Path) -> list[Array]:
    return list(map(TextEmbedder(network, (source / TOKENIZER).read_bytes()).embed, _TEXTS))


_PARTS: dict[str, dict[str, tuple[Reader, Trial]]] = {
    "vision": {"images": (checkpoints.dinov2, _try_vision)},
    "words": {
        "images": (checkpoints.siglip_images, _try_images),
        "texts": (checkpoints.siglip_texts, _try_texts),
    },
}


def convert(model: Model, source: Path, target: Path, progress: Progress) -> None:
    """Write all that the model needs in `target`, from the makers' checked files in `source`."""
    parts, stage = _PARTS[model.name], f"Converting the {model.name} model"
    for number, (part, (read, trial)) in enumerate(parts.items()):
        progress.report(stage, 3 * number, 3 * len(parts))
        encoder, arrays = read(checkpoints.Tensors.open(source / WEIGHTS), model.head_width)
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        exact = np.array(trial(OnnxEncoder(to_graph(encoder, integer=False), arrays), source))
        progress.report(stage, 3 * number + 1, 3 * len(parts))
        graph = to_graph(encoder, integer=True)
        progress.report(stage, 3 * number + 2, 3 * len(parts))
        quantised = np.array(trial(OnnxEncoder(graph, arrays), source))
        lengths = np.linalg.norm(exact, axis=1) * np.linalg.norm(quantised, axis=1)
        if not np.mean(np.vecdot(exact, quantised) / lengths) >= LEAST_COSINE:
            graph = to_graph(encoder, integer=False)
        (target / f"{part}.onnx").write_bytes(graph)
        (target / f"{part}.safetensors").write_bytes(save(arrays))
    for file in model.files:
        if file.name != WEIGHTS:
            (target / file.name).write_bytes((source / file.name).read_bytes())
    progress.report(stage, 3 * len(parts), 3 * len(parts))
