"""A tuning's curves, finalists and held-out results, and the settings at each of its points."""

from collections.abc import Collection as Names
from dataclasses import dataclass, field, replace
from functools import cached_property

from lookalike.representations.projection import Projection
from lookalike.representations.registry import LEARNED, MIXTURES
from lookalike.settings import SearchSettings
from lookalike.transforms.basis import Basis
from lookalike.tuning.curves import TIE, Chart, Place, Point
from lookalike.tuning.model_selection import Finalist, winner
from lookalike.tuning.options import PRESETS, TuneOptions
from lookalike.validation.metrics import Criterion, Ranks
from lookalike.validation.splits import RetrievalSplit


@dataclass(frozen=True)
class SplitSizes:
    """How many images took part in a run. By parts, the last three count quarters of images."""

    by_parts: bool
    has_colour: bool
    n_available: int
    n_images: int
    n_retrieval: int
    n_validation: int
    n_queries: int

    @classmethod
    def of(cls, split: RetrievalSplit, n_available: int) -> "SplitSizes":
        first, images = split.folds[0], split.images
        used = images.at([*first.retrieval, *first.queries, *split.test.queries])
        return cls(
            by_parts=split.by_parts,
            has_colour=any(item.picture.colour for item in images.at(first.retrieval)),
            n_available=n_available,
            n_images=len({item.id for item in used}),
            n_retrieval=len(first.retrieval),
            n_validation=sum(len(fold.queries) for fold in split.folds),
            n_queries=len(split.test.queries),
        )

    def describe(self) -> str:
        unit = "quarters" if self.by_parts else "images"
        text = (
            f"{self.n_validation:,} validation searches among {self.n_retrieval:,} {unit}; "
            f"{self.n_queries:,} more {unit} were held out."
        )
        if self.by_parts:
            text = (
                "There are too few labels, so the four quarters of each image count as each "
                f"other's look-alikes. {text}"
            )
        if self.n_images < self.n_available:
            text += f" This used {self.n_images:,} of the {self.n_available:,} images."
        return text


def _is_above(chart: Chart | None, other: Chart | None) -> bool:
    return chart is not None and (other is None or chart.best.value > other.best.value + TIE)


@dataclass(frozen=True, eq=False)
class TuningRun:
    """A sweep, as far as it has come. Once it is finished and kept, it has a `number`."""

    options: TuneOptions
    sizes: SplitSizes
    reference: SearchSettings
    """How the mixtures that were mapped to every transform had been fitted."""
    bases: dict[str, Basis] = field(default_factory=dict)
    ranks: dict[str, Ranks] = field(default_factory=dict)
    held_out: dict[str, Ranks] = field(default_factory=dict)
    """The query images' results by the "chosen" and the "default" mixtures, and any "vector"."""
    number: int | None = None
    finalists: list[Finalist] = field(default_factory=list)
    """There are none until the curves are complete, nor in a run that an early release kept."""
    best_match: dict[str, Ranks] = field(default_factory=dict)
    """Like `held_out`, but ranked by Best match. That takes labels."""
    projections: dict[str, Projection] = field(default_factory=dict)
    """The axes of the vectors' curves. An early release kept none."""
    images: str = ""
    """The fingerprint of the collection's pictures and labels, if it was kept."""

    def chart(
        self,
        criterion: Criterion = "precision",
        recall: float | None = None,
        transforms: Names[str] | None = None,
    ) -> Chart | None:
        """Chart some of the run's curves, or return None if it has none of them."""
        ranks = {n: r for n, r in self.ranks.items() if transforms is None or n in transforms}
        return Chart.of(ranks, criterion, recall or self.options.recall) if ranks else None

    @cached_property
    def choice(self) -> SearchSettings:
        """The settings at the chosen point. If the network leads, it is not left turned off."""
        has_point = self.finalists or self.bases
        settings = self.settings_at(*self.chosen) if has_point else self.reference
        return settings.with_network if self.network_leads else settings

    @property
    def chosen(self) -> Place:
        """The point that won the final, or the transforms' best one if there was no final."""
        return winner(self.finalists).place if self.finalists else self.best_point.place

    @cached_property
    def leading_vector(self) -> Point | None:
        """The highest point of all, if it is a vector's and no transform is as high."""
        whole = self.chart()
        return whole.best if whole and _is_above(whole, self.chart(transforms=self.bases)) else None

    @cached_property
    def network_leads(self) -> bool:
        """Whether the network in Best match peaks above every transform."""
        network, mixtures = self.chart(transforms=[LEARNED.name]), self.chart(transforms=self.bases)
        return _is_above(network, mixtures)

    @property
    def representation(self) -> str:
        """The name of the representation that the choice relies on most."""
        if self.choice.projection:
            return self.choice.projection.name
        return LEARNED.name if self.network_leads else MIXTURES.name

    @property
    def default(self) -> SearchSettings:
        """The default features, with the ranking options that were in use."""
        reference = self.reference
        return SearchSettings(histogram_bins=reference.histogram_bins, blend=reference.blend)

    @property
    def best_point(self) -> Point:
        """The best point of the transforms' curves, or of the others if there are only those."""
        chart = self.chart(transforms=self.bases or None)
        assert chart is not None
        return chart.best

    def settings_at(self, curve: str, dimension: int) -> SearchSettings:
        """Make the settings of a point. A vector's coordinates join the mixtures that won."""
        if curve in self.projections:
            rivals = [one for one in self.finalists if one.curve not in self.projections]
            mixtures = self.settings_at(*winner(rivals).place) if rivals else self.reference
            projection = self.projections[curve].first(dimension)
            return replace(mixtures, projection=projection).with_network
        if curve not in self.bases:
            return self.reference
        return replace(
            self.reference, transform=curve, dimension=dimension, basis=self.bases[curve]
        )

    def applied_to(self, current: SearchSettings, place: Place) -> SearchSettings | None:
        """Put a point into the settings of today, or return None if it can no longer be used.

        A vector's point keeps today's mixtures, unless it is the choice, which was tested whole.
        """
        curve, there = place[0], self.settings_at(*place)
        whole = replace(there, blend=current.blend, histogram_bins=current.histogram_bins)
        if curve in self.bases:
            return whole
        if there.projection is None or there.projection.source is None:
            return None
        is_choice = bool(self.finalists) and place == self.chosen
        return (whole if is_choice else replace(current, projection=there.projection)).with_network

    def held_out_value(self, which: str, criterion: Criterion, recall: float) -> float:
        """Average the criterion over the query images, under the "chosen" or "default" settings."""
        return float(self.held_out[which].values(criterion, recall).mean())

    def best_match_map(self, which: str) -> float | None:
        """Best match's mean average precision over the query images, if it was measured."""
        found = self.best_match.get(which)
        return float(found.average_precisions.mean()) if found else None

    @property
    def keeps_default(self) -> bool:
        is_usual = bool(self.finalists) and self.choice.mixtures.key == self.default.mixtures.key
        return is_usual and not self.choice.projection and self.choice.blend == self.default.blend

    @property
    def title(self) -> str:
        options = self.options
        is_unusual = {
            f"by {options.ordering}": options.ordering != PRESETS[options.preset].order,
            options.wavelet: options.wavelet != TuneOptions.wavelet,
            f"{options.folds} folds": (options.folds or 1) > 1,
            "with labels": options.supervised,
            f"seed {options.seed}": options.seed != 0,
        }
        parts = [self.reference.recipe.title, *filter(is_unusual.get, is_unusual)]
        return f"{self.name}: {', '.join(parts)}"

    def is_stale(self, fingerprint: str, n_items: int) -> bool:
        """Say whether the collection's pictures or labels have changed since this run."""
        return self.images != fingerprint if self.images else self.sizes.n_available != n_items

    @property
    def name(self) -> str:
        return "Unfinished" if self.number is None else f"Run {self.number}"
