"""The commands that look after the user's work."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import (
    AsJson,
    Folder,
    Tiles,
    check_out,
    indexed,
    open_folder,
    tell_notices,
)
from lookalike.cli.output import show
from lookalike.errors import LookalikeError
from lookalike.wording import counted


def _entry(change: "lookalike.Change") -> dict[str, object]:
    edits = [edit._asdict() for edit in change.edits]
    return vars(change) | {"time": change.time.isoformat(), "edits": edits}


def _line(change: "lookalike.Change") -> str:
    when = f"{change.time:%Y-%m-%d %H:%M}"
    return f"{change.number:4}  {when}  {change.summary} ({change.source_and_state})"


def history(
    folder: Folder,
    last: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the newest.")] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """List the changes to a folder's labels and other work, newest first."""
    with open_folder(folder, tiles) as collection:
        changes = collection.history(last)
    lines = list(map(_line, changes)) or ["No label has been changed."]
    show({"changes": list(map(_entry, changes))}, lines, as_json=as_json)


def undo(
    folder: Folder,
    change: Annotated[
        int | None, typer.Argument(metavar="[CHANGE]", help="Its number. Default: the last.")
    ] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Revert one change, wherever no later change has replaced it."""
    with open_folder(folder, tiles) as collection:
        made = collection.undo(change)
    show({"change": _entry(made)}, [_line(made)], as_json=as_json)


Same, Different = (
    typer.Option(metavar="PATTERN", help=f"Files, or OLD=NEW pairs, that are {words}. Repeatable.")
    for words in ("the pictures that went", "other pictures")
)


def doubts(
    folder: Folder,
    same: Annotated[list[str] | None, Same] = None,
    different: Annotated[list[str] | None, Different] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """List, or settle, the files that may be pictures whose work is waiting."""
    with indexed(folder, tiles, quietly=True) as (collection, _):
        for is_same, patterns in ((True, same), (False, different)):
            for pattern in patterns or ():
                named = [
                    doubt
                    for doubt in collection.doubts
                    if pattern in (doubt.item.file, f"{doubt.was}={doubt.item.file}")
                    or fnmatchcase(doubt.item.file, pattern)
                ]
                if not named:
                    raise LookalikeError(f"No doubtful file matches {pattern}.")
                if is_same and len({doubt.item.file for doubt in named}) < len(named):
                    raise LookalikeError(f"{pattern} could be several files. Name one as OLD=NEW.")
                collection.settle(named, same=is_same)
        left = [{"file": d.item.file, "was": d.was, "label": d.label} for d in collection.doubts]
    lines = [f"{d['file']} may be the old {d['was']} ({d['label'] or 'no label'})" for d in left]
    advice = "Settle them with --same or --different." if left else "No file is in doubt."
    show({"doubts": left}, [*lines, advice], as_json=as_json)


def merge(
    folder: Folder,
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER]", help="Default: those that fit the folder.")
    ] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Bring in the labels, strokes, searches and runs kept for another copy of a folder."""
    with indexed(folder, tiles, quietly=True) as (collection, _):
        folders = [other] if other else [stored.folder for stored in collection.other_stores]
        changes = list(filter(None, map(collection.merge, folders)))
    lines = [f"Merged {one}." for one in folders] or ["No other collection fits this folder."]
    result = {"merged": list(map(str, folders)), "changes": list(map(_entry, changes))}
    show(result, [*lines, *map(_line, changes)], as_json=as_json)


def _file(kinds: str, words: str, *names: str) -> Any:
    return typer.Option(*names, metavar=kinds, help=words)


def project(
    folder: Folder,
    export: Annotated[Path | None, _file("FILE", "Write all the work to this file.")] = None,
    source: Annotated[Path | None, _file("FILE", "Merge in this file's work.", "--import")] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Export a folder's labels, strokes and other work as one file, or import such a file."""
    if (export is None) == (source is None):
        raise LookalikeError("Give --export FILE or --import FILE.")
    with indexed(folder, tiles, quietly=True) as (collection, progress):
        if source is None:
            collection.export_project(str(export))
            show({"exported": str(export)}, [f"Wrote {export}."], as_json=as_json)
        else:
            report = collection.import_project(source, progress=progress)
            tell_notices(collection)
            show(_facts(report), [report.summary], as_json=as_json)


def _facts(report: object) -> dict[str, object]:
    return {name: getattr(report, name) for name in ("matched", "unmatched", "notes", "change")}


def vectors(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What the vectors are called.")],
    load: Annotated[Path | None, _file("NPZ|CSV", "Keep this file's vectors by that name.")] = None,
    out: Annotated[Path | None, _file("NPZ|CSV", "Write any representation's vectors.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Remove loaded vectors.")] = False,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Load vectors that were made elsewhere, or write out a representation's."""
    from lookalike.exporting import Call, provenance, stamp
    from lookalike.tables.vector_files import write_vectors

    if [load is not None, out is not None, delete].count(True) != 1:
        raise LookalikeError("Give one of --load FILE, --out FILE and --delete.")
    check_out(out, "npz", "csv", folder=folder)
    with indexed(folder, tiles) as (collection, progress):
        if load is not None:
            report = collection.load_vectors(name, load)
            show(_facts(report), [report.summary], as_json=as_json)
        elif out is not None:
            found = collection.features(name, progress=progress)
            write_vectors(out, collection.listing.ids, found)
            stamp(out, provenance(collection.settings, Call("collection.features", name)))
            result = {"items": len(found), "dimension": found.shape[1]}
            show(result, [f"Wrote {counted(len(found), 'vector')} to {out}."], as_json=as_json)
        elif collection.delete_vectors(name):
            show({"deleted": name}, [f"Deleted the vectors {name}."], as_json=as_json)
        else:
            raise LookalikeError(f"No vectors called {name} are loaded.")
