"""Which samplers there are, and which chain serves which representation."""

from lookalike.errors import LookalikeError, look_up
from lookalike.images.colour import n_channels
from lookalike.representations import REPRESENTATIONS
from lookalike.representations.learned import LearnedRepresentation
from lookalike.representations.linear import Subspace
from lookalike.representations.mixture import MixtureRepresentation
from lookalike.representations.pixels import PixelRepresentation
from lookalike.representations.spectral import SpectralRepresentation
from lookalike.sampling.annealing import CoarseToFine
from lookalike.sampling.chain import Chain, Start
from lookalike.sampling.descent import Descent
from lookalike.sampling.least_change import LeastChange
from lookalike.sampling.linear import LinearGibbs
from lookalike.sampling.patches import PatchMatcher
from lookalike.sampling.quick import Quick
from lookalike.sampling.ranks import RankMatcher
from lookalike.sampling.target import Target

SAMPLERS = {"gibbs": "Gibbs", "quick": "Quick", "gradient": "Gradient"}


def _spoken(sampler: str) -> str:
    return SAMPLERS[sampler] if sampler == "gibbs" else sampler


def samplers_for(representation: str) -> tuple[str, ...]:
    return look_up(REPRESENTATIONS, representation, "representation").samplers


def choose_sampler(representation: str, sampler: str | None) -> str:
    offered = samplers_for(representation)
    if sampler is not None and look_up(SAMPLERS, sampler, "sampler") and sampler not in offered:
        asked, usual = _spoken(sampler), _spoken(offered[0])
        raise LookalikeError(f"{representation} has no {asked} sampler: use the {usual} one.")
    return sampler or offered[0]


def make_chain(target: Target, sampler: str, start: Start) -> Chain:
    original = target.original
    match target.representation, sampler:
        case PixelRepresentation(Subspace() as subspace), "gibbs":
            return LinearGibbs(subspace.orthonormal, original, start)
        case PixelRepresentation(Subspace() as subspace), _:
            return LeastChange(subspace, original, start)
        case SpectralRepresentation() as spectral, "gibbs":
            return CoarseToFine(spectral, original, start)
        case SpectralRepresentation(filters), _:
            kernels = [one.kernel(n_channels(original)) for one in filters]
            return Quick(RankMatcher(kernels, original), start)
        case MixtureRepresentation() as mixture, "quick":
            return Quick(PatchMatcher(mixture, original), start)
        case LearnedRepresentation(layer=layer), "gradient":
            return Descent(target.code, layer, start)
    raise LookalikeError(f"{target.name} has no {sampler} sampler.")
