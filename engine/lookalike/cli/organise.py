"""The commands that work on a whole collection."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import lookalike
from lookalike.cli.options import (
    AsJson,
    Folder,
    Method,
    Report,
    Scheduler,
    Tiles,
    check_out,
    find_item,
    indexed,
)
from lookalike.cli.output import show
from lookalike.errors import LookalikeError

_N_NAMED = 3


def kinds(
    folder: Folder,
    count: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="Default: as many as it falls into.")
    ] = None,
    method: Method = "best",
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Group a folder's images by their look."""
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        found = lookalike.kinds(collection, count, method=method, progress=progress)
    lines = (f"{len(kind.items):6,}  such as {', '.join(kind.ids[:_N_NAMED])}" for kind in found)
    show({"kinds": [{"ids": kind.ids} for kind in found]}, lines, as_json=as_json)


def check(
    folder: Folder,
    method: Method = "best",
    report: Report = None,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """List a folder's copies, suspect labels, and images that do not belong."""
    from lookalike.organising import Copies, headline

    check_out(report, "html", "htm", folder=folder)
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        found = lookalike.check(collection, method=method, progress=progress)
        if report is not None:
            lookalike.report(collection, found, report)
    result = {
        "duplicates": [[item.id for item in one.items] for one in found.duplicates],
        "differences": [one.differences for one in found.duplicates],
        "similar": [[item.id for item in one.items] for one in found.similar],
        "suspect_labels": [
            {"id": one.item.id, "label": one.item.label, "suggested": one.suggested}
            for one in found.suspect_labels
        ],
        "outliers": [{"id": one.item.id, "score": one.score} for one in found.outliers],
    }
    lines = []
    for one in found.findings:
        notes = one.differences if isinstance(one, Copies) else [""] * len(one.items)
        pairs = zip(one.items, notes, strict=True)
        names = (f"{item.id} ({note})" if note else item.id for item, note in pairs)
        lines.append(f"{headline(one)}: {', '.join(names)}")
    show(result, lines or ["Nothing was found."], as_json=as_json)


def suggest(
    folder: Folder,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="[IMAGE or FOLDER]...", help="Default: its unlabelled images."),
    ] = None,
    method: Annotated[str, typer.Option(metavar="M", help="How to recognise.")] = "best",
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Also save them.")] = None,
    report: Report = None,
    accept: Annotated[
        float | None, typer.Option(metavar="C", help="Accept those with at least this confidence.")
    ] = None,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Suggest labels for images, learned from a folder's labelled ones."""
    from lookalike.exporting import COLLECTION, Call, provenance, stamp
    from lookalike.organising import suggestions
    from lookalike.tables.spreadsheets import write_csv

    suggestions.require_method(method)
    check_out(out, "csv", folder=folder)
    check_out(report, "html", "htm", folder=folder)
    if accept is not None and not 0 <= accept <= 1:
        raise LookalikeError(f"--accept is a fraction, such as 0.9 for 90%, not {accept:g}.")
    folders = [name for name in images or () if os.path.isdir(name)]
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        wanted = [name if name in folders else find_item(collection, name) for name in images or ()]
        found, problems = suggestions.suggest_and_list_problems(
            collection, wanted or None, method, progress
        )
        found = suggestions.unknowns_first(found) if folders else found
        if report is not None:
            lookalike.report(collection, found, report, problems=problems)
        sure = [s for s in found if accept is not None and s.confidence >= accept and not s.unknown]
        own = {s.image: s.label for s in sure if isinstance(s.image, lookalike.Item)}
        change = collection.accept_labels(own)
    n_accepted = len(change.edits) if change else 0
    if out is not None:
        write_csv(out, suggestions.suggestion_rows(found))
        call = Call("lookalike.suggest_labels", COLLECTION, method=method)
        stamp(out, provenance(collection.settings, call))
    listed = [
        {"id": s.name, "label": s.label, "confidence": s.confidence, "unknown": s.unknown}
        for s in found
    ]
    lines = []
    for one in found:
        label = f"unknown, nearest to {one.label}" if one.unknown else one.label
        lines.append(f"{one.confidence:4.0%}  {label}  {one.name}")
    lines += [f"Skipped {one.path}: {one.reason}." for one in problems]
    if accept is not None:
        lines.append(f"Accepted {n_accepted:,}; only unlabelled, known items can be.")
    result: dict[str, object] = {"suggestions": listed, "accepted": n_accepted}
    if folders:
        result["problems"] = list(map(asdict, problems))
    show(result, lines, as_json=as_json)


def inspect(
    folder: Folder,
    images: Annotated[list[str], typer.Argument(metavar="IMAGE or FOLDER...", help="New images.")],
    method: Annotated[str, typer.Option(metavar="M", help="Whose local features.")] = "best",
    false_alarms: Annotated[
        float, typer.Option(metavar="RATE", help="The share of good images that may be flagged.")
    ] = 0.05,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Also save the scores.")] = None,
    report: Report = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Find the defects in new images, against a folder of good ones."""
    from lookalike.exporting import COLLECTION, Call, provenance, stamp
    from lookalike.organising import inspection
    from lookalike.tables.spreadsheets import write_csv

    inspection.checked_options(method, false_alarms)
    check_out(out, "csv", folder=folder)
    check_out(report, "html", "htm", folder=folder)
    with indexed(folder, tiles) as (collection, progress):
        wanted = [name if os.path.isdir(name) else find_item(collection, name) for name in images]
        asked = collection, wanted, method, false_alarms, progress
        found, problems, _, threshold = inspection.inspect_and_list_problems(*asked)
        found = inspection.worst_first(found)
        if report is not None:
            lookalike.report(collection, found, report, problems=problems)
    if out is not None:
        write_csv(out, inspection.inspection_rows(found))
        call = Call("lookalike.inspect", COLLECTION, method=method, false_alarms=false_alarms)
        stamp(out, provenance(collection.settings, call))
    listed = [
        {"id": one.name, "score": one.score, "abnormal": one.abnormal, "boxes": one.boxes}
        for one in found
    ]
    lines = [f"{i.score:6.2f}  {'abnormal' if i.abnormal else 'good':8}  {i.name}" for i in found]
    lines += [f"Skipped {one.path}: {one.reason}." for one in problems]
    count = sum(one.abnormal for one in found)
    lines.append(f"{count:,} of {len(found):,} score over the threshold of {threshold:.2f}.")
    result = {"images": listed, "threshold": threshold, "problems": list(map(asdict, problems))}
    show(result, lines, as_json=as_json)


def exclude(
    folder: Folder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Items' ids.")] = None,
    back: Annotated[bool, typer.Option("--back", help="Bring them back instead.")] = False,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Leave images out of a collection, and list those that are. No file is touched."""
    with indexed(folder, tiles) as (collection, _):
        known = {item.id: item for item in (*collection.items, *collection.excluded)}
        names = [name if name in known else name.replace("\\", "/") for name in ids or ()]
        if missing := [name for name in names if name not in known]:
            raise LookalikeError(f"{missing[0]} is not the id of an item in {collection.folder}.")
        (collection.include if back else collection.exclude)([known[name] for name in names])
        excluded = [item.id for item in collection.excluded]
    show({"excluded": excluded}, excluded, as_json=as_json)


def copy(
    folder: Folder,
    to: Annotated[Path, typer.Argument(metavar="TO", help="A folder outside it.")],
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Copy a folder's images into a sub-folder for each label."""
    with indexed(folder, tiles) as (collection, progress):
        count = lookalike.copy_by_label(collection, to, progress=progress)
    show({"copied": count}, [f"Copied {count:,} files to {to}."], as_json=as_json)
