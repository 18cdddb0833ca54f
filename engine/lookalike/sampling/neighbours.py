"""The real images that a sample is judged against."""

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.items.item import Item
from lookalike.items.sources import Source
from lookalike.jobs import Progress
from lookalike.representations.representation import Representation
from lookalike.search.methods import PAPERS_METHOD
from lookalike.search.query import Query

_N_LOOK_ALIKES = 8
_AT_ONCE = 4096


def look_alikes(
    collection: Collection, image: Source, features: Representation | None, progress: Progress
) -> list[Item]:
    """The nearest by these features if all items have them stored, or else by the MPE search."""
    own = collection.find(image) if isinstance(image, Item) else None
    if features is not None and collection.feature_store.has([features], collection.listing):
        contents = {item.picture.key: item for item in collection.listing}
        others = [item for key, item in contents.items() if not own or key != own.picture.key]
        if others:
            return _nearest(collection, image, others, features, progress)
    ranking = collection.rank(Query(image, method=PAPERS_METHOD), progress)
    return [ranking.items[index] for index in sorted(ranking.best(_N_LOOK_ALIKES).places)]


def _nearest(
    collection: Collection,
    image: Source,
    items: list[Item],
    features: Representation,
    progress: Progress,
) -> list[Item]:
    wanted, distances = features.encode(collection.read_query(image)).astype(np.float32), []
    for start in range(0, len(items), _AT_ONCE):
        progress.check()
        rows = np.vstack(
            collection.feature_store.get(features, items[start : start + _AT_ONCE], progress)
        )
        distances.append(np.square(rows - wanted).sum(axis=1))
    order = np.argsort(np.concatenate(distances), kind="stable")
    return [items[index] for index in sorted(order[:_N_LOOK_ALIKES])]
