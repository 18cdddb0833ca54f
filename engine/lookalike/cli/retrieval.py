"""The commands that measure how well a collection is searched."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lookalike
from lookalike.cli.options import AsJson, Bins, Folder, Rerank, Scheduler, Tiles, indexed
from lookalike.cli.output import show
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.tuning.options import TuneOptions
    from lookalike.validation.splits import Split

Validation, Queries, Retrieval = (
    typer.Option(metavar="PATTERN", help=f"Ids of the {role}, such as '*#0,0'. Repeatable.")
    for role in ("images that choose", "held-out queries", "images searched (default: the rest)")
)
_CURVES = (
    "dct, pca, wavelet, fastica, comon, or one that `representations` lists for tune. Repeatable "
    "(default: all)."
)
_METHODS = "best, or one that `representations` lists for search. Repeatable (default: all)."
_TUNING_FACTS = (
    "curves",
    "winner",
    "representation",
    "summary",
    "held_out_precision",
    "default_precision",
)
_EVIDENCE = ("held_out_map", "default_map", "verdict")
_NEXT_STEP = {True: "Search now uses it.", False: "Add --apply to search with it."}


def _split(
    validation: list[str] | None, queries: list[str] | None, retrieval: list[str] | None
) -> "Split | None":
    if not (validation or queries or retrieval):
        return None
    if not (validation and queries):
        raise LookalikeError("A split needs both --validation and --queries.")
    return lookalike.Split(validation=validation, queries=queries, retrieval=retrieval or ())


def tune(
    folder: Folder,
    recall: Annotated[float, typer.Option(metavar="R", help="Measure precision here.")] = 0.3,
    apply: Annotated[bool, typer.Option("--apply", help="Search with what it chooses.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Only undo the last --apply.")] = False,
    ranking: Annotated[
        bool, typer.Option("--ranking", help="Choose among best's options instead.")
    ] = False,
    transform: Annotated[list[str] | None, typer.Option(metavar="T", help=_CURVES)] = None,
    preset: Annotated[str, typer.Option(metavar="P", help="default or paper.")] = "default",
    patches: Annotated[int | None, typer.Option(metavar="N", help="For each image.")] = None,
    components: Annotated[int | None, typer.Option(metavar="N", help="In each mixture.")] = None,
    order: Annotated[str | None, typer.Option(metavar="O", help="frequency or variance.")] = None,
    wavelet: Annotated[str, typer.Option(metavar="W", help="A family of PyWavelets.")] = "db2",
    folds: Annotated[int | None, typer.Option(metavar="N", help="Validation sets.")] = None,
    validation: Annotated[list[str] | None, Validation] = None,
    queries: Annotated[list[str] | None, Queries] = None,
    retrieval: Annotated[list[str] | None, Retrieval] = None,
    max_items: Annotated[int | None, typer.Option(metavar="N", help="Sweep no more.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the split and of ICA.")] = 0,
    supervised: Annotated[
        bool, typer.Option("--supervised", help="Also learn from the labels.")
    ] = False,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Find the representation and dimension that suit a folder."""
    from lookalike.tuning.options import TuneOptions

    options = TuneOptions(  # made first, so that a mistake is found before any indexing
        recall=recall,
        transforms=transform or None,
        preset=preset,
        patches=patches,
        components=components,
        order=order,
        wavelet=wavelet,
        folds=folds,
        split=_split(validation, queries, retrieval),
        max_items=max_items,
        seed=seed,
        supervised=supervised,
    )
    if undo:
        if apply or ranking or options != TuneOptions():
            raise LookalikeError("--undo tunes nothing. Leave out the other flags.")
        _undo(folder, tiles, as_json)
        return
    if ranking:
        if options != TuneOptions(split=options.split, seed=seed):
            raise LookalikeError("--ranking takes only a split, --seed and --apply.")
        _tune_ranking(folder, tiles, scheduler, options, apply=apply, as_json=as_json)
        return
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        best = lookalike.tune(collection, progress=progress, **vars(options))
        if apply:
            collection.apply(best, progress=progress)
    point = {"transform": best.transform, "dimension": best.dimension, "precision": best.precision}
    width = max(map(len, best.curves))
    lines = [
        f"{n:{width}} {max(c):.1%} at d = {c.index(max(c)) + 1}" for n, c in best.curves.items()
    ]
    lines.append(f"Chosen: {best.representation}. Settings: {best.title}.")
    if best.transform in best.curves:
        lines.append(f"The mixtures have {best.precision:.1%} precision at {recall:.0%} recall.")
    lines.append(f"Held out: {best.held_out_precision:.1%}; default: {best.default_precision:.1%}.")
    if best.held_out_map is not None:
        lines.append(f"Best match's mAP: {best.held_out_map:.1%}; default: {best.default_map:.1%}.")
    facts = {name: getattr(best, name) for name in (*_TUNING_FACTS, *_EVIDENCE)}
    show(
        facts | {"best": point, "blend": asdict(best.blend), "applied": apply},
        [best.summary, *lines, best.verdict, _NEXT_STEP[apply]],
        as_json=as_json,
    )


def _tune_ranking(
    folder: Path,
    tiles: str | None,
    scheduler: str | None,
    options: "TuneOptions",
    *,
    apply: bool,
    as_json: bool,
) -> None:
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        best = lookalike.tune_ranking(
            collection, split=options.split, seed=options.seed, progress=progress
        )
        if apply:
            collection.apply(best, progress=progress)
    show(
        {
            "tried": [{**asdict(blend), "map": found} for blend, found in best.tried.items()],
            "best": asdict(best.blend),
            **{name: getattr(best, name) for name in _EVIDENCE},
            "applied": apply,
        },
        [
            *(f"{found:6.1%}  {blend.title}" for blend, found in best.tried.items()),
            f"Best: {best.blend.title}.",
            f"Held-out mAP: {best.held_out_map:.1%}; default: {best.default_map:.1%}.",
            best.verdict,
            _NEXT_STEP[apply],
        ],
        as_json=as_json,
    )


def _undo(folder: Folder, tiles: Tiles, as_json: bool) -> None:
    with indexed(folder, tiles) as (collection, progress):
        settings = collection.undo_apply(progress=progress)
    point = {"transform": settings.transform, "dimension": settings.dimension}
    show({"settings": point}, [f"Search uses {settings.title} again."], as_json=as_json)


def evaluate(
    folder: Folder,
    method: Annotated[list[str] | None, typer.Option(metavar="M", help=_METHODS)] = None,
    rerank: Rerank = None,
    bins: Bins = None,
    validation: Annotated[list[str] | None, Validation] = None,
    queries: Annotated[list[str] | None, Queries] = None,
    retrieval: Annotated[list[str] | None, Retrieval] = None,
    tiles: Tiles = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Measure each search method on a labelled folder."""
    from lookalike.search.methods import find_method

    for name in method or ():
        find_method(name).require_available()
    split = _split(validation, queries, retrieval)
    with indexed(folder, tiles, scheduler=scheduler) as (collection, progress):
        settings = lookalike.Query("", bins=bins).under(collection.settings)
        results = lookalike.evaluate(
            collection,
            methods=method,
            split=split,
            settings=settings,
            rerank=rerank,
            progress=progress,
        )
    show(
        {"methods": {name: asdict(result) for name, result in results.items()}},
        (
            f"{name:{max(map(len, results))}} mAP {r.map:.1%}, first hit right {r.top1:.1%}"
            for name, r in results.items()
        ),
        as_json=as_json,
    )
