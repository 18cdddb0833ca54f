"""The commands that name images."""

from typing import Annotated

import typer

import lookalike
from lookalike.cli.options import (
    AsJson,
    Components,
    Folder,
    Ratio,
    Scheduler,
    Tiles,
    indexed,
    numbers,
)
from lookalike.cli.output import show

_METHODS = "best, svm, or one that `representations` lists for this. Repeatable (default: all)."
Size = Annotated[int, typer.Option(metavar="N", help="Reduce images to this longer side.")]


def recognise(
    folder: Folder,
    train: Annotated[int, typer.Option(metavar="N", help="Training images of each label.")] = 5,
    trials: Annotated[int | None, typer.Option(metavar="T", help="Default: 10.")] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="M", help=_METHODS)] = None,
    spacing: Annotated[str, typer.Option(metavar="S", help="random or even.")] = "random",
    shift: Annotated[str, typer.Option(metavar="X,Y", help="Shift the test images.")] = "0,0",
    angle: Annotated[float, typer.Option(metavar="DEGREES", help="Turn the test images.")] = 0,
    components: Components = None,
    ratio: Ratio = None,
    select_filters: Annotated[
        bool, typer.Option("--select-filters", help="Choose the 21 filters in each trial.")
    ] = False,
    size: Size = 256,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the splits and the bases.")] = 0,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well each representation names a labelled folder's images."""
    from lookalike.recognition.trials import RecogniseOptions

    right, down = numbers(shift, ",", 2, "--shift as X,Y, such as 2,0")
    options = RecogniseOptions(  # made first, so that a mistake is found before any indexing
        train=train,
        trials=trials,
        methods=method,
        spacing=spacing,
        shift=(right, down),
        angle=angle,
        components=components,
        ratio=ratio,
        select_filters=select_filters,
        size=size,
        seed=seed,
    )
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        results = lookalike.recognise(collection, progress=progress, **vars(options))
    keys = ("mean", "best", "worst", "top3", "rates", "filters")
    summary = results[options.names[0]].summary
    width = max(6, *map(len, results))
    show(
        {
            "methods": {
                name: {key: getattr(r, key) for key in keys} for name, r in results.items()
            },
            "summary": summary,
        },
        [
            summary,
            f"{'':{width}}{'mean':>8}{'best':>8}{'worst':>8}{'top 3':>8}",
            *(
                f"{n:{width}}{r.mean:8.1%}{r.best:8.1%}{r.worst:8.1%}{r.top3:8.1%}"
                for n, r in results.items()
            ),
        ],
        as_json=as_json,
    )


def filters(folder: Folder, size: Size = 256, tiles: Tiles = None, as_json: AsJson = False) -> None:
    """Choose the 21 filters that tell a folder's labels apart best."""
    from lookalike.recognition.trials import choose_filters

    with indexed(folder, tiles) as (collection, progress):
        names = choose_filters(collection, size, progress)
    show({"filters": names}, names, as_json=as_json)
