"""The ways to rank. To add one, write its file and a line in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.errors import look_up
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
    build: Callable[[SearchSettings], Method]


METHODS = {
    "best": MethodEntry("Best match", "Lookalike's default, which is the paper's rule", Mpe),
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


def build_method(name: str, settings: SearchSettings) -> Method:
    return look_up(METHODS, name, "search method").build(settings)
