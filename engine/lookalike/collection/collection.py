"""A folder of images, and its index."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Self

from lookalike.collection.indexing import Update
from lookalike.collection.items import Catalogue, Hit, Item, Problem, natural_key
from lookalike.collection.reading import Source
from lookalike.collection.searching import Searcher, complete_features
from lookalike.errors import LookalikeError, require_count
from lookalike.images.encode import decode_thumbnail
from lookalike.images.layout import Layout
from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import Region
from lookalike.jobs import Progress, final
from lookalike.methods import build_method
from lookalike.methods.method import Method
from lookalike.methods.mpe import Mpe
from lookalike.methods.settings import SearchSettings
from lookalike.store.database import DamagedStoreError
from lookalike.store.home import store_folder
from lookalike.store.index import IndexStore
from lookalike.store.user import UserStore, settings_from_json, settings_to_json

_MAX_UNDO = 10


class Collection:
    """Made by `Collection.open`. One thread may search while another updates."""

    def __init__(self, folder: Path, layout: Layout, index: IndexStore, user: UserStore) -> None:
        self.folder = folder
        self._layout, self._index, self.user = layout, index, user
        # The settings in use come last; those before them are what undo returns to.
        self._history = [settings_from_json(stored) for stored in user.get("search", [])]
        self._history = self._history or [SearchSettings()]
        self._catalogue = Catalogue(folder, layout)
        self._searchers: dict[str, Searcher] = {}
        self._update_lock = threading.Lock()
        try:
            self._load()
        except DamagedStoreError:
            index.discard()

    def _load(self) -> None:
        contents = self._index.pictures(self._layout.key)
        files = self._index.files().values()
        self._catalogue.put({f.path: contents[f.digest] for f in files if f.digest in contents})

    @classmethod
    def open(cls, folder: str | os.PathLike[str], *, tiles: tuple[int, int] | None = None) -> Self:
        """Open a folder with what was indexed of it so far; `update` does the rest.

        `tiles=(rows, columns)` cuts every image up and is remembered: `None` means as before, and
        `(1, 1)` turns tiling off.
        """
        root = Path(os.path.realpath(Path(folder).expanduser()))
        if root.is_file():
            raise LookalikeError(f"{folder} is a file. Give the folder that holds your images.")
        if not root.is_dir() and not store_folder(root).is_dir():
            raise LookalikeError(f"There is no folder {folder}. Check its name and its drive.")
        if tiles is not None and (not isinstance(tiles, tuple | list) or len(tiles) != 2):
            raise LookalikeError(f"Give tiles as (rows, columns), not {tiles!r}.")
        asked = None if tiles is None else Layout(*tiles)
        with ExitStack() as on_error:
            user = UserStore(store_folder(root))
            on_error.callback(user.close)
            index = IndexStore(store_folder(root))
            on_error.callback(index.close)
            stored = user.get("layout")
            layout = Layout(**stored or {})
            if asked:
                layout = replace(layout, rows=int(asked.rows), columns=int(asked.columns))
            if asdict(layout) != stored:
                user.put(layout=asdict(layout), folder=str(root))
            collection = cls(root, layout, index, user)
            on_error.pop_all()
        return collection

    def close(self) -> None:
        self._index.close()
        self.user.close()
        self._searchers = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def items(self) -> list[Item]:
        """What can be searched now, in natural order."""
        return list(self._catalogue.snapshot())

    @property
    def problems(self) -> list[Problem]:
        """What the last finished update left out, and why."""
        reasons = self._index.problems()
        return [Problem(path, reasons[path]) for path in sorted(reasons, key=natural_key)]

    @property
    def settings(self) -> SearchSettings:
        """What `best` and `mpe` rank with."""
        return self._history[-1]

    def update(self, *, progress: Progress | None = None) -> int:
        """Scan, and index what is new or changed. Returns how many items had to be modelled."""
        return final(self.updating(progress or Progress()))

    def search(
        self,
        query: Source,
        *,
        top: int | None = 20,
        method: str = "best",
        region: Region | None = None,
        settings: SearchSettings | None = None,
    ) -> list[Hit]:
        """The items most like `query`, best first; `top=None` ranks them all.

        `query` is an item, which is left out of its own results, a path or an array. `region` is
        (x, y, width, height) on it. `settings` stand in for the collection's own, just this once.
        """
        if top is not None:
            require_count("number of results", top, 0)
        ranking = self.searcher(method, Progress(), settings).rank(query, region)
        return list(islice(ranking, None if top is None else min(top, len(ranking))))

    def apply(self, settings: SearchSettings, *, progress: Progress | None = None) -> None:
        """Refit every model beside the present ones, then search with these from now on.

        If it is cancelled or fails, the present settings stay.
        """
        plain = settings_from_json(settings_to_json(settings))
        with self._exclusive(progress := progress or Progress()):
            if plain != self.settings:
                self._switch_to([*self._history[-_MAX_UNDO:], plain], progress)

    def undo_apply(self, *, progress: Progress | None = None) -> SearchSettings:
        """Go back to the settings before the last `apply`, and return them."""
        with self._exclusive(progress := progress or Progress()):
            if self.previous_settings is None:
                raise LookalikeError("No settings have been applied, so there is nothing to undo.")
            self._switch_to(self._history[:-1], progress)
        return self.settings

    # What follows serves the window and the studies, and is not part of the public API.

    @property
    def previous_settings(self) -> SearchSettings | None:
        return self._history[-2] if len(self._history) > 1 else None

    @contextmanager
    def _exclusive(self, progress: Progress) -> Iterator[None]:
        """One job at a time changes which models there are."""
        while not self._update_lock.acquire(timeout=0.05):
            progress.report("Waiting for indexing to finish")
        try:
            yield
        finally:
            self._update_lock.release()

    def settled_items(self, progress: Progress) -> Sequence[Item]:
        """The items, once any indexing in progress has ended: a study of a part would mislead."""
        with self._exclusive(progress):
            return self._some_items()

    def _some_items(self) -> Sequence[Item]:
        if items := self._catalogue.snapshot():
            return items
        raise LookalikeError(
            f"No images in {self.folder} are indexed. Check that it holds some, and update it."
        )

    def _switch_to(self, history: list[SearchSettings], progress: Progress) -> None:
        complete_features(self._index, Mpe(history[-1]), self._catalogue.snapshot(), progress)
        self.user.put(search=[settings_to_json(settings) for settings in history])
        # Models are kept for one undo, and the default ones because Tune maps them.
        worth_keeping = [*history[-2:], self.settings, SearchSettings()]
        self._history, self._searchers = history, {}
        self._index.drop_features("mpe/", [Mpe(settings).key for settings in worth_keeping])

    def updating(self, progress: Progress) -> Iterator[int]:
        """`update` as a job, which yields whenever more items have become searchable."""
        with self._exclusive(progress):
            try:
                yield from self._new_update().run(progress)
            except DamagedStoreError:
                self._discard_index()
                yield from self._new_update().run(progress)

    def _new_update(self) -> Update:
        method = build_method("best", self.settings)
        return Update(self.folder, self._layout, method, self._index, self._catalogue)

    def _discard_index(self) -> None:
        self._index.discard()
        self._catalogue.become({})
        self._searchers = {}

    def searcher(
        self, name: str, progress: Progress, settings: SearchSettings | None = None
    ) -> Searcher:
        """A method over the present items. Its features are computed on first use."""
        method, items = build_method(name, settings or self.settings), self._some_items()
        searcher = self._searchers.get(method.key)
        if searcher is None or searcher.items is not items:
            complete_features(self._index, method, items, progress)
            searcher = self._searchers[method.key] = Searcher(self._index, method, items, searcher)
        return searcher

    def stored_features(self, method: Method, items: Sequence[Item]) -> list[Array | None]:
        found = self._index.features(method.key, [item.picture.key for item in items])
        return [found.get(item.picture.key) for item in items]

    def thumbnails(self, items: Sequence[Item]) -> Iterator[tuple[Item, Pixels]]:
        found = self._index.thumbnails([item.picture.key for item in items])
        for item in items:
            if item.picture.key in found:
                yield item, decode_thumbnail(found[item.picture.key])
