"""The commands that index and search. Heavy imports wait, so that help and mistakes are quick."""

from dataclasses import asdict
from typing import Annotated

import typer

from lookalike.cli.options import (
    AsJson,
    Bins,
    Folder,
    Tiles,
    find_image,
    indexed,
    numbers,
    open_folder,
    with_bins,
)
from lookalike.cli.output import progress_bar, show
from lookalike.errors import look_up


def demo(as_json: AsJson = False) -> None:
    """Make the demo collection, and print its folder."""
    from lookalike.collection.demo import make_demo

    with progress_bar() as progress:
        folder = str(make_demo(progress))
    show({"folder": folder}, [folder], as_json=as_json)


def index(folder: Folder, tiles: Tiles = None, as_json: AsJson = False) -> None:
    """Index what is new or changed in a folder."""
    with open_folder(folder, tiles) as collection, progress_bar() as progress:
        n_indexed = collection.update(progress=progress)
        n_items, problems = len(collection.items), collection.problems
    show(
        {"items": n_items, "indexed": n_indexed, "problems": [asdict(p) for p in problems]},
        [
            f"{n_items:,} items, {n_indexed:,} indexed in this run.",
            *(f"Skipped {problem.path}: {problem.reason}." for problem in problems),
        ],
        as_json=as_json,
    )


def search(
    folder: Folder,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="An image file, or an item's id.")],
    top: Annotated[int, typer.Option(metavar="K", min=1, help="How many results.")] = 20,
    method: Annotated[str, typer.Option(metavar="M", help="How to rank.")] = "best",
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Search for this part of the query.")
    ] = None,
    bins: Bins = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """List the images in a folder that look most like the query."""
    from lookalike.methods import METHODS

    look_up(METHODS, method, "search method")
    box = None
    if region is not None:
        x, y, width, height = numbers(region, ",", 4, "--region as X,Y,W,H, such as 10,20,64,64")
        box = (x, y, width, height)
    with indexed(folder, tiles) as (collection, progress):
        image, settings = find_image(collection, query), with_bins(collection, bins)
        collection.searcher(method, progress, settings)  # to show the progress of a first use
        hits = collection.search(image, top=top, method=method, region=box, settings=settings)
    show(
        {"hits": [{"id": h.item.id, "label": h.item.label, "score": h.score} for h in hits]},
        (f"{rank:3}  {hit.score:10.3f}  {hit.item.id}" for rank, hit in enumerate(hits, 1)),
        as_json=as_json,
    )
