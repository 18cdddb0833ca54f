"""What the papers report, read from `papers.toml` in the resources."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from lookalike.items.item import Item


class Paper(NamedTuple):
    name: str
    citation: str


@dataclass(frozen=True)
class DataSet:
    """The images on which a paper measured: `labels` labels, each with one of `each` images."""

    name: str
    description: str
    labels: int
    each: Sequence[int]

    def has_shape_of(self, items: Sequence[Item]) -> bool:
        """Say whether these items could be this set. An image without a label counts as one."""
        sizes = Counter(item.label or item.id for item in items)
        return len(sizes) == self.labels and set(sizes.values()) <= set(self.each)

    def caveat(self, items: Sequence[Item]) -> str:
        """Say whether numbers measured on these items can be compared with the paper's."""
        if self.has_shape_of(items):
            return (
                "This collection has the shape of the paper's set: compare only if it is that set."
            )
        return "This collection is not the paper's set, so the numbers are not comparable."


class Fact(NamedTuple):
    """Something that a paper's text states about one of its plots."""

    title: str
    value: str


class PublishedTable(NamedTuple):
    title: str
    axis: str
    """What the columns vary, as it follows "by"."""
    columns: Sequence[str]
    rates: Mapping[str, Sequence[str]]
    """For each method, its rates in per cent, as they were printed."""


@dataclass(frozen=True)
class Published:
    """What a paper gives for one figure or table. For a figure of pictures, that is nothing."""

    data: DataSet | None = None
    facts: Mapping[str, Fact] = field(default_factory=dict)
    tables: Sequence[PublishedTable] = ()
    credit: str = ""
    """Whose numbers they are, if the paper took them from another."""
    recall: float = 0.3
    dimension: int = 64
    bins: Sequence[int] = ()
    trials: int = 1


@cache
def _document() -> dict[str, Any]:
    return tomllib.loads(files("lookalike_resources").joinpath("papers.toml").read_text("utf-8"))


def paper(name: str) -> Paper:
    """Return the paper that is called "vasconcelos" or "liu"."""
    return Paper(**_document()["papers"][name])


def published(key: str) -> Published:
    """Return what is published for the figure with this key."""
    entry = dict(_document()["figures"].get(key, {}))
    data = DataSet(**_document()["sets"][entry.pop("set")]) if entry else None
    facts = {name: Fact(*fact) for name, fact in entry.pop("facts", {}).items()}
    tables = [PublishedTable(**table) for table in entry.pop("tables", ())]
    return Published(data, facts, tables, **entry)
