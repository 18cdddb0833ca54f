"""Folders of strokes or masks, whose files are named as the images are."""

import math
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from lookalike.collection.indexing.scan import scan
from lookalike.collection.stroke_checks import (
    PaintSamples,
    refuse_other_pixels,
    refuse_whole_masks,
    sample_paint,
)
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.encode import is_own
from lookalike.io.label_images import (
    MASK_SUFFIXES,
    MAX_CLASSES,
    MAX_NUMBER,
    Provenance,
    Strokes,
    class_numbers,
    digest_of,
    encode_mask,
    read_numbers,
    read_provenance,
)
from lookalike.io.raster import as_stored, upright
from lookalike.items.fields import Field
from lookalike.jobs import Progress
from lookalike.tables.names import ImageNames
from lookalike.writing import cannot_write, writing

_SUFFIXES = (".png", ".tif", ".tiff")


def _plain(name: str) -> str:
    """Spell a name as any file system may have."""
    return unicodedata.normalize("NFC", name).casefold()


def _stems(field: Field) -> tuple[str, str]:
    """Name a field without its file's extension, and with it."""
    file, page = field.item.file, f".page{field.page + 1}" if field.has_pages else ""
    return file.removesuffix(PurePosixPath(file).suffix) + page, file + page


def file_stems(fields: Sequence[Field]) -> dict[Field, str]:
    """Name each field's mask, but for the extension. Namesakes keep their own extensions."""
    counts = Counter(_plain(stem) for field in fields for stem in set(_stems(field)))
    stems, taken = {}, Counter[str]()
    for field in fields:
        stem = _stems(field)[counts[_plain(_stems(field)[0])] > 1]
        taken[_plain(stem)] += 1
        stems[field] = f"{stem} ({count})" if (count := taken[_plain(stem)]) > 1 else stem
    return stems


def outside(fields: Sequence[Field], folder: Path) -> list[Field]:
    """Leave out the files of strokes or masks, if their folder lies within the collection."""
    real = Path(os.path.realpath(folder))
    if not fields or not real.is_relative_to(root := fields[0].item.root):
        return list(fields)
    if real == root:
        raise LookalikeError(f"{folder} holds the images. Keep the strokes in another folder.")
    return [field for field in fields if not field.item.path.is_relative_to(real)]


def _label_files(folder: Path, progress: Progress) -> list[str]:
    paths = (stamp.path for stamp in scan(folder, progress).files)
    return sorted(path for path in paths if path.lower().endswith(_SUFFIXES))


def match_files(folder: Path, fields: Sequence[Field], progress: Progress) -> dict[Field, Path]:
    """Find the field that each of a folder's files is named after, among excluded ones too."""
    if not fields or not (paths := _label_files(folder, progress)):
        raise LookalikeError(f"{folder} holds no PNG or TIFF files of class numbers.")
    stems, names = file_stems(fields), ImageNames([field.item for field in fields])
    exact, by_page = {stem: field for field, stem in stems.items()}, defaultdict(list)
    for field in fields:
        by_page[field.item.file, field.page + 1 if field.has_pages else 0].append(field)

    def named(stem: str) -> Iterator[Field]:
        readings = [(stem, 0)]
        if paged := re.fullmatch(r"(.+)\.page(\d+)", stem, re.IGNORECASE):
            readings.append((paged[1], int(paged[2])))
        for name, page in readings:
            for file, _ in names.named(name):
                yield from by_page[file, page]

    matched: dict[Field, Path] = {}
    for name in paths:
        path, stem = folder / name, name.rpartition(".")[0]
        if not (found := [exact[stem]] if stem in exact else list(dict.fromkeys(named(stem)))):
            raise LookalikeError(
                f"{path} is named after no image in the collection. Rename or remove it."
            )
        if len(found) > 1:
            raise LookalikeError(
                f"{path} could be for {found[0].id} or {found[1].id}. "
                f"Name it in full, such as {stems[found[0]]}.png."
            )
        if (other := matched.setdefault(found[0], path)) != path:
            raise LookalikeError(f"{other} and {path} are both for {found[0].id}.")
    return matched


class LabelImage(NamedTuple):
    """One field's upright class numbers, as a caller gave them."""

    field: Field
    numbers: Array
    name: str
    """What a message calls them."""
    is_bound: bool
    """Whether they are known to be for these pixels."""
    is_exported: bool = False
    """Whether they are a set's own strokes, unedited."""
    stamp: str = ""
    """The fingerprint of the picture that they were exported from."""

    @classmethod
    def of_array(cls, field: Field, array: Array) -> "LabelImage":
        name = f"The array for {field.id}"
        return cls(field, class_numbers(np.asarray(array), name), name, is_bound=True)

    def require_size(self) -> None:
        (height, width), own = self.numbers.shape, self.field
        if not own.fits((height, width)):
            raise LookalikeError(
                f"{self.name} is the wrong size: it is {width}x{height} pixels, and {own.id} is "
                f"{own.shape[1]}x{own.shape[0]}. Give it its image's own size."
            )


def read_folder(folder: Path, fields: Sequence[Field], progress: Progress) -> Iterator[LabelImage]:
    """Read the files of strokes or masks in a folder. `fields` include the excluded ones."""
    matched = match_files(folder, outside(fields, folder), progress)
    for done, (field, path) in enumerate(matched.items()):
        progress.report("Reading strokes", done, len(matched))
        if field.item.is_excluded:
            raise LookalikeError(
                f"{path} is for {field.id}, which is excluded. Restore it, or remove the file."
            )
        stored, facts = read_numbers(path), read_provenance(path)
        numbers = upright(stored, facts.orientation) if facts else stored
        if not field.fits(numbers.shape):  # some editors ignore the image's Orientation tag
            turned = upright(stored, field.read_orientation())
            numbers = turned if field.fits(turned.shape) else numbers
        is_bound = facts is not None and facts.content == field.content and not facts.stamp
        is_exported = bool(facts and facts.set_key and facts.digest == digest_of(stored))
        yield LabelImage(
            field, numbers, str(path), is_bound, is_exported, facts.stamp if facts else ""
        )


def checked_strokes(
    given: Iterable[LabelImage], zero_is_class: bool, is_trusted: bool
) -> tuple[dict[int, str], dict[Field, Strokes]]:
    """Pack some paint, and name its classes. Unless it is trusted, refuse what would mislead."""
    strokes, used = dict[Field, Strokes](), set[int]()
    foreign, unbound = list[PaintSamples](), list[PaintSamples]()
    for one in given:
        one.require_size()
        strokes[one.field] = packed = Strokes.of(one.numbers)
        if len(used := used | set(packed.counts)) + zero_is_class > MAX_CLASSES:
            raise LookalikeError(
                f"The strokes hold {len(used)} different values, and the limit is {MAX_CLASSES} "
                "classes. Paint with a hard brush, without anti-aliasing."
            )
        if packed.counts and not is_trusted and not (one.is_bound and one.is_exported):
            image = one.field.read()
            numbers = packed.dense(image.shape)
            if zero_is_class:
                numbers = np.where(numbers, numbers, np.int16(MAX_NUMBER + 1))
            samples = sample_paint(numbers, image, one.name)
            if not one.is_exported:
                foreign.append(samples)
            if not one.is_bound:
                unbound.append(samples)
    classes = {number: str(number) for number in sorted(used)}
    refuse_whole_masks(foreign)
    refuse_other_pixels(unbound)
    if zero_is_class:
        classes[zero := min(set(range(1, MAX_CLASSES + 1)) - used)] = "0"
        unpacked = ((field, one.dense(one.shape)) for field, one in strokes.items())
        strokes = {field: Strokes.of(np.where(one, one, zero)) for field, one in unpacked}
    return dict(sorted(classes.items())), strokes


def output_paths(
    fields: Sequence[Field], folder: str | os.PathLike[str], suffix: str
) -> dict[Field, Path]:
    """Say where each field's picture goes, and refuse a place within the collection."""
    root = Path(os.path.expanduser(folder))
    if os.path.exists(root) and not os.path.isdir(root):
        raise LookalikeError(f"{folder} is a file. Give a folder to write in.")
    paths = {field: root / f"{stem}{suffix}" for field, stem in file_stems(fields).items()}
    for parent in {path.parent for path in paths.values()}:
        if Path(os.path.realpath(parent)).is_relative_to(fields[0].item.root):
            raise LookalikeError(
                f"{parent} is in the collection, which is only read. Choose a folder outside it."
            )
    return paths


def require_replaceable(path: Path) -> None:
    if os.path.lexists(path) and not is_own(path):
        raise LookalikeError(f"{path} is not a file that Lookalike made. Choose another folder.")


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error
    with writing(path) as scratch:
        scratch.write_bytes(content)


def _is_unedited(path: Path, provenance: Provenance | None) -> bool:
    """Say whether a file holds what Lookalike wrote. One with no provenance must be a full mask."""
    try:
        numbers = read_numbers(path)
    except LookalikeError:
        return False
    if provenance:
        return provenance.digest == digest_of(numbers)
    sides = (len(np.trim_zeros(numbers.max(axis=axis))) for axis in (0, 1))  # within any margin
    return bool(np.count_nonzero(numbers) == math.prod(sides))


class ExportFolder:
    """A folder for masks, or for one set's strokes. It replaces only unedited files of that kind.

    Args:
        folder: It is made if need be. One that would lose anything is refused at once.
        fields: All that it may hold a file for.
        format: One of `MASK_SUFFIXES`.
        progress: Reports on the look at what is there.
        set_key: The key of the set whose strokes it is for, or nothing for masks.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        fields: Sequence[Field],
        format: str,
        progress: Progress,
        set_key: str = "",
    ) -> None:
        self._root, self._format, self._set_key = Path(os.path.expanduser(folder)), format, set_key
        self._paths = output_paths(fields, folder, MASK_SUFFIXES[format])
        self._earlier: dict[Path, Provenance] = {}
        for name in _label_files(self._root, progress) if self._root.is_dir() else ():
            if (found := read_provenance(self._root / name)) and _plain(found.name) == _plain(name):
                if found.set_key != set_key:
                    held = "the exported strokes of a set" if found.set_key else "masks"
                    raise LookalikeError(f"{folder} holds {held}. Choose another folder.")
                self._earlier[self._root / name] = found
        for path in filter(os.path.lexists, self._paths.values()):
            progress.check()
            if (found := read_provenance(path)) is None:
                require_replaceable(path)
            if (found.set_key if found else "") != set_key or not _is_unedited(path, found):
                raise LookalikeError(
                    f"{path} holds strokes or edits, which would be lost. Choose another folder."
                )

    def write(
        self,
        field: Field,
        numbers: Array,
        record: str,
        *,
        stamp: str = "",
        turned: bool = False,
        unfamiliar: bool = False,
    ) -> None:
        """Write a field's upright class numbers, with the record of how they were made.

        If `turned`, they lie as its file stores it.
        """
        orientation = field.read_orientation() if turned else 1
        path, stored = self._paths[field], np.ascontiguousarray(as_stored(numbers, orientation))
        name = path.relative_to(self._root).as_posix()
        facts = Provenance(
            name, field.content, digest_of(stored), self._set_key, stamp, orientation, unfamiliar
        )
        pixel = field.pixel_sides(numbers.shape) if field.item.pixel_size else None
        write_file(path, encode_mask(stored, self._format, pixel, facts, record))

    def remove_outdated(self, written: Sequence[Field]) -> None:
        """Remove what was written earlier under other names, or for strokes that are erased."""
        kept = {_plain(str(self._paths[field])): self._paths[field] for field in written}
        contents = {field.content for field in (self._paths if self._set_key else written)}
        for path, found in self._earlier.items():
            twin = kept.get(_plain(str(path)))  # the same file, where names ignore their case
            is_outdated = found.content in contents and not (twin and path.samefile(twin))
            if (
                is_outdated
                and path.suffix == MASK_SUFFIXES[self._format]
                and _is_unedited(path, found)
            ):
                try:
                    path.unlink()
                except OSError as error:
                    raise cannot_write(path, error) from error
