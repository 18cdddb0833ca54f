"""Leaving pictures out of a collection, dismissing findings, and where labels came from."""

import json
from collections.abc import Iterable, Sequence
from typing import Protocol

from lookalike.collection.work import Work
from lookalike.errors import LookalikeError
from lookalike.items.item import Item
from lookalike.store.history import ACCEPTED, TYPED, Assignment, Change


class Finding(Protocol):
    @property
    def items(self) -> Sequence[Item]:
        """The pictures that it is about."""

    @property
    def reason(self) -> str:
        """What its dismissal is remembered by."""


class Curation(Work):
    """The part of `Collection` that goes with `check`."""

    @property
    def excluded(self) -> list[Item]:
        """The items that have been left out. Their files and their labels are as they were."""
        return self._catalogue.excluded()

    def exclude(self, items: Item | Iterable[Item]) -> Change | None:
        """Leave items out of `items`, and so of every search and study.

        Args:
            items: One item or several.
        """
        found = self._found(items)
        leaving = {item.identity for item in found}
        if found and all(item.identity in leaving for item in self.listing):
            raise LookalikeError("That would leave the collection empty. Keep at least one image.")
        return self._assign([Assignment(*item.identity, "excluded", "yes") for item in found])

    def include(self, items: Item | Iterable[Item]) -> Change | None:
        """Bring items back.

        Args:
            items: One or some of `excluded`.
        """
        found = self._found(items)
        # A tile has to overrule its file, which may have been excluded whole.
        values = ((item, "" if item.part else None) for item in found if item.is_excluded)
        return self._assign([Assignment(*item.identity, "excluded", v) for item, v in values])

    def dismiss(self, finding: Finding) -> Change | None:
        """Keep a finding out of later checks.

        Args:
            finding: One of those that `check` returns.
        """
        self._catalogue.relabel()
        reasons = {i: {finding.reason, *self._dismissed(i)} for i in self._found(finding.items)}
        texts = ((item, json.dumps(sorted(each))) for item, each in reasons.items())
        return self._assign([Assignment(*item.identity, "dismissed", text) for item, text in texts])

    def label_origins(self) -> dict[Item, str]:
        """Say of each labelled item if its label is "typed", "accepted", "file" or "folder".

        The last two are a label file and a sub-folder's name.
        """
        sources, listing = self.user.history.label_sources(), self.listing

        def origin(item: Item) -> str:
            if listing.annotation(*item.identity).label is None:
                return "folder"
            of_file = sources.get((item.number, "", item.label), TYPED)
            source = sources.get((*item.identity, item.label), of_file)
            return (
                "accepted"
                if source == ACCEPTED
                else "file"
                if source.startswith("file ")
                else "typed"
            )

        return {item: origin(item) for item in listing if item.label}

    def is_dismissed(self, finding: Finding) -> bool:
        return all(finding.reason in self._dismissed(item) for item in finding.items)

    def _dismissed(self, item: Item) -> list[str]:
        return list(json.loads(self.listing.annotation(*item.identity).dismissed or "[]"))

    def _assign(self, assignments: Sequence[Assignment]) -> Change | None:
        return self._changed(self.user.labels.assign(assignments, TYPED))
