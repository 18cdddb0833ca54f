"""What the user says of pictures: labels, groups, pixel sizes, exclusions and dismissals."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from lookalike.collection.item_list import ItemList
from lookalike.errors import LookalikeError
from lookalike.items.item import Item, natural_key
from lookalike.lengths import format_length
from lookalike.store.history import ACCEPTED, TYPED, Assignment, Change
from lookalike.store.user import UserStore
from lookalike.tables.columns import Choices
from lookalike.tables.label_files import LabelReport, read_labels
from lookalike.tables.sheets import tidy


@dataclass(frozen=True)
class Doubt:
    """A file with labels or marks has gone, and another may or may not be the same picture."""

    number: int = field(repr=False)
    was: str
    """The path of the file that has gone."""
    label: str | None
    """The label that it had been given, if any."""
    item: Item
    """The file that may be it."""


class Finding(Protocol):
    @property
    def items(self) -> Sequence[Item]:
        """The pictures that it is about."""

    @property
    def reason(self) -> str:
        """What its dismissal is remembered by."""


class Labels:
    """The part of `Collection` that records it. Each method makes one change, or none."""

    def __init__(self, items: ItemList, user: UserStore) -> None:
        self._items, self._user = items, user

    def assign(self, labels: Mapping[Item, str | None], source: str = TYPED) -> Change | None:
        assignments = []
        for item, label in zip(self._items.resolve(labels), labels.values(), strict=True):
            is_missing = label is None or label != label  # NaN, as from a table's empty cell
            text = "" if is_missing else str(label).strip()
            assignments.append(Assignment(*item.identity, "label", text))
        return self._record(assignments, source)

    def accept(self, labels: Mapping[Item, str]) -> Change | None:
        self._items.relabel()
        find = self._items.listing().find
        wanted = {i: label for i, label in labels.items() if not (find(i) or i).label}
        return self.assign(wanted, ACCEPTED)

    def set_pixel_size(self, items: Item | Iterable[Item], metres: float | None) -> Change | None:
        text = None if metres is None else format_length(metres, 12)
        numbers = [item.number for item in self._items.resolve(items)]
        assignments = [Assignment(number, "", "pixel size", text) for number in numbers]
        return self._record(assignments)

    def load(self, path: Path, choices: Choices) -> LabelReport:
        rows, report, *_ = read_labels(path, items := self._items.required(), choices)
        named = defaultdict(list)
        for item in items:
            for part in {"", item.part}:
                named[item.file, part].append(item)
        assignments = []
        for (file, part), values in sorted(rows.items()):  # a file comes before its tiles
            first, *_ = tiles = named[file, part]
            for name, value in zip(("label", "group"), values, strict=True):
                if value is not None:
                    # A value that the file only tidied, as an export's, keeps its own spelling.
                    shown = getattr(first, name) or ""
                    kept = shown if tidy(shown) == value else value
                    assignments.append(Assignment(first.number, part, name, kept))
            if values.label and not part:  # it replaces those of the tiles that can be seen now
                assignments += [Assignment(*i.identity, "label", None) for i in tiles if i.part]
        change = self._record(assignments, f"file {path.name}")
        return replace(report, change=change.number if change else None)

    def exclude(self, items: Item | Iterable[Item]) -> Change | None:
        found = self._items.resolve(items)
        leaving = {item.identity for item in found}
        if found and all(item.identity in leaving for item in self._items.listing()):
            raise LookalikeError("That would leave the collection empty. Keep at least one image.")
        return self._record([Assignment(*item.identity, "excluded", "yes") for item in found])

    def include(self, items: Item | Iterable[Item]) -> Change | None:
        found = self._items.resolve(items)
        # A tile has to overrule its file, which may have been excluded whole.
        values = ((item, "" if item.part else None) for item in found if item.is_excluded)
        return self._record([Assignment(*item.identity, "excluded", v) for item, v in values])

    def dismiss(self, finding: Finding) -> Change | None:
        self._items.relabel()
        reasons = {
            i: {finding.reason, *self._dismissed(i)} for i in self._items.resolve(finding.items)
        }
        texts = ((item, json.dumps(sorted(each))) for item, each in reasons.items())
        return self._record([Assignment(*item.identity, "dismissed", text) for item, text in texts])

    def origins(self) -> dict[Item, str]:
        sources, listing = self._user.history.label_sources(), self._items.listing()

        def origin(item: Item) -> str:
            if listing.annotation(*item.identity).label is None:
                return "folder"
            of_file = sources.get((item.number, "", item.label), TYPED)
            source = sources.get((*item.identity, item.label), of_file)
            if source == ACCEPTED:
                return "accepted"
            return "file" if source.startswith("file ") else "typed"

        return {item: origin(item) for item in listing if item.label}

    def is_dismissed(self, finding: Finding) -> bool:
        return all(finding.reason in self._dismissed(item) for item in finding.items)

    def _dismissed(self, item: Item) -> list[str]:
        return list(json.loads(self._items.listing().annotation(*item.identity).dismissed or "[]"))

    def doubts(self) -> list[Doubt]:
        if not (rows := self._user.files.doubts()):
            return []
        listing = self._items.listing()
        first = {new: item for _, _, new in rows for item in listing.of_file(new)[:1]}
        labels = {
            number: next(filter(None, (one.label for one in parts.values())), None)
            for number, parts in self._user.labels.all().items()
        }
        found = [Doubt(n, was, labels.get(n), first[new]) for n, was, new in rows if new in first]
        return sorted(found, key=lambda doubt: (natural_key(doubt.item.id), doubt.was))

    def settle(self, doubts: Iterable[Doubt], *, same: bool) -> Change | None:
        pairs = [(doubt.number, doubt.item.number) for doubt in doubts]
        number = self._user.files.settle(pairs, same=same)
        self._items.refresh()
        return self._items.after_change(number)

    def _record(self, assignments: Sequence[Assignment], source: str = TYPED) -> Change | None:
        return self._items.after_change(self._user.labels.assign(assignments, source))
