"""One pass that brings the index up to date with the folder, computing only what is new."""

import math
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path

from PIL.Image import DecompressionBombError

from lookalike.collection.current_items import CurrentItems
from lookalike.collection.indexing.file_matching import ScanChanges, match_to_past
from lookalike.collection.indexing.intensity_range import (
    choose_ranges,
    first_ranges,
    store_ranges,
    stored_ranges,
    survey,
)
from lookalike.collection.indexing.scan import FolderWatch, Scan, is_away, scan
from lookalike.errors import ImageError, LookalikeError
from lookalike.io.formats.pillow import open_image
from lookalike.io.reading import Ranges
from lookalike.items.anchor import Anchor, with_anchor
from lookalike.items.item import PictureRecord, natural_key
from lookalike.items.listing import Listing
from lookalike.items.sources import CHANGING, digested
from lookalike.jobs import Progress, run_tasks
from lookalike.lengths import format_length
from lookalike.representations.representation import Representation
from lookalike.store.extraction import Extraction, IndexRequest
from lookalike.store.features import FeatureStore
from lookalike.store.index import FileRecord, Stamp
from lookalike.store.known_files import FileMatches, KnownFile, Presence
from lookalike.store.recording import EDITED, Assignment
from lookalike.store.user import UserStore

_MOST_SCANS = 6
_MOST_WATCHED = 200
_BATCH_BYTES, _MOST_IN_A_BATCH = 2**22, 32


def _batches(stamps: Sequence[Stamp]) -> Iterator[list[Stamp]]:
    totals = accumulate(max(stamp.size, _BATCH_BYTES // _MOST_IN_A_BATCH) for stamp in stamps)
    for _, batch in groupby(zip(totals, stamps, strict=True), lambda one: one[0] // _BATCH_BYTES):
        yield [stamp for _, stamp in batch]


def _identify(root: Path, stamps: Sequence[Stamp]) -> list[FileRecord | tuple[Stamp, str]]:
    """Digest each file, or say why it cannot be read."""
    found: list[FileRecord | tuple[Stamp, str]] = []
    for stamp in stamps:
        try:
            with digested(root / stamp.path) as (file, digest):
                status = os.fstat(file.fileno())
            found.append(FileRecord(stamp, digest, str(status.st_ino or "")))
        except ImageError as error:
            found.append((stamp, error.reason))
    return found


def _states_oblong_pixels(path: Path) -> bool:
    """Say whether a JPEG's or a PNG's header gives two different densities."""
    unusable = OSError, ValueError, SyntaxError, ImageError, DecompressionBombError
    with suppress(*unusable), path.open("rb") as file:  # it is neither, or indexing lists it
        info = open_image(file, ["JPEG", "PNG"]).info
        return any(len(set(info.get(name, ()))) > 1 for name in ("jfif_density", "dpi", "aspect"))
    return False


class Update:
    """One pass over a folder.

    A file whose path and content are both new is listed as soon as it is modelled. Any other
    change waits until two scans in a row agree, and is then made in one transaction.
    """

    def __init__(
        self,
        items: CurrentItems,
        representations: Sequence[Representation],
        features: FeatureStore,
        user: UserStore,
    ) -> None:
        self._root, self._representations = items.root, representations
        self._features, self._index, self._user = features, features.index, user
        self._items = items
        self._problems: dict[Stamp, str] = {}
        self._counts: dict[str, int] = {}  # of the pictures that were modelled, by digest
        self._deep: dict[str, PictureRecord] = {}  # by key, in every way that each was read
        self._busy: deque[Stamp] = deque(maxlen=_MOST_WATCHED)
        self.n_indexed, self.watch = 0, FolderWatch(items.root, {})

    def _load(self, found: Scan) -> None:
        """Learn which files need a look, under the present layout."""
        self._layout = layout = self._items.layout
        self._lacking = {
            k for e in self._representations for k in self._index.lacking(e.key, layout)
        }
        self._files = ScanChanges.of(
            found, self._items.stored(), self._index, layout, self._lacking
        )
        self._records = self._files.records
        self._pictures: dict[str, list[PictureRecord]] = {}  # of the contents that were asked about

    def _pictures_of(self, digest: str) -> list[PictureRecord]:
        if digest not in self._pictures:
            self._pictures[digest] = self._index.pictures(self._layout, [digest]).get(digest, [])
        return self._pictures[digest]

    def _is_modelled(self, digest: str) -> bool:
        pictures, layout = self._pictures_of(digest), self._layout
        return (
            bool(pictures)
            and len(pictures) == layout.n_tiles * layout.n_pages(pictures[0].frames)
            and all(one.key not in self._lacking for one in pictures)
        )

    def run(self, progress: Progress, layouts: Sequence[str]) -> Generator[int, None, None]:
        """Yield how many items were modelled so far, as more become searchable.

        At the end, what was computed for any but these `layouts` is dropped.
        """
        found, changing, files = self._scan(progress), {}, self._user.files
        if self._index.fact("lacks_aspects", False):
            self._reread_oblong_files(found, progress)
        for attempts_left in reversed(range(_MOST_SCANS)):
            yield from self._model_by_ranges(found, progress)
            mark, known = files.changes_since(-1)[0], self._files.known(files)
            if not (matching := self._match(known, found, progress)).files:
                break
            before, found = found, self._scan(progress)
            if found == before:
                self._keep_scales(known, matching)
                if files.apply(matching, known, mark):
                    break
            if not attempts_left:
                changing = {stamp.path: CHANGING for stamp in set(found.files) ^ set(before.files)}
        self._finish(found, changing, known, layouts)

    def _model_by_ranges(self, found: Scan, progress: Progress) -> Iterator[int]:
        """Model what is stale by likely ranges, and deep images again if they call for others."""
        self._items.relabel()
        self._load(found)
        self._use_ranges(found, stored_ranges(self._user, self._layout))  # another program's
        paths = [self._root / stamp.path for stamp in self._stale()]
        surveyed = survey(self._layout, paths, progress)
        self._use_ranges(found, first_ranges(self._layout, surveyed, len(found.files)))
        yield from self._model(found, progress)
        if self._use_ranges(found, self._fitting_ranges(found)):
            yield from self._model(found, progress)

    def _finish(
        self, found: Scan, changing: dict[str, str], known: Iterable[int], layouts: Sequence[str]
    ) -> None:
        """Store the scan's findings, drop what is out of date, and show the new items.

        `changing` has the problem of each file that would not hold still, and `known` the numbers
        of the files that were matched.
        """
        failed = [stamp for stamp in self._files.others if stamp in self._problems]
        self._index.put_findings(
            found.problems | {stamp.path: self._problems[stamp] for stamp in failed} | changing,
            passed_over=dict(sorted(found.passed_over.items())),
            passed_by={why: (len(paths), paths[0]) for why, paths in found.passed_by.items()},
            pixel_size=self._layout.pixel_size,
            lacks_aspects=False,
        )
        # If no image at all is left, they may yet come back, and their models are worth keeping.
        if found.files and not changing:
            self._prune(known, layouts)
            if not found.closed_folders:
                self._index.put_fact("ranged", self._ranged())
        self._items.relabel()
        self._items.refresh()
        busy = {s.path: (s.size, s.modified) for s in [*self._busy, *failed[:_MOST_WATCHED]]}
        self.watch = FolderWatch(self._root, found.folders | busy)

    def _prune(self, known: Iterable[int], layouts: Sequence[str]) -> None:
        """Drop from the index the files that have gone, and readings that others have replaced."""
        gone = self._records.keys() - {stamp.path for stamp in self._files.others}
        held = {file.digest for file in self._user.files.some(known, []).values() if file.presence}
        superseded = (
            one
            for one in self._deep.values()
            if one.choices != self._layout.choices(one.reading, one.frames, colour=one.colour)
        )
        self._index.discard(self._layout, superseded)
        self._index.prune(gone, held, layouts)

    def _scan(self, progress: Progress) -> Scan:
        found = scan(self._root, progress)
        if is_away(self._root) and self._index.has_files():
            raise LookalikeError(
                f"The folder {self._root} is empty now. Connect its drive; or, if its images are "
                "gone for good, forget the collection."
            )
        return found

    def _reread_oblong_files(self, found: Scan, progress: Progress) -> None:
        """Have the files read again whose pixels an earlier release took for square."""
        for done, stamp in enumerate(found.files):
            progress.report("Reading headers", done, len(found.files))
            if _states_oblong_pixels(self._root / stamp.path):
                found.with_headers.add(stamp.path)
        self._index.forget_stamps(found.with_headers)

    def _record(self, stamp: Stamp) -> FileRecord | None:
        """Return what the index holds of a file, unless it has changed since."""
        record = self._records.get(stamp.path)
        return record if record and record.stamp == stamp else None

    def _fitting_ranges(self, found: Scan) -> Ranges:
        """Return the ranges for the scan's deep images, in whatever order they have come."""
        layout, listed = self._layout, self._items.stored()
        is_as_before = not self._files.others and len(found.files) == len(listed.starts) - 1
        if layout.intensity != "auto" or not found.files or found.closed_folders:
            return layout.common
        if is_as_before and self._index.fact("ranged", "") == self._ranged():
            return layout.common
        unusual = Listing(self._root, layout, listed, {}, {}).unusual_files()
        pictures = [item.picture for item in unusual if item.file in self._files.unchanged]
        for record in filter(None, map(self._record, self._files.others)):
            pictures += self._pictures_of(record.digest)[:1]
        self._deep |= {one.key: one for one in pictures if one.reading.bulks}
        return choose_ranges((one.reading for one in pictures), len(found.files))

    def _ranged(self) -> str:
        """Return a digest of the listed pictures, and so of the ranges that they are read by."""
        return self._items.stored().rows.digest

    def _use_ranges(self, found: Scan, common: Ranges) -> bool:
        """Read deep images by these ranges from now on. Say whether they are new."""
        if is_new := common != self._layout.common:
            store_ranges(self._user, self._layout, common)
            self._items.use_ranges(common)
            self._load(found)
        return is_new

    def _stale(self) -> list[Stamp]:
        """List the files that need to be digested or modelled, in natural order."""
        stale = [
            stamp
            for stamp in self._files.others
            if stamp not in self._problems
            and not ((record := self._record(stamp)) and self._is_modelled(record.digest))
        ]
        return sorted(stale, key=lambda stamp: natural_key(stamp.path))

    def _model(self, found: Scan, progress: Progress) -> Iterator[int]:
        """Digest the files whose stamps have changed, and model each new content once."""
        stale = self._stale()
        self._busy += stale
        waiting: dict[str, list[FileRecord]] = {}  # files by the content being modelled
        asked: dict[Path, FileRecord] = {}
        unsaved: list[FileRecord] = []
        n_done = 0

        def requests() -> Iterator[IndexRequest]:
            nonlocal n_done
            for file in self._identified(stale, progress):
                if not isinstance(file, FileRecord):
                    self._note_problem(*file)
                    continue
                unsaved.append(file)
                self._records[file.stamp.path] = file
                if self._is_modelled(file.digest) and file.stamp.path not in found.with_headers:
                    n_done += 1
                    progress.report("Indexing", n_done, len(stale))
                elif file.digest in waiting:
                    waiting[file.digest].append(file)
                else:
                    path = self._root / file.stamp.path
                    waiting[file.digest], asked[path] = [file], file
                    yield IndexRequest(path, self._layout, self._representations)

        def publish(batch: list[Extraction]) -> None:
            sound = [one for one in batch if one.digest == asked[one.path].digest]
            for one in sound:
                if asked[one.path].stamp.path in found.with_headers:
                    self._index.keep_only(one.pictures)
            self._index.put_files(unsaved)
            unsaved.clear()
            new = self._user.files.add_strangers(asked[one.path] for one in sound)
            self._items.add(new, {one.digest: one.pictures for one in sound})

        progress.report("Indexing", 0, len(stale))
        try:
            with closing(self._features.extracting(requests(), progress, publish)) as results:
                for extracted in results:
                    files = waiting.pop(asked[extracted.path].digest)
                    self._accept(extracted, files)
                    n_done += len(files)
                    yield self.n_indexed
                    progress.report("Indexing", n_done, len(stale))
        finally:
            self._index.put_files(unsaved)

    def _identified(
        self, stamps: Sequence[Stamp], progress: Progress
    ) -> Iterator[FileRecord | tuple[Stamp, str]]:
        """Digest files, and look up what the index has of them. Small ones go in batches."""
        identify, cluster = partial(_identify, self._root), self._features.cluster
        for files in run_tasks(identify, _batches(stamps), progress, cluster=cluster):
            digests = [file.digest for file in files if isinstance(file, FileRecord)]
            found = self._index.pictures(self._layout, digests)
            self._pictures |= {d: found.get(d, []) for d in digests if d not in self._pictures}
            yield from files

    def _accept(self, extracted: Extraction, files: list[FileRecord]) -> None:
        """Count a content as modelled, or else note the problem of the files that had it."""
        if extracted.digest == files[0].digest:
            self._lacking -= {picture.key for picture in extracted.pictures}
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

    def _keep_scales(self, known: Mapping[int, KnownFile], matching: FileMatches) -> None:
        """Bind its pixel size to each file that was resized while that size stayed the same.

        An editor may keep the size that a file states, and the collection's is for all its files.
        """
        setting, anchors, assignments = self._layout.pixel_size, self._items.anchors, []
        before, listing = self._index.fact("pixel_size", setting), self._items.everything()
        for number, file in matching.files.items():
            old = known.get(number, file).digest
            if old == file.digest or listing.annotation(number, "").pixel_size:
                continue
            was, now = map(anchors.first_picture, (old, file.digest))
            if not (was and now and (size := was.reading.pixel_size or before)):
                continue
            found = size == (now.reading.pixel_size or setting) and anchors.edit(old, file.digest)
            if found and not math.isclose(abs(found.map.scale[1]), 1, rel_tol=0.005):
                anchors.keep([anchor := Anchor.of_picture(was)])
                value = with_anchor(format_length(size, 12), anchor)
                assignments.append(Assignment(number, "", "pixel size", value))
        self._user.labels.assign(assignments, EDITED)

    def _match(
        self, known: Mapping[int, KnownFile], found: Scan, progress: Progress
    ) -> FileMatches:
        """Match a scan. A file that cannot be used takes part only if its bytes are known."""
        digests = {file.digest for file in known.values()}
        records, bystanders = self._files.around(known)
        for record in filter(None, map(self._record, self._files.others)):
            if record.digest in digests or self._is_modelled(record.digest):
                records[record.stamp.path] = record
        paths = {stamp.path for stamp in self._files.others} | found.problems.keys()
        closed, is_empty = tuple(found.closed_folders), not found.files and not paths

        def unseen(file: KnownFile) -> Presence:
            if file.path.startswith(closed):
                return Presence(file.presence)
            # With no image at all, this may be the mount point of a missing drive.
            return Presence.UNREADABLE if file.path in paths or is_empty else Presence.GONE

        def look_alike(old: KnownFile, new: str) -> bool:
            progress.report("Comparing changed files")
            picture = self._items.anchors.first_picture(old.digest)
            has_size = self._layout.pixel_size or (picture and picture.reading.pixel_size)
            matters = bool(old.number in work or has_size)
            return self._items.anchors.edit(old.digest, new, may_be_cropped=matters) is not None

        work = self._user.files.with_work() if known else {}
        return match_to_past(known, records, unseen, work, look_alike, bystanders)
