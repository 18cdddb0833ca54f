"""Recognisers compared along one axis, and keeping that table with its collection."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.recognition.outcomes import Recognition, Trial
from lookalike.recognition.recogniser import recognisers
from lookalike.recognition.trials import Condition, Results
from lookalike.validation.cohort import Cohort

_ARRAYS = ("training", "test", "named", "among_three", "nearest", "decisive")


@dataclass(frozen=True)
class Comparison:
    axis: str
    """Names what varies. A collection keeps its last comparison along each."""
    names: list[str]
    conditions: dict[float, Condition]
    results: Results = field(default_factory=dict)

    def at(self, name: str, value: float) -> Recognition | None:
        return self.results.get(self.conditions[value], {}).get(name)


def _fingerprint(cohort: Cohort) -> str:
    """Trials know images by their places, which hold only for the same images in the same order."""
    facts = [(item.picture.key, item.label, item.group) for item in cohort.items]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def keep_comparison(collection: Collection, comparison: Comparison) -> None:
    """Store a finished comparison, with each cell's trials end to end."""
    cells: dict[str, Any] = {}
    arrays: dict[str, Array] = {}
    for value, condition in comparison.conditions.items():
        for name, found in comparison.results[condition].items():
            cell, trials = f"{value} {name}", found.trials
            cells[cell] = [(len(one.training), len(one.test), one.filters) for one in trials]
            for part in _ARRAYS:
                if getattr(trials[0], part) is not None:
                    arrays[f"{cell} {part}"] = np.concatenate([getattr(t, part) for t in trials])
    facts = {
        "cohort": _fingerprint(found.cohort),
        "names": comparison.names,
        "conditions": [(v, c.train, astuple(c.move)) for v, c in comparison.conditions.items()],
        "cells": cells,
    }
    collection.user.put_comparison(comparison.axis, facts, arrays)


def kept_comparisons(collection: Collection, items: Sequence[Item]) -> dict[str, Comparison]:
    """Return, by axis, the comparisons that were made of these very images and labels."""
    if not (stored := collection.user.comparisons()):
        return {}
    cohort, kept = Cohort.of(items), {}
    for axis, facts, arrays in stored:
        if facts["cohort"] == _fingerprint(cohort) and recognisers().keys() >= set(facts["names"]):
            conditions = {v: Condition(n, Move(*move)) for v, n, move in facts["conditions"]}
            results = {
                condition: {
                    name: Recognition(cohort, _trials(f"{value} {name}", facts, arrays))
                    for name in facts["names"]
                }
                for value, condition in conditions.items()
            }
            kept[axis] = Comparison(axis, facts["names"], conditions, results)
    return kept


def _trials(cell: str, facts: dict[str, Any], arrays: dict[str, Array]) -> tuple[Trial, ...]:
    n_training, n_test, filters = zip(*facts["cells"][cell], strict=True)

    def cut(part: str) -> Sequence[Any]:
        if (whole := arrays.get(f"{cell} {part}")) is None:
            return [None] * len(filters)
        return np.split(whole, np.cumsum(n_training if part == "training" else n_test)[:-1])

    return tuple(map(Trial._make, zip(*map(cut, _ARRAYS), map(tuple, filters), strict=True)))
