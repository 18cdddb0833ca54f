"""The ways to rank. To add one, write its file and a line in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.methods.correlogram import Correlogram
from lookalike.methods.histogram import Histogram
from lookalike.methods.method import Method
from lookalike.methods.mpe import Mpe
from lookalike.methods.mrsar import Mrsar
from lookalike.methods.settings import SearchSettings
from lookalike.methods.spectral import Spectral


@dataclass(frozen=True)
class MethodEntry:
    title: str
    summary: str
    build: Callable[[SearchSettings], Method] | None
    """None for `best`, which needs the whole collection and so has a searcher of its own."""


METHODS = {
    "best": MethodEntry(
        "Best match",
        "Both ways and at three scales, re-ranked among the collection's neighbours",
        None,
    ),
    "mpe": MethodEntry(
        "The paper's rule",
        "Minimum probability of error: the log-likelihood of the query's patches",
        Mpe,
    ),
    "spectral": MethodEntry(
        "Spectral histograms",
        "Histograms of the responses of 21 filters, and of 18 more for colour",
        lambda _: Spectral(),
    ),
    "histogram": MethodEntry("Colour histogram", "Histogram intersection", Histogram),
    "correlogram": MethodEntry(
        "Colour correlogram", "How colours clump, at four distances", lambda _: Correlogram()
    ),
    "mrsar": MethodEntry(
        "Texture (MRSAR)",
        "A multiresolution autoregressive model of the grey levels, with Mahalanobis distance",
        lambda _: Mrsar(),
    ),
}
