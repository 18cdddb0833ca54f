"""What a user should know about how a collection was read, and the margin that it may need."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.collection.annotation_transfer import SetAside
from lookalike.collection.indexing.scan import SkipReason
from lookalike.images.pixels import Array
from lookalike.io.ranges import common_range, describe_ranges
from lookalike.items.item import describe_margin
from lookalike.items.layout import PLAIN, Margin
from lookalike.items.listing import Listing
from lookalike.lengths import format_length

_SKIPPED: dict[str, str] = {
    SkipReason.PAIRED_RAW: "Raw files that their JPEG stands for",
    SkipReason.HIDDEN: "Hidden or system folders and images that are passed over",
    SkipReason.IN_THE_CLOUD: (
        "Files in the cloud that were not downloaded to see if they are images"
    ),
    SkipReason.ICLOUD_STUB: "Files that are only in iCloud, and have to be downloaded first",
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


class ProposedMargin(NamedTuple):
    """A margin that would crop the files' data bars."""

    margin: Margin
    files: Array
    """The place of an item of each file that seems to have a data bar, the tallest bar first."""


def propose_margin(listing: Listing) -> ProposedMargin | None:
    """Find a margin that would crop the data bars that the files do not state."""
    facts = listing.inventory.facts
    files = np.flatnonzero((facts["tile"] == 0) & (facts["top_bar"] >= 0))
    heights = (facts["top_bar"] + facts["bottom_bar"])[files]
    barred = files[heights > 0][np.argsort(-heights[heights > 0], kind="stable")]
    if not len(barred) or len(barred) < _LEAST_BARRED * len(files):
        return None
    top, bottom = (
        int(np.sort(facts[side][barred])[int(_USUAL * len(barred))])
        for side in ("top_bar", "bottom_bar")
    )
    # A margin replaces the crops that files state.
    stated = max((item.picture.reading.bar for item in listing.unusual_files()), default=0)
    return ProposedMargin((top, 0, max(bottom, stated), 0), barred)


def _note(what: str, count: int, example: str) -> str:
    return f"{what}: {example}." if count == 1 else f"{what}: {count:,}, such as {example}."


def scan_notes(passed_by: Mapping[str, tuple[int, str]]) -> list[str]:
    """Put in words how many files a scan left out for each reason, with an example."""
    return [_note(_SKIPPED[reason], *found) for reason, found in passed_by.items()]


def set_aside_notes(found: Sequence[SetAside]) -> list[str]:
    """Say what work is set aside, in a sentence for each kind and cause."""
    alike = defaultdict(list)
    for one in found:
        alike[one.kind, one.cause].append(one)
    return [
        f"{first.sentence} So it is with {len(others):,} more." if others else first.sentence
        for first, *others in alike.values()
    ]


def reading_notes(listing: Listing) -> Iterator[str]:
    """Say which files needed a choice, and what was chosen."""
    layout = listing.layout
    files = [item for item in listing.unusual_files() if item.picture.reading is not PLAIN]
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
            path for path, one in readings if one.alpha_ignored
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
    if len(sizes := listing.pixel_sizes[~np.isnan(listing.pixel_sizes)]):
        span = " to ".join(dict.fromkeys(map(format_length, (sizes.min(), sizes.max()))))
        yield f"The pixel size is known for {len(sizes):,} of {len(listing):,} items: {span}."
    if proposal := propose_margin(listing):
        example = listing[int(proposal.files[0])].file
        yield (
            _note("Files that seem to have a data bar", len(proposal.files), example)
            + f" The margin {','.join(map(str, proposal.margin))} would crop it: "
            + f"{describe_margin(proposal.margin)}."
        )
