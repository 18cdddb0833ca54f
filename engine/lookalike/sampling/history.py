"""What a run has drawn so far, and every earlier moment of it."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from lookalike.images.pixels import Array, Pixels
from lookalike.notebook import Rows, Tabular, paragraph_html, pictures_html
from lookalike.sampling.samplers import SAMPLERS, samplers_for
from lookalike.sampling.target import Target

Action = Literal["branched", "scrambled", "pasted", "heated", "turned to Gibbs", "switched filters"]


class Event(NamedTuple):
    """Something that was done to a run. It shows in the steps after this one."""

    step: int
    action: Action


class Snapshot(NamedTuple):
    """All that is needed to go on from the end of a step."""

    step: int
    image: Pixels
    frozen: Array
    sampler: str
    target: Target
    cooled: float
    """How far the run had cooled in this step, from 0 to 1."""
    healing: Array | None = None
    """The only part that was moving, if the picture was healing."""


@dataclass(frozen=True, eq=False)
class Sample(Tabular):
    """A run after some steps. Distances are between the codes of 8-bit pictures."""

    image: Pixels = field(repr=False)
    target: Target = field(repr=False)
    sampler: str
    distances: tuple[float, ...] = field(repr=False)
    """Of the starting picture, and then after each step."""
    temperatures: tuple[float | None, ...] = field(repr=False)
    """In step with the distances. Only Gibbs and Langevin have them."""
    snapshots: tuple[Snapshot, ...] = field(repr=False)
    """A long run keeps those of every second step, every fourth and so on, and its newest."""
    seconds: float = 0
    finished: bool = False
    original_rank: int | None = None
    """Where the original comes, from 1, when a finished sample queries the collection."""
    began_from_noise: bool = True
    events: tuple[Event, ...] = ()

    @property
    def original(self) -> Pixels:
        return self.target.original

    @property
    def reconstruction(self) -> Pixels | None:
        return self.target.reconstruction

    @property
    def neighbour_distance(self) -> float:
        return self.target.neighbour_distance

    @property
    def distance(self) -> float:
        return self.distances[-1]

    @property
    def start_distance(self) -> float:
        return self.distances[0]

    @property
    def is_near(self) -> bool:
        """Whether its code is within the tolerance of the original's."""
        return self.distance <= self.target.tolerance

    @property
    def matched(self) -> bool:
        """Whether it is near, and finds its original first in any collection."""
        return self.is_near and (self.target.rivals is None or self.original_rank == 1)

    @property
    def variant(self) -> str:
        return self.target.variant

    @property
    def sampler_title(self) -> str:
        """Such as "the Gibbs sampler", or "the quick, then Gibbs sampler"."""
        used = dict.fromkeys([self.snapshots[0].sampler, self.sampler])
        return f"the {', then '.join(SAMPLERS[name].title for name in used)} sampler"

    @property
    def can_turn_to_gibbs(self) -> bool:
        return self.sampler != "gibbs" and "gibbs" in samplers_for(self.target.representation)

    @property
    def may_be_stuck(self) -> bool:
        """Whether Gibbs alone has ended with no match, as it can on a very smooth picture."""
        is_gibbs = self.snapshots[0].sampler == "gibbs"
        return is_gibbs and self.finished and not self.matched and self.target.tolerance > 0

    @property
    def query_result(self) -> str:
        """A sentence on how it did as a query, or nothing if it has not been tried."""
        if self.original_rank is None or (rivals := self.target.rivals) is None:
            return ""
        among = f"the {len(rivals) + 1:,} nearest" if rivals.n_left_out else f"{len(rivals) + 1:,}"
        return f"As a query, it ranks the original {self.original_rank:,} of {among}."

    @property
    def caveat(self) -> str:
        """What a reader must be told of how it was made, if anything."""
        sentences = []
        if self.variant:
            sentences.append(f"The code is a variant ({self.variant}), and it is judged as that.")
        if not SAMPLERS[self.sampler].has_temperature:
            sentences.append("It is found, and not drawn from equation 4.")
        if self.snapshots[0].sampler != self.sampler:
            sentences.append("Gibbs went on from a quick sample.")
        if not self.began_from_noise:
            sentences.append("It began from a picture.")
        if self.frozen.any():
            sentences.append(f"{max(self.frozen.mean(), 0.01):.0%} of it was frozen.")
        return " ".join(sentences)

    @property
    def n_steps(self) -> int:
        return len(self.distances) - 1

    @property
    def frozen(self) -> Array:
        """(height, width): the pixels that the sampler may not change."""
        return self.snapshots[-1].frozen

    @property
    def pictures(self) -> list[Pixels]:
        return [*(snapshot.image for snapshot in self.snapshots), self.image]

    def at(self, step: int) -> "Sample":
        """Return it as it was at the last kept step that is no later than this one."""
        if step >= self.n_steps:
            return self
        snapshots = self.snapshots[
            : bisect_right(self.snapshots, step, key=lambda snapshot: snapshot.step)
        ]
        last = snapshots[-1]
        return replace(
            self,
            image=last.image,
            sampler=last.sampler,
            target=last.target,
            original_rank=None,
            distances=self.distances[: last.step + 1],
            temperatures=self.temperatures[: last.step + 1],
            snapshots=snapshots,
            finished=False,
            events=tuple(event for event in self.events if event.step < last.step),
        )

    def rows(self) -> Rows:
        yield "step", "distance", "temperature"
        yield from zip(range(len(self.distances)), self.distances, self.temperatures, strict=True)

    def _figure(self) -> str:
        pictures = pictures_html(
            {"Original": self.original, "Sample": self.image, "Reconstruction": self.reconstruction}
        )
        verdict = "matched" if self.matched else "not matched"
        return pictures + paragraph_html(
            f"{self.target.title}, by {self.sampler_title}: {verdict}, at a distance of "
            f"{self.distance:.3g} from {self.start_distance:.3g}. {self.query_result} {self.caveat}"
        )
