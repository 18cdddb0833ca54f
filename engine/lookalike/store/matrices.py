"""Packed matrices, kept as pages to which new rows only add. Any can be packed again."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.items.inventory import rows_among
from lookalike.jobs import Progress
from lookalike.paged import Page, PagedMatrix, write_page
from lookalike.store.array_files import delete, file_name, keep_newest
from lookalike.writing import writing

PAGE_ROWS = 16_384
_CHUNK = 256  # features in memory at a time, while a page is filled
_QUIET_ROWS = 4096  # fewer load too quickly to be worth a progress bar
_MOST_SMALL_PAGES, _MOST_MATRICES = 12, 20


class StoredMatrix:
    """One matrix, as far as it has been packed.

    Args:
        folder: Where all pages are.
        name: It says what the rows hold.
        keys: The sorted keys of the rows that are wanted.
        is_whole: Whether no other rows are wanted, so that pages of those can go.
    """

    def __init__(self, folder: Path, name: str, keys: Array, *, is_whole: bool) -> None:
        self._folder, self._prefix, self._keys = folder, file_name(name), keys
        self._pages: list[Page] = []
        self._places = np.full((2, len(keys)), -1, np.int32)
        found = sorted(_pages(folder.glob(f"{self._prefix}-*.rows")), key=lambda p: -len(p.keys))
        small = [page for page in found if len(page.keys) < PAGE_ROWS / 2]
        # The smallest pages are packed again as one, and so is what is left of a half-empty page.
        merged = small[_MOST_SMALL_PAGES // 2 :] if len(small) > _MOST_SMALL_PAGES else []
        for page in found:
            if page in merged or not self._add(page, len(page.keys) / 2 * is_whole):
                page.delete()

    def _add(self, page: Page, least: float = 0) -> bool:
        rows = rows_among(self._keys, page.keys)
        places = np.flatnonzero((rows >= 0) & (self._places[0, rows] < 0))
        if len(places) >= max(least, 1):
            self._places[0, rows[places]], self._places[1, rows[places]] = len(self._pages), places
            self._pages.append(page)
        return len(places) >= least

    @property
    def missing(self) -> Array:
        return np.flatnonzero(self._places[0] < 0)

    def completed(self, pack: Callable[[Array], Array], progress: Progress) -> PagedMatrix:
        """Pack the rows that are missing. If it is stopped, the finished pages are kept."""
        missing = self.missing
        for start in range(0, len(missing), PAGE_ROWS):
            rows, chunks = missing[start : start + PAGE_ROWS], []
            for done in range(0, len(rows), _CHUNK):
                if len(missing) > _QUIET_ROWS:
                    progress.report("Packing models", start + done, len(missing))
                chunks.append(pack(rows[done : done + _CHUNK]))
            self._add(self._saved(self._keys[rows], np.concatenate(chunks)))
        return PagedMatrix(self._pages, self._places, pack)

    def _saved(self, keys: Array, rows: Array) -> Page:
        path = self._folder / f"{self._prefix}-{secrets.token_hex(6)}.rows"
        with suppress(OSError, LookalikeError):  # with no room on the disk, it stays in memory
            self._folder.mkdir(exist_ok=True)
            with writing(path) as scratch:
                write_page(scratch, keys, rows)
            keep_newest(self._folder.glob("*.rows"), _MOST_MATRICES)
            return Page.read(path)
        return Page.in_memory(keys, rows)


def _pages(paths: Iterable[Path]) -> Iterable[Page]:
    for path in paths:
        try:
            yield Page.read(path)
        except (OSError, ValueError, SyntaxError):
            delete([path])
