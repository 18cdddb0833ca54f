"""What a search may be told to overlook."""

from dataclasses import dataclass

from lookalike.errors import look_up
from lookalike.representations.augmentations import View

ASPECTS = {"both": "Colour and texture", "texture": "Texture only", "colour": "Colour only"}
ENLARGEMENTS = (2**0.5, 2)
_SCALES = (1, 2**-0.5, 0.5, *ENLARGEMENTS)


@dataclass(frozen=True, kw_only=True)
class Invariances:
    """The differences that a query overlooks: colour or texture, lighting, turns and scale."""

    aspect: str = "both"
    ignore_lighting: bool = False
    turns: bool = False
    scales: bool = False

    def __post_init__(self) -> None:
        look_up(ASPECTS, self.aspect, "aspect")

    @property
    def views(self) -> list[View]:
        """The ways in which the query is tried, beginning with the query as it is."""
        return [
            View(turns, mirrored, scale)
            for scale in (_SCALES if self.scales else [1])
            for mirrored in ([False, True] if self.turns else [False])
            for turns in range(4 if self.turns else 1)
        ]
