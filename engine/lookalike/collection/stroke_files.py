"""Folders of strokes or masks, whose files are named as the images are."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from lookalike.collection.scan import scan
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.encode import is_own
from lookalike.io.label_images import read_numbers
from lookalike.items.fields import Field
from lookalike.jobs import Progress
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
    """Leave out the strokes' own files, if their folder lies within the collection."""
    real = Path(os.path.realpath(folder))
    if not fields or not real.is_relative_to(root := fields[0].item.root):
        return list(fields)
    if real == root:
        raise LookalikeError(f"{folder} holds the images. Keep the strokes in another folder.")
    return [field for field in fields if not field.item.path.is_relative_to(real)]


def read_folder(
    folder: Path, fields: Sequence[Field], progress: Progress
) -> Iterator[tuple[Field, Array, str]]:
    """Yield each file's field, class numbers and name. A sub-folder may be left out of a name."""
    exact = {stem: field for field, stem in file_stems(fields).items()}
    named: dict[str, dict[Field, None]] = defaultdict(dict)
    for field in fields:
        for stem in map(_plain, _stems(field)):
            named[f"/{stem}"][field] = named[stem.rpartition("/")[2]][field] = None
    paths = [stamp.path for stamp in scan(folder, progress).files]
    if not (paths := sorted(path for path in paths if path.lower().endswith(_SUFFIXES))):
        raise LookalikeError(f"{folder} holds no PNG or TIFF files of strokes.")
    seen: dict[Field, str] = {}
    for done, path in enumerate(paths):
        progress.report("Reading strokes", done, len(paths))
        stem = path.rpartition(".")[0]
        found = (
            [exact[stem]]
            if stem in exact
            else list(named[f"/{_plain(stem)}"] or named[_plain(stem)])
        )
        if not found:
            raise LookalikeError(
                f"{folder / path} is named after no image in the collection. Rename or remove it."
            )
        if len(found) > 1:
            example = file_stems(fields)[found[0]]
            raise LookalikeError(
                f"{folder / path} could be for {found[0].id} or {found[1].id}. "
                f"Name it in full, such as {example}.png."
            )
        if (other := seen.setdefault(found[0], path)) != path:
            raise LookalikeError(f"{other} and {path} in {folder} are both for {found[0].id}.")
        yield found[0], read_numbers(folder / path), str(folder / path)


def output_paths(
    fields: Sequence[Field], folder: str | os.PathLike[str], suffix: str
) -> dict[Field, Path]:
    """Say where each field's picture goes, and refuse if that would harm a file of the user's."""
    root = Path(os.path.expanduser(folder))
    if os.path.exists(root) and not os.path.isdir(root):
        raise LookalikeError(f"{folder} is a file. Give a folder to write in.")
    paths = {field: root / f"{stem}{suffix}" for field, stem in file_stems(fields).items()}
    for parent in {path.parent for path in paths.values()}:
        if Path(os.path.realpath(parent)).is_relative_to(fields[0].item.root):
            raise LookalikeError(
                f"{parent} is in the collection, which is only read. Choose a folder outside it."
            )
    for path in paths.values():
        if os.path.lexists(path) and not is_own(path):
            raise LookalikeError(
                f"{path} is not a file that Lookalike made. Choose another folder."
            )
    return paths


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error
    with writing(path) as scratch:
        scratch.write_bytes(content)
