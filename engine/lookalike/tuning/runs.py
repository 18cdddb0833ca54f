"""A tuning's result, and keeping it with its collection."""

from collections.abc import Collection as Names
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.representations.registry import LEARNED
from lookalike.settings import SearchSettings
from lookalike.store.user import settings_from_json, settings_to_json
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.curves import Chart, Point
from lookalike.tuning.model_selection import Finalist, winner
from lookalike.tuning.options import PRESETS, TuneOptions, curve_sources
from lookalike.validation.metrics import FEWEST_TO_JUDGE, Criterion, Gain, Ranks
from lookalike.validation.splits import RetrievalSplit, Split

_FINALIST_KEYS = ("transform", "dimension", "precision", "gain", "best_match_gain")


def blended(settings: SearchSettings, curve: str) -> SearchSettings | None:
    """Make the default method use a vector's curve, if there is a way to."""
    return settings.with_network if curve == LEARNED.name else None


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
    """The query images' results, under the "chosen" settings and under the "default" ones."""
    number: int | None = None
    finalists: list[Finalist] = field(default_factory=list)
    """There are none until the curves are complete, nor in a run that an early release kept."""
    best_match: dict[str, Ranks] = field(default_factory=dict)
    """Like `held_out`, but ranked by Best match. That takes labels."""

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
        """The settings at the chosen point, with a vector blended in if its curve is highest."""
        point, peak = self.chosen, Chart.of(self.ranks, "precision", self.options.recall).best
        settings = self.settings_at(point.curve, point.dimension) if self.bases else self.reference
        return blended(settings, peak.curve) or settings

    @property
    def chosen(self) -> Point:
        """The point of the curves that won the final, or the best one if there was no final."""
        if not self.finalists:
            return self.best_point
        transform, dimension = winner(self.finalists).place
        values = self.ranks[transform].values("precision", self.options.recall)
        return Point(transform, dimension, float(values.mean(axis=0)[dimension - 1]))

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

    def settings_at(self, transform: str, dimension: int) -> SearchSettings:
        basis = self.bases[transform]
        return replace(self.reference, transform=transform, dimension=dimension, basis=basis)

    def held_out_value(self, which: str, criterion: Criterion, recall: float) -> float:
        """Average the criterion over the query images, under the "chosen" or "default" settings."""
        return float(self.held_out[which].values(criterion, recall).mean())

    def best_match_map(self, which: str) -> float | None:
        """Best match's mean average precision over the query images, if it was measured."""
        found = self.best_match.get(which)
        return float(found.average_precisions.mean()) if found else None

    def held_out_gain(self, criterion: Criterion, recall: float) -> Gain:
        """Measure how much better than the default the choice serves the query images."""
        chosen, default = (
            self.held_out[w].values(criterion, recall) for w in ("chosen", "default")
        )
        return Gain.of(chosen - default if criterion == "precision" else default - chosen)

    @property
    def best_match_gain(self) -> Gain | None:
        if not self.best_match:
            return None
        chosen, default = (self.best_match[w].average_precisions for w in ("chosen", "default"))
        return Gain.of(chosen - default)

    def default_is_better(self, criterion: Criterion, recall: float) -> bool:
        """Say whether the choice really loses on the query images, under either method."""
        gains = self.held_out_gain(criterion, recall), self.best_match_gain
        return any(gain is not None and gain.sign < 0 for gain in gains)

    def supports_choice(self, criterion: Criterion, recall: float) -> bool:
        """Say whether enough query images have tried the choice, and it did not lose."""
        is_tested = bool(self.held_out) and self.sizes.n_queries >= FEWEST_TO_JUDGE
        return is_tested and not self.default_is_better(criterion, recall)

    @property
    def keeps_default(self) -> bool:
        return bool(self.finalists) and self.choice.mixtures.key == self.default.mixtures.key

    def verdict(self, criterion: Criterion, recall: float) -> str:
        if self.keeps_default:
            if any(one.harms_best_match for one in self.finalists):
                return "The default stays: what helps the paper's rule here harms Best match."
            return "The default stays: nothing beat it by more than chance."
        gain = self.held_out_gain(criterion, recall)
        if gain.sign >= 0 and self.default_is_better(criterion, recall):
            return "The default is better for Best match: keep it, unless you use the paper's rule."
        return gain.verdict

    @property
    def title(self) -> str:
        options = self.options
        is_unusual = {
            f"by {options.ordering}": options.ordering != PRESETS[options.preset].order,
            options.wavelet: options.wavelet != TuneOptions.wavelet,
            f"{options.folds} folds": (options.folds or 1) > 1,
            f"seed {options.seed}": options.seed != 0,
        }
        parts = [self.reference.recipe.title, *filter(is_unusual.get, is_unusual)]
        return f"{self.name}: {', '.join(parts)}"

    @property
    def name(self) -> str:
        return "Unfinished" if self.number is None else f"Run {self.number}"


def keep_run(collection: Collection, run: TuningRun) -> TuningRun:
    """Store a finished run, and return it with its number."""
    facts = {
        "options": asdict(run.options),
        "census": asdict(run.sizes),
        "reference": settings_to_json(run.reference),
        "finalists": [
            dict(zip(_FINALIST_KEYS, astuple(one), strict=True)) for one in run.finalists
        ],
    }
    arrays = {f"basis {name}": basis.filters for name, basis in run.bases.items()}
    arrays |= {f"ranks {name}": found.ranks for name, found in run.ranks.items()}
    arrays |= {f"held-out {name}": found.ranks for name, found in run.held_out.items()}
    arrays |= {f"best-match {name}": found.ranks for name, found in run.best_match.items()}
    return replace(run, number=collection.user.add_run(run.number, facts, arrays))


def delete_run(collection: Collection, number: int) -> None:
    collection.user.delete_run(number)


def kept_runs(collection: Collection) -> list[TuningRun]:
    """Load a collection's runs, oldest first."""
    runs = []
    for number, facts, arrays in collection.user.runs():
        split = facts["options"]["split"]
        ranks = _named(arrays, "ranks ")
        known = [name for name in ranks if name in curve_sources()] or None  # a plug-in may be gone
        options = TuneOptions(
            **{**facts["options"], "transforms": known, "split": split and Split(**split)}
        )
        runs.append(
            TuningRun(
                options,
                SplitSizes(**facts["census"]),
                settings_from_json(facts["reference"]),
                {name: Basis(arrays[f"basis {name}"]) for name in ranks if name in TRANSFORMS},
                ranks,
                _named(arrays, "held-out "),
                number,
                [_finalist(*map(one.get, _FINALIST_KEYS)) for one in facts.get("finalists", [])],
                _named(arrays, "best-match "),
            )
        )
    return runs


def _named(arrays: Mapping[str, Array], prefix: str) -> dict[str, Ranks]:
    return {k.removeprefix(prefix): Ranks(a) for k, a in arrays.items() if k.startswith(prefix)}


def _finalist(curve: str, dimension: int, precision: float, gain: Any, other: Any) -> Finalist:
    return Finalist(curve, dimension, precision, Gain(*gain), other and Gain(*other))
