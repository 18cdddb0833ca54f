"""What the user says of pictures: labels, groups, pixel sizes, exclusions and dismissals."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from lookalike.collection.current_items import CurrentItems
from lookalike.errors import LookalikeError
from lookalike.items.anchor import Anchor, with_anchor
from lookalike.items.item import Item, natural_key
from lookalike.lengths import format_length
from lookalike.store.history import Change
from lookalike.store.recording import ACCEPTED, TYPED, Assignment
from lookalike.store.user import UserStore
from lookalike.tables.columns import LabelFileChoices
from lookalike.tables.label_files import LabelAndGroup, LabelReport, read_labels
from lookalike.tables.names import Target
from lookalike.tables.preview import LabelFilePreview, preview_labels
from lookalike.tables.sheets import tidy

ItemValue = tuple[Item, str | None]


@dataclass(frozen=True)
class Doubt:
    """A file with work on it has gone, and another may or may not be the same picture."""

    number: int = field(repr=False)
    was: str
    """The path of the file that has gone."""
    label: str | None
    """The label that it had been given, if any."""
    item: Item
    """The file that may be it."""


class Dismissible(Protocol):
    """A finding of `check`, as far as dismissing it goes."""

    @property
    def items(self) -> Sequence[Item]:
        """The pictures that it is about."""

    @property
    def reason(self) -> str:
        """What its dismissal is remembered by."""


class Labels:
    """The part of `Collection` that records labels and their like, each call as one change."""

    def __init__(self, items: CurrentItems, user: UserStore) -> None:
        self._items, self._user = items, user

    def assign(self, labels: Mapping[Item, str | None], source: str = TYPED) -> Change | None:
        """Give items labels. `source` is what the history says of them."""
        said = []
        for item, label in zip(self._items.resolve(labels), labels.values(), strict=True):
            is_missing = label is None or label != label  # NaN, as from a table's empty cell
            said.append((item, "" if is_missing else str(label).strip()))
        return self._record(self._assignments("label", said), source)

    def accept(self, labels: Mapping[Item, str]) -> Change | None:
        present = zip(self._items.resolve(labels), labels.values(), strict=True)
        wanted = {item: label for item, label in present if not item.label}
        return self.assign(wanted, ACCEPTED)

    def set_pixel_size(self, items: Item | Iterable[Item], metres: float | None) -> Change | None:
        files = {item.number: item for item in self._items.resolve(items)}
        if metres is None:
            return self._record([Assignment(number, "", "pixel size", None) for number in files])
        pages_of = self._items.everything().pages_of
        anchors = {n: Anchor.of((pages_of(n) or [item])[0]) for n, item in files.items()}
        self._items.anchors.keep(anchors.values())
        text = format_length(metres, 12)
        return self._record(
            [
                Assignment(n, "", "pixel size", with_anchor(text, anchor))
                for n, anchor in anchors.items()
            ]
        )

    def preview(self, path: Path, choices: LabelFileChoices) -> LabelFilePreview:
        """Show what loading a label file would do."""
        return preview_labels(path, self._items.names(), choices)

    def load(self, path: Path, choices: LabelFileChoices) -> LabelReport:
        self._items.relabel()
        table = read_labels(path, self._items.names(), choices)
        change = self._record(self._from_rows(table.values), f"file {path.name}")
        return replace(table.report, change=change.number if change else None)

    def _from_rows(self, rows: Mapping[Target, LabelAndGroup]) -> list[Assignment]:
        """Make the assignments for what a label file says of files and of tiles."""
        named = defaultdict(list)
        for item in self._items.everything():
            for part in {"", item.part}:
                named[item.file, part].append(item)
        assignments, of_tiles = [], defaultdict[str, list[ItemValue]](list)
        for (file, part), values in sorted(rows.items()):  # a file comes before its tiles
            first, *_ = tiles = named[file, part]
            if values.label and not part:  # it replaces those of the tiles that can be seen now
                of_tiles["label"] += [(item, None) for item in tiles if item.part]
            for name, value in zip(("label", "group"), values, strict=True):
                if value is not None:
                    # A value that the file only tidied, as an export's, keeps its own spelling.
                    shown = getattr(first, name) or ""
                    kept = shown if tidy(shown) == value else value
                    if part:
                        of_tiles[name].append((first, kept))
                    else:
                        assignments.append(Assignment(first.number, "", name, kept))
        for name, said in of_tiles.items():
            assignments += self._assignments(name, said)
        return assignments

    def exclude(self, items: Item | Iterable[Item]) -> Change | None:
        found = self._items.resolve(items)
        leaving = {item.identity for item in found}
        if found and all(item.identity in leaving for item in self._items.listing()):
            raise LookalikeError("That would leave the collection empty. Keep at least one image.")
        return self._record(self._assignments("excluded", [(item, "yes") for item in found]))

    def include(self, items: Item | Iterable[Item]) -> Change | None:
        found = self._items.resolve(items)
        # A tile has to overrule its file, which may have been excluded whole.
        values = [(item, "" if item.part else None) for item in found if item.is_excluded]
        return self._record(self._assignments("excluded", values))

    def dismiss(self, finding: Dismissible) -> Change | None:
        reasons = {
            i: {finding.reason, *self._dismissed(i)} for i in self._items.resolve(finding.items)
        }
        texts = [(item, json.dumps(sorted(each))) for item, each in reasons.items()]
        return self._record(self._assignments("dismissed", texts))

    def origins(self) -> dict[Item, str]:
        """Say where each labelled item's label came from, as `Collection.label_origins` does."""
        sources, listing = self._user.history.label_sources(), self._items.listing()

        def origin(item: Item) -> str:
            if listing.annotation(*item.identity).label is None:
                return "folder"
            of_file = sources.get((item.number, "", item.label), TYPED)
            source = sources.get(
                (item.number, self._items.stored_parts(item)[-1], item.label), of_file
            )
            if source == ACCEPTED:
                return "accepted"
            return "file" if source.startswith("file ") else "typed"

        return {item: origin(item) for item in listing if item.label}

    def is_dismissed(self, finding: Dismissible) -> bool:
        return all(finding.reason in self._dismissed(item) for item in finding.items)

    def _dismissed(self, item: Item) -> list[str]:
        return list(json.loads(self._items.listing().annotation(*item.identity).dismissed or "[]"))

    def doubts(self) -> list[Doubt]:
        """List the files that may be a picture whose work waits, in natural order."""
        if not (rows := self._user.files.doubts()):
            return []
        work = self._user.files.with_work()  # it may have been undone since
        rows = [(number, was, new) for number, was, new in rows if number in work]
        listing, stored = self._items.everything(), self._user.labels.changed_since(None)[1]
        first = {new: item for _, _, new in rows for item in listing.pages_of(new)[:1]}
        labels = {
            number: next(filter(None, (one.label for one in parts.values())), None)
            for number, parts in stored.items()
        }
        found = [Doubt(n, was, labels.get(n), first[new]) for n, was, new in rows if new in first]
        return sorted(found, key=lambda doubt: (natural_key(doubt.item.id), doubt.was))

    def settle(self, doubts: Iterable[Doubt], *, same: bool) -> Change | None:
        pairs = [(doubt.number, doubt.item.number) for doubt in doubts]
        number = self._user.files.settle(pairs, same=same)
        self._items.refresh()
        return self._items.after_change(number)

    def _assignments(self, name: str, said: Sequence[ItemValue]) -> list[Assignment]:
        """Give some items a value each. What is said of a tile or a page is bound to its pixels."""
        tiles = (item for item, value in said if item.part and value is not None)
        self._items.anchors.keep(map(Anchor.of, tiles))
        rows = (
            (item, row, value) for item, value in said for row in self._items.stored_parts(item)
        )
        return [Assignment(item.number, row, name, value) for item, row, value in rows]

    def _record(self, assignments: Sequence[Assignment], source: str = TYPED) -> Change | None:
        return self._items.after_change(self._user.labels.assign(assignments, source))
