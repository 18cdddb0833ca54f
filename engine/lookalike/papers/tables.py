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
from lookalike.papers.published import Published
from lookalike.papers.results import Result, Table
from lookalike.papers.setup import Setup
from lookalike.recognition.prepared import Prepared, cut_into_patches, reduced
from lookalike.recognition.recogniser import recognisers
from lookalike.recognition.trials import (
    DEFAULT_TRIALS,
    Condition,
    RecogniseOptions,
    running_trials,
)
from lookalike.validation.cohort import MAX_IMAGES, Cohort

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


def training_views(setup: Setup, published: Published) -> Iterator[Result]:
    """Table I: the rate as the number of evenly spaced training views falls."""
    prepared = _read(setup, _OBJECT_SIDE, MAX_IMAGES)
    counts = [_share(prepared, views, _VIEWS) for views in (36, 18, 8, 4)]
    columns = [_Column(_split(prepared, count), Condition(count)) for count in counts]
    return _filling(setup, published, prepared, [columns])


def shifted(setup: Setup, published: Published) -> Iterator[Result]:
    """Table II: the rate when the test images are shifted across, down, or both."""
    prepared = _read(setup, _OBJECT_SIDE, MAX_IMAGES)
    count = _share(prepared, 12, _VIEWS)
    columns = [_Column(f"{m.right} / {m.down}", Condition(count, m)) for m in _SHIFTS]
    return _filling(setup, published, prepared, [columns], room_for=_SHIFTS + _TURNS)


def turned(setup: Setup, published: Published) -> Iterator[Result]:
    """Table III: the rate when the test images are turned, for the first answer and for three."""
    prepared = _read(setup, _OBJECT_SIDE, MAX_IMAGES)
    count = _share(prepared, 12, _VIEWS)
    tables = [
        [_Column(f"{move.degrees}°", Condition(count, move), rate) for move in _TURNS]
        for rate in ("mean", "top3")
    ]
    return _filling(setup, published, prepared, tables, room_for=_SHIFTS + _TURNS)


def random_faces(setup: Setup, published: Published) -> Iterator[Result]:
    """Table IV: the mean and the worst rate, over random choices of 5 or 3 training images."""
    prepared = _read(setup, _FACE_SIDE, 1000)
    counts = [min(faces, _share(prepared, faces, _FACES)) for faces in (5, 3)]
    columns = [
        _Column(f"{rate.capitalize()}, {_split(prepared, count)}", Condition(count), rate)
        for rate in ("mean", "worst")
        for count in counts
    ]
    return _filling(setup, published, prepared, [columns])


def texture_patches(setup: Setup, published: Published) -> Iterator[Result]:
    """Table V: the mean, best and worst rate, with half of each texture's patches for training."""
    prepared = cut_into_patches(setup.collection, setup.items, setup.progress)
    condition = Condition(_share(prepared, 1, 2))
    columns = [_Column(rate.capitalize(), condition, rate) for rate in ("mean", "best", "worst")]
    return _filling(setup, published, prepared, [columns])


def _read(setup: Setup, side: int, most: int) -> Prepared:
    """Prepare at most `most` labelled images, or four of each label if that is more."""
    area = median(item.picture.height * item.picture.width for item in setup.items)
    limit = min(most, max(int(_PIXELS_READ / area), _FEWEST_READ))
    n_labels = len({item.label for item in setup.items})
    cohort = Cohort.of(setup.items, min(max(limit, 4 * n_labels), MAX_IMAGES))
    if len(cohort.items) == len(cohort.labels):
        raise LabelsNeededError(
            "Each label has only one image, which leaves none to test. Label some more."
        )
    return reduced(setup.collection, cohort, side, setup.progress)


def _typical_size(prepared: Prepared) -> int:
    sizes = np.bincount(prepared.cohort.classes)
    return int(np.median(sizes[sizes > 1]))


def _share(prepared: Prepared, count: int, among: int) -> int:
    """Return how many of a typical label train, where the paper trains on `count` of `among`."""
    return max(1, round(_typical_size(prepared) * count / among))


def _split(prepared: Prepared, count: int) -> str:
    return f"{count} / {_typical_size(prepared) - count}"


def _filling(
    setup: Setup,
    published: Published,
    prepared: Prepared,
    tables: Sequence[Sequence[_Column]],
    room_for: Sequence[Move] = (),
) -> Iterator[Result]:
    """Run the trials behind these tables' columns, and yield the tables as they fill."""
    cohort, is_random = prepared.cohort, published.trials > 1
    # Evenly spaced images would touch every group, and leave none to test.
    is_even = not is_random and not any(item.group for item in cohort.items)
    most = published.trials if setup.in_full else DEFAULT_TRIALS
    options = RecogniseOptions(
        methods=setup.methods or [n for n in published.tables[0].rates if n in recognisers()],
        spacing="even" if is_even else "random",
        trials=(setup.trials or most) if is_random else 1,
    )
    conditions = list(dict.fromkeys(column.condition for column in tables[0]))
    method = _method(prepared, options, conditions)
    if options.n_trials != published.trials:
        method += f" The paper ran {published.trials} trials."
    trials = running_trials(cohort, prepared.rows_of, options, conditions, setup.progress, room_for)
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
            panels.append([Table(printed, [column.heading for column in columns], rates)])
        yield Result(panels, method)


def _method(prepared: Prepared, options: RecogniseOptions, conditions: Sequence[Condition]) -> str:
    cohort, (height, width) = prepared.cohort, prepared.pictures[0].shape
    counts = " or ".join(map(str, dict.fromkeys(condition.train for condition in conditions)))
    text = (
        f"{len(cohort.items):,} grey pictures of {width}×{height}, under {len(cohort.labels):,} "
        f"labels. Training takes {counts} of each label, "
    )
    if options.spacing == "even":
        text += "evenly spaced."
    else:
        text += (
            "at random" + f", in each of {options.n_trials} trials" * (options.n_trials > 1) + "."
        )
    if len(cohort.items) < cohort.n_labelled:
        text += f" They are a sample of the {cohort.n_labelled:,} labelled images."
    return text
