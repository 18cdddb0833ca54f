"""Bring the index up to date with the folder, computing only what is new."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from lookalike.collection.catalogue import Catalogue
from lookalike.collection.common_range import choose_ranges, survey
from lookalike.collection.identity import match_files
from lookalike.collection.notes import scan_notes
from lookalike.collection.scan import Scan, is_away, scan
from lookalike.errors import ImageError, LookalikeError
from lookalike.features.extractor import Extractor, Thumbnails
from lookalike.images.decode import may_read_differently
from lookalike.images.items import PictureRecord, natural_key
from lookalike.images.likeness import look_the_same
from lookalike.images.reading import Reading
from lookalike.images.sources import CHANGING, digested
from lookalike.jobs import Cluster, Progress, run_tasks
from lookalike.store.extraction import Extracted, Indexing
from lookalike.store.features import FeatureStore
from lookalike.store.files import KnownFile, Matching, Presence
from lookalike.store.index import FileRecord, Stamp
from lookalike.store.user import UserStore

_MOST_SCANS = 6
_MOST_COMPARED_TILES = 9
_N_REREAD = 32  # of an earlier release's JPEGs, to learn if they have data bars


def _identify(root: Path, stamp: Stamp) -> FileRecord | tuple[Stamp, str]:
    """Digest a file, or say why it cannot be read."""
    try:
        with digested(root / stamp.path) as (file, digest):
            status = os.fstat(file.fileno())
    except ImageError as error:
        return stamp, error.reason
    return FileRecord(stamp, digest, str(status.st_ino or ""))


class Update:
    """One pass over a folder.

    A file whose path and content are both new is listed as soon as it is modelled. Any other
    change waits until two scans in a row agree, and is then made in one transaction.
    """

    def __init__(
        self,
        root: Path,
        extractors: Sequence[Extractor],
        features: FeatureStore,
        user: UserStore,
        catalogue: Catalogue,
    ) -> None:
        self._root, self._extractors = root, extractors
        self._features, self._index, self._user = features, features.index, user
        self._catalogue = catalogue
        self._records = self._index.files()
        self._problems: dict[Stamp, str] = {}
        self._counts: dict[str, int] = {}  # of the pictures that were modelled, by digest
        self.n_indexed = 0
        self._load()

    def _load(self) -> None:
        """Learn which contents are modelled under the present layout."""
        self._layout = layout = self._catalogue.layout
        self._pictures = self._index.pictures(layout)
        self._described = set.intersection(
            *(self._index.described(e.key) for e in self._extractors)
        )
        self._modelled = {
            digest
            for digest, pictures in self._pictures.items()
            if len(pictures) == layout.n_tiles * layout.n_pages(pictures[0].frames)
            and all(one.choices is not None and one.key in self._described for one in pictures)
        }

    def run(
        self, progress: Progress, layouts: Sequence[str], cluster: Cluster | None
    ) -> Iterator[int]:
        """Yield how many items were modelled so far, as more become searchable.

        At the end, what was computed for any but these `layouts` is dropped.
        """
        found, unsettled = self._scan(progress), {}
        self._keep_earlier_jpegs(found, progress)
        for _ in range(_MOST_SCANS):
            paths = [self._root / stamp.path for stamp in self._stale(found)]
            self._share_ranges(survey(self._layout, paths, progress))
            yield from self._model(found, progress, cluster)
            if self._share_ranges([]):  # the deep files were too few for the survey to meet
                yield from self._model(found, progress, cluster)
            known = self._user.files.all()
            if not (matching := self._match(known, found)).files:
                break
            before, found = found, self._scan(progress)
            if found == before and self._user.files.apply(matching, known):
                break
        else:
            unsettled = {stamp.path: CHANGING for stamp in set(found.files) ^ set(before.files)}
        problems = {s.path: self._problems[s] for s in found.files if s in self._problems}
        self._index.put_findings(
            found.problems | problems | unsettled,
            passed_over=dict(sorted(found.passed_over.items())),
            notes=scan_notes(found.asides),
        )
        files = (known if not matching.files else self._user.files.all()).values()
        # If no image at all is left, they may yet come back, and their models are worth keeping.
        if found.files and not unsettled:
            gone = self._records.keys() - {stamp.path for stamp in found.files}
            self._index.prune(gone, {file.digest for file in files if file.presence}, layouts)
        self._catalogue.relabel(self._user.labels.all)
        self._catalogue.show(files, self._pictures, only=True)

    def _scan(self, progress: Progress) -> Scan:
        found = scan(self._root, progress)
        if self._records and is_away(self._root):
            raise LookalikeError(
                f"The folder {self._root} is empty now. Connect its drive; or, if its images are "
                "gone for good, forget the collection."
            )
        return found

    def _record(self, stamp: Stamp) -> FileRecord | None:
        record = self._records.get(stamp.path)
        return record if record and record.stamp == stamp else None

    def _keep_earlier_jpegs(self, found: Scan, progress: Progress) -> None:
        """Accept unread what an earlier release made of the files that all releases read alike."""
        earlier = {digest for digest, (one, *_) in self._pictures.items() if one.choices is None}
        if not earlier:
            return
        digests = {f.path: f.digest for f in self._user.files.all().values() if f.presence}
        paths = [stamp.path for stamp in found.files if digests.get(stamp.path) in earlier]
        kept, step = [], len(paths) // _N_REREAD + 1
        for done, path in enumerate(paths):
            progress.report("Checking how files are read", done, len(paths))
            pictures = self._pictures[digests[path]]
            has_choice = any(
                self._layout.choices(one.reading, one.frames, colour=one.colour) for one in pictures
            )
            if done % step and not has_choice and not may_read_differently(self._root / path):
                kept += [one._replace(choices="") for one in pictures]
        self._index.put_features(kept, {})
        self._load()

    def _earlier(self, digest: str) -> dict[int, tuple[PictureRecord, bytes]]:
        """Fetch an earlier release's pictures, with the thumbnails of those that lack nothing."""
        if not (pictures := [p for p in self._pictures.get(digest, []) if p.choices is None]):
            return {}
        keys = [one.key for one in pictures if one.key in self._described]
        found = {key: a.tobytes() for key, a in self._index.features(Thumbnails.key, keys).items()}
        return {one.tile: (one, found.get(one.key, b"")) for one in pictures}

    def _share_ranges(self, readings: list[Reading]) -> bool:
        """Give deep images their common ranges, if they lack any. Say whether that changed them."""
        readings += [pictures[0].reading for pictures in self._pictures.values()]
        common = choose_ranges(self._user, self._layout, readings)
        if is_new := common != self._layout.common:
            self._catalogue.use_ranges(common)
            self._load()
        return is_new

    def _stale(self, found: Scan) -> list[Stamp]:
        stale = [
            stamp
            for stamp in found.files
            if stamp not in self._problems
            and not ((record := self._record(stamp)) and record.digest in self._modelled)
        ]
        return sorted(stale, key=lambda stamp: natural_key(stamp.path))

    def _model(self, found: Scan, progress: Progress, cluster: Cluster | None) -> Iterator[int]:
        """Digest the files whose stamps have changed, and model each new content once."""
        stale = self._stale(found)
        waiting: dict[str, list[FileRecord]] = {}  # files by the content being modelled
        asked: dict[Path, FileRecord] = {}
        unsaved: list[FileRecord] = []
        n_done = 0

        def requests() -> Iterator[Indexing]:
            nonlocal n_done
            for file in run_tasks(partial(_identify, self._root), stale, progress, cluster=cluster):
                if not isinstance(file, FileRecord):
                    self._note_problem(*file)
                    continue
                unsaved.append(file)
                self._records[file.stamp.path] = file
                if file.digest in self._modelled:
                    n_done += 1
                    progress.report("Indexing", n_done, len(stale))
                elif file.digest in waiting:
                    waiting[file.digest].append(file)
                else:
                    path = self._root / file.stamp.path
                    waiting[file.digest], asked[path] = [file], file
                    yield Indexing(path, self._layout, self._extractors, self._earlier(file.digest))

        def publish(batch: list[Extracted]) -> None:
            sound = [one for one in batch if one.digest == asked[one.path].digest]
            self._index.put_files(unsaved)
            unsaved.clear()
            new = self._user.files.add_strangers(asked[one.path] for one in sound)
            self._catalogue.show(new, {one.digest: one.pictures for one in sound}, only=False)

        progress.report("Indexing", 0, len(stale))
        try:
            with closing(
                self._features.extracting(requests(), progress, cluster, publish)
            ) as results:
                for extracted in results:
                    files = waiting.pop(asked[extracted.path].digest)
                    self._accept(extracted, files)
                    n_done += len(files)
                    yield self.n_indexed
                    progress.report("Indexing", n_done, len(stale))
        finally:
            self._index.put_files(unsaved)

    def _accept(self, extracted: Extracted, files: list[FileRecord]) -> None:
        if extracted.digest == files[0].digest:
            self._modelled.add(extracted.digest)
            self._pictures[extracted.digest] = extracted.pictures
            count = len({key for _, key in extracted.features})
            self.n_indexed += count - self._counts.get(extracted.digest, 0)
            self._counts[extracted.digest] = count
        else:
            for file in files:
                self._note_problem(file.stamp, extracted.problem or CHANGING)

    def _note_problem(self, stamp: Stamp, reason: str) -> None:
        if is_away(self._root):  # every file fails when its drive goes, through no fault of its own
            raise LookalikeError(
                f"The folder {self._root} went away during indexing. What was finished is kept: "
                "connect its drive, and go on."
            )
        self._problems[stamp] = reason

    def _match(self, known: Mapping[int, KnownFile], found: Scan) -> Matching:
        """Match a scan. A file that cannot be used takes part only if its bytes are known."""
        digests = self._modelled | {file.digest for file in known.values()}
        records = {
            r.stamp.path: r for r in map(self._record, found.files) if r and r.digest in digests
        }
        paths, closed = (
            {s.path for s in found.files} | found.problems.keys(),
            tuple(found.closed_folders),
        )

        def unseen(file: KnownFile) -> Presence:
            if file.path.startswith(closed):
                return Presence(file.presence)
            # With no image at all, this may be the mount point of a missing drive.
            return Presence.UNREADABLE if file.path in paths or not paths else Presence.GONE

        return match_files(known, records, unseen, self._user.files.with_work(), self._look_alike)

    def _look_alike(self, *digests: str) -> bool:
        both = list(zip(*(self._pictures.get(digest, []) for digest in digests), strict=False))
        pairs = [(a.key, b.key) for a, b in both[:: -(-len(both) // _MOST_COMPARED_TILES) or 1]]
        found = self._features.thumbnails([key for pair in pairs for key in pair])
        votes = [a in found and b in found and look_the_same(found[a], found[b]) for a, b in pairs]
        return 2 * sum(votes) > len(votes)
