"""The commands that search. Heavy imports wait, so that help and mistakes are quick."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import (
    AsJson,
    Bins,
    Folder,
    Rerank,
    Scheduler,
    Tiles,
    check_out,
    find_image,
    find_item,
    indexed,
    numbers,
    tell,
)
from lookalike.cli.output import show
from lookalike.errors import LookalikeError

More, Less = (
    typer.Option(metavar="IMAGE", help=f"{word} like this. Repeatable.")
    for word in ("More", "Less")
)


def search(
    folder: Folder,
    query: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="An image file, or an item's id.")
    ] = None,
    words: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Describe what to find.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="How many results.")] = 20,
    method: Annotated[str | None, typer.Option(metavar="M", help="Default: best.")] = None,
    rerank: Rerank = None,
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Search for this part of the query.")
    ] = None,
    mask: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Or for the part where this is bright.")
    ] = None,
    more: Annotated[list[str] | None, More] = None,
    less: Annotated[list[str] | None, Less] = None,
    aspect: Annotated[
        str | None, typer.Option(metavar="A", help="both, texture or colour.")
    ] = None,
    ignore_lighting: Annotated[
        bool, typer.Option("--ignore-lighting", help="Ignore brightness and contrast.")
    ] = False,
    turns: Annotated[
        bool, typer.Option("--turns", help="Allow quarter turns and mirrors.")
    ] = False,
    scales: Annotated[bool, typer.Option("--scales", help="Allow other scales.")] = False,
    same_scale: Annotated[
        bool | None,
        typer.Option(help="Compare at one physical scale, where it is known. Default: yes."),
    ] = None,
    pixel_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The query's, such as 5nm.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="L", help="Only with this label.")] = None,
    within: Annotated[str | None, typer.Option(metavar="DIR", help="Only this sub-folder.")] = None,
    saved: Annotated[str | None, typer.Option(metavar="NAME", help="Run a saved search.")] = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Save this search.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Export to .csv, or a contact sheet to .png."),
    ] = None,
    bins: Bins = None,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """List the images in a folder that look most like the query."""
    from lookalike.collection.result_exports import export_results
    from lookalike.exporting import provenance, search_call, stamp
    from lookalike.io.decode import read_mask

    if (query is None) == (saved is None) and (saved is not None or not words):
        raise LookalikeError("Give a QUERY or --words, or else the name of a search after --saved.")
    if region is not None and mask is not None:
        raise LookalikeError("Give --region or --mask, not both.")
    inputs = map(Path, filter(None, [query, mask, *(more or ()), *(less or ())]))
    check_out(out, "csv", "png", inputs=inputs, folder=folder)
    given = {"method": method, "aspect": aspect, "label": label, "folder": within, "words": words}
    switches = {"ignore_lighting": ignore_lighting, "turns": turns, "scales": scales}
    options: dict[str, Any] = {name: v for name, v in (given | switches).items() if v}
    others = {"bins": bins, "rerank": rerank, "same_scale": same_scale, "pixel_size": pixel_size}
    options |= {name: value for name, value in others.items() if value is not None}
    if region is not None:
        options["region"] = tuple(
            numbers(region, ",", 4, "--region as X,Y,W,H, such as 10,20,64,64")
        )
    elif mask is not None:
        options["region"] = read_mask(mask)
    lookalike.Query("", **options)  # so that a mistake is found before any indexing
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        if within and (inner := Path(os.path.realpath(within))).is_relative_to(collection.folder):
            options["folder"] = inner.relative_to(collection.folder) if inner.exists() else within
        if saved is not None:
            asked = replace(collection.saved_search(saved), **options)
        else:
            asked = lookalike.Query(
                None if query is None else find_image(collection, query), **options
            )
        liked, disliked = ([find_item(collection, n) for n in each or ()] for each in (more, less))
        asked = replace(asked, more=[*asked.more, *liked], less=[*asked.less, *disliked])
        ranking = collection.rank(asked, progress)
        hits = ranking.hits(top)
        if out is not None:
            entries = [(hit.item, rank, hit.score) for rank, hit in enumerate(hits, 1)]
            export_results(collection, entries, out, out.suffix.lower()[1:])
            stamp(out, provenance(collection.settings, search_call(asked, top)))
        if save is not None and collection.save_search(save, asked):
            tell(f"The earlier search {save} was replaced. To bring it back, run: lookalike undo")
    listed = [{"id": h.item.id, "label": h.item.label, "score": h.score} for h in hits]
    lines = [f"{rank:3}  {hit.score:10.3f}  {hit.item.id}" for rank, hit in enumerate(hits, 1)]
    if not ranking.close:
        lines.append("Nothing here is close to the query.")
    show({"hits": listed, "close": ranking.close}, lines, as_json=as_json)


def searches(
    folder: Folder,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete this one.")] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """List a folder's saved searches."""
    with indexed(folder, tiles) as (collection, _):
        if delete is not None:
            if delete not in collection.saved_searches:
                raise LookalikeError(f"There is no saved search {delete!r}.")
            collection.delete_search(delete)
        names = collection.saved_searches
    show({"searches": names}, names, as_json=as_json)
