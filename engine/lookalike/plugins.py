"""Representations that users bring: their own functions and their own models."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module, metadata
from typing import TYPE_CHECKING

from lookalike.errors import LookalikeError, look_up

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from lookalike.images.pixels import Array
    from lookalike.jobs import Progress
    from lookalike.networks.added.preprocessing import Levels, Size
    from lookalike.representations.representation import Representation

ENTRY_POINT = "lookalike.plugins"
_failures: list[str] | None = None


def register_features(
    name: str,
    function: "Callable[[Array], ArrayLike]",
    version: str = "1",
    *,
    metric: str = "euclidean",
) -> None:
    """Make a function's vectors a representation, for Search, Tune, Recognise and Organise.

    Args:
        name: The method's name. It replaces a plug-in of that name, but never a built-in method.
        function: Takes a float32 picture on 0..255, (H, W) or (H, W, 3), at its working size, and
            returns a vector of one length for all pictures. Several threads may call it at once.
        version: Stored vectors are computed again when this or the function's code changes.
            Change it for what that code does not show, such as a file of weights.
        metric: "euclidean", or "cosine" if the vectors' lengths do not count.
    """
    from lookalike.representations.metrics import COSINE, EUCLIDEAN
    from lookalike.representations.plugin import PluginFeatures
    from lookalike.representations.registry import register

    if not callable(function):
        raise LookalikeError(f"Features need a function, not {function!r}.")
    distance = look_up({"euclidean": EUCLIDEAN, "cosine": COSINE}, metric, "metric")
    summary = "A plug-in's vectors"
    register(
        PluginFeatures(
            function, str(version), name=name, title=name, summary=summary, metric=distance
        )
    )


def add_model(
    name: str,
    source: object,
    *,
    size: "Size | None" = None,
    mean: "Levels | None" = None,
    std: "Levels | None" = None,
    output: str | int | None = None,
    progress: "Progress | None" = None,
) -> "Representation":
    """Make a model a representation. It is tried first, and if it fails, nothing is kept.

    Args:
        name: What to call it. It replaces an added model of that name.
        source: An ONNX file; or a timm or transformers model, by its name on Hugging Face or its
            folder. These are copied and remembered. Or a `torch.nn.Module`, which lasts for as
            long as this program runs. All but ONNX need the torch extra.
        size: The side, or the height and width, that pictures are stretched to.
        mean: What is taken from each channel, on a scale of 0 to 1.
        std: What each channel is then divided by.
        output: The name or the number of the output to use, or the name of an inner layer.
        progress: Reports on the work, and can cancel it.
    """
    from lookalike.jobs import Progress
    from lookalike.networks.added.records import ModelOptions, from_module, remember
    from lookalike.networks.catalogue import MODELS
    from lookalike.representations.added import embedding_of
    from lookalike.representations.registry import register, require_free_name, unregister

    require_free_name(name)
    if name in MODELS:
        raise LookalikeError(
            f"{name} is the name of one of Lookalike's own models. Choose another."
        )
    options, progress = ModelOptions(size, mean, std, output), progress or Progress()
    if isinstance(source, str | os.PathLike):
        added = embedding_of(remember(name, os.fspath(source), options, progress))
        unregister(name)  # which would hide it
    elif hasattr(source, "named_modules"):
        register(added := embedding_of(from_module(name, source, options, progress)))
    else:
        raise LookalikeError(f"Give a model's file, its name or a torch module, not {source!r}.")
    return added


def load_plugins() -> list[str]:
    """Import the modules that the entry point names, once, and say which ones failed and why."""
    global _failures
    if _failures is None:
        _failures = []  # first, since each of them imports Lookalike in turn
        for entry in metadata.entry_points(group=ENTRY_POINT):
            try:
                with redirect_stdout(sys.stderr):  # a command's output may be JSON
                    import_module(entry.module)
            except (Exception, SystemExit) as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                _failures.append(f"The plug-in {entry.name} was skipped ({cause}).")
                logging.getLogger(__name__).warning("%s", _failures[-1])
    return _failures
