"""Liu, Srivastava and Wang's Tables I to V: recognition rates, in the paper's protocols.

The paper's numbers of training images are taken as shares of a label, so that a table can be made
from labels of any size. On the paper's own sets, they come out as the paper's numbers.
"""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from lookalike.errors import LabelsNeededError
from lookalike.images.moving import Move
from lookalike.papers.grey_pictures import GreyPictures, cut_into_patches, reduced
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.published import Published
from lookalike.papers.results import FigureResult, RateTable
from lookalike.recognition.recogniser import recognisers
from lookalike.recognition.results import Condition
from lookalike.recognition.trials import DEFAULT_TRIALS, RecogniseOptions, running_trials
from lookalike.validation.labelled import MAX_IMAGES, LabelledSet
from lookalike.wording import counted

_OBJECT_SIDE, _FACE_SIDE = 32, 112
_VIEWS, _FACES = 72, 10
_SHIFTS = [Move(*shift) for shift in ((0, 0), (2, 0), (0, 2), (2, 2), (4, 4))]
_TURNS = [Move(degrees=degrees) for degrees in (0, 5, 10, 15, 20)]
# Reading is what takes the time, so a collection of large files gives fewer of them.
_PIXELS_READ, _FEWEST_READ = 200_000_000, 400


class _Column(NamedTuple):
    heading: str
    condition: Condition
    rate: str = "mean"
    """The attribute of a `Recognition` that it shows."""


def training_views(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Table I: the rate as the number of evenly spaced training views falls."""
    grey = _read(inputs, _OBJECT_SIDE, MAX_IMAGES)
    counts = [_share(grey, views, _VIEWS) for views in (36, 18, 8, 4)]
    columns = [_Column(_split(grey, count), Condition(count)) for count in counts]
    return _filling(inputs, published, grey, [columns])


def shifted(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Table II: the rate when the test images are shifted across, down, or both."""
    grey = _read(inputs, _OBJECT_SIDE, MAX_IMAGES)
    count = _share(grey, 12, _VIEWS)
    columns = [_Column(f"{m.right} / {m.down}", Condition(count, m)) for m in _SHIFTS]
    return _filling(inputs, published, grey, [columns], room_for=_SHIFTS + _TURNS)


def turned(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Table III: the rate when the test images are turned, for the first answer and for three."""
    grey = _read(inputs, _OBJECT_SIDE, MAX_IMAGES)
    count = _share(grey, 12, _VIEWS)
    tables = [
        [_Column(f"{move.degrees}°", Condition(count, move), rate) for move in _TURNS]
        for rate in ("mean", "top3")
    ]
    return _filling(inputs, published, grey, tables, room_for=_SHIFTS + _TURNS)


def random_faces(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Table IV: the mean and the worst rate, over random choices of 5 or 3 training images."""
    grey = _read(inputs, _FACE_SIDE, 1000)
    counts = [min(faces, _share(grey, faces, _FACES)) for faces in (5, 3)]
    columns = [
        _Column(f"{rate.capitalize()}, {_split(grey, count)}", Condition(count), rate)
        for rate in ("mean", "worst")
        for count in counts
    ]
    return _filling(inputs, published, grey, [columns])


def texture_patches(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Table V: the mean, best and worst rate, with half of each texture's patches for training."""
    grey = cut_into_patches(inputs.collection, inputs.items, inputs.progress)
    condition = Condition(_share(grey, 1, 2))
    columns = [_Column(rate.capitalize(), condition, rate) for rate in ("mean", "best", "worst")]
    return _filling(inputs, published, grey, [columns])


def _read(inputs: FigureInputs, side: int, most: int) -> GreyPictures:
    """Prepare at most `most` labelled images, or four of each label if that is more."""
    area = median(item.picture.height * item.picture.width for item in inputs.items)
    limit = min(most, max(int(_PIXELS_READ / area), _FEWEST_READ))
    n_labels = len({item.label for item in inputs.items})
    images = LabelledSet.by_label(inputs.items, min(max(limit, 4 * n_labels), MAX_IMAGES))
    if len(images.items) == len(images.labels):
        raise LabelsNeededError(
            "Each label has only one image, which leaves none to test. Label some more."
        )
    return reduced(inputs.collection, images, side, inputs.progress)


def _typical_size(grey: GreyPictures) -> int:
    sizes = np.bincount(grey.images.classes)
    return int(np.median(sizes[sizes > 1]))


def _share(grey: GreyPictures, count: int, among: int) -> int:
    """Return how many of a typical label train, where the paper trains on `count` of `among`."""
    return max(1, round(_typical_size(grey) * count / among))


def _split(grey: GreyPictures, count: int) -> str:
    return f"{count} / {_typical_size(grey) - count}"


def _filling(
    inputs: FigureInputs,
    published: Published,
    grey: GreyPictures,
    tables: Sequence[Sequence[_Column]],
    room_for: Sequence[Move] = (),
) -> Iterator[FigureResult]:
    """Run the trials behind these tables' columns, and yield the tables as they fill."""
    images, is_random = grey.images, published.trials > 1
    # Evenly spaced images would touch every group, and leave none to test.
    is_even = not is_random and not images.has_groups
    most = published.trials if inputs.in_full else DEFAULT_TRIALS
    options = RecogniseOptions(
        methods=inputs.methods or [n for n in published.tables[0].rates if n in recognisers()],
        spacing="even" if is_even else "random",
        trials=(inputs.trials or most) if is_random else 1,
    )
    conditions = list(dict.fromkeys(column.condition for column in tables[0]))
    method = _method(grey, options, conditions)
    if options.n_trials != published.trials:
        method += f" The paper ran {published.trials} trials."
    rows_of = grey.encoder(inputs.collection.feature_store.cluster, inputs.progress)
    trials = running_trials(images, rows_of, options, conditions, inputs.progress, room_for)
    for results in trials:
        panels = []
        for printed, columns in zip(published.tables, tables, strict=True):
            rates = {
                name: [
                    100 * getattr(found, column.rate)
                    if (found := results[column.condition].get(name))
                    else None
                    for column in columns
                ]
                for name in options.names
            }
            panels.append([RateTable(printed, [column.heading for column in columns], rates)])
        yield FigureResult(panels, method)


def _method(grey: GreyPictures, options: RecogniseOptions, conditions: Sequence[Condition]) -> str:
    images, (height, width) = grey.images, grey.pictures[0].shape
    counts = " or ".join(map(str, dict.fromkeys(condition.train for condition in conditions)))
    text = (
        f"{len(images.items):,} grey pictures of {width}×{height}, under {len(images.labels):,} "
        f"labels. Training takes {counts} of each label, "
    )
    if options.spacing == "even":
        text += "evenly spaced."
    else:
        text += f"at random, in {counted(options.n_trials, 'trial')}."
    if len(images.items) < images.n_available:
        text += f" They are a sample of the {images.n_available:,} labelled images."
    return text
