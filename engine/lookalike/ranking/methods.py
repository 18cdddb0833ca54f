"""The last of the four roles: the ways to rank. To add one, write a line in `METHODS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto

from lookalike.errors import LookalikeError, look_up
from lookalike.features.extractor import Extractor
from lookalike.features.histograms import Correlogram, Histogram, SpectralHistograms
from lookalike.features.learned import Learned
from lookalike.ranking.copies import COPIES_FIRST
from lookalike.ranking.cue import Cue
from lookalike.ranking.distance import Distance
from lookalike.ranking.mixture_cues import Divergence, Likelihood, OneGaussian
from lookalike.ranking.network_cues import LearnedDistance
from lookalike.ranking.rerankers import DIFFUSION, FEEDBACK, Reranker
from lookalike.ranking.settings import Blend, SearchSettings
from lookalike.ranking.switches import Switches
from lookalike.ranking.vector_cues import (
    Mahalanobis,
    SketchDistance,
    Vectors,
    euclidean,
    minus_intersection,
    relative_l1,
)


class Option(Flag):
    """What a method may support. The window shows a control only for a method that declares it."""

    NONE = 0
    ASPECT = auto()
    """Texture or colour alone."""
    SWITCHES = auto()
    """Ignoring lighting, turns and scales."""
    CONTAINMENT = auto()
    """A region, painted or not, is found anywhere in a picture. Without it, a box is cut out."""
    HEAT_MAPS = auto()
    """Its evidence is quick enough to show beside every hit."""
    FEATURES = auto()
    """It follows the settings' transform, dimension and recipe."""
    BLEND = auto()
    BINS = auto()


@dataclass(frozen=True, eq=False)
class Method:
    title: str
    summary: str
    distance: Callable[[SearchSettings, Switches], Distance]
    rerankers: Sequence[Reranker] = (FEEDBACK,)
    options: Option = Option.NONE
    vector: Extractor | None = None
    """Its features, if they are a vector whose principal coordinates Tune should draw."""
    blend_in: Callable[[Blend], Blend] | None = None
    """What makes the default method use that vector, if anything can."""

    @property
    def unavailable(self) -> str | None:
        """Why it cannot run just now, with the remedy; or None if it can."""
        return self.vector.unavailable if self.vector else None

    @classmethod
    def of_one_cue(
        cls,
        title: str,
        summary: str,
        cue: Callable[[SearchSettings], Cue],
        options: Option = Option.NONE,
    ) -> "Method":
        return cls(title, summary, lambda s, _: Distance({cue(s): 1}), options=options)

    def cues(self, distance: Distance) -> list[Cue]:
        return [*distance.cues, *(cue for one in self.rerankers for cue in one.cues)]

    def extractors(self, settings: SearchSettings) -> list[Extractor]:
        """List what a search with no switches needs stored."""
        distance = self.distance(settings, Switches())
        return [distance.extractor(cue) for cue in self.cues(distance)]


_LEARNED = Learned()


def _all_cues(settings: SearchSettings, switches: Switches) -> Distance:
    blend, sketches = settings.blend, SketchDistance(switches.aspect)
    mixtures = Divergence(settings.mixtures, switches.aspect, robust=blend.robust)
    distance = Distance(
        {mixtures: 1, sketches: blend.sketch},
        shortlister=sketches,
        ignore_lighting=bool(switches.ignore_lighting or blend.ignore_lighting),
        ignore_colour=switches.aspect == "texture",
    )
    # The network cannot keep texture and colour apart, so it takes no part in either alone.
    if not blend.learned or switches.aspect != "both" or _LEARNED.unavailable:
        return distance
    network = LearnedDistance(_LEARNED)
    shortlister = network if blend.learned >= 0.5 else sketches
    return replace(distance, shortlister=shortlister, network=network, network_weight=blend.learned)


def _network_alone(settings: SearchSettings, switches: Switches) -> Distance:
    network, evens = LearnedDistance(_LEARNED), bool(switches.ignore_lighting)
    return Distance({}, network, ignore_lighting=evens, network=network, network_weight=1)


DEFAULT_METHOD, PAPERS_METHOD = "best", "mpe"
METHODS = {
    DEFAULT_METHOD: Method(
        "Best match",
        "Texture, colour and, with the vision model, subject; re-ranked among neighbours",
        _all_cues,
        (FEEDBACK, DIFFUSION, COPIES_FIRST),
        ~Option.BINS,
    ),
    PAPERS_METHOD: Method(
        "The paper's rule",
        "Minimum probability of error: the log-likelihood of the query's patches",
        lambda s, _: Distance({Likelihood(s.mixtures): 1}, OneGaussian(s.mixtures)),
        options=Option.FEATURES | Option.HEAT_MAPS,
    ),
    "learned": Method(
        "Learned",
        "The vision model's features alone, re-ranked among the collection's neighbours",
        _network_alone,
        (FEEDBACK, DIFFUSION, COPIES_FIRST),
        Option.SWITCHES | Option.CONTAINMENT | Option.HEAT_MAPS,
        _LEARNED,
        lambda blend: replace(blend, learned=max(blend.learned, Blend.learned)),
    ),
    "spectral": Method.of_one_cue(
        "Spectral histograms",
        "Histograms of the responses of 21 filters, and of 18 more for colour",
        lambda _: Vectors(SpectralHistograms(), euclidean),
    ),
    "histogram": Method.of_one_cue(
        "Colour histogram",
        "Histogram intersection",
        lambda settings: Vectors(Histogram(settings.histogram_bins), minus_intersection),
        Option.BINS,
    ),
    "correlogram": Method.of_one_cue(
        "Colour correlogram",
        "How colours clump, at four distances",
        lambda _: Vectors(Correlogram(), relative_l1),
    ),
    "mrsar": Method.of_one_cue(
        "Texture (MRSAR)",
        "A multiresolution autoregressive model of the grey levels, with Mahalanobis distance",
        lambda _: Mahalanobis(),
    ),
}


def available_methods() -> dict[str, Method]:
    return {name: method for name, method in METHODS.items() if not method.unavailable}


def find_method(name: str) -> Method:
    return look_up(METHODS, name, "search method")


def require_option(name: str, option: Option, what: str) -> None:
    """Refuse a method that lacks an option. `what` begins the message."""
    if option not in find_method(name).options:
        able = " or ".join(other for other, method in METHODS.items() if option in method.options)
        raise LookalikeError(f"{what} with the method {able}, not {name}.")
