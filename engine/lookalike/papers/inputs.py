"""What a figure is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Pixels, fit_within, to_bytes
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress
from lookalike.validation.labelled import evenly, grouped
from lookalike.validation.splits import Split


@dataclass(frozen=True, eq=False)
class FigureInputs:
    """A collection at one moment, and the choices that are left to the user.

    Args:
        collection: It is only read: no figure changes its settings, labels or kept results.
        items: Its items, once indexing has ended.
        progress: Reports on the work, and can cancel it.
        chosen: The image that figures of one image are made of. The default is the first item.
        in_full: Whether to work at the paper's full size, which can take minutes.
        split: Which items validate and query, for retrieval. The default is random.
        methods: The recognisers of the tables. The default is the paper's.
        trials: The number of random trials of the tables, whatever `in_full` says.
    """

    collection: Collection
    items: Sequence[Item]
    progress: Progress
    chosen: Source | None = None
    in_full: bool = False
    split: Split | None = None
    methods: Sequence[str] | None = None
    trials: int | None = None

    @property
    def image(self) -> Source:
        """The chosen image. If it is an item, it has the label that it has at present."""
        if isinstance(self.chosen, Item):
            return self.collection.find(self.chosen) or self.chosen
        return self.items[0] if self.chosen is None else self.chosen

    @property
    def item(self) -> Item | None:
        return image if isinstance(image := self.image, Item) else None

    def read(self, image: Source, side: int) -> Pixels:
        """Read an image as 8-bit pixels, with a longer side of at most `side`."""
        self.progress.check()
        return to_bytes(fit_within(self.collection.read_query(image), side))

    def varied(self, count: int, *, unlike: Item | None = None) -> list[Item]:
        """Choose up to `count` items, spread over the labels, and none with the label of `unlike`.

        With fewer than two labels, every different picture counts as a label of its own.
        """
        by_label = len({item.label for item in self.items} - {None}) > 1
        members = grouped(self.items, lambda item: item.label if by_label else item.picture.key)
        if unlike is not None:
            members.pop((unlike.label or "") if by_label else unlike.picture.key, None)
        # A third of the way in, since a label's first tile is a corner, which is often blank.
        typical = [some[len(some) // 3] for some in members.values()]
        return [typical[place] for place in evenly(count, len(typical))]
