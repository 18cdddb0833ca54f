"""Labels for images that have none, learned from those that do."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.indexing.scan import Problem, scan
from lookalike.errors import ImageError, LabelsNeededError, LookalikeError
from lookalike.io.encode import encode_thumbnail
from lookalike.items.item import Item, natural_key
from lookalike.items.sources import Source
from lookalike.jobs import Progress, run_tasks
from lookalike.notebook import Rows, Tabular
from lookalike.organising.item_graph import ItemGraph
from lookalike.organising.neighbour_classifier import NeighbourClassifier, NeighbourPrediction

NEIGHBOURS = "neighbours"
"""The method that spreads labels along the graph, and so has nothing to learn."""


@dataclass(frozen=True, eq=False)
class Suggestion:
    image: Source
    label: str
    """The likeliest of the known labels."""
    confidence: float
    """The chance that it is right, allowing for the image being of no known kind."""
    unknown: bool = False
    runner_up: str | None = None
    nearest: Item | None = None
    """The labelled item that is most like it."""
    thumbnail: bytes = field(default=b"", repr=False)
    """An outside image's, as a JPEG."""

    @property
    def name(self) -> str:
        return image_name(self.image)


class Suggestions(Tabular, list[Suggestion]):
    def rows(self) -> Rows:
        yield "id", "label", "confidence", "unknown", "runner_up"
        yield from ((s.name, s.label, s.confidence, s.unknown, s.runner_up) for s in self)


def image_name(image: Source) -> str:
    """Give an item's id, or a file's path."""
    if isinstance(image, np.ndarray):
        return "An array"
    return image.id if isinstance(image, Item) else os.fspath(image)


class SuggestedLabels(NamedTuple):
    suggestions: list[Suggestion]
    problems: list[Problem]
    """The files in a folder that could not be read."""


def require_method(method: str) -> None:
    """Refuse a method of suggesting that is unknown or cannot run."""
    if method != NEIGHBOURS:
        from lookalike.recognition.recogniser import usable_recogniser  # slow to import

        usable_recogniser(method)


def suggest_labels(
    collection: Collection,
    images: Source | Sequence[Source] | None = None,
    *,
    method: str = "best",
    progress: Progress | None = None,
) -> Suggestions:
    """Suggest labels, learned from the labelled items. It changes no label.

    Args:
        collection: An indexed collection with two or more labels.
        images: Items, paths, arrays or folders. The default is the collection's unlabelled items.
            A folder's file that cannot be read is left out, with a warning.
        method: The name of a recogniser, or "neighbours", which is the quickest.
        progress: Reports on the work, and can cancel it.
    """
    found, problems = suggest_and_list_problems(collection, images, method, progress or Progress())
    for problem in problems:
        warnings.warn(f"Skipped {problem.path}: {problem.reason}.", stacklevel=2)
    return Suggestions(found)


def suggest_and_list_problems(
    collection: Collection,
    images: Source | Sequence[Source] | None,
    method: str,
    progress: Progress,
) -> SuggestedLabels:
    """Suggest labels as `suggest_labels` does, and list the files that could not be read.

    What a recogniser suggests for the unlabelled items is stored, to be accepted in the window.
    """
    require_method(method)
    linked = ItemGraph.of(collection, progress)
    if len(linked.labels) < 2:
        raise LabelsNeededError(
            "Recognition needs two or more labels: put images in sub-folders, or load a CSV."
        )
    items, problems = linked.listing, list[Problem]()
    unlabelled = [item for item in items if not item.label]
    if images is None and not unlabelled:
        raise LookalikeError("Every image has a label already. Add some that have none.")
    wanted = list(listed_images(unlabelled if images is None else images, problems, progress))
    found = list(_by_neighbours(collection, linked, wanted, problems, progress))
    predictions: Iterable[tuple[str, float, str | None]] = (own[:3] for _, own, _ in found)
    if method != NEIGHBOURS:
        from lookalike.recognition.classifying import classifying  # slow to import

        predictions = classifying(collection, items, [one[0] for one in found], method, progress)
    suggestions = [
        Suggestion(
            image, label, sure * own.chance_known, own.chance_known < 0.5, second, own.nearest, jpeg
        )
        for (image, own, jpeg), (label, sure, second) in zip(found, predictions, strict=True)
    ]
    if images is None and method != NEIGHBOURS:
        store_suggestions(collection, suggestions)
    return SuggestedLabels(suggestions, problems)


def listed_images(
    images: Source | Sequence[Source], problems: list[Problem], progress: Progress
) -> Iterator[tuple[Source, bool]]:
    """Yield each image, and whether it was asked for by name and not found in a folder."""
    for image in [images] if isinstance(images, Item | str | os.PathLike | np.ndarray) else images:
        if not (isinstance(image, str | os.PathLike) and os.path.isdir(image)):
            yield image, True
            continue
        folder = Path(image)
        found = scan(folder, progress)
        if not found.files:
            raise LookalikeError(f"{folder} holds no images.")
        problems += [Problem(str(folder / path), why) for path, why in found.problems.items()]
        for path in sorted((file.path for file in found.files), key=natural_key):
            yield folder / path, False


def _by_neighbours(
    collection: Collection,
    linked: ItemGraph,
    wanted: Sequence[tuple[Source, bool]],
    problems: list[Problem],
    progress: Progress,
) -> Iterator[tuple[Source, NeighbourPrediction, bytes]]:
    classifier = NeighbourClassifier(linked, progress)

    def predict(entry: tuple[Source, bool]) -> tuple[Source, NeighbourPrediction, bytes] | Problem:
        image, is_named = entry
        if (row := linked.row_of(image)) is not None:
            return image, classifier.predict_row(row), b""
        try:
            pixels = collection.read_query(image)
            return image, classifier.predict_outside(pixels), encode_thumbnail(pixels)
        except ImageError as error:
            if is_named:
                raise
            return Problem(str(image), error.reason)

    are_items = all(isinstance(image, Item) for image, _ in wanted)
    for done, found in enumerate(
        map(predict, wanted) if are_items else run_tasks(predict, wanted, progress)
    ):
        progress.report("Comparing", done, len(wanted))
        if isinstance(found, Problem):
            problems.append(found)
        else:
            yield found


def store_suggestions(collection: Collection, suggestions: Sequence[Suggestion]) -> None:
    """Store suggestions in place of those that were waiting to be accepted."""
    own = (
        (*s.image.identity, s.label, s.confidence) for s in suggestions if isinstance(s.image, Item)
    )
    collection.user.labels.put_suggestions(own)


def waiting_suggestions(collection: Collection) -> list[Suggestion]:
    """Return the stored suggestions for the items that still have no label."""
    if not (stored := collection.user.labels.suggestions()):
        return []
    unlabelled = (item for item in collection.items if not item.label)
    return [
        Suggestion(item, *stored[item.identity]) for item in unlabelled if item.identity in stored
    ]


def unknowns_first(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Put the unknown first, and the rest by label, each with its least sure first."""
    return sorted(
        suggestions,
        key=lambda s: (not s.unknown, natural_key("" if s.unknown else s.label), s.confidence),
    )


def suggestion_rows(suggestions: Sequence[Suggestion]) -> list[Sequence[object]]:
    """Make a table of suggestions, with its header."""
    rows = ((s.name, s.label, s.confidence, "yes" if s.unknown else "") for s in suggestions)
    return [("File", "Label", "Confidence", "Unknown"), *rows]
