"""What a user should know about how a collection was read, and the margin that it may need."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lookalike.images.items import Item, describe_margin
from lookalike.images.layout import PLAIN, Layout, Margin
from lookalike.images.lengths import format_length
from lookalike.images.ranges import common_range, describe_ranges

ASIDES = {
    "paired": "Raw files that their JPEG stands for",
    "hidden": "Hidden or system folders and images that are passed over",
    "remote": "Files in the cloud that were not downloaded to see if they are images",
    "stub": "Files that are only in iCloud, and have to be downloaded first",
}
_PLANES = {
    "auto": "read by the sharpest plane of a focus stack, or else the first",
    "first": "read by their first plane",
    "sharpest": "read by their sharpest plane",
    "max": "read as a maximum projection",
    "mean": "read as a mean projection",
    "each": "with every page as an item",
}
_LEAST_BARRED = 0.1  # the share of the files that must seem to have a bar
_USUAL = 0.95  # of those, the share whose bars the margin covers; the rest may be mistakes


class Proposal(NamedTuple):
    margin: Margin
    files: list[Item]
    """An item of each file that seems to have a data bar, the tallest bar first."""


def propose_margin(items: Sequence[Item]) -> Proposal | None:
    """Find a margin that would crop the data bars that the files do not state."""
    files = [
        (item, bars) for item in items if not item.picture.tile and (bars := item.picture.bars)
    ]
    barred = sorted((one for one in files if any(one[1])), key=lambda one: -sum(one[1]))
    if not barred or len(barred) < _LEAST_BARRED * len(files):
        return None
    top, bottom = (
        sorted(bars[side] for _, bars in barred)[int(_USUAL * len(barred))] for side in (0, 1)
    )
    stated = max(item.picture.reading.bar for item in items)  # a margin replaces those crops
    return Proposal((top, 0, max(bottom, stated), 0), [item for item, _ in barred])


def _note(what: str, count: int, example: str) -> str:
    return f"{what}: {example}." if count == 1 else f"{what}: {count:,}, such as {example}."


def scan_notes(asides: Mapping[str, Sequence[str]]) -> list[str]:
    return [_note(ASIDES[reason], len(paths), paths[0]) for reason, paths in asides.items()]


def reading_notes(items: Sequence[Item], layout: Layout) -> Iterator[str]:
    """Say which files needed a choice, and what was chosen."""
    files = [item for item in items if not item.picture.tile and item.picture.reading is not PLAIN]
    readings = [(item.file, item.picture.reading) for item in files]
    is_whole, is_auto = layout.channel == "all", layout.intensity == "auto"
    channels = "together" if is_whole else f"by channel {layout.channel}"
    deep = [(path, one.bulks) for path, one in readings if one.bulks and is_auto and layout.common]
    odd = {path for path, bulks in deep if not all(common_range(b, layout.common) for b in bulks)}
    groups = {
        f"Stacks, {_PLANES[layout.plane]}": [i.file for i in files if i.picture.frames > 1],
        f"Files with channels other than RGB, read {channels}": [
            path for path, one in readings if one.channels
        ],
        "Files whose alpha is not taken for transparency": [
            path for path, one in readings if any(s.startswith("Alpha is ign") for s in one.steps)
        ],
        f"Deep images that share one range, {describe_ranges(layout.common)}": [
            path for path, _ in deep if path not in odd
        ],
        "Deep images that the shared range does not suit, read by their own": sorted(odd),
        "Files that state a data bar, which is cropped": [
            path for path, one in readings if one.bar and not any(layout.margin)
        ],
    }
    yield from (_note(what, len(paths), paths[0]) for what, paths in groups.items() if paths)
    if sizes := [size for item in items if (size := item.pixel_size)]:
        span = " to ".join(dict.fromkeys(map(format_length, (min(sizes), max(sizes)))))
        yield f"The pixel size is known for {len(sizes):,} of {len(items):,} items: {span}."
    if proposal := propose_margin(items):
        yield (
            _note("Files that seem to have a data bar", len(proposal.files), proposal.files[0].file)
            + f" The margin {','.join(map(str, proposal.margin))} would crop it: "
            + f"{describe_margin(proposal.margin)}."
        )
