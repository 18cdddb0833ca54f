"""The command that segments a folder."""

import json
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
_OPTIONS = 'Options to lock, as --json gives them, such as {"smoothing": 0}.'
_FORMAT = "Of the masks: png (grey levels), indexed (PNG with colours) or tiff."


def _parsed(options: str) -> dict[str, Any]:
    try:
        return dict(json.loads(options))
    except (ValueError, TypeError) as error:
        raise lookalike.LookalikeError(
            f"--options must be a JSON object, not {options}."
        ) from error


def segment(
    folder: Folder,
    strokes: Annotated[
        str | None, typer.Option("--strokes", metavar="STROKES", help=_STROKES)
    ] = None,
    segmenter: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved one, in place of strokes.")
    ] = None,
    save_segmenter: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep it, for other folders.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="True masks to score against.")
    ] = None,
    options: Annotated[str | None, typer.Option(metavar="JSON", help=_OPTIONS)] = None,
    split: Annotated[bool | None, typer.Option(help="Part objects that touch.")] = None,
    fill_holes: Annotated[bool | None, typer.Option(help="Count holes as part of objects.")] = None,
    min_area: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="The least object's.")
    ] = None,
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
    check_out(csv, "csv", folder=folder)
    check_out(objects, "csv", folder=folder)
    check_out(report, "html", "htm", folder=folder)
    from lookalike.segmentation import estimates_in_words, scores_in_words

    locks = _parsed(options) if options else None
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        # A folder is settled on before a new set can take its name.
        given = strokes and (collection.strokes.folder_meant(strokes) or strokes)
        checks: dict[str, Any] = {"zero_is_class": zero_is_class, "trust_strokes": trust_strokes}
        if save is not None and given:
            collection.save_strokes(save, given, progress=progress, **checks)
        found = lookalike.segment(
            collection,
            given,
            segmenter=segmenter,
            rule=rule,
            options=locks,
            split=split,
            fill_holes=fill_holes,
            min_area=min_area,
            out=out,
            format=format,
            as_stored=as_stored,
            progress=progress,
            **checks,
        )
        if save_segmenter is not None:
            found.save_segmenter(save_segmenter)
        scores, checked = (
            found.score(truth, progress=progress) if truth else {},
            list(estimates_in_words(found)),
        )
        for path, of_objects in ((csv, False), (objects, True)):
            if path is not None:
                found.save_table(path, objects=of_objects)
        if overlays is not None:
            found.save_overlays(overlays, progress=progress)
        if report is not None:
            found.save_report(report, progress=progress)
    result = {
        "images": [
            {
                "id": i.id,
                "shares": i.shares,
                "counts": i.counts,
                "unfamiliar": i.unfamiliar,
                "thickness": i.thickness,
            }
            for i in found.images
        ],
        "classes": found.classes,
        "problems": list(map(asdict, found.problems)),
        "summary": found.summary,
        "options": found.options,
        "estimates": {name: one._asdict() for name, one in found.estimates.get(None, {}).items()},
        "truth": {name: one._asdict() for name, one in scores.items()},
    }
    lines = [
        "  ".join([*(f"{name}: {share:6.1%}" for name, share in image.shares.items()), image.id])
        for image in found.images
    ]
    lines += [f"{one.id} is unlike the painted images." for one in found.images if one.unfamiliar]
    lines += checked
    if scores:
        lines += scores_in_words(scores, all(one.item.pixel_size for one in found.images))
    lines += [f"Left out {one.path}: {one.reason}." for one in found.problems]
    if out is not None and (note := found.orientation_note(as_stored)):
        lines.append(note)
    show(result, [*lines, found.summary], as_json=as_json)
