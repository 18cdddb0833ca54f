"""Telling the files that an update has to look at from those that are just as they were."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from lookalike.collection.scan import Scan, shot
from lookalike.items.inventory import Inventory
from lookalike.items.layout import Layout
from lookalike.store.files import Files, KnownFile
from lookalike.store.index import FileRecord, IndexStore, Stamp


@dataclass
class Sorting:
    settled: dict[str, int]
    """The number of each file that is unchanged, listed and modelled, by its path."""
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
    ) -> "Sorting":
        """`lacking` holds the keys of the pictures that have not all their features."""
        firsts, unmodelled = listed.take(listed.starts[:-1]), {k.partition("/")[0] for k in lacking}
        n_pages = firsts.facts["frames"] if layout.plane == "each" else 1
        firsts = firsts.take(
            (np.diff(listed.starts) == n_pages * layout.n_tiles) & firsts.is_checked
        )
        (paths, keys, _), numbers = firsts.texts.tolist(), firsts.facts["number"].tolist()
        places, stamps = {path: place for place, path in enumerate(paths)}, set(found.files)
        settled, records = {}, {}
        for record in index.files():
            place, digest = places.get(path := record.stamp.path), record.digest
            is_listed = place is not None and keys[place].startswith(digest)
            if is_listed and record.stamp in stamps and digest not in unmodelled:
                settled[paths[places[path]]] = numbers[places[path]]
            else:
                records[path] = record
        return cls(settled, records, [s for s in found.files if s.path not in settled])

    def known(self, files: Files) -> dict[int, KnownFile]:
        """Fetch the files that are not settled, and the settled ones that bear on their matching.

        Those are their copies, and the other halves of pairs of a raw file and a JPEG.
        """
        numbers = np.setdiff1d(files.numbers(), list(self.settled.values()), assume_unique=True)
        known = files.some(numbers.tolist(), [record.digest for record in self.records.values()])
        if shots := {own[0] for f in known.values() if f.presence and (own := shot(f.path))}:
            halves = (
                n for p, n in self.settled.items() if p.rpartition(".")[0].casefold() in shots
            )
            known |= files.some(halves, [])
        return known

    def around(self, known: Mapping[int, KnownFile]) -> tuple[dict[str, FileRecord], Counter[str]]:
        """Make records of the settled among these files, and count all the others by folder."""
        among = [file for file in known.values() if self.settled.get(file.path) == file.number]
        records = {f.path: FileRecord(Stamp(f.path, 0, 0, 0), f.digest, f.inode) for f in among}
        return records, Counter(p.rpartition("/")[0] for p in self.settled if p not in records)
