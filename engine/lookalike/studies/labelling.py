"""Labels for images that have none, learned from those that do."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.collection.items import Item
from lookalike.collection.reading import Source, map_pixels, read_query
from lookalike.errors import LookalikeError, look_up
from lookalike.images.moving import Move
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import Progress, final, run_tasks, serial_blas
from lookalike.recognition import RECOGNISERS
from lookalike.recognition.confidence import confidences, fit_sharpness
from lookalike.recognition.measures import DEFAULT_SIDE, MEASURES
from lookalike.recognition.model import Training
from lookalike.studies.recognition import frame_for, measure
from lookalike.studies.trials import MAX_TRAINING, Cohort

_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Suggestion:
    image: Source
    label: str
    confidence: float
    """The chance that it is right, if the image has one of the known labels."""

    @property
    def name(self) -> str:
        if isinstance(self.image, np.ndarray):
            return "An array"
        return self.image.id if isinstance(self.image, Item) else os.fspath(self.image)


def suggest_labels(
    collection: Collection,
    images: Sequence[Source] | None = None,
    *,
    method: str = "best",
    progress: Progress | None = None,
) -> list[Suggestion]:
    """For these images, or else for the collection's unlabelled ones. It changes no label."""
    return final(suggesting(collection, images, method, progress or Progress()))


def suggesting(
    collection: Collection, images: Sequence[Source] | None, method: str, progress: Progress
) -> Iterator[list[Suggestion]]:
    """`suggest_labels` as a job. Those for the unlabelled images are kept, to be accepted."""
    recogniser, items = (
        look_up(RECOGNISERS, method, "recognition method"),
        collection.settled_items(progress),
    )
    if isinstance(images, Item | str | os.PathLike | np.ndarray):
        images = [images]
    cohort = Cohort.of(items, MAX_TRAINING)
    wanted = [item for item in items if not item.label] if images is None else list(images)
    if not wanted and images is None:
        raise LookalikeError("Every image has a label already. Add some that have none.")
    frame, kind = frame_for(cohort.items, DEFAULT_SIDE), recogniser.measures
    features = measure(cohort.items, kind, frame, Move(), progress)
    training = Training(features, cohort.classes, check=progress.check)
    found: list[Suggestion] = []
    progress.report("Learning the labels")
    # On the pool, so that stopping need not wait for a long factorisation.
    [model] = run_tasks(recogniser.fit, [training], progress)
    calibrate = partial(fit_sharpness, recogniser.fit, groups=cohort.groups)
    [sharpness] = run_tasks(calibrate, [training], progress)

    def measured(pixels: Pixels) -> Array:
        return MEASURES[kind](frame.picture(pixels, Move()), frame)

    rows: Iterator[Array]
    if len(own := [image for image in wanted if isinstance(image, Item)]) == len(wanted):
        rows = map_pixels(measured, own, progress)  # tiles share a read
    else:
        rows = run_tasks(lambda image: measured(read_query(image, items).pixels), wanted, progress)
    while batch := list(islice(rows, _AT_ONCE)):
        some = wanted[len(found) : len(found) + len(batch)]
        with serial_blas():
            scores = model.judge(np.stack(batch)).scores
        labels = [cohort.labels[number] for number in scores.argmax(axis=1)]
        found += map(Suggestion, some, labels, confidences(scores, sharpness).tolist())
        progress.report("Labelling", len(found), len(wanted))
    if images is None:
        keep_suggestions(collection, found)
    yield found


def keep_suggestions(collection: Collection, suggestions: Sequence[Suggestion]) -> None:
    """In place of those that were waiting."""
    own = [(s.image, s.label, s.confidence) for s in suggestions if isinstance(s.image, Item)]
    numbers = collection.user.files.numbers({item.file: item.picture.digest for item, *_ in own})
    collection.user.labels.put_suggestions((numbers[i.file], i.part, x, c) for i, x, c in own)


def waiting_suggestions(collection: Collection) -> list[Suggestion]:
    if not (stored := collection.user.labels.suggestions()):
        return []
    unlabelled = ((item, (item.file, item.part)) for item in collection.items if not item.label)
    return [Suggestion(item, *stored[key]) for item, key in unlabelled if key in stored]


def suggestion_rows(suggestions: Sequence[Suggestion]) -> list[Sequence[object]]:
    return [
        ("File", "Label", "Confidence"),
        *((s.name, s.label, s.confidence) for s in suggestions),
    ]
