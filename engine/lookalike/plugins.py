"""Features that other packages bring."""

import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from importlib import import_module, metadata
from typing import TYPE_CHECKING

from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from lookalike.images.pixels import Array

ENTRY_POINT = "lookalike.plugins"
_registered: set[str] = set()
_failures: list[str] | None = None


def register_features(
    name: str, function: "Callable[[Array], ArrayLike]", version: str = "1"
) -> None:
    """Add a method to `search`, `evaluate`, `recognise` and the window, by Euclidean distance.

    Args:
        name: The method's name. It replaces a plug-in of that name, but never a built-in method.
        function: Takes a float32 picture on 0..255, (H, W) or (H, W, 3), at its working size, and
            returns a vector of one length for all pictures. Several threads may call it at once.
        version: Change it whenever the function's results change, since they are stored.
    """
    from lookalike.features.plugin import PluginFeatures
    from lookalike.ranking.methods import METHODS, Method
    from lookalike.ranking.vector_cues import Vectors, euclidean
    from lookalike.recognition import RECOGNISERS, Recogniser
    from lookalike.recognition.measures import Measure
    from lookalike.recognition.nearest import fit_euclidean
    from lookalike.transforms import TRANSFORMS

    if not (isinstance(name, str) and name.strip() and name.isprintable() and callable(function)):
        raise LookalikeError(f"Features need a name and a function, not {name!r} and {function!r}.")
    if name in {*METHODS, *RECOGNISERS, *TRANSFORMS} - _registered:
        raise LookalikeError(f"{name} is one of Lookalike's own names. Choose another.")
    _registered.add(name)
    features = PluginFeatures(name, function, str(version))
    summary, cue = "A plug-in's features, by Euclidean distance", Vectors(features, euclidean)
    METHODS[name] = replace(Method.of_one_cue(name, summary, lambda _: cue), vector=features)
    measure = Measure(features.key, lambda pixels, _: features.extract(pixels), stored=features)
    RECOGNISERS[name] = Recogniser(name, summary, measure, fit_euclidean)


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
