"""A collection's map, which is stored so that it stays as its user has come to know it."""

from collections.abc import Iterator

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.images.pixels import Array
from lookalike.items.inventory import rows_among
from lookalike.jobs import Progress
from lookalike.organising.overview import Overview
from lookalike.organising.umap import laying_out
from lookalike.store.arrays import load_arrays, save_arrays

_FILE = "map.npz"
_MOST_NEW = 0.5  # with a larger share of new pictures, the old places are no guide


def _stored_places(collection: Collection, overview: Overview) -> Array | None:
    if stored := load_arrays(collection.user.folder / _FILE):
        rows = rows_among(stored["keys"], overview.listing.rows.keys)
        if stored["distance"] == overview.searcher.distance.key and (rows < 0).mean() <= _MOST_NEW:
            return np.where(rows[:, None] < 0, np.nan, stored["places"][rows])
    return None


def mapping(
    collection: Collection, overview: Overview, progress: Progress, *, anew: bool = False
) -> Iterator[Array]:
    """A job that yields each row's place as the map settles. Only new pictures move."""
    places, structure = None if anew else _stored_places(collection, overview), overview.structure
    if places is not None and not np.isnan(places).any():
        yield places
        return
    for settled in laying_out(structure.weights, structure.graph.neighbours, places, progress):
        yield settled
    name = np.array(overview.searcher.distance.key)
    arrays = {"keys": overview.listing.rows.keys, "places": settled, "distance": name}
    save_arrays(collection.user.folder / _FILE, arrays)
