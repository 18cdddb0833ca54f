"""Which samplers there are, and which chain serves which representation."""

from typing import NamedTuple

from lookalike.errors import LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.representations.embedding import NetworkCode
from lookalike.representations.framed import FramedCode
from lookalike.representations.histograms import CellShares
from lookalike.representations.patches import MixtureCode
from lookalike.representations.pixels import PixelVector
from lookalike.representations.registry import find_representation
from lookalike.representations.sampleable import Sampleable
from lookalike.representations.spectral import FilterHistograms
from lookalike.sampling.chain import Chain, Start
from lookalike.sampling.histogram import HistogramGibbs, Recolouring
from lookalike.sampling.langevin import FramedEnergy, Langevin, NetworkEnergy
from lookalike.sampling.linear import LeastChange, LinearGibbs
from lookalike.sampling.rank_matching import MixtureChain, MomentumChain, RankMatcher
from lookalike.sampling.spectral_gibbs import CoarseToFine
from lookalike.subspaces.subspace import Subspace


class Sampler(NamedTuple):
    title: str
    """As it stands within a sentence."""
    summary: str
    has_temperature: bool
    """Whether it draws from equation 4, or only finds a picture with the code."""


SAMPLERS = {
    "gibbs": Sampler(
        "Gibbs", "Redraws one pixel at a time from equation 4, as the paper does", True
    ),
    "langevin": Sampler(
        "Langevin", "Follows the code's gradient, with the noise of equation 4's temperature", True
    ),
    "quick": Sampler("quick", "Moves the whole picture at once, to find a match", False),
    "gradient": Sampler(
        "gradient", "Follows the code's gradient with no noise, to find a match", False
    ),
}


def sampleable(name: str) -> Sampleable:
    """Return the form in which a registered representation is sampled."""
    found = find_representation(name, "sample").sampleable
    assert found is not None
    return found


def samplers_for(representation: Sampleable) -> tuple[str, ...]:
    """List the samplers that can follow what a representation has. The default comes first."""
    match representation:
        case NetworkCode() | FramedCode():
            return "langevin", "gradient"
        case MixtureCode():
            return ("quick",)
    return "gibbs", "quick"


def choose_sampler(representation: str, sampler: str | None) -> str:
    offered = samplers_for(sampleable(representation))
    if sampler is not None and sampler not in offered:
        asked, usual = look_up(SAMPLERS, sampler, "sampler").title, SAMPLERS[offered[0]].title
        raise LookalikeError(f"{representation} has no {asked} sampler: use the {usual} one.")
    return sampler or offered[0]


def make_chain(representation: Sampleable, code: Array, sampler: str, start: Start) -> Chain:
    """Make a chain towards a code. This is all that a sampler is told of the original."""
    is_gibbs, is_noisy = sampler == "gibbs", sampler == "langevin"
    match representation:
        case PixelVector(subspace=Subspace() as subspace):
            wanted = representation.expected_measurements(code)
            if is_gibbs:
                return LinearGibbs(subspace.orthonormal, wanted, start)
            return LeastChange(subspace, wanted, start)
        case FilterHistograms() if is_gibbs:
            return CoarseToFine(representation, code, start)
        case FilterHistograms():
            return MomentumChain(RankMatcher(representation, code, start), start)
        case CellShares():
            return (HistogramGibbs if is_gibbs else Recolouring)(representation, code, start)
        case MixtureCode():
            return MixtureChain(representation, code, start)
        case FramedCode():
            energy = FramedEnergy(representation, code, start.frozen.shape)
            return Langevin(energy, start, noisy=is_noisy)
        case NetworkCode():
            return Langevin(NetworkEnergy(representation, code), start, noisy=is_noisy)
    raise LookalikeError(f"{representation.title} has no {sampler} sampler.")
