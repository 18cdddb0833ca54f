"""Running an encoder's graph on onnxruntime."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lookalike.images.pixels import Array
from lookalike.networks.installed import read_file
from lookalike.networks.transformer import Linear, Norm

N_THREADS = 2
"""The caller's, and a helper that all callers share. It nearly halves the time of a lone query."""


def open_session(graph: bytes, *, optimise: bool = False) -> Any:
    """Load a graph on the processor, without telemetry. `optimise` lets onnxruntime fuse nodes."""
    # Its makers' builds report to Microsoft from the moment of import, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = N_THREADS
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # it would keep the largest picture's memory for good
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxEncoder:
    """An encoder and the arrays around it. Several threads may use it at once.

    It takes one image or text at a time: activations are quantised by their range, so in a
    batch each would depend on the others.
    """

    def __init__(self, graph: bytes, arrays: Mapping[str, Array]) -> None:
        # The graph is fused already, and the fused sum and normalisation is slower than the two.
        self._session = open_session(graph)
        self.arrays, self.n_layers = arrays, len(self._session.get_outputs())
        shapes = {one.name: one.shape for one in self._session.get_inputs()}
        self.patch_side = math.isqrt(shapes["patches"][2] // 3) if "patches" in shapes else 0

    @classmethod
    def installed(cls, name: str, part: str, n_layers: int | None = None) -> "OnnxEncoder":
        """Load the "images" or "texts" part of a model, or only its first layers."""
        from safetensors.numpy import load

        graph = read_file(name, f"{part}.onnx")
        if n_layers is not None:
            from lookalike.networks.graph import first_layers

            graph = first_layers(graph, n_layers)
        return cls(graph, load(read_file(name, f"{part}.safetensors")))

    def norm(self, name: str) -> Norm:
        return Norm(self.arrays[f"{name}.weight"], self.arrays[f"{name}.bias"])

    def linear(self, name: str) -> Linear:
        return Linear(self.arrays[f"{name}.weight"], self.arrays[f"{name}.bias"])

    def run(
        self,
        offsets: Array,
        patches: Array | None,
        layers: Sequence[int],
        only: int | None = None,
    ) -> list[Array]:
        """Each layer's tokens, (n_tokens, width), under the final normalisation.

        Args:
            offsets: (n_tokens, width), what each token starts from.
            patches: (n_tokens, n_samples), or None for a text.
            layers: Counted from 1.
            only: The one token that is wanted of the last layer, which saves most of its work.
        """
        kept = np.arange(len(offsets)) if only is None else [only]
        inputs = {"offsets": offsets[None], "kept": np.asarray(kept, np.int64)}
        if patches is not None:
            inputs["patches"] = patches[None]
        outputs = self._session.run([f"layer{layer}" for layer in layers], inputs)
        return [self.norm("final")(tokens[0]) for tokens in outputs]
