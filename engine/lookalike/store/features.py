"""The second of the four roles: where indexing, search and every study get their features."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.errors import LookalikeError, OutOfDateError
from lookalike.features.extractor import Extractor, Thumbnails, stack_alike
from lookalike.images.encode import decode_thumbnail
from lookalike.images.items import Item, Listing, PictureRecord, Rows, rows_among
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import Cluster, Progress, run_tasks
from lookalike.ranking.cue import Cue
from lookalike.store.extraction import Extracted, Indexing, Request, extract_file
from lookalike.store.index import IndexStore
from lookalike.store.matrices import Matrices

# Finished work is stored this often, which is also the most that a crash can lose.
_COMMIT_SECONDS = 0.25
_CHUNK = 256  # features in memory at a time, while a matrix is filled
_QUIET_ROWS = 4096  # fewer load too quickly to be worth a progress bar


class Packing(NamedTuple):
    """Which features a matrix is made of, and how."""

    extractor: Extractor
    cue: Cue
    channels: int

    @property
    def name(self) -> str:
        return f"{self.extractor.key} {self.cue.key} {self.channels}"


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.index, self._matrices = IndexStore(folder), Matrices(folder / "matrices")
        self._whole: dict[str, str] = {}  # by extractor, the last rows that had all its features

    def close(self) -> None:
        self._matrices.release()
        self.index.close()

    def clear(self) -> None:
        self._matrices.delete()
        self._whole.clear()
        self.index.clear()

    def drop(self, family: str, keep: Iterable[Extractor]) -> None:
        """Free the features whose keys start with `family`, but for those of some extractors."""
        self._whole.clear()
        self.index.drop_features(family, [one.key for one in keep])

    def extracting(
        self,
        requests: Iterable[Request | Indexing],
        progress: Progress,
        cluster: Cluster | None = None,
        on_stored: Callable[[list[Extracted]], object] = lambda _: None,
    ) -> Generator[Extracted, None, None]:
        """Run requests and store what they give, a batch at a time. Closing it stores the rest."""
        waiting: list[Extracted] = []

        def commit() -> float:
            batch, waiting[:] = waiting[:], []
            pictures = [picture for one in batch for picture in one.pictures]
            features = {name: a for one in batch for name, a in one.features.items()}
            if pictures or features:
                self.index.put_features(pictures, features)
                on_stored(batch)
            return time.monotonic() + _COMMIT_SECONDS

        due = commit()
        try:
            for extracted in run_tasks(extract_file, requests, progress, cluster=cluster):
                waiting.append(extracted)
                due = commit() if time.monotonic() > due else due
                yield extracted
        finally:
            commit()

    def ensure(
        self,
        extractors: Sequence[Extractor],
        items: Sequence[Item],
        progress: Progress,
        cluster: Cluster | None = None,
        stage: str = "Computing features",
    ) -> None:
        """Compute and store the features that these items lack, decoding each file once."""
        known = {one.key: self.index.described(one.key) for one in extractors}
        requests, missing = _requests(product(extractors, items), known)
        with closing(self.extracting(requests, progress, cluster)) as results:
            deque(_checked(results, missing, stage, progress), maxlen=0)

    def has(self, extractors: Sequence[Extractor], rows: Rows) -> bool:
        """Say whether these features are stored for every row."""
        keys = cache(lambda: {key.decode() for key in rows.keys.tolist()})
        for one in extractors:
            if self._whole.get(one.key) != rows.digest:
                if not keys() <= self.index.described(one.key):
                    return False
                self._whole[one.key] = rows.digest
        return True

    def find(self, extractor: Extractor, item: Item) -> Array | None:
        return self.index.features(extractor.key, [item.picture.key]).get(item.picture.key)

    def get(
        self,
        extractor: Extractor,
        items: Sequence[Item],
        progress: Progress,
        stage: str = "Computing features",
        *,
        keep: bool = False,
    ) -> list[Array]:
        """Return each item's features. Those that were missing are stored only with `keep`."""
        if keep:
            self.ensure([extractor], items, progress, stage=stage)
        return self.get_each([(extractor, item) for item in items], progress, stage)

    def get_each(
        self, wanted: Sequence[tuple[Extractor, Item]], progress: Progress, stage: str
    ) -> list[Array]:
        """Return features for each pair, decoding each file at most once, and storing nothing."""
        keys = defaultdict(list)
        for extractor, item in wanted:
            keys[extractor.key].append(item.picture.key)
        found = {kind: self.index.features(kind, some) for kind, some in keys.items()}
        requests, missing = _requests(wanted, found)
        for one in _checked(run_tasks(extract_file, requests, progress), missing, stage, progress):
            for (kind, key), array in one.features.items():
                found[kind][key] = array
        return [found[extractor.key][item.picture.key] for extractor, item in wanted]

    def thumbnails(self, keys: Sequence[str]) -> dict[str, Pixels]:
        found = self.index.features(Thumbnails.key, keys)
        return {key: decode_thumbnail(jpeg.tobytes()) for key, jpeg in found.items()}

    def matrices(
        self, packings: Sequence[Packing], listing: Listing, progress: Progress, *, save: bool
    ) -> list[Array]:
        """Return matrices with a row for each content. With `save`, they are mapped from files."""
        found = {one.name: self._matrices.find(one.name, listing.rows) for one in packings}
        if missing := [one for one in packings if found[one.name] is None]:
            self.ensure([one.extractor for one in missing], listing.items, progress)
        for one in missing:
            matrix = self._pack(one, listing, progress)
            found[one.name] = self._matrices.keep(one.name, listing.rows, matrix, save=save)
        return [np.asarray(found[one.name]) for one in packings]

    def _pack(self, packing: Packing, listing: Listing, progress: Progress) -> Array:
        """Fill a matrix. Rows that the last one of its name had are not read again."""

        def packed(rows: Iterable[int]) -> Array:
            features = self.get(packing.extractor, list(map(listing.item_at, rows)), progress)
            return packing.cue.pack(features, packing.channels)

        keys, before = self._matrices.latest(packing.name) or (listing.rows.keys[:1], packed([0]))
        places = rows_among(keys, listing.rows.keys)
        matrix, wanted = before[places], np.flatnonzero(places < 0)
        for start in range(0, len(wanted), _CHUNK):
            if len(wanted) > _QUIET_ROWS:
                progress.report("Loading models", start, len(wanted))
            chunk = packed(wanted[start : start + _CHUNK])
            stack_alike([chunk[0], matrix[0]], packing.extractor.key)
            matrix[wanted[start : start + _CHUNK]] = chunk
        return np.asarray(matrix)


def _requests(
    wanted: Iterable[tuple[Extractor, Item]], known: Mapping[str, Container[str]]
) -> tuple[list[Request], dict[tuple[str, str], Item]]:
    """Ask once for each content that lacks anything, and list what it lacks."""
    requests: dict[str, tuple[Item, dict[PictureRecord, list[Extractor]]]] = {}
    missing = {}
    for extractor, item in wanted:
        name = extractor.key, item.picture.key
        if name[1] not in known[name[0]] and name not in missing:
            first, tiles = requests.setdefault(item.picture.digest, (item, {}))
            tiles.setdefault(item.picture, []).append(extractor)
            missing[name] = first
    for extractor in {e for _, tiles in requests.values() for each in tiles.values() for e in each}:
        if reason := extractor.unavailable:
            raise LookalikeError(reason)
    return [Request(item.path, item.layout, tiles) for item, tiles in requests.values()], missing


def _checked(
    results: Iterable[Extracted],
    missing: dict[tuple[str, str], Item],
    stage: str,
    progress: Progress,
) -> Iterator[Extracted]:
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
