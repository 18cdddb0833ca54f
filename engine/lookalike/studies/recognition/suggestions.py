"""Labels for images that have none, learned from those that do."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.features.extractor import stack_alike
from lookalike.images.items import Item
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.images.sources import Source
from lookalike.jobs import Progress, final, run_tasks, serial_blas
from lookalike.recognition import usable_recogniser
from lookalike.recognition.confidence import confidences, fit_sharpness
from lookalike.recognition.measures import DEFAULT_SIDE
from lookalike.recognition.model import Training, end_to_end
from lookalike.studies.recognition.cohort import MAX_TRAINING, Cohort
from lookalike.studies.recognition.trials import as_row, frame_for, measured

_AT_ONCE = 256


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
    """Suggest labels, learned from the labelled items. It changes no label.

    Args:
        collection: An indexed collection with two or more labels.
        images: Items, paths or arrays. The default is the collection's unlabelled items.
        method: The name of the recogniser.
        progress: Reports on the work, and can cancel it.
    """
    return final(suggesting(collection, images, method, progress or Progress()))


def suggesting(
    collection: Collection, images: Sequence[Source] | None, method: str, progress: Progress
) -> Iterator[list[Suggestion]]:
    """`suggest_labels` as a job. Those for the unlabelled images are kept, to be accepted."""
    recogniser, items = usable_recogniser(method), collection.settled_items(progress)
    if isinstance(images, Item | str | os.PathLike | np.ndarray):
        images = [images]
    cohort = Cohort.of(items, MAX_TRAINING)
    wanted = [item for item in items if not item.label] if images is None else list(images)
    if not wanted and images is None:
        raise LookalikeError("Every image has a label already. Add some that have none.")
    frame = frame_for(cohort.items, DEFAULT_SIDE)
    kinds = [(kind, kind.extractor(frame, Move())) for kind in recogniser.measures]

    def inside(items: Sequence[Item], progress: Progress) -> tuple[Array, int]:
        return end_to_end([measured(collection, items, *kind, progress) for kind in kinds])

    features, n_aiding = inside(cohort.items, progress)
    training = Training(features, cohort.classes, check=progress.check, n_aiding=n_aiding)
    found: list[Suggestion] = []
    progress.report("Learning the labels")
    # On the pool, so that stopping need not wait for a long factorisation.
    [model] = run_tasks(recogniser.fit, [training], progress)
    calibrate = partial(fit_sharpness, recogniser.fit, groups=cohort.groups)
    [sharpness] = run_tasks(calibrate, [training], progress)

    def outside(image: Source) -> Array:
        pixels = collection.read_query(image)
        [row], _ = end_to_end([as_row(one.extract(pixels), kind)[None] for kind, one in kinds])
        stack_alike([features[0], row], method)
        return np.asarray(row)

    quietly = Progress(lambda _: progress.check())
    while some := wanted[len(found) : len(found) + _AT_ONCE]:
        own = [item for item in (collection.find(i) for i in some if isinstance(i, Item)) if item]
        if len(own) == len(some):
            rows, _ = inside(own, quietly)
        else:
            rows = np.stack(list(run_tasks(outside, some, progress)))
        with serial_blas():
            scores = model.judge(rows).scores
        labels = [cohort.labels[number] for number in scores.argmax(axis=1)]
        found += map(Suggestion, some, labels, confidences(scores, sharpness).tolist())
        progress.report("Labelling", len(found), len(wanted))
    if images is None:
        keep_suggestions(collection, found)
    yield found


def keep_suggestions(collection: Collection, suggestions: Sequence[Suggestion]) -> None:
    """Keep suggestions in place of those that were waiting."""
    own = (
        (*s.image.identity, s.label, s.confidence) for s in suggestions if isinstance(s.image, Item)
    )
    collection.user.labels.put_suggestions(own)


def waiting_suggestions(collection: Collection) -> list[Suggestion]:
    if not (stored := collection.user.labels.suggestions()):
        return []
    unlabelled = (item for item in collection.items if not item.label)
    return [
        Suggestion(item, *stored[item.identity]) for item in unlabelled if item.identity in stored
    ]


def suggestion_rows(suggestions: Sequence[Suggestion]) -> list[Sequence[object]]:
    return [
        ("File", "Label", "Confidence"),
        *((s.name, s.label, s.confidence) for s in suggestions),
    ]
