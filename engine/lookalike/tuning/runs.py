"""A tuning's result, and keeping it with its collection."""

from collections.abc import Collection as Names
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.representations.projection import Projection
from lookalike.representations.registry import LEARNED, MIXTURES
from lookalike.settings import SearchSettings
from lookalike.store.user import settings_from_json, settings_to_json
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.curves import TIE, Chart, Place, Point
from lookalike.tuning.model_selection import Finalist, winner
from lookalike.tuning.options import PRESETS, TuneOptions, curve_sources, curve_title
from lookalike.validation.metrics import Criterion, Gain, Ranks
from lookalike.validation.splits import RetrievalSplit, Split

_FINALIST_KEYS = ("transform", "dimension", "precision", "gain", "best_match_gain", "must_help")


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
        settings = (
            self.settings_at(*self.chosen) if self.finalists or self.bases else self.reference
        )
        return settings.with_network if self.network_leads else settings

    @property
    def chosen(self) -> Place:
        """The point that won the final, or the transforms' best one if there was no final."""
        return winner(self.finalists).place if self.finalists else self.best_point.place

    @cached_property
    def leading_vector(self) -> Point | None:
        """The highest point of all, if it is a vector's and no transform is as high."""
        whole, mixtures = self.chart(), self.chart(transforms=self.bases)
        is_ahead = whole and (mixtures is None or whole.best.value > mixtures.best.value + TIE)
        return whole.best if whole and is_ahead else None

    @property
    def network_leads(self) -> bool:
        return self.leading_vector is not None and self.leading_vector.curve == LEARNED.name

    @property
    def representation(self) -> str:
        """The name of the representation that the choice relies on most."""
        if self.choice.projection:
            return self.choice.projection.name
        peaks = {
            name: curve.mean.max()
            for name, curve in Chart.of(self.ranks, "precision", self.options.recall).curves.items()
        }
        mixtures = max((peaks[name] for name in self.bases), default=-1)
        is_ahead = self.choice.blend.learned and peaks.get(LEARNED.name, -1) > mixtures + TIE
        return LEARNED.name if is_ahead else MIXTURES.name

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
        """Make the settings of a point. A vector's coordinates join the baseline's mixtures."""
        if curve in self.projections:
            mixtures = (
                self.settings_at(*self.finalists[0].place) if self.finalists else self.reference
            )
            return replace(
                mixtures, projection=self.projections[curve].first(dimension)
            ).with_network
        if curve not in self.bases:
            return self.reference
        return replace(
            self.reference, transform=curve, dimension=dimension, basis=self.bases[curve]
        )

    def applied_to(self, current: SearchSettings, place: Place) -> SearchSettings | None:
        """Put a point into the settings of today, or return None if it can no longer be used."""
        curve, dimension = place
        if curve in self.bases:
            return replace(
                self.settings_at(*place), blend=current.blend, histogram_bins=current.histogram_bins
            )
        if curve not in self.projections or self.projections[curve].source is None:
            return None
        return replace(current, projection=self.projections[curve].first(dimension)).with_network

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
            self.held_out[w].values(criterion, recall)
            for w in ("vector" if "vector" in self.held_out else "chosen", "default")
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
        gains = self._deciding_gain(criterion, recall), self.best_match_gain
        return any(gain is not None and gain.sign < 0 for gain in gains)

    def _deciding_gain(self, criterion: Criterion, recall: float) -> Gain:
        """A vector changes only Best match, so that is where it has to show a gain."""
        if self.choice.projection and self.choice.projection.is_supervised:
            return Gain.of(
                self.best_match["chosen"].r_precisions - self.best_match["default"].r_precisions
            )
        is_vector = "vector" in self.held_out or self.choice.blend != self.reference.blend
        return (is_vector and self.best_match_gain) or self.held_out_gain(criterion, recall)

    def supports_choice(self, criterion: Criterion, recall: float) -> bool:
        """Say whether the query images show a real gain by the choice, and no real loss."""
        is_real = bool(self.held_out) and self._deciding_gain(criterion, recall).sign > 0
        return is_real and not self.default_is_better(criterion, recall)

    @property
    def keeps_default(self) -> bool:
        is_usual = bool(self.finalists) and self.choice.mixtures.key == self.default.mixtures.key
        return is_usual and not self.choice.projection and self.choice.blend == self.default.blend

    def verdict(self, criterion: Criterion, recall: float) -> str:
        """Say what the run came to, and why, if the highest curve was not chosen."""
        lead = self._about_leader()
        if self.keeps_default:
            if lead:
                return f"{lead} The default stays."
            if any(one.harms_best_match for one in self.finalists):
                return "The default stays: what helps the paper's rule here harms Best match."
            return "The default stays: once refitted, nothing beat it by more than chance."
        gain = self._deciding_gain(criterion, recall)
        if gain.sign >= 0 and (other := self.best_match_gain) and other.sign < 0:
            text = "The default is better for Best match: keep it, unless you use the paper's rule."
        else:
            text = gain.verdict
        return f"{lead} The choice is {self.choice.title}. {text}" if lead else text

    def _about_leader(self) -> str:
        """Say why a vector's curve was not chosen, although it is the highest."""
        if (peak := self.leading_vector) is None or peak.curve == self.chosen[0]:
            return ""
        text = f"{curve_title(peak.curve)} is highest"
        tried = next((one for one in self.finalists if one.place == peak.place), None)
        if self.network_leads and not self.choice.projection:
            return f"{text}, and Best match weighs all of its coordinates."
        if tried is None and self.options.supervised:
            return f"{text}, but the labels did not help by more than chance."
        if tried is None:
            return f"{text}, but it was not tried in Best match."
        if tried.fails_best_match:
            return f"{text}, but Best match gains too little by it."
        return f"{text}, but that did not hold on more searches."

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


def keep_run(collection: Collection, run: TuningRun) -> TuningRun:
    """Store a finished run, and return it with its number."""
    facts = {
        "options": asdict(run.options),
        "census": asdict(run.sizes),
        "reference": settings_to_json(run.reference),
        "finalists": [
            dict(zip(_FINALIST_KEYS, astuple(one), strict=True)) for one in run.finalists
        ],
        "projections": {name: one.to_json() for name, one in run.projections.items()},
        "images": run.images,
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
        given = {"transforms": known, "split": split and Split(**split)}
        has_vector = not set(known or ()) <= TRANSFORMS.keys()
        options = TuneOptions(
            **facts["options"] | given | ({} if has_vector else {"supervised": False})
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
                {n: Projection.from_json(one) for n, one in facts.get("projections", {}).items()},
                facts.get("images", ""),
            )
        )
    return runs


def _named(arrays: Mapping[str, Array], prefix: str) -> dict[str, Ranks]:
    return {k.removeprefix(prefix): Ranks(a) for k, a in arrays.items() if k.startswith(prefix)}


def _finalist(curve: str, dimension: int, precision: float, *rest: Any) -> Finalist:
    gain, other, must_help = rest
    return Finalist(
        curve, dimension, precision, Gain(*gain), other and Gain(*other), bool(must_help)
    )
