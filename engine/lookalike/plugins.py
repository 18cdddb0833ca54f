"""Features that other packages bring."""

import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module, metadata
from typing import TYPE_CHECKING

from lookalike.errors import LookalikeError, look_up

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from lookalike.images.pixels import Array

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

    if not (isinstance(name, str) and name.strip() and name.isprintable() and callable(function)):
        raise LookalikeError(f"Features need a name and a function, not {name!r} and {function!r}.")
    distance = look_up({"euclidean": EUCLIDEAN, "cosine": COSINE}, metric, "metric")
    summary = "A plug-in's vectors"
    register(
        PluginFeatures(
            function, str(version), name=name, title=name, summary=summary, metric=distance
        )
    )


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
