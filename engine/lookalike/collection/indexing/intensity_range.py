"""The range that a collection's deep images share. It follows from the files that are there."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path

from lookalike.errors import ImageError
from lookalike.io.decode import may_read_differently
from lookalike.io.ranges import common_ranges
from lookalike.io.reading import Range, Ranges, Reading
from lookalike.items.layout import PLAIN, REDUCED_PIXELS, Layout
from lookalike.jobs import Progress, run_tasks
from lookalike.store.user import UserStore

_N_PROBED, _N_SURVEYED = 3, 64


def _names(layout: Layout) -> tuple[str, str]:
    """Name the setting that holds this layout's ranges, and the one to fall back on."""
    first = f"ranges less {layout.margin}" + (" of the max" if layout.plane == "max" else "")
    return f"{first} by {layout.plane}, {layout.channel}", first


def stored_ranges(user: UserStore, layout: Layout) -> Ranges:
    """Read the ranges that were last chosen for files that are read in this way."""
    own, first = _names(layout)
    return tuple(one and (one[0], one[1]) for one in user.get(own, user.get(first, [])))


def store_ranges(user: UserStore, layout: Layout, ranges: Ranges) -> None:
    user.put(**dict.fromkeys(_names(layout), ranges))


def _lacks_range(layout: Layout, reading: Reading) -> bool:
    ranges = dict(enumerate(layout.common))
    return any(not ranges.get(bulk.slot) for bulk in reading.bulks)


def _reading(layout: Layout, path: Path) -> Reading:
    with suppress(ImageError):  # indexing will list it
        if may_read_differently(path):
            return layout.whole(path, REDUCED_PIXELS).reading
    return PLAIN


def survey(layout: Layout, paths: Sequence[Path], progress: Progress) -> list[Reading]:
    """Read a spread of the files that are about to be modelled, if a few show a need for it."""

    def read(count: int) -> list[Reading]:
        some, found = paths[:: len(paths) // count + 1], []
        for reading in run_tasks(partial(_reading, layout), some, progress):
            found.append(reading)
            if count == _N_SURVEYED:
                progress.report("Choosing the intensity range", len(found), len(some))
        return found

    is_needed = layout.intensity == "auto" and any(_lacks_range(layout, r) for r in read(_N_PROBED))
    return read(_N_SURVEYED) if is_needed else []


def first_ranges(layout: Layout, readings: Sequence[Reading], n_files: int) -> Ranges:
    """Add a likely range for each kind of deep image that has none, from a `survey` of some."""
    surveyed = choose_ranges(readings, n_files)
    return tuple(old or new for old, new in zip_longest(layout.common, surveyed))


def choose_ranges(readings: Iterable[Reading], n_files: int) -> Ranges:
    """Choose the ranges for some files. If they are many, one more seldom changes those."""
    ranges = common_ranges(readings)
    return tuple(one and _rounded(one) for one in ranges) if n_files > _N_SURVEYED else ranges


def _rounded(levels: Range) -> Range:
    """Widen a range that the values set, unlike a sensor's, by up to a quarter at either end."""
    black, white = levels
    if black >= white or math.frexp(white + 1)[0] == 0.5:
        return levels
    step = 2.0 ** math.floor(math.log2((white - black) / 4))
    return math.floor(black / step) * step, math.ceil(white / step) * step
