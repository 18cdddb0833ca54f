"""Where indexing, search and every study get pictures' codes: stored, or else computed."""

import time
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.errors import OutOfDateError
from lookalike.images.pixels import Array, Pixels
from lookalike.io.encode import decode_thumbnail
from lookalike.items.inventory import Rows, rows_among, short_key
from lookalike.items.item import Item, PictureRecord
from lookalike.items.listing import Listing
from lookalike.jobs import Cluster, Progress, run_tasks
from lookalike.neighbours.short_codes import N_LEARNED_FROM, Codes, Quantiser
from lookalike.paged import Matrix
from lookalike.representations.representation import Representation
from lookalike.representations.thumbnail import Thumbnails
from lookalike.store.array_files import delete, file_name, load_arrays, save_arrays
from lookalike.store.extraction import Extraction, FeatureRequest, IndexRequest, extract_file
from lookalike.store.index import IndexStore
from lookalike.store.loaded_vectors import VectorStore, loaded_name
from lookalike.store.matrices import StoredMatrix

# Finished work is stored this often, which is also the most that a crash can lose.
_COMMIT_SECONDS = 0.5
_N_AHEAD = 6  # files for each thread, which keep it busy while their forerunners are stored
MOST_LOADED_BYTES = 24_000_000
_OUTGROWN = 4


class MatrixSpec(NamedTuple):
    """Which features a matrix is made of, and how."""

    representation: Representation
    cue: Representation
    channels: int

    @property
    def name(self) -> str:
        return f"{self.representation.key} {self.cue.distance_key} {self.channels}"


class FeatureStore:
    """A collection's codes, under any representation. What is not stored is computed."""

    def __init__(self, folder: Path, loaded: VectorStore) -> None:
        self.index, self._loaded = IndexStore(folder), loaded
        self.cluster: Cluster | None = None
        """Where files are read and described, in place of this machine's pool."""

    def close(self) -> None:
        self.index.close()

    def clear(self) -> None:
        delete(self.index.cache.glob("*"))
        self.index.clear()

    def drop(self, family: str, keep: Iterable[Representation]) -> None:
        """Free the codes whose keys start with `family`, but for some representations'."""
        self.index.drop_features(family, [one.key for one in keep])

    def extracting(
        self,
        requests: Iterable[FeatureRequest | IndexRequest],
        progress: Progress,
        on_stored: Callable[[list[Extraction]], object] = lambda _: None,
    ) -> Generator[Extraction, None, None]:
        """Run requests and store what they give, a batch at a time. Closing it stores the rest."""
        waiting: list[Extraction] = []

        def commit() -> float:
            batch, waiting[:] = waiting[:], []
            pictures = [picture for one in batch for picture in one.pictures]
            features = {name: a for one in batch for name, a in one.features.items()}
            if pictures or features:
                self.index.put_features(pictures, features)
                on_stored(batch)
            return time.monotonic() + _COMMIT_SECONDS

        due = commit()
        results = run_tasks(
            extract_file, requests, progress, cluster=self.cluster, n_ahead=_N_AHEAD
        )
        try:
            for extracted in results:
                waiting.append(extracted)
                due = commit() if time.monotonic() > due else due
                yield extracted
        finally:
            results.close()
            commit()

    def ensure(
        self,
        representations: Sequence[Representation],
        items: Sequence[Item],
        progress: Progress,
        stage: str = "Computing features",
    ) -> None:
        """Compute and store the features that these items lack, decoding each file once."""
        representations = [one for one in representations if loaded_name(one.key) is None]
        if isinstance(items, Listing):
            items = items[self._lacking(representations, items)]
        keys = [item.picture.key for item in items]
        known = {one.key: self.index.described(one.key, keys) for one in representations}
        requests, missing = _requests(product(representations, items), known)
        with closing(self.extracting(requests, progress)) as results:
            deque(_checked(results, missing, stage, progress), maxlen=0)

    def _lacking(self, representations: Sequence[Representation], listing: Listing) -> Array:
        """Find the places of the items that lack any of these features, once for each content."""
        keys = {
            key for one in representations for key in self.index.lacking(one.key, listing.layout)
        }
        rows = rows_among(listing.rows.keys, np.array(list(map(short_key, keys)), np.uint64))
        return np.sort(listing.rows.first_items[rows[rows >= 0]])

    def has(self, representations: Sequence[Representation], listing: Listing) -> bool:
        """Say whether these features are stored for every item."""
        representations = [one for one in representations if loaded_name(one.key) is None]
        last = [item.picture.key for item in listing[-1:]]  # it is the last to get them
        return not last or (
            all(self.index.described(one.key, last) for one in representations)
            and not len(self._lacking(representations, listing))
        )

    def find(self, representation: Representation, item: Item) -> Array | None:
        return self._stored(representation.key, [item]).get(item.picture.key)

    def _stored(self, kind: str, items: Sequence[Item]) -> dict[str, Array]:
        if (name := loaded_name(kind)) is not None:
            return self._loaded.rows(name, items)
        return self.index.features(kind, [item.picture.key for item in items])

    def get(
        self,
        representation: Representation,
        items: Sequence[Item],
        progress: Progress,
        stage: str = "Computing features",
        *,
        keep: bool = False,
    ) -> list[Array]:
        """Return each item's features. Those that were missing are stored only with `keep`."""
        if keep:
            self.ensure([representation], items, progress, stage=stage)
        return self.get_each([(representation, item) for item in items], progress, stage)

    def get_each(
        self, wanted: Sequence[tuple[Representation, Item]], progress: Progress, stage: str
    ) -> list[Array]:
        """Return features for each pair, decoding each file at most once, and storing nothing."""
        items = defaultdict(list)
        for representation, item in wanted:
            items[representation.key].append(item)
        found = {kind: self._stored(kind, some) for kind, some in items.items()}
        requests, missing = _requests(wanted, found)
        results = run_tasks(extract_file, requests, progress, cluster=self.cluster)
        for one in _checked(results, missing, stage, progress):
            for (kind, key), array in one.features.items():
                found[kind][key] = array
        return [found[representation.key][item.picture.key] for representation, item in wanted]

    def thumbnails(self, keys: Sequence[str]) -> dict[str, Pixels]:
        found = self.index.features(Thumbnails.key, keys)
        return {key: decode_thumbnail(jpeg.tobytes()) for key, jpeg in found.items()}

    def matrices(
        self, specs: Sequence[MatrixSpec], listing: Listing, progress: Progress, *, is_whole: bool
    ) -> list[Matrix]:
        """Return matrices with a row for each content. Large ones stay on disk.

        `is_whole` says that the listing is all of an indexed collection.
        """
        stored = {
            one.name: StoredMatrix(self.index.cache, one.name, listing.rows.keys, is_whole=is_whole)
            for one in specs
        }
        if wanted := [one.representation for one in specs if len(stored[one.name].missing)]:
            self.ensure(wanted, listing, progress)
        found = (
            (one.cue, stored[one.name].completed(partial(self._pack, one, listing), progress))
            for one in specs
        )
        return [
            m.whole() if cue.is_short or m.nbytes <= MOST_LOADED_BYTES else m for cue, m in found
        ]

    def _pack(self, spec: MatrixSpec, listing: Listing, rows: Array) -> Array:
        items = [listing.item_at(0), *listing[listing.rows.first_items[rows]]]
        features = self.get(spec.representation, items, Progress())
        return spec.cue.pack(features, spec.channels)[1:]  # the first checks their lengths

    def codes(
        self, spec: MatrixSpec, matrix: Matrix, rows: Rows, progress: Progress, *, is_whole: bool
    ) -> Codes:
        """Return a matrix's short codes. Their coder is learned again as the collection grows."""
        path = self.index.cache / f"{file_name(spec.name)}.coder.npz"
        if not (stored := load_arrays(path)) or _OUTGROWN * stored.pop("n_rows") < len(rows):
            first = np.arange(min(len(rows), N_LEARNED_FROM))  # rows are in a random order
            stored = Quantiser.learn(matrix[first])._asdict()
            save_arrays(path, stored | {"n_rows": np.array(len(rows))})
        coder = Quantiser(**stored)
        name = f"{spec.name} coded {zlib.crc32(coder.axes.tobytes())}"
        table = StoredMatrix(self.index.cache, name, rows.keys, is_whole=is_whole)
        return Codes(
            coder, table.completed(lambda some: coder.encode(matrix[some]), progress).whole()
        )


def _requests(
    wanted: Iterable[tuple[Representation, Item]], known: Mapping[str, Container[str]]
) -> tuple[list[FeatureRequest], dict[tuple[str, str], Item]]:
    """Ask once for each content that lacks anything, and list what it lacks."""
    requests: dict[str, tuple[Item, dict[PictureRecord, list[Representation]]]] = {}
    missing = {}
    for representation, item in wanted:
        name = representation.key, item.picture.key
        if name[1] not in known[name[0]] and name not in missing:
            first, tiles = requests.setdefault(item.picture.digest, (item, {}))
            tiles.setdefault(item.picture, []).append(representation)
            missing[name] = first
    for representation in {
        e for _, tiles in requests.values() for each in tiles.values() for e in each
    }:
        representation.require_available()
    return [
        FeatureRequest(item.path, item.layout, tiles) for item, tiles in requests.values()
    ], missing


def _checked(
    results: Iterable[Extraction],
    missing: dict[tuple[str, str], Item],
    stage: str,
    progress: Progress,
) -> Iterator[Extraction]:
    """Pass results on, and raise at the end if some of what was missing has not come."""
    total, problems = len({item.picture.digest for item in missing.values()}), {}
    for done, extracted in enumerate(results, 1):
        for name in extracted.features:
            missing.pop(name, None)
        problems[extracted.path] = extracted.problem
        yield extracted
        progress.report(stage, done, total)
    for item in missing.values():
        raise OutOfDateError(
            f"Cannot use {item.path}: {problems[item.path] or 'it has changed'}. It was indexed "
            "earlier: connect its drive, or look for changes in the folder."
        )
