"""A tuning's result, and keeping it with its collection."""

from collections.abc import Collection as Names
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.ranking.methods import METHODS
from lookalike.ranking.settings import SearchSettings
from lookalike.store.user import settings_from_json, settings_to_json
from lookalike.studies.splits import Split
from lookalike.studies.tuning.curves import Chart, Curve, Measure, Point, Ranks
from lookalike.studies.tuning.options import PRESETS, TuneOptions
from lookalike.studies.tuning.vectors import curve_sources
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis

_FEWEST_TO_JUDGE = 10


def verdict_on(gains: Array) -> str:
    """Whether the held-out queries' gains over the default exceed two standard errors."""
    gain = Curve.of(gains.reshape(-1, 1))
    if len(gains) < _FEWEST_TO_JUDGE:
        return "There are too few images to trust this choice; the default is safer."
    if abs(gain.mean[0]) <= 2 * gain.error[0]:
        return "That is within chance: the default serves about as well."
    return "That is a real gain." if gain.mean[0] > 0 else "The default is better: keep it."


def blended(settings: SearchSettings, curve: str) -> SearchSettings | None:
    """Make the default method use a vector's curve, if there is a way to."""
    blend_in = METHODS[curve].blend_in if curve in METHODS else None
    return replace(settings, blend=blend_in(settings.blend)) if blend_in else None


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
        """The best transform on the validation images, with a vector blended in if one won."""
        best, winner = self.best_point, Chart.of(self.ranks, "precision", self.options.recall).best
        settings = (
            self.settings_at(best.transform, best.dimension) if self.bases else self.reference
        )
        return blended(settings, winner.transform) or settings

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

    def verdict(self, measure: Measure, recall: float) -> str:
        chosen, default = (self.held_out[w].values(measure, recall) for w in ("chosen", "default"))
        return verdict_on(chosen - default if measure == "precision" else default - chosen)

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
    }
    arrays = {f"basis {name}": basis.filters for name, basis in run.bases.items()}
    arrays |= {f"ranks {name}": found.ranks for name, found in run.ranks.items()}
    arrays |= {f"held-out {name}": found.ranks for name, found in run.held_out.items()}
    return replace(run, number=collection.user.add_run(run.number, facts, arrays))


def delete_run(collection: Collection, number: int) -> None:
    collection.user.delete_run(number)


def kept_runs(collection: Collection) -> list[Run]:
    runs = []
    for number, facts, arrays in collection.user.runs():
        split = facts["options"]["split"]
        ranks = {
            k.removeprefix("ranks "): Ranks(a) for k, a in arrays.items() if k.startswith("ranks ")
        }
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
                {name: Ranks(arrays[f"held-out {name}"]) for name in ("chosen", "default")},
                number,
            )
        )
    return runs
