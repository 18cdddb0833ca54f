"""A collection's kinds."""

from dataclasses import dataclass

from lookalike.collection.collection import Collection
from lookalike.errors import require_count
from lookalike.items.item import Item
from lookalike.jobs import Progress
from lookalike.organising.overview import Overview
from lookalike.search.methods import DEFAULT_METHOD


@dataclass(frozen=True)
class Kind:
    items: list[Item]
    """The most typical first, and the most doubtful last."""

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.items]


def kinds(
    collection: Collection,
    count: int | None = None,
    *,
    method: str = DEFAULT_METHOD,
    progress: Progress | None = None,
) -> list[Kind]:
    """Group the items by their look, the largest kind first. No label is used or changed.

    Args:
        collection: An indexed collection.
        count: How many kinds to make. By default, as many as the collection falls into.
        method: The search method whose likeness counts.
        progress: Reports on the work, and can cancel it.
    """
    overview = Overview.of(collection, progress := progress or Progress(), method)
    if count is not None:
        require_count("number of kinds", count, 1, len(overview.structure))
    tree = overview.structure.tree(progress)
    groups = overview.structure.members(tree.cut(count or tree.natural_count))
    return sorted((Kind(overview.items_of(rows)) for rows in groups), key=lambda k: -len(k.items))
