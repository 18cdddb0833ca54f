"""Segmenting the one field that is being painted on, anew after every stroke."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.collection.painting import StrokeSet
from lookalike.images.pixels import Array
from lookalike.items.fields import Field
from lookalike.jobs import Progress
from lookalike.segmentation.learning import Learned, Learner
from lookalike.segmentation.segmenter import Choice
from lookalike.segmentation.windows import windows


class Piece(NamedTuple):
    """A part of the field, without its margin."""

    place: tuple[slice, slice]
    numbers: Array
    doubts: Array


def outlining(
    learner: Learner,
    strokes: StrokeSet,
    choice: Choice,
    field: Field,
    centre: tuple[float, float],
    progress: Progress,
) -> Iterator[Learned | Piece]:
    """Yield what was learned, and then the pieces, from a (y, x) place given in shares outwards."""
    yield (learned := learner.fit(strokes, choice, progress))
    described = learner.described(field, learned.channels)
    every = windows(described.frame.pixels.shape, choice.scale)
    every.sort(key=lambda window: window.distance(centre))
    numbers = np.array(learned.numbers, np.uint8)
    for place, named, doubts in described.pieces(learned.segmenter, every, progress):
        yield Piece(place, numbers[named], doubts)
        progress.report("Outlining")
