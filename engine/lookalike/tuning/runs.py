"""A tuning's result, and keeping it with its collection."""

from collections.abc import Collection as Names
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.representations.registry import LEARNED
from lookalike.settings import SearchSettings
from lookalike.store.user import settings_from_json, settings_to_json
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.curves import Chart, Curve, Measure, Point, Ranks
from lookalike.tuning.finals import FEWEST_TO_JUDGE, Finalist, Gain, victor
from lookalike.tuning.options import PRESETS, TuneOptions
from lookalike.tuning.vectors import curve_sources
from lookalike.validation.splits import Split

_VERDICTS = {
    1: "That is a real gain.",
    0: "That is within chance: the default serves about as well.",
    -1: "The default is better: keep it.",
}


def verdict_on(gains: Array) -> str:
    """Whether the held-out queries' gains over the default exceed two standard errors."""
    if len(gains) < FEWEST_TO_JUDGE:
        return "There are too few images to trust this choice; the default is safer."
    return _VERDICTS[Gain.of(gains).sign]


def blended(settings: SearchSettings, curve: str) -> SearchSettings | None:
    """Make the default method use a vector's curve, if there is a way to."""
    return settings.with_network if curve == LEARNED.name else None


@dataclass(frozen=True)
class Census:
    """What a run was made of. By parts, the last three count quarters of images."""

    by_parts: bool
    has_colour: bool
    n_available: int
    n_images: int
    n_retrieval: int
    n_validation: int
    n_queries: int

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
class Run:
    """A sweep, as far as it has come. Once it is finished and kept, it has a `number`."""

    options: TuneOptions
    census: Census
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
        measure: Measure = "precision",
        recall: float | None = None,
        transforms: Names[str] | None = None,
    ) -> Chart | None:
        """Chart some of the run's curves, or return None if it has none of them."""
        ranks = {n: r for n, r in self.ranks.items() if transforms is None or n in transforms}
        return Chart.of(ranks, measure, recall or self.options.recall) if ranks else None

    @cached_property
    def choice(self) -> SearchSettings:
        """The settings at the chosen point, with a vector blended in if its curve is highest."""
        point, winner = self.chosen, Chart.of(self.ranks, "precision", self.options.recall).best
        settings = (
            self.settings_at(point.transform, point.dimension) if self.bases else self.reference
        )
        return blended(settings, winner.transform) or settings

    @property
    def chosen(self) -> Point:
        """The point of the curves that won the final, or the best one if there was no final."""
        if not self.finalists:
            return self.best_point
        transform, dimension = victor(self.finalists).place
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

    def held_out_value(self, which: str, measure: Measure, recall: float) -> tuple[float, float]:
        """The mean over the query images, and its standard error."""
        curve = Curve.of(self.held_out[which].values(measure, recall))
        return float(curve.mean[0]), float(curve.error[0])

    def best_match_map(self, which: str) -> float | None:
        """Best match's mean average precision over the query images, if it was measured."""
        found = self.best_match.get(which)
        return float(found.mean_average_precision[0]) if found else None

    def held_out_gains(self, measure: Measure, recall: float) -> Array:
        """How much better than the default the choice serves each query image."""
        chosen, default = (self.held_out[w].values(measure, recall) for w in ("chosen", "default"))
        return chosen - default if measure == "precision" else default - chosen

    @property
    def best_match_gain(self) -> Gain | None:
        if not self.best_match:
            return None
        chosen, default = (self.best_match[w].average_precisions for w in ("chosen", "default"))
        return Gain.of(chosen - default)

    def default_is_better(self, measure: Measure, recall: float) -> bool:
        """Say whether the choice really loses on the query images, under either method."""
        gains = Gain.of(self.held_out_gains(measure, recall)), self.best_match_gain
        return any(gain is not None and gain.sign < 0 for gain in gains)

    def supports_choice(self, measure: Measure, recall: float) -> bool:
        """Say whether enough query images have tried the choice, and it did not lose."""
        is_tested = bool(self.held_out) and self.census.n_queries >= FEWEST_TO_JUDGE
        return is_tested and not self.default_is_better(measure, recall)

    @property
    def keeps_default(self) -> bool:
        return bool(self.finalists) and self.choice.mixtures.key == self.default.mixtures.key

    def verdict(self, measure: Measure, recall: float) -> str:
        if self.keeps_default:
            if any(one.harms_best_match for one in self.finalists):
                return "The default stays: what helps the paper's rule here harms Best match."
            return "The default stays: nothing beat it by more than chance."
        gains = self.held_out_gains(measure, recall)
        if Gain.of(gains).sign >= 0 and self.default_is_better(measure, recall):
            return "The default is better for Best match: keep it, unless you use the paper's rule."
        return verdict_on(gains)

    @property
    def title(self) -> str:
        options = self.options
        parts = [self.reference.recipe.title]
        parts += [f"by {options.ordering}"] * (options.ordering != PRESETS[options.preset].order)
        parts += [options.wavelet] * (options.wavelet != TuneOptions.wavelet)
        parts += [f"{options.folds} folds"] * ((options.folds or 1) > 1)
        parts += [f"seed {options.seed}"] * (options.seed != 0)
        return f"{self.name}: {', '.join(parts)}"

    @property
    def name(self) -> str:
        return "Unfinished" if self.number is None else f"Run {self.number}"


def keep(collection: Collection, run: Run) -> Run:
    facts = {
        "options": asdict(run.options),
        "census": asdict(run.census),
        "reference": settings_to_json(run.reference),
        "finalists": [asdict(one) for one in run.finalists],
    }
    arrays = {f"basis {name}": basis.filters for name, basis in run.bases.items()}
    arrays |= {f"ranks {name}": found.ranks for name, found in run.ranks.items()}
    arrays |= {f"held-out {name}": found.ranks for name, found in run.held_out.items()}
    arrays |= {f"best-match {name}": found.ranks for name, found in run.best_match.items()}
    return replace(run, number=collection.user.add_run(run.number, facts, arrays))


def delete_run(collection: Collection, number: int) -> None:
    collection.user.delete_run(number)


def kept_runs(collection: Collection) -> list[Run]:
    runs = []
    for number, facts, arrays in collection.user.runs():
        split = facts["options"]["split"]
        ranks = _named(arrays, "ranks ")
        known = [name for name in ranks if name in curve_sources()] or None  # a plug-in may be gone
        options = TuneOptions(
            **{**facts["options"], "transforms": known, "split": split and Split(**split)}
        )
        runs.append(
            Run(
                options,
                Census(**facts["census"]),
                settings_from_json(facts["reference"]),
                {name: Basis(arrays[f"basis {name}"]) for name in ranks if name in TRANSFORMS},
                ranks,
                _named(arrays, "held-out "),
                number,
                [_finalist(**one) for one in facts.get("finalists", [])],
                _named(arrays, "best-match "),
            )
        )
    return runs


def _named(arrays: Mapping[str, Array], prefix: str) -> dict[str, Ranks]:
    return {k.removeprefix(prefix): Ranks(a) for k, a in arrays.items() if k.startswith(prefix)}


def _finalist(gain: list[Any], best_match_gain: list[Any] | None, **rest: Any) -> Finalist:
    other = Gain(*best_match_gain) if best_match_gain else None
    return Finalist(**rest, gain=Gain(*gain), best_match_gain=other)
