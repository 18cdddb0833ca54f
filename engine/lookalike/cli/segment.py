"""The command that segments a folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import AsJson, Folder, Report, Scheduler, Tiles, check_out, indexed
from lookalike.cli.output import show

_STROKES = "A folder of PNG files, named as the images are, or a saved set's name."
_RULE = "best, mpe (the paper's), or any other representation that can segment."
_AS_STORED = "Lay masks as their files store them, as ImageJ shows those, and not upright."
_ZERO = "The files are whole masks, in which 0 is a class too."
_TRUST = "Take stroke files that would be refused as doubtful."
_FORMAT = "Of the masks: png (grey levels), indexed (PNG with colours) or tiff."


def segment(
    folder: Folder,
    strokes: Annotated[str, typer.Option("--strokes", metavar="STROKES", help=_STROKES)],
    out: Annotated[
        Path | None, typer.Option("--out", metavar="OUT", help="A folder for masks.")
    ] = None,
    rule: Annotated[str | None, typer.Option(metavar="R", help=_RULE)] = None,
    format: Annotated[str, typer.Option(metavar="F", help=_FORMAT)] = "png",
    as_stored: Annotated[bool, typer.Option("--as-stored", help=_AS_STORED)] = False,
    zero_is_class: Annotated[bool, typer.Option("--zero-is-class", help=_ZERO)] = False,
    trust_strokes: Annotated[bool, typer.Option("--trust-strokes", help=_TRUST)] = False,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="CSV", help="Each class's measures.")
    ] = None,
    objects: Annotated[Path | None, typer.Option(metavar="CSV", help="Each object's size.")] = None,
    overlays: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the images under their outlines.")
    ] = None,
    report: Report = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep the strokes as a set, for the window.")
    ] = None,
    scheduler: Scheduler = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Learn classes from a few strokes, and measure them in every image."""
    check_out(csv, "csv")
    check_out(objects, "csv")
    check_out(report, "html", "htm")
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        given = collection.strokes.folder_meant(strokes) or strokes  # before a set takes its name
        checks: dict[str, Any] = {"zero_is_class": zero_is_class, "trust_strokes": trust_strokes}
        if save is not None:
            collection.save_strokes(save, given, progress=progress, **checks)
        found = lookalike.segment(
            collection,
            given,
            rule=rule,
            out=out,
            format=format,
            as_stored=as_stored,
            progress=progress,
            **checks,
        )
        for path, of_objects in ((csv, False), (objects, True)):
            if path is not None:
                found.save_table(path, objects=of_objects)
        if overlays is not None:
            found.save_overlays(overlays, progress=progress)
        if report is not None:
            found.save_report(report, progress=progress)
    result = {
        "images": [{"id": i.id, "shares": i.shares, "counts": i.counts} for i in found.images],
        "classes": found.classes,
        "problems": list(map(asdict, found.problems)),
        "summary": found.summary,
    }
    lines = [
        "  ".join([*(f"{name}: {share:6.1%}" for name, share in image.shares.items()), image.id])
        for image in found.images
    ]
    lines += [f"Left out {one.path}: {one.reason}." for one in found.problems]
    if out is not None and (note := found.orientation_note(as_stored)):
        lines.append(note)
    show(result, [*lines, found.summary], as_json=as_json)
