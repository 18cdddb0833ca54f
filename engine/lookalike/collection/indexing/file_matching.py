"""Matching the files of a whole scan to their past. docs/work.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from lookalike.collection.indexing.scan import Scan, exposure
from lookalike.items.inventory import Inventory
from lookalike.items.layout import Layout
from lookalike.store.index import FileRecord, IndexStore, Stamp
from lookalike.store.known_files import FileMatches, KnownFile, KnownFiles, Presence

LookAlike = Callable[[KnownFile, str], bool]
_MOST_COMPARED = 64  # identical files; more are paired only by their inodes, or in order


@dataclass
class ScanChanges:
    """A scan's files, parted into those that are as they were and those that need a look."""

    unchanged: dict[str, int]
    """The number of each file that is listed and modelled as it is, by its path."""
    records: dict[str, FileRecord]
    """What the index holds of all other paths."""
    others: list[Stamp]
    """The scan's other files."""

    @classmethod
    def of(
        cls,
        found: Scan,
        listed: Inventory,
        index: IndexStore,
        layout: Layout,
        lacking: Collection[str],
    ) -> "ScanChanges":
        """`lacking` holds the keys of the pictures that have not all their features."""
        firsts, unmodelled = listed.take(listed.starts[:-1]), {k.partition("/")[0] for k in lacking}
        n_pages = firsts.facts["frames"] if layout.plane == "each" else 1
        firsts = firsts.take(np.diff(listed.starts) == n_pages * layout.n_tiles)
        (paths, keys, _), numbers = firsts.texts.tolist(), firsts.facts["number"].tolist()
        places, stamps = {path: place for place, path in enumerate(paths)}, set(found.files)
        unchanged, records = {}, {}
        for record in index.files():
            place, digest = places.get(path := record.stamp.path), record.digest
            is_listed = place is not None and keys[place].startswith(digest)
            if is_listed and record.stamp in stamps and digest not in unmodelled:
                unchanged[paths[places[path]]] = numbers[places[path]]
            else:
                records[path] = record
        return cls(unchanged, records, [s for s in found.files if s.path not in unchanged])

    def known(self, files: KnownFiles) -> dict[int, KnownFile]:
        """Fetch the files that have changed, and the unchanged ones that bear on their matching.

        Those are their copies, and the other halves of pairs of a raw file and a JPEG.
        """
        numbers = np.setdiff1d(files.numbers(), list(self.unchanged.values()), assume_unique=True)
        known = files.some(numbers.tolist(), [record.digest for record in self.records.values()])
        if shots := {own[0] for f in known.values() if f.presence and (own := exposure(f.path))}:
            halves = (n for p, n in self.unchanged.items() if _stem(p) in shots)
            known |= files.some(halves, [])
        return known

    def around(self, known: Mapping[int, KnownFile]) -> tuple[dict[str, FileRecord], Counter[str]]:
        """Make records of the unchanged among these files, and count all the others by folder."""
        among = [file for file in known.values() if self.unchanged.get(file.path) == file.number]
        records = {f.path: FileRecord(Stamp(f.path, 0, 0, 0), f.digest, f.inode) for f in among}
        return records, Counter(p.rpartition("/")[0] for p in self.unchanged if p not in records)


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _stem(path: str) -> str:
    return path.rpartition(".")[0].casefold()


def match_to_past(
    known: Mapping[int, KnownFile],
    found: Mapping[str, FileRecord],
    unseen: Callable[[KnownFile], Presence],
    work: Mapping[int, object],
    look_alike: LookAlike,
    bystanders: Counter[str],
) -> FileMatches:
    """Decide which found file each known one is now.

    Args:
        known: The files that were ever numbered, by their numbers, but for the bystanders.
        found: The scan's other files, by path.
        unseen: Says what to make of a known file that is none of them.
        work: What hangs on each known file that has any labels or marks.
        look_alike: Says whether the content of a digest is an edit of a known file's.
        bystanders: By folder, how many files stayed as they were and bear on no other.
    """
    matcher = _Matcher(known, found, work, bystanders)
    matcher.follow_contents([file for file in known.values() if file.presence])
    matcher.follow_contents([file for file in known.values() if not file.presence])
    matcher.follow_paths(look_alike)
    matching = matcher.finish(unseen)
    matcher.doubt_conversions(matching, look_alike)
    return matching


class _Matcher:
    """The steps of `match_to_past`, in which known files claim the paths that were found."""

    def __init__(
        self,
        known: Mapping[int, KnownFile],
        found: Mapping[str, FileRecord],
        work: Mapping[int, object],
        bystanders: Counter[str],
    ) -> None:
        self._known, self._found, self._work = known, found, work
        self._free = dict(found)  # those that no known file has claimed yet
        self._paths: dict[int, str] = {}  # where each known file is now
        self._heirs: dict[int, str] = {}
        self._doubts: list[tuple[int, str]] = []
        self._replaced: list[tuple[int, str]] = []
        self._moves = Counter({(f, f): n for f, n in bystanders.items()})  # between folders

    def _claim(self, file: KnownFile, path: str) -> None:
        self._paths[file.number] = path
        self._moves[_folder(file.path), _folder(path)] += 1
        del self._free[path]

    def follow_contents(self, files: Sequence[KnownFile]) -> None:
        """Give each file the path that has its bytes: its own if it can, or else a free one."""
        rivals: dict[str, tuple[list[KnownFile], list[str]]] = defaultdict(lambda: ([], []))
        for file in files:
            if (record := self._free.get(file.path)) and record.digest == file.digest:
                self._claim(file, file.path)
            else:
                rivals[file.digest][0].append(file)
        for path, record in sorted(self._free.items()):
            if record.digest in rivals:
                rivals[record.digest][1].append(path)
        # Files with no twin go first, since they show where their folders went.
        for twins, paths in sorted(rivals.values(), key=lambda pair: len(pair[0]) + len(pair[1])):
            self._pair(sorted(twins, key=lambda file: file.path), paths)

    def _pair(self, files: list[KnownFile], paths: list[str]) -> None:
        """Share out identical files' new paths. Where it matters and nothing tells, ask."""
        by_inode = {self._found[path].inode: path for path in paths}
        for file in files:
            if file.inode and (path := by_inode.pop(file.inode, "")):
                self._claim(file, path)
        files = [file for file in files if file.number not in self._paths]
        paths = [path for path in paths if path in self._free]
        while files and paths:
            # Those with work choose first, and if there are very many, among a few paths each.
            some = sorted(files, key=lambda file: file.number not in self._work)[:_MOST_COMPARED]
            hints = {(f, p): self._hint(f, p) for f in some for p in paths[:_MOST_COMPARED]}
            (file, path), hint = max(hints.items(), key=lambda entry: entry[1])
            tied = [other for other in some if hints[other, path] == hint]
            if any(self._work.get(one.number) != self._work.get(file.number) for one in tied):
                self._doubts += [(one.number, path) for one in tied if one.number in self._work]
            else:
                self._claim(file, path)
                files.remove(file)
            paths.remove(path)
            if len(paths) > _MOST_COMPARED and not any(one.number in self._work for one in some):
                for file, path in zip(files, paths, strict=False):
                    self._claim(file, path)
                return

    def _hint(self, file: KnownFile, path: str) -> tuple[int, bool]:
        """Say how many names at the end of its path a file keeps, and if others went there too."""
        pairs = zip(reversed(file.path.split("/")), reversed(path.split("/")), strict=False)
        shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        return len(shared), self._moves[_folder(file.path), _folder(path)] > 0

    def follow_paths(self, look_alike: LookAlike) -> None:
        """Decide about each path that holds new bytes, by looking at the pictures."""
        here = [file for file in self._known.values() if file.presence]
        for file in (file for file in here if file.path in self._free):
            has_moved = file.number in self._paths
            if has_moved and file.number not in self._work:
                continue
            is_alike = look_alike(file, self._free[file.path].digest)
            if has_moved and is_alike:
                self._heirs[file.number] = file.path
            elif has_moved:  # it is listed only if the old bytes go, as a backup's may
                self._doubts.append((file.number, file.path))
            elif is_alike:
                self._claim(file, file.path)
            else:
                self._replaced.append((file.number, file.path))
                if file.number in self._work:
                    self._doubts.append((file.number, file.path))

    def finish(self, unseen: Callable[[KnownFile], Presence]) -> FileMatches:
        """Number the unclaimed paths as new files, and list all that has changed."""
        new = {path: KnownFile.new(record) for path, record in self._free.items()}
        doubts = [(number, new[path].number) for number, path in self._doubts if path in new]
        replaced = [(number, new[path].number) for number, path in self._replaced]
        matching = FileMatches({file.number: file for file in new.values()}, doubts, replaced)
        for number, file in self._known.items():
            if path := self._paths.get(number):
                heir = new[self._heirs[number]].number if number in self._heirs else file.heir
                record = self._found[path]
                now = KnownFile(number, path, record.digest, Presence.HERE, record.inode, heir)
            else:
                is_gone = not file.presence or file.path in self._found
                now = file._replace(presence=Presence.GONE if is_gone else unseen(file))
            if now != file:
                matching.files[number] = now
        self._pass_between_raw_and_jpeg(matching)
        return matching

    def doubt_conversions(self, matching: FileMatches, look_alike: LookAlike) -> None:
        """Ask about each file with work that went as a look-alike came under another extension."""
        files = {**self._known, **matching.files}.values()
        changed = {path for path, record in self._found.items() if record.stamp.size}
        come = {_stem(f.path): f for f in files if f.presence and f.path in changed}
        for file in matching.files.values():
            if not file.presence and not file.heir and file.number in self._work:
                new = come.get(_stem(file.path))
                if new and new.path != file.path and look_alike(file, new.digest):
                    matching.doubts.append((file.number, new.number))

    def _pass_between_raw_and_jpeg(self, matching: FileMatches) -> None:
        """Make a JPEG the heir of the raw file that it now stands for, and the other way round."""
        gone = [
            (f, own)
            for f in matching.files.values()
            if not f.presence and (own := exposure(f.path))
        ]
        if not gone:
            return
        files = {**self._known, **matching.files}.values()
        here = {
            exposure(file.path): file.number for file in files if file.presence == Presence.HERE
        }
        for file, (name, is_raw) in gone:
            if heir := here.get((name, not is_raw)):
                matching.files[file.number] = file._replace(heir=heir)
