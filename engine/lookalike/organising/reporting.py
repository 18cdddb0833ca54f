"""A check, suggested labels or an inspection, in words and as an HTML report."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from lookalike.collection.collection import Collection
from lookalike.collection.indexing.scan import Problem
from lookalike.errors import LookalikeError
from lookalike.exporting import (
    provenance,
    stamp,
)
from lookalike.io.encode import check_output, encode_thumbnail
from lookalike.items.item import Item
from lookalike.organising.checks import Check, Copies, Finding, SimilarShots, SuspectLabel
from lookalike.organising.inspection import Inspection, worst_first
from lookalike.organising.suggestions import Suggestion, unknowns_first
from lookalike.representations.thumbnail import Thumbnails
from lookalike.tables.reports import MOST_IN_A_PART, Figure, Section, write_report


def percent(confidence: float) -> str:
    return f"{min(int(100 * confidence), 99)}%"  # rounded down, so that nothing looks certain


def headline(finding: Finding) -> str:
    """Say in one line what was found."""
    if isinstance(finding, SuspectLabel):
        return f"Labelled {finding.item.label}, but looks like {finding.suggested}"
    if isinstance(finding, SimilarShots):
        return f"{len(finding.items):,} similar shots, not copies"
    if not isinstance(finding, Copies):
        return "Unlike the rest"
    count = f"{len(finding.items):,} copies"
    if finding.labels_differ:
        return f"{count} with different labels"
    return f"{count} in different groups" if finding.groups_differ else count


def evidence(finding: Finding) -> list[tuple[Item, str]]:
    """List the pictures that show why it was found, each with a few words."""
    if isinstance(finding, Copies):
        return [
            (item, words or f"{item.picture.width:,} × {item.picture.height:,}")
            for item, words in zip(finding.items, finding.differences, strict=True)
        ]
    if isinstance(finding, SimilarShots):
        return [(item, "") for item in finding.items]
    return [(finding.item, "this one"), *((item, "nearest") for item in finding.neighbours)]


def _figure(collection: Collection, item: Item, *lines: str) -> Figure:
    jpeg = collection.feature_store.find(Thumbnails(), item)
    return Figure(b"" if jpeg is None else jpeg.tobytes(), (item.id, *lines))


def _noting_cut(text: str, count: int) -> str:
    """Add that only some of so many are shown, if that is so."""
    return f"{text}; the first {MOST_IN_A_PART} are shown" if count > MOST_IN_A_PART else text


def _check_sections(collection: Collection, found: Check) -> list[Section]:
    parts: list[Sequence[Finding]] = [
        found.duplicates,
        found.suspect_labels,
        found.outliers,
        found.similar,
    ]
    return [
        Section(
            headline(finding),
            finding.items[0].id,
            [
                _figure(collection, item, " · ".join(filter(None, (item.label, item.group))), words)
                for item, words in evidence(finding)[:MOST_IN_A_PART]
            ],
        )
        for part in parts
        for finding in part[:MOST_IN_A_PART]
    ]


def _arrival_sections(collection: Collection, found: Sequence[Suggestion]) -> list[Section]:
    def figure(one: Suggestion) -> Figure:
        words = f"nearest to {one.label}" if one.unknown else f"{percent(one.confidence)} sure"
        if isinstance(one.image, Item):
            return _figure(collection, one.image, words)
        return Figure(one.thumbnail, (Path(one.name).name, words))

    groups = defaultdict(list)
    for one in unknowns_first(found):
        groups[None if one.unknown else one.label].append(one)
    return [
        Section(
            "Unknown" if label is None else label,
            _noting_cut(f"{len(some):,} of {len(found):,}, the least sure first", len(some)),
            list(map(figure, some[:MOST_IN_A_PART])),
        )
        for label, some in groups.items()
    ]


def _inspection_sections(found: Sequence[Inspection]) -> list[Section]:
    def figure(one: Inspection) -> Figure:
        return Figure(encode_thumbnail(one.outlined()), (one.name, f"score {one.score:.2f}"))

    sections = []
    for title, is_abnormal in (("Abnormal", True), ("Like the good ones", False)):
        if some := [one for one in worst_first(found) if one.abnormal == is_abnormal]:
            note = _noting_cut(f"{len(some):,} of {len(found):,}, the worst first", len(some))
            sections.append(Section(title, note, list(map(figure, some[:MOST_IN_A_PART]))))
    return sections


def report(
    collection: Collection,
    found: Check | Sequence[Suggestion] | Sequence[Inspection],
    path: str | os.PathLike[str],
    *,
    problems: Sequence[Problem] = (),
) -> None:
    """Write one HTML file with counts and thumbnails.

    Args:
        collection: The collection that it is about.
        found: What `check`, `suggest_labels` or `inspect` returned.
        path: Where to write it. It must end in .html or .htm.
        problems: Files to list as unread.
    """
    if (path := Path(path)).suffix.lower() not in (".html", ".htm"):
        raise LookalikeError(f"{path} must end in .html or .htm.")
    check_output(path, (item.path for item in (*collection.items, *collection.excluded)))
    if isinstance(found, Check):
        title, sections = f"A check of {collection.folder.name}", _check_sections(collection, found)
        parts = {
            "Sets of copies": len(found.duplicates),
            "Suspect labels": len(found.suspect_labels),
            "Pictures unlike the rest": len(found.outliers),
            "Sets of similar shots": len(found.similar),
        }
        counts = [("Images", len(collection.listing))]
        counts += [(_noting_cut(name, n), n) for name, n in parts.items()]
    elif inspections := [one for one in found if isinstance(one, Inspection)]:
        title = f"Images inspected against {collection.folder.name}"
        sections, n_abnormal = (
            _inspection_sections(inspections),
            sum(i.abnormal for i in inspections),
        )
        abnormal = f"Abnormal, with a score over {inspections[0].threshold:.2f}"
        counts = [("Images", len(found)), (abnormal, n_abnormal)]
    else:
        title = f"Images named by {collection.folder.name}"
        suggestions = [one for one in found if isinstance(one, Suggestion)]
        sections = _arrival_sections(collection, suggestions)
        known = Counter(one.label for one in unknowns_first(suggestions) if not one.unknown)
        counts = [("Images", len(found)), ("Unknown", len(found) - known.total()), *known.items()]
    sections += [Section(f"Not read: {one.path}", one.reason, []) for one in problems]
    write_report(path, title, ((name, f"{n:,}") for name, n in counts), sections)
    stamp(path, provenance(collection.settings))
