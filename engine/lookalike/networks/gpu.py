"""Using a GPU for a network, once it has proved to be right and quicker than the processor."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lookalike.images.pixels import Array
from lookalike.jobs import WORKERS

Run = Callable[[Any], list[Array]]
"""From a network's input to its outputs."""

MOST_ERROR = 0.005  # of an output's length; some GPUs multiply with only ten bits
_CHOOSING, _RUNNING = threading.Lock(), threading.Lock()  # some runtimes cannot share a GPU

verdicts: dict[str, str] = {}
"""For each network that has been offered a GPU, a sentence on where it runs, and why."""


class Offer(NamedTuple):
    """A runtime's GPU."""

    name: str
    load: Callable[[], Run]
    """It loads the network there."""


def is_turned_off() -> bool:
    return os.environ.get("LOOKALIKE_GPU") == "never"


def with_gpu(
    title: str, on_processor: Run, offer: Offer | None, exact: Callable[[], Run] | None = None
) -> Run:
    """Return a `Run` that tries any GPU on its first input, and goes back if that ever fails.

    The first result of each shape is compared, since a GPU's kernels differ by size.

    Args:
        title: The network's name, for its user.
        on_processor: How it runs otherwise.
        offer: None if the runtime has no GPU.
        exact: Loads what the GPU must agree with, if `on_processor` rounds more than it.
    """
    if offer is None:
        return on_processor
    return _Choice(title, on_processor, offer, cache(exact or (lambda: on_processor)))


class _Choice:
    def __init__(
        self, title: str, on_processor: Run, offer: Offer, exact: Callable[[], Run]
    ) -> None:
        self._title, self._on_processor = title, on_processor
        self._gpu_name, self._load, self._exact = offer.name, cache(offer.load), exact
        self._checked_shapes: set[object] = set()
        self._is_refused = self._is_chosen = False

    def __call__(self, inputs: Any) -> list[Array]:
        self._choose(inputs)
        if self._is_refused:
            return self._on_processor(inputs)
        try:
            return self._on_gpu(inputs)
        except Exception as error:  # a driver can raise anything
            outputs = self._on_processor(inputs)  # which raises if the input is at fault
            self._refuse(error)
            return outputs

    def _choose(self, inputs: Any) -> None:
        with _CHOOSING:
            if self._is_chosen or self._is_refused:
                return
            self._on_processor(inputs)  # a first run is slow, and a bad input is no fault of a GPU
            try:
                self._on_gpu(inputs)
                if os.environ.get("LOOKALIKE_GPU") != "always":
                    ratio = _seconds(self._on_gpu, inputs) / _seconds(self._on_processor, inputs)
                    _require(ratio < 1, f"took {ratio:.1f} times as long")
            except Exception as error:
                self._refuse(error)
            else:
                self._is_chosen = True
                verdicts[self._title] = f"{self._title} runs on the GPU, by {self._gpu_name}."

    def _on_gpu(self, inputs: Any) -> list[Array]:
        with _RUNNING:
            outputs = self._load()(inputs)
            _require(all(np.isfinite(one).all() for one in outputs), "gave NaN or infinity")
            if (shapes := tuple(one.shape for one in outputs)) not in self._checked_shapes:
                for ours, theirs in zip(outputs, self._exact()(inputs), strict=True):
                    exact = np.asarray(theirs, np.float64)
                    error = np.linalg.norm(ours - exact) / (np.linalg.norm(exact) + 1e-30)
                    _require(error <= MOST_ERROR, f"was {error:.1%} off the processor's result")
                self._checked_shapes.add(shapes)
        return outputs

    def _refuse(self, error: Exception) -> None:
        why = str(error) if isinstance(error, _UnfitError) else f"failed: {error}"
        why = " ".join(why.split())[:400].rstrip(".")
        verdict = f"{self._title} runs on the processor, since {self._gpu_name} {why}."
        self._is_refused, verdicts[self._title] = True, verdict
        logging.getLogger(__name__).warning(verdict)


class _UnfitError(Exception):
    """Its message follows the GPU's name."""


def _require(is_fit: object, otherwise: str) -> None:
    if not is_fit:
        raise _UnfitError(otherwise)


def _seconds(run: Run, inputs: Any) -> float:
    """Time it as indexing uses it, from every worker at once."""
    start = time.perf_counter()
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(run, [inputs] * WORKERS))
    return time.perf_counter() - start
