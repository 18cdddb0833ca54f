"""The choices in reading a file, and the record of how one was read."""

import json
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeAlias

from lookalike.errors import LookalikeError, require_count

PLANE_RULES = ("auto", "first", "sharpest", "max", "mean")
ALPHA_RULES = ("auto", "ignore", "transparency")

Range: TypeAlias = tuple[float, float]
"""The samples of a deep image that become black and white."""
Ranges: TypeAlias = tuple[Range | None, ...]
"""A collection's range for each slot of `Bulk`, where it has one."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file; docs/files.md explains each choice."""

    plane: str | int = "auto"
    """One of `PLANE_RULES`, or a plane's number from 0."""
    channel: int | None = None
    """The one channel to read, from 0. A file without it is read whole."""
    alpha: str = "auto"
    levels: Range | None = None
    """The user's range, for every deep image."""
    common: Ranges = ()
    """The collection's ranges, for the deep images that they suit."""
    margin: tuple[int, int, int, int] = (0, 0, 0, 0)
    """What the caller will crop off the top, right, bottom and left, and so sets no range."""

    def __post_init__(self) -> None:
        if not isinstance(self.plane, str):
            require_count("plane", self.plane, 0)
        elif self.plane not in PLANE_RULES:
            raise LookalikeError(
                f"The plane is {', '.join(PLANE_RULES)} or a number, not {self.plane!r}."
            )
        if self.channel is not None:
            require_count("channel", self.channel, 0)
        if self.alpha not in ALPHA_RULES:
            raise LookalikeError(f"Alpha is one of {', '.join(ALPHA_RULES)}, not {self.alpha!r}.")


class Bulk(NamedTuple):
    """Where the values of a deep image lie, but for a few extreme ones."""

    least: float
    low: float
    median: float
    high: float
    most: float
    """All but a thousandth at either end lie from `low` to `high`, and the few that are near
    those lie from `least` to `most`."""
    limit: int
    """The largest integer that the samples' type holds, or 0 for floats."""
    channel: int = 0
    """Its channel from 1, or 0 in a grey or RGB image."""

    @property
    def slot(self) -> int:
        """Images share a range only within one channel, and integers not with floats."""
        return 2 * self.channel + (not self.limit)


@dataclass(frozen=True)
class Reading:
    """How a file was read. An ordinary upright photograph leaves every field at its default."""

    steps: tuple[str, ...] = ()
    """What was chosen or changed, in a user's words."""
    pixel_size: float | None = None
    """The width of a pixel in metres, in the upright image at full size."""
    bar: int = 0
    """The rows at the bottom that the file states to be a data bar."""
    channels: tuple[str, ...] = ()
    """The names of its channels, unless they are just grey or RGB."""
    has_alpha: bool = False
    bulks: tuple[Bulk, ...] = ()
    """The values that a collection's common ranges should suit."""
    pixel_aspect: float = 1
    """A pixel's height over its width, in the upright image."""
    orientation: int = 1
    """The file's Orientation tag, from 1 to 8, which was undone to make the image upright."""
    alpha_ignored: bool = False
    """Whether it has an alpha band that is not all opaque, and was not taken for transparency."""

    def noting(self, step: str) -> "Reading":
        return replace(self, steps=(*self.steps, step))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Reading":
        fields = json.loads(text)
        fields["bulks"] = [Bulk(*bulk) for bulk in fields["bulks"]]
        return cls(**fields | {key: tuple(fields[key]) for key in ("steps", "channels", "bulks")})
