"""What can be done to a picture and still leave it a copy."""

from enum import Flag, auto
from typing import TypeAlias


class Alteration(Flag):
    """What was done to a picture, in the order in which it is told."""

    NONE = 0
    CROPPED = auto()
    BORDERED = auto()
    TILTED = auto()
    TURNED = auto()
    MIRRORED = auto()
    RESIZED = auto()
    ENLARGED = auto()
    WATERMARKED = auto()
    GREY = auto()
    BRIGHTER = auto()
    DARKER = auto()
    CLIPPED = auto()
    """More of its highlights or shadows are lost."""
    BLURRED = auto()
    RECOMPRESSED = auto()


Edits: TypeAlias = tuple[Alteration, Alteration]
"""What was done to each of two pictures, if the other is taken for the original."""


def done_to(which: int, alteration: Alteration) -> Edits:
    """Alter the first (0) or the second (1) of two pictures."""
    return (Alteration.NONE, alteration) if which else (alteration, Alteration.NONE)


def combined(one: Edits, other: Edits) -> Edits:
    return one[0] | other[0], one[1] | other[1]


def described(alteration: Alteration) -> str:
    """Put an alteration in words, such as "cropped, mirrored"."""
    if alteration != Alteration.RECOMPRESSED:  # which goes without saying, beside any other
        alteration &= ~(Alteration.RECOMPRESSED | Alteration.CLIPPED)
    return ", ".join(str(one.name).lower() for one in alteration) or "nearly identical"
