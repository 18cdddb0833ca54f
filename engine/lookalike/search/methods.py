"""The ways to search: by any one representation, or by Best match, which fuses three."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Flag, auto

from lookalike.errors import LookalikeError, look_up
from lookalike.neighbours.distance import Distance
from lookalike.representations.divergence import Divergence
from lookalike.representations.embedding import Embedding
from lookalike.representations.histograms import ColourHistogram
from lookalike.representations.likelihood import Likelihood
from lookalike.representations.multiscale_statistics import Sketches
from lookalike.representations.projection import Projected
from lookalike.representations.registry import (
    LEARNED,
    MIXTURES,
    find_representation,
    representations_for,
)
from lookalike.representations.representation import Representation
from lookalike.search.invariances import Invariances
from lookalike.settings import SearchSettings

DEFAULT_METHOD, PAPERS_METHOD = "best", MIXTURES.name


class Capability(Flag):
    """What a method may support. The window shows a control only for a method that has it."""

    NONE = 0
    ASPECT = auto()
    """Texture or colour alone."""
    INVARIANCES = auto()
    """Ignoring lighting, turns and scales."""
    CONTAINMENT = auto()
    """A region, painted or not, is found anywhere in a picture. Without it, a box is cut out."""
    HEAT_MAPS = auto()
    """Its evidence is quick enough to show beside every hit."""
    FEATURES = auto()
    """It follows the settings' transform, dimension and recipe."""
    BLEND = auto()
    BINS = auto()


@dataclass(frozen=True)
class Method(ABC):
    """A way to search, as a query's `method` names it."""

    title: str
    summary: str
    capabilities: Capability
    reranks: bool
    """Whether it re-ranks among the collection's neighbours, unless a query says otherwise."""

    @abstractmethod
    def distance(
        self, settings: SearchSettings, invariances: Invariances, *, rerank: bool
    ) -> Distance:
        """Say how a query is compared with each picture."""

    @property
    def problem(self) -> str | None:
        """Why it cannot run just now, with the remedy; or None if it can."""
        return None

    def require_available(self) -> None:  # noqa: B027
        """Raise its `problem`, if it has one."""


class _BestMatch(Method):
    """Fuses the mixtures, the sketches and, if there is one, a learned vector."""

    def distance(
        self, settings: SearchSettings, invariances: Invariances, *, rerank: bool
    ) -> Distance:
        blend, sketches = settings.blend, Sketches(invariances.aspect)
        mixtures = Divergence(settings.mixtures, invariances.aspect, robust=blend.robust)
        distance = Distance(
            {mixtures: 1, sketches: blend.sketch},
            shortlister=sketches,
            ignore_lighting=bool(invariances.ignore_lighting or blend.ignore_lighting),
            ignore_colour=invariances.aspect == "texture",
        )
        # A vector cannot keep texture and colour apart, so it takes no part in either alone.
        if invariances.aspect != "both" or (vector := blended_vector(settings)) is None:
            return distance
        shortlister = vector if blend.learned >= 0.5 else sketches
        return replace(distance, shortlister=shortlister, multiplied=vector, exponent=blend.learned)


def blended_vector(settings: SearchSettings) -> Representation | None:
    """Say what Best match weighs beside the mixtures: Tune's winner, the network, or nothing."""
    if not settings.blend.learned:
        return None
    if settings.projection and (source := settings.projection.source):
        return Projected(source, settings.projection)
    return None if LEARNED.problem else LEARNED


@dataclass(frozen=True)
class _ByOneRepresentation(Method):
    representation: Representation

    @property
    def problem(self) -> str | None:
        return self.representation.problem

    def require_available(self) -> None:
        self.representation.require_available()

    def distance(
        self, settings: SearchSettings, invariances: Invariances, *, rerank: bool
    ) -> Distance:
        own, evens = self.representation.under(settings), bool(invariances.ignore_lighting)
        if not rerank:
            return Distance({own: 1}, own.shortlister, ignore_lighting=evens)
        own = own.for_graphs
        shortlister = own if own.metric else Sketches()  # short codes are made of vectors
        return Distance({}, shortlister, ignore_lighting=evens, multiplied=own, exponent=1)


def _capabilities_of(representation: Representation) -> Capability:
    match representation:
        case Likelihood():
            return Capability.FEATURES | Capability.HEAT_MAPS
        case ColourHistogram():
            return Capability.BINS
        case Embedding(network) if network.patch_tokens:
            return Capability.INVARIANCES | Capability.CONTAINMENT | Capability.HEAT_MAPS
        case Embedding():
            return Capability.INVARIANCES
    return Capability.NONE


_BEST_MATCH = _BestMatch(
    "Best match",
    "Texture, colour and, with the vision model, subject; re-ranked among neighbours",
    ~Capability.BINS,
    reranks=True,
)


def _method_of(one: Representation) -> Method:
    return _ByOneRepresentation(
        one.title, one.summary, _capabilities_of(one), not one.is_published, one
    )


def search_methods() -> dict[str, Method]:
    """Return Best match and every representation that can search, by name."""
    others = {name: _method_of(one) for name, one in representations_for("search").items()}
    return {DEFAULT_METHOD: _BEST_MATCH} | others


def available_methods() -> dict[str, Method]:
    """Return the methods that can run just now."""
    return {name: method for name, method in search_methods().items() if not method.problem}


def find_method(name: str) -> Method:
    """Look up a method, or raise an error that lists them."""
    if name == DEFAULT_METHOD:
        return _BEST_MATCH
    with suppress(LookalikeError):  # the error below lists the methods
        if (one := find_representation(name)).is_comparable:
            return _method_of(one)
    return look_up(search_methods(), name, "search method")


def require_capability(name: str, capability: Capability, what: str) -> None:
    """Refuse a method that lacks a capability. `what` begins the message."""
    if capability not in find_method(name).capabilities:
        able = (
            other for other, method in search_methods().items() if capability in method.capabilities
        )
        raise LookalikeError(f"{what} with the method {' or '.join(able)}, not {name}.")
