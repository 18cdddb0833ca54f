"""Which samplers there are, and which chain serves which representation."""

from lookalike.errors import LookalikeError, look_up
from lookalike.images.colour import n_channels
from lookalike.images.pixels import Array, Pixels
from lookalike.representations.embedding import LayerCode
from lookalike.representations.patches import MixtureAndPatches
from lookalike.representations.pixels import PixelVector
from lookalike.representations.registry import find_representation
from lookalike.representations.sampleable import Sampleable
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Chain, Start
from lookalike.sampling.descent import Descent
from lookalike.sampling.linear import LeastChange, LinearGibbs
from lookalike.sampling.rank_matching import MomentumChain, PatchMatcher, RankMatcher
from lookalike.sampling.spectral_gibbs import CoarseToFine
from lookalike.subspaces.subspace import Subspace

SAMPLERS = {"gibbs": "Gibbs", "quick": "Quick", "gradient": "Gradient"}


def _spoken(sampler: str) -> str:
    return SAMPLERS[sampler] if sampler == "gibbs" else sampler


def sampleable(name: str) -> Sampleable:
    """Return the form in which a registered representation is sampled."""
    found = find_representation(name, "sample").sampleable
    assert found is not None
    return found


def samplers_for(representation: str) -> tuple[str, ...]:
    """List the samplers that can follow what a representation has. The default comes first."""
    match sampleable(representation):
        case LayerCode():
            return ("gradient",)
        case MixtureAndPatches():
            return ("quick",)
        case FilterHistograms(filters) if any(one.taps.size > 1 for one in filters):
            return "quick", "gibbs"
    return "gibbs", "quick"


def choose_sampler(representation: str, sampler: str | None) -> str:
    offered = samplers_for(representation)
    if sampler is not None and look_up(SAMPLERS, sampler, "sampler") and sampler not in offered:
        asked, usual = _spoken(sampler), _spoken(offered[0])
        raise LookalikeError(f"{representation} has no {asked} sampler: use the {usual} one.")
    return sampler or offered[0]


def make_chain(
    representation: Sampleable, original: Pixels, code: Array, sampler: str, start: Start
) -> Chain:
    match representation, sampler:
        case PixelVector(subspace=Subspace() as subspace), "gibbs":
            return LinearGibbs(subspace.orthonormal, original, start)
        case PixelVector(subspace=Subspace() as subspace), _:
            return LeastChange(subspace, original, start)
        case FilterHistograms() as spectral, "gibbs":
            return CoarseToFine(spectral, original, start)
        case FilterHistograms(filters), _:
            kernels = [one.kernel(n_channels(original)) for one in filters]
            return MomentumChain(RankMatcher(kernels, original), start)
        case MixtureAndPatches() as mixture, "quick":
            return MomentumChain(PatchMatcher(mixture, original), start)
        case LayerCode() as network, "gradient":
            return Descent(network.gradient, network.layer, code, start)
    raise LookalikeError(f"{representation.title} has no {sampler} sampler.")
