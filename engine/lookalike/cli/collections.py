"""The commands that make and look after collections."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import (
    AsJson,
    Folder,
    Scheduler,
    Tiles,
    check_out,
    indexed,
    numbers,
    open_folder,
    tell_notices,
)
from lookalike.cli.output import progress_bar, show
from lookalike.errors import LookalikeError
from lookalike.lengths import format_length


def demo(as_json: AsJson = False) -> None:
    """Make the demo collection, and print its folder."""
    from lookalike.collection.demo import make_demo

    with progress_bar() as progress:
        folder = str(make_demo(progress))
    show({"folder": folder}, [folder], as_json=as_json)


def _intensity(text: str | None) -> str | tuple[float, ...] | None:
    try:
        return text and tuple(map(float, text.split(",")))
    except ValueError:
        return text and text.strip().lower()


def _column(of: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The heading or number of the column of {of}.")


def _word(text: str | None) -> str | int | None:
    word = text and text.strip().lower()
    return int(word) if word and word.isdecimal() and len(word) < 10 else word


def index(
    folder: Folder,
    tiles: Tiles = None,
    native: Annotated[
        bool | None, typer.Option("--native/--no-native", help="Do not reduce images. Remembered.")
    ] = None,
    margin: Annotated[
        str | None,
        typer.Option(metavar="T,R,B,L", help="Pixels to crop off each side. Remembered."),
    ] = None,
    intensity: Annotated[
        str | None, typer.Option(metavar="RANGE", help="auto, stretch or LOW,HIGH. Remembered.")
    ] = None,
    plane: Annotated[
        str | None,
        typer.Option(
            metavar="RULE", help="Of stacks: auto, first, sharpest, max, mean or each. Remembered."
        ),
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="N", help="all, or one, counted from 1. Remembered.")
    ] = None,
    alpha: Annotated[
        str | None, typer.Option(metavar="RULE", help="auto, ignore or transparency. Remembered.")
    ] = None,
    pixel_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Of files that state none, as 5nm; or none. Remembered."),
    ] = None,
    folder_labels: Annotated[
        bool | None, typer.Option(help="Whether sub-folders' names are labels. Remembered.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Load labels from a CSV or a workbook.")
    ] = None,
    file_column: Annotated[str | None, _column("file names")] = None,
    label_column: Annotated[str | None, _column("labels; 0 is none")] = None,
    group_column: Annotated[str | None, _column("groups; 0 is none")] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the label file, such as Windows-1251.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet that has the labels.")
    ] = None,
    scheduler: Scheduler = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Compute everything again. Your work is left alone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Index what is new or changed in a folder."""
    from lookalike.networks.installed import is_installed, problem

    choices = {
        "file_column": file_column,
        "label_column": label_column,
        "group_column": group_column,
        "encoding": encoding,
        "sheet": sheet,
    }
    if labels is None and (given := [name for name in choices if choices[name] is not None]):
        raise LookalikeError(f"--{given[0].replace('_', '-')} describes a file. Add --labels FILE.")
    usage = "--margin as top,right,bottom,left, such as 0,0,80,0"
    sides = None if margin is None else numbers(margin, ",", 4, usage)
    reading: dict[str, Any] = {
        "native": native,
        "margin": sides,
        "intensity": _intensity(intensity),
        "plane": _word(plane),
        "channel": _word(channel),
        "alpha": _word(alpha),
        "pixel_size": pixel_size,
        "folder_labels": folder_labels,
    }
    with open_folder(folder, tiles, **reading) as collection, progress_bar() as progress:
        n_indexed = collection.update(progress=progress, scheduler=scheduler, rebuild=rebuild)
        report = None if labels is None else collection.load_labels(labels, **choices)
        n_items, problems = len(collection.listing), collection.problems
        passed_over, notes = collection.passed_over, collection.notes
        tell_notices(collection)
    result = {"items": n_items, "indexed": n_indexed, "problems": [asdict(p) for p in problems]}
    result |= {"passed_over": passed_over, "notes": notes}
    others = ", ".join(f"{n:,} {kind or 'with no extension'}" for kind, n in passed_over.items())
    loaded = {name: getattr(report, name, None) for name in ("matched", "unmatched", "notes")}
    show(
        result | ({"labels": loaded} if report else {}),
        [
            f"{n_items:,} items, {n_indexed:,} indexed in this run.",
            *(f"Skipped {one.path}: {one.reason}." for one in problems),
            *([f"Passed over, as they are no images: {others}."] if others else []),
            *notes,
            *([report.summary] if report else []),
            *([] if is_installed("vision") else [str(problem("vision"))]),
        ],
        as_json=as_json,
    )


def items(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Also save them.")] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """List a folder's items, with their labels, groups and pixel sizes."""
    from lookalike.exporting import Expression, provenance, stamp
    from lookalike.tables.spreadsheets import label_rows, write_csv

    check_out(out, "csv", folder=folder)
    with indexed(folder, tiles) as (collection, _):
        found, origins = collection.items, collection.label_origins()
    if out is not None:
        write_csv(out, label_rows(found, origins))
        stamp(out, provenance(None, Expression("collection.items")))
    listed = [
        {key: getattr(i, key) for key in ("id", "label", "group", "pixel_size")} for i in found
    ]
    sizes = (format_length(item.pixel_size) if item.pixel_size else None for item in found)
    lines = (
        "  ".join(filter(None, (item.id, item.label, item.group, size)))
        for item, size in zip(found, sizes, strict=True)
    )
    show({"items": listed}, lines, as_json=as_json)


def collections(as_json: AsJson = False) -> None:
    """List the collections that Lookalike keeps data for, with their disk use."""
    found = lookalike.collections()
    show(
        {"collections": [{"folder": str(c.folder), "disk_use": c.disk_use} for c in found]},
        (f"{c.disk_use / 1e6:10,.1f} MB  {c.folder}" for c in found),
        as_json=as_json,
    )


def forget(
    folder: Folder,
    yes: Annotated[bool, typer.Option("--yes", help="Your labels and strokes too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete what Lookalike keeps of a collection. Its images are not touched."""
    from lookalike.collection.stored_collections import holds_work

    if not yes and holds_work(folder):
        raise LookalikeError(
            f"{folder} may have labels, strokes, searches or runs. Add --yes to delete them."
        )
    lookalike.forget(folder)
    show({"forgotten": str(folder)}, [f"Forgot {folder}."], as_json=as_json)


def relink(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="Where the folder was.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where it is now.")],
    as_json: AsJson = False,
) -> None:
    """Say where a collection's folder has moved to."""
    lookalike.relink(old, new)
    show({"folder": str(new)}, [f"The collection is now at {new}."], as_json=as_json)
