"""Choosing once the range that a collection's deep images share, and keeping it as a setting."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path

from lookalike.errors import ImageError
from lookalike.io.decode import may_read_differently
from lookalike.io.ranges import common_ranges
from lookalike.io.reading import Ranges, Reading
from lookalike.items.layout import PLAIN, REDUCED_PIXELS, Layout
from lookalike.jobs import Progress, run_tasks
from lookalike.store.user import UserStore

_N_PROBED, _N_SURVEYED = 3, 64


def _name(layout: Layout) -> str:
    """A margin and a projection change which values there are, so each has ranges of its own."""
    return f"ranges less {layout.margin}" + (" of the max" if layout.plane == "max" else "")


def stored_ranges(user: UserStore, layout: Layout) -> Ranges:
    return tuple(one and (one[0], one[1]) for one in user.get(_name(layout), []))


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


def choose_ranges(user: UserStore, layout: Layout, readings: Iterable[Reading]) -> Ranges:
    """Add a range for each kind of deep image that has none yet. One that is stored stays."""
    lacking = [one for one in readings if one.bulks and _lacks_range(layout, one)]
    stored = stored_ranges(user, layout)  # perhaps by another program, just now
    if not lacking or layout.intensity != "auto":
        return stored
    ranges = tuple(old or new for old, new in zip_longest(stored, common_ranges(lacking)))
    user.put(**{_name(layout): ranges})
    return ranges
