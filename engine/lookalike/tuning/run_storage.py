"""Keeping finished tuning runs with their collection."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.representations.projection import Projection
from lookalike.store.user import settings_from_json, settings_to_json
from lookalike.transforms import TRANSFORMS
from lookalike.transforms.basis import Basis
from lookalike.tuning.model_selection import Finalist
from lookalike.tuning.options import TuneOptions, curve_sources
from lookalike.tuning.runs import SplitSizes, TuningRun
from lookalike.validation.metrics import Gain, Ranks
from lookalike.validation.splits import Split

_FINALIST_KEYS = ("transform", "dimension", "precision", "gain", "best_match_gain", "must_help")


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
        if set(known or ()) <= TRANSFORMS.keys():
            given["supervised"] = False
        options = TuneOptions(**facts["options"] | given)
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
