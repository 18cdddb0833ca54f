"""Running graphs on onnxruntime."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from lookalike.images.pixels import Array
from lookalike.networks.gpu import Offer, Run, is_turned_off, with_gpu
from lookalike.networks.installed import read_file
from lookalike.networks.transformer import Linear, Norm

N_THREADS = 2
"""The caller's, and a helper that all callers share. It nearly halves the time of a lone query."""

# Only providers that have been tested are named. One of the others sends its input to a server.
_PROCESSOR, _GPU, _ENDING = "CPU", "WebGpu", "ExecutionProvider"


def _onnxruntime() -> Any:
    # Its makers' builds report to Microsoft from the moment of import, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(graph: bytes, *, optimise: bool = False, provider: str = _PROCESSOR) -> Any:
    """Load a graph, without telemetry. `optimise` lets onnxruntime fuse nodes."""
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = N_THREADS
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # it would keep the largest picture's memory for good
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    session = onnxruntime.InferenceSession(graph, options, [provider + _ENDING], enable_fallback=0)
    if session.get_providers()[0] != provider + _ENDING:
        raise RuntimeError("it did not start")
    return session


def runner(session: Any) -> Run:
    """Make a `Run` whose input is the names of the wanted outputs, and the inputs by name."""
    return lambda request: list(session.run(*request))


@cache
def _register_webgpu() -> None:
    """Tell onnxruntime of the gpu extra, which then offers a provider only if it finds a GPU."""
    with suppress(Exception):  # it is not installed, or cannot load on this system
        onnxruntime = _onnxruntime()
        from onnxruntime_ep_webgpu import get_library_path

        onnxruntime.register_execution_provider_library("webgpu", get_library_path())


def gpu_provider() -> str | None:
    """Name onnxruntime's provider for a GPU, if it has one."""
    if is_turned_off():
        return None
    _register_webgpu()
    return _GPU if _GPU + _ENDING in _onnxruntime().get_available_providers() else None


def gpu_offer(graph: Callable[[], bytes], *, optimise: bool = False) -> Offer | None:
    """Offer to run a graph on onnxruntime's GPU, if it has one."""
    if (name := gpu_provider()) is None:
        return None
    return Offer(
        f"onnxruntime's {name} provider",
        lambda: runner(open_session(graph(), optimise=optimise, provider=name)),
    )


def _in_floating_point(graph: bytes, *, fused: bool) -> bytes:
    from lookalike.networks.graph import from_graph, to_graph

    return to_graph(from_graph(graph), integer=False, fused=fused)


class OnnxEncoder:
    """An encoder and the arrays around it. Several threads may use it at once.

    It takes one image or text at a time: activations are quantised by their range, so in a
    batch each would depend on the others.
    """

    def __init__(self, graph: bytes, arrays: Mapping[str, Array], title: str | None = None) -> None:
        """Given the `title` that users know it by, it may run on a GPU."""
        # The graph is fused already, and the fused sum and normalisation is slower than the two.
        session = open_session(graph)
        self.arrays, self.n_layers, self._run = arrays, len(session.get_outputs()), runner(session)
        shapes = {one.name: one.shape for one in session.get_inputs()}
        self.patch_side = math.isqrt(shapes["patches"][2] // 3) if "patches" in shapes else 0
        if title:
            # GPUs lack the products of integers, and WebGPU's fused attention can be 10% off.
            floats = partial(_in_floating_point, graph)
            offer = gpu_offer(partial(floats, fused=False))
            self._run = with_gpu(
                title, self._run, offer, lambda: runner(open_session(floats(fused=True)))
            )

    @classmethod
    def installed(cls, name: str, part: str, n_layers: int | None = None) -> "OnnxEncoder":
        """Load the "images" or "texts" part of a model, or only its first layers."""
        from safetensors.numpy import load

        graph = read_file(name, f"{part}.onnx")
        if n_layers is not None:
            from lookalike.networks.graph import first_layers

            graph = first_layers(graph, n_layers)
        return cls(graph, load(read_file(name, f"{part}.safetensors")), f"The {name} model")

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
        outputs = self._run(([f"layer{layer}" for layer in layers], inputs))
        return [self.norm("final")(tokens[0]) for tokens in outputs]
