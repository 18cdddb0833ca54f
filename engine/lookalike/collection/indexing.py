"""Bring the index up to date with the folder, computing only what is new."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lookalike.collection.items import Catalogue, natural_key
from lookalike.collection.scan import Found, Scan, is_away, scan
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.decode import reason_for
from lookalike.images.encode import encode_thumbnail
from lookalike.images.layout import Layout
from lookalike.images.pixels import Array
from lookalike.jobs import Cluster, Progress, run_tasks, serial_blas
from lookalike.methods.method import Describer
from lookalike.store.index import Batch, FileRecord, IndexStore, PictureRecord

# Finished work is stored this often, which is also the most that a crash can lose.
_COMMIT_SECONDS = 0.25


@dataclass
class Described:
    """What one task made of one file: all of its tiles, or the reason for none."""

    file: FileRecord
    pictures: list[PictureRecord] = field(default_factory=list)
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    features: dict[tuple[str, str], Array] = field(default_factory=dict)
    problem: str | None = None


@serial_blas()
def describe_file(
    root: Path, layout: Layout, describers: Sequence[Describer], file: FileRecord
) -> Described:
    """The indexing task. It touches no store, so any executor can run it."""
    result = Described(file)
    try:
        image = layout.decode(root / file.path)
        status = (root / file.path).stat()
        if (status.st_size, status.st_mtime_ns) != (file.size, file.modified):
            raise ImageError("it changed while it was being read")
        for index in range(layout.n_tiles):
            tile = layout.picture(image, index)
            key = f"{file.digest}/{layout.key}/{index}"
            shape = (tile.height, tile.width, tile.frames, tile.pixels.ndim == 3)
            result.pictures.append(PictureRecord(key, file.digest, layout.key, index, *shape))
            result.thumbnails[key] = encode_thumbnail(tile.pixels)
            result.features |= {(one.key, key): one.describe(tile.pixels) for one in describers}
    except (ImageError, OSError, MemoryError) as error:
        return Described(file, problem=reason_for(error))
    return result


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _identify(root: Path, found: Found) -> FileRecord | tuple[str, str]:
    """The file with its content's digest, or its path and why it has none."""
    try:
        return FileRecord(*found, digest_of(root / found.path))
    except OSError as error:
        return found.path, reason_for(error)


class Update:
    """One pass over a folder."""

    def __init__(
        self,
        root: Path,
        layout: Layout,
        describers: Sequence[Describer],
        store: IndexStore,
        catalogue: Catalogue,
    ) -> None:
        self._root, self._layout, self._describers = root, layout, describers
        self._store, self._catalogue = store, catalogue
        described = set.intersection(*(store.described(one.key) for one in describers))
        self._pictures = store.pictures(layout.key)
        self._contents = {
            digest: pictures
            for digest, pictures in self._pictures.items()
            if all(picture.key in described for picture in pictures)
        }
        self._waiting: dict[str, list[FileRecord]] = {}  # files by the content being computed
        self._batch = Batch()
        self._n_done = 0
        self._problems: dict[str, str] = {}
        self.n_indexed = 0

    def run(
        self, progress: Progress, layouts: Sequence[str], cluster: Cluster | None
    ) -> Iterator[int]:
        """Yield how many items were modelled so far, each time more have become searchable.

        At the end, what was computed for any but these `layouts` is dropped.
        """
        found = scan(self._root, progress)
        self._problems.update(found.problems)
        stored = self._store.files()
        if stored and is_away(self._root):
            raise LookalikeError(
                f"The folder {self._root} is empty now. Connect its drive; or, if its images are "
                "gone for good, forget the collection."
            )
        modelled = {file[:3] for file in stored.values() if file.digest in self._contents}
        stale = [file for file in found.files if file not in modelled]
        stale.sort(key=lambda file: natural_key(file.path))
        task = partial(describe_file, self._root, self._layout, self._describers)
        new = self._new_contents(stale, progress, cluster)
        committed = time.monotonic()
        progress.report("Indexing", 0, len(stale))
        try:
            for described in run_tasks(task, new, progress, cluster=cluster):
                self._accept(described)
                if time.monotonic() - committed > _COMMIT_SECONDS:
                    self._commit()
                    committed = time.monotonic()
                    yield self.n_indexed
                progress.report("Indexing", self._n_done, len(stale))
        finally:
            self._commit()
        self._settle(found, layouts)

    def _note_problem(self, path: str, reason: str) -> None:
        """Every file fails when its drive goes, and that is no fault of theirs."""
        if is_away(self._root):
            raise LookalikeError(
                f"The folder {self._root} went away during indexing. What was finished is kept: "
                "connect its drive, and go on."
            )
        self._problems[path] = reason

    def _settle(self, found: Scan, layouts: Sequence[str]) -> None:
        """Forget the files that are gone. The store is read again: another program may share it."""
        closed, stored = tuple(found.closed_folders), self._store.files()
        # A file that only this layout cannot use keeps what was computed for the one before.
        unsuited = {f[:3] for f in stored.values() if f.digest not in self._pictures}
        present = {f.path for f in found.files if f.path not in self._problems or f in unsuited}
        gone = {path for path in stored if path not in present and not path.startswith(closed)}
        kept = (f for f in stored.values() if f.path not in gone and f.digest in self._contents)
        self._catalogue.become({file.path: self._contents[file.digest] for file in kept})
        # If no image at all is left, they may yet come back, and their models are worth keeping.
        self._store.settle(gone, self._problems, layouts, prune=bool(found.files))

    def _new_contents(
        self, stale: list[Found], progress: Progress, cluster: Cluster | None
    ) -> Iterator[FileRecord]:
        """One file for each content without a model. Renamed files and copies need none."""
        for file in run_tasks(partial(_identify, self._root), stale, progress, cluster=cluster):
            if not isinstance(file, FileRecord):
                self._note_problem(*file)
                self._n_done += 1
            elif file.digest in self._contents:
                self._batch.files.append(file)
                self._n_done += 1
                progress.report("Indexing", self._n_done, len(stale))
            elif file.digest in self._waiting:
                self._waiting[file.digest].append(file)
            else:
                self._waiting[file.digest] = [file]
                yield file

    def _accept(self, described: Described) -> None:
        files = self._waiting.pop(described.file.digest)
        self._n_done += len(files)
        if described.problem:
            for file in files:
                self._note_problem(file.path, described.problem)
            return
        self._contents[described.file.digest] = described.pictures
        self._batch.files += files
        self._batch.pictures += described.pictures
        self._batch.thumbnails |= described.thumbnails
        self._batch.features |= described.features
        self.n_indexed += len(described.pictures)

    def _commit(self) -> None:
        batch, self._batch = self._batch, Batch()
        if batch.files:
            self._store.write(batch)
            self._catalogue.put({file.path: self._contents[file.digest] for file in batch.files})
