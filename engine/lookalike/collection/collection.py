"""A folder of images, and its index."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from lookalike.collection import library, saved
from lookalike.collection.cluster import connected
from lookalike.collection.finder import Finder
from lookalike.collection.indexing import Update
from lookalike.collection.items import Catalogue, Hit, Item, Lookup, Problem, natural_key
from lookalike.collection.label_files import LabelReport, read_labels
from lookalike.collection.query import Query
from lookalike.collection.ranking import Ranking
from lookalike.collection.reading import Source, read_alike, read_query
from lookalike.collection.regional import Explanation, Sought
from lookalike.collection.scan import is_away
from lookalike.collection.searching import Searcher
from lookalike.collection.tables import complete_features
from lookalike.errors import LookalikeError, require_count
from lookalike.images.encode import decode_thumbnail
from lookalike.images.layout import Layout
from lookalike.images.pixels import Array, Pixels
from lookalike.jobs import Cluster, Progress, final, holding, serial_blas
from lookalike.methods.best import Best
from lookalike.methods.method import Describer
from lookalike.methods.mpe import Mpe
from lookalike.methods.settings import SearchSettings
from lookalike.methods.switches import Switches
from lookalike.store.database import DamagedStoreError
from lookalike.store.home import store_folder
from lookalike.store.index import IndexStore
from lookalike.store.labels import Said, SaidOfFiles
from lookalike.store.user import UserStore, settings_from_json, settings_to_json

_MAX_UNDO = 10


class Collection:
    """Made by `Collection.open`. One thread may search while another updates."""

    def __init__(self, folder: Path, layout: Layout, index: IndexStore, user: UserStore) -> None:
        self.folder = folder
        self.layout, self._index, self.user = layout, index, user
        self._history = self._stored_history()
        self._catalogue, self._finder = Catalogue(folder, layout), Finder(index, layout.key)
        self._update_lock, self._label_lock = threading.Lock(), threading.Lock()
        self._show_labels()
        with suppress(DamagedStoreError):  # it has been emptied, and the next update refills it
            contents, files = index.pictures(layout.key), index.files().values()
            self._catalogue.put({f.path: contents[f.digest] for f in files if f.digest in contents})

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        *,
        tiles: tuple[int, int] | None = None,
        native: bool | None = None,
        margin: tuple[int, int, int, int] | None = None,
        intensity: str | tuple[float, float] | None = None,
    ) -> Self:
        """Open a folder with what was indexed of it so far; `update` does the rest.

        The options say how its files are read, and are remembered: `None` means as before.
        """
        root = library.resolved(folder)
        if os.path.isfile(root):
            raise LookalikeError(f"{folder} is a file. Give the folder that holds your images.")
        if not (is_there := os.path.isdir(root)) and not store_folder(root).is_dir():
            raise LookalikeError(f"There is no folder {folder}. Check its name and its drive.")
        given = {"tiles": tiles, "native": native, "margin": margin, "intensity": intensity}
        changes: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        Layout(**changes)  # so that a mistake is found before anything is written
        if not store_folder(root).is_dir():
            library.follow_move(root)
        with ExitStack() as on_error:
            user = UserStore(store_folder(root))
            on_error.callback(user.close)
            index = IndexStore(store_folder(root))
            on_error.callback(index.close)
            before = Layout(**user.get("layout", {}))
            if (layout := replace(before, **changes)) != before:
                if is_away(root) and index.files():
                    raise LookalikeError(f"{folder} is away, so how it is read cannot change now.")
                user.put(layout=asdict(layout), previous_layout=before.key)
            place = {"folder": str(root), "identity": library.identity(root)} if is_there else {}
            if any(user.get(name) != value for name, value in place.items()):
                user.put(**place)
            collection = cls(root, layout, index, user)
            on_error.pop_all()
        return collection

    def close(self) -> None:
        self._index.close()
        self.user.close()
        self._finder.forget()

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

    @property
    def disk_use(self) -> int:
        """The bytes that Lookalike keeps for this collection."""
        return library.disk_use(store_folder(self.folder))

    def update(self, *, progress: Progress | None = None, scheduler: str | None = None) -> int:
        """Scan, and index what is new or changed. Returns how many items had to be modelled.

        `scheduler` is the address of a Dask scheduler whose workers are to do it.
        """
        progress = progress or Progress()
        if scheduler is None:
            return final(self.updating(progress))
        with connected(scheduler, self.folder, progress) as cluster:
            return final(self.updating(progress, cluster))

    def search(
        self,
        query: Source | Sequence[Source] | Query,
        *,
        top: int | None = 20,
        settings: SearchSettings | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Hit]:
        """The items most like `query`, best first; `top=None` ranks them all.

        `query` is an item, which is left out of its own results, a path, an array, or a list of
        them. The `options`, such as `method` and `region`, are the fields of `Query`. `settings`
        stand in for the collection's own, just this once.
        """
        if top is not None:
            require_count("number of results", top, 0)
        ranking = self.rank(Query.of(query, options), progress or Progress(), settings)
        return list(islice(ranking, None if top is None else min(top, len(ranking))))

    def explain(self, query: Source | Query, hit: Source | Hit, **options: Any) -> Explanation:
        """Heat maps of why `best` matches these two. The `options` are as for `search`."""
        asked, item = Query.of(query, options), hit.item if isinstance(hit, Hit) else hit
        best, items = Best.under(self.settings, asked.switches), self._some_items()
        with serial_blas():
            sought = Sought.of(asked, best, items, any(one.picture.colour for one in items))
            return sought.explain(read_query(item, items).pixels)

    def apply(self, settings: SearchSettings, *, progress: Progress | None = None) -> None:
        """Refit every model beside the present ones, then search with these from now on.

        If it is cancelled or fails, the present settings stay.
        """
        plain = settings_from_json(settings_to_json(settings))
        with self._changing(progress := progress or Progress()):
            if plain != self.settings:
                self._switch_to([*self._history[-_MAX_UNDO:], plain], progress)

    def undo_apply(self, *, progress: Progress | None = None) -> SearchSettings:
        """Go back to the settings before the last `apply`, and return them."""
        with self._changing(progress := progress or Progress()):
            if self.previous_settings is None:
                raise LookalikeError("No settings have been applied, so there is nothing to undo.")
            self._switch_to(self._history[:-1], progress)
        return self.settings

    def set_labels(self, labels: Mapping[Item, str | None]) -> None:
        """In place of their sub-folders' names; None is no label. Fetch `items` again after it."""
        present, said = Lookup(items := self._some_items()), {}
        for given, label in labels.items():
            if not isinstance(given, Item):
                raise LookalikeError(f"Labels are set on items, as from `items`, not {given!r}.")
            if (item := present.find(given)) is None:
                raise LookalikeError(f"{given!r} is not one of this collection's items now.")
            is_missing = label is None or label != label  # NaN, as from a table's empty cell
            said[item.file, item.part] = Said("" if is_missing else str(label).strip())
        self._put_labels(said, items)

    def load_labels(self, path: str | os.PathLike[str]) -> LabelReport:
        """From a CSV file. If it is refused, no label changes."""
        said, report = read_labels(Path(path), items := self._some_items())
        self._put_labels(said, items)
        return report

    @property
    def saved_searches(self) -> list[str]:
        return sorted(filter(None, self.user.search_names()), key=natural_key)

    def save_search(self, name: str, query: Source | Query, **options: Any) -> None:
        """Keep a search with its marks, in place of any of that name."""
        if not name.strip() or not name.isprintable():
            raise LookalikeError(f"Give the search a name on one line, not {name!r}.")
        saved.save_search(self.user, name, Query.of(query, options), self._some_items())

    def saved_search(self, name: str) -> Query:
        return saved.load_search(self.user, name, self._some_items())

    def delete_search(self, name: str) -> None:
        self.user.delete_search(name)

    # What follows serves the window and the studies, and is not part of the public API.

    def _put_labels(self, said: Mapping[tuple[str, str], Said], items: Iterable[Item]) -> None:
        files = {file for file, _ in said}
        numbers = self.user.files.numbers(
            {i.file: i.picture.digest for i in items if i.file in files}
        )
        self.user.labels.put((numbers[file], part, one) for (file, part), one in said.items())
        self._show_labels()

    def restore_labels(self, said: SaidOfFiles) -> None:
        self.user.labels.restore(said)
        self._show_labels()

    def _show_labels(self) -> None:
        with self._label_lock:
            self._catalogue.relabel(self.user.labels.all())

    @property
    def previous_settings(self) -> SearchSettings | None:
        return self._history[-2] if len(self._history) > 1 else None

    def _exclusive(self, progress: Progress) -> AbstractContextManager[None]:
        """One job at a time changes which models there are."""
        return holding(self._update_lock, progress, "Waiting for indexing to finish")

    @contextmanager
    def _changing(self, progress: Progress) -> Iterator[None]:
        """It starts from the stored settings, which another program may have changed."""
        with self._exclusive(progress):
            self._history = self._stored_history()
            yield

    def _stored_history(self) -> list[SearchSettings]:
        """The settings in use come last; those before them are what undo returns to."""
        return list(map(settings_from_json, self.user.get("search", []))) or [SearchSettings()]

    def settled_items(self, progress: Progress) -> Sequence[Item]:
        """The items, once any indexing in progress has ended: a study of a part would mislead."""
        with self._exclusive(progress):
            return self._some_items()

    def _some_items(self) -> Sequence[Item]:
        if items := self._catalogue.snapshot():
            return items
        if problems := self.problems:
            raise LookalikeError(
                f"No image in {self.folder} can be used. For example, {problems[0].path} was "
                f"skipped: {problems[0].reason}."
            )
        raise LookalikeError(
            f"No images in {self.folder} are indexed. Check that it holds some, and update it."
        )

    def _switch_to(self, history: list[SearchSettings], progress: Progress) -> None:
        if items := self._catalogue.snapshot():
            complete_features(self._index, _indexed(history[-1]), items, progress)
            self._finder.best(items, Best.under(history[-1], Switches()), progress)
        progress.check()
        self.user.put(search=[settings_to_json(settings) for settings in history])
        # Models are kept for one undo, and the default ones because Tune maps them.
        worth_keeping = [*history[-2:], self.settings, SearchSettings()]
        self._history = history
        self._finder.forget()
        self._index.drop_features("mpe/", [d.key for one in worth_keeping for d in _indexed(one)])

    def updating(self, progress: Progress, cluster: Cluster | None = None) -> Iterator[int]:
        """`update` as a job, which yields whenever more items have become searchable."""
        with self._changing(progress):
            self._finder.indexing = True
            try:
                yield from self._update(progress, cluster)
            except DamagedStoreError:
                self._catalogue.become({})
                self._finder.forget()
                yield from self._update(progress, cluster)
            finally:
                self._finder.indexing = False

    def _update(self, progress: Progress, cluster: Cluster | None) -> Iterator[int]:
        describers = _indexed(self.settings)
        update = Update(self.folder, self.layout, describers, self._index, self._catalogue)
        layouts = [self.layout.key, self.user.get("previous_layout", "")]
        layouts.append(Layout(**self.user.get("layout", {})).key)  # another program's, perhaps
        yield from update.run(progress, layouts, cluster)
        digests = {path: file.digest for path, file in self._index.files().items()}
        self.user.files.keep_up(digests, self._index.problems())
        self._show_labels()
        yield update.n_indexed
        if items := self._catalogue.snapshot():
            best = Best.under(self.settings, Switches())
            self._finder.link(self._finder.best(items, best, progress), progress)

    def searcher(
        self, query: Query, progress: Progress, settings: SearchSettings | None = None
    ) -> Searcher:
        """For the query's method and switches. Their features are computed on first use."""
        items, settings = self._some_items(), settings or self.settings
        return self._finder.searcher(query.method, items, settings, query.switches, progress)

    def rank(
        self, query: Query, progress: Progress, settings: SearchSettings | None = None
    ) -> Ranking:
        return self.searcher(query, progress, settings).rank(query, progress)

    def searcher_among(
        self, items: Sequence[Item], method: str, settings: SearchSettings, progress: Progress
    ) -> Searcher:
        """As if these were the whole collection, so that no others are in its graph."""
        return Finder(self._index, None).searcher(method, items, settings, Switches(), progress)

    def stored_features(self, describer: Describer, items: Sequence[Item]) -> list[Array | None]:
        found = self._index.features(describer.key, [item.picture.key for item in items])
        return [found.get(item.picture.key) for item in items]

    def read(self, source: Source, enough_pixels: int) -> Pixels:
        """Any image, cropped and scaled in intensity as this collection's own are."""
        return read_alike(source, self._catalogue.snapshot(), enough_pixels).pixels

    def thumbnails(self, items: Sequence[Item]) -> Iterator[tuple[Item, Pixels]]:
        found = self._index.thumbnails([item.picture.key for item in items])
        for item in items:
            if item.picture.key in found:
                yield item, decode_thumbnail(found[item.picture.key])


def _indexed(settings: SearchSettings) -> list[Describer]:
    """What is computed of every picture as it is indexed."""
    describers = (Mpe(settings), *Best.under(settings, Switches()).describers)
    return list({describer.key: describer for describer in describers}.values())
