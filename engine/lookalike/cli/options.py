"""Arguments that several commands share."""

import filecmp
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import lookalike
from lookalike.cli.output import printable, progress_bar
from lookalike.errors import LookalikeError
from lookalike.wording import counted

if TYPE_CHECKING:
    from lookalike.items.sources import Source


def _offer_its_vectors(context: typer.Context, folder: Path) -> Path:
    """Open a collection that has loaded vectors now, so that the options may name them."""
    if context.info_name in ("search", "tune", "evaluate", "recognise"):  # which check them first
        from lookalike.collection.stored_collections import has_vectors

        if has_vectors(folder):
            context.with_resource(lookalike.Collection.open(folder))
    return folder


Folder = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="A folder of images.", callback=_offer_its_vectors)
]
Tiles = Annotated[
    str | None,
    typer.Option(metavar="RxC", help="Cut every image into tiles. Remembered; 1x1 turns it off."),
]
Method = Annotated[
    str, typer.Option(metavar="M", help="best, or one that `representations` lists for this.")
]
Rerank = Annotated[
    bool | None,
    typer.Option(help="Re-rank among neighbours. Default: all methods but the papers'."),
]
Bins = Annotated[int | None, typer.Option(metavar="N", help="Bins of the histogram method.")]
Components = Annotated[int | None, typer.Option(metavar="K", help="Of a subspace (default: 50).")]
Ratio = Annotated[
    float | None,
    typer.Option(metavar="R", help="Instead, keep eigenvalues of this share of the largest."),
]
Report = Annotated[
    Path | None, typer.Option(metavar="HTML", help="Also write a report with thumbnails.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask scheduler.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def numbers(text: str, separator: str, count: int, usage: str) -> list[int]:
    """Parse `count` whole numbers. `separator` is a pattern, and `usage` goes in the error."""
    parts = [part.strip() for part in re.split(separator, text)]
    if len(parts) != count or not all(re.fullmatch(r"-?\d{1,9}", part) for part in parts):
        raise LookalikeError(f"Give {usage}, not {text!r}.")
    return [int(part) for part in parts]


def open_folder(folder: Path, tiles: str | None, **reading: Any) -> "lookalike.Collection":
    """Open a collection as it was last indexed. `reading` holds options of `Collection.open`."""
    if tiles is not None:
        reading["tiles"] = numbers(tiles, "[xX×]", 2, "--tiles as rows x columns, such as 3x3")
    return lookalike.Collection.open(folder, **reading)


@contextmanager
def indexed(
    folder: Path, tiles: str | None, *, quietly: bool = False, scheduler: str | None = None
) -> Iterator[tuple["lookalike.Collection", "lookalike.Progress"]]:
    """Open the folder, up to date; or as it was last indexed, if its drive is away."""
    from lookalike.collection.indexing.scan import is_away

    with (
        open_folder(folder, tiles) as collection,
        progress_bar() as progress,
        collection.on_cluster(scheduler, progress=progress),
    ):
        if not (is_away(collection.folder) and collection.listing):
            collection.update(progress=progress)
        if not quietly:
            tell_notices(collection)
        yield collection, progress


def tell_notices(collection: "lookalike.Collection") -> None:
    """Say on standard error what needs the user's attention."""
    from lookalike.collection.notes import set_aside_notes
    from lookalike.networks.installed import is_installed, problem

    found = [
        f"{other.folder} holds work on these pictures too. To bring it in, run: lookalike merge"
        for other in collection.other_stores
    ]
    if doubts := collection.doubts:
        files = counted(len({doubt.was for doubt in doubts}), "file")
        found.append(f"It is not clear where the work on {files} belongs. See: lookalike doubts")
    found += set_aside_notes(collection.set_aside)
    if is_installed("vision") and (reason := problem("vision")):
        found.append(reason)
    for notice in found:
        tell(notice)


def tell(notice: str) -> None:
    """Print a notice on standard error."""
    print(printable(notice, sys.stderr), file=sys.stderr)


def check_out(
    path: Path | None, *kinds: str, inputs: Iterable[Path] = (), folder: Path | None = None
) -> None:
    """Refuse a wrong extension, an image of the user's, or any file of theirs in a collection."""
    from lookalike.io.decode import is_image
    from lookalike.io.encode import check_output, is_own
    from lookalike.store.folders import all_stores
    from lookalike.writing import is_export

    if path is None:
        return
    is_theirs = isfile(path) and path.stat().st_size and is_image(path) and not is_own(path)
    check_output(path, [path] if is_theirs else inputs)
    if path.suffix.lower()[1:] not in kinds:
        raise LookalikeError(f"{path} must end in .{' or .'.join(kinds)}.")
    if isfile(path) and path.stat().st_size and not is_own(path) and not is_export(path):
        folders = [*all_stores().values(), *([folder.expanduser().resolve()] if folder else [])]
        if any(map(path.resolve().is_relative_to, folders)):
            raise LookalikeError(
                f"{path} is a file of yours in a collection's folder. Save under another name."
            )


def find_item(collection: "lookalike.Collection", name: str) -> "Source":
    """Find an image as `find_image` does, but return the item for a file in the collection."""
    found = find_image(collection, name)
    if not isinstance(found, Path) or collection.layout.n_tiles > 1:
        return found
    path = found.absolute().parent.resolve() / found.name
    if not path.is_relative_to(collection.folder):
        return found
    item = collection.listing.with_id(path.relative_to(collection.folder).as_posix())
    return item if item and not item.part else found


def find_image(collection: "lookalike.Collection", name: str) -> "Source":
    """Find the file of that name, or the item with that id. What could be either is an error."""
    listing, own = collection.listing_with_excluded, collection.folder / name
    item = listing.with_id(name) or listing.with_id(name.replace("\\", "/"))
    if isfile(name):
        if name in listing.inventory.paths and isfile(own) and not filecmp.cmp(name, own, False):
            raise LookalikeError(
                f"{name} could be {Path(name).absolute()} or {own}. Give one of these paths."
            )
        return Path(name)
    if item and (item.part or not item.is_excluded):
        return item
    if isfile(own):  # an image that was cut into tiles, or left out
        return own
    raise LookalikeError(f"{name} is neither a file nor the id of an item in {collection.folder}.")
