"""Naming images with a recogniser that has learned from a collection's labelled ones."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike.classifiers.classifier import Training, concatenate_features
from lookalike.classifiers.confidence import confidences, fit_temperature
from lookalike.collection.collection import Collection
from lookalike.images.moving import Move
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress, run_tasks, serial_blas
from lookalike.recognition.recogniser import usable_recogniser
from lookalike.recognition.trials import encoded
from lookalike.representations.input_shape import DEFAULT_SIDE, InputShape
from lookalike.representations.representation import stack_alike
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.splits import MAX_TRAINING

_AT_ONCE = 256
# Learning takes the cube of the number of images, so it sees this many, or so many of each label.
_ENOUGH, _ENOUGH_OF_EACH = 1200, 4


class LabelPrediction(NamedTuple):
    label: str
    confidence: float
    """The chance that it is right, if the image has one of the known labels."""
    runner_up: str | None


def classifying(
    collection: Collection,
    items: Sequence[Item],
    images: Sequence[Source],
    method: str,
    progress: Progress,
) -> Iterator[LabelPrediction]:
    """Learn from the labelled `items`, and yield a label for each of the `images`."""
    recogniser, n_labels = usable_recogniser(method), len({item.label for item in items})
    known = LabelledSet.by_label(items, min(max(_ENOUGH, _ENOUGH_OF_EACH * n_labels), MAX_TRAINING))
    frame = InputShape.of(known.items, DEFAULT_SIDE)
    given = recogniser.representations

    def inside(items: Sequence[Item], progress: Progress) -> tuple[Array, int]:
        return concatenate_features(
            [encoded(collection, items, one, frame, Move(), progress) for one in given]
        )

    features, n_embedded = inside(known.items, progress)
    training = Training(features, known.classes, check=progress.check, n_embedded=n_embedded)
    progress.report("Learning the labels")
    # On the pool, so that stopping need not wait for a long factorisation.
    [model] = run_tasks(recogniser.fit, [training], progress)
    calibrate = partial(fit_temperature, recogniser.fit, groups=known.groups)
    [temperature] = run_tasks(calibrate, [training], progress)

    def outside(image: Source) -> Array:
        pixels = collection.read_query(image)
        codes = ((one, frame.applied(one, Move()).encode(pixels)) for one in given)
        [row], _ = concatenate_features([frame.classifier_input(*code)[None] for code in codes])
        stack_alike([features[0], row], recogniser.representation)
        return np.asarray(row)

    quietly = Progress(lambda _: progress.check())
    for start in range(0, len(images), _AT_ONCE):
        progress.report("Labelling", start, len(images))
        some = images[start : start + _AT_ONCE]
        own = [item for item in (collection.find(i) for i in some if isinstance(i, Item)) if item]
        if len(own) == len(some):
            rows, _ = inside(own, quietly)
        else:
            rows = np.stack(list(run_tasks(outside, some, progress)))
        with serial_blas():
            scores = model.predict(rows).scores
        order = np.argsort(-scores, axis=1, kind="stable")[:, :2].tolist()
        for (first, second), sure in zip(order, confidences(scores, temperature), strict=True):
            yield LabelPrediction(known.labels[first], float(sure), known.labels[second])
