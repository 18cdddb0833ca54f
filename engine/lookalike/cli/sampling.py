"""The command that draws a sample."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import AsJson, Components, Ratio, Tiles, check_out, find_image, indexed
from lookalike.cli.output import progress_bar, show
from lookalike.errors import LookalikeError


def sample(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="An image file, or an item's id.")],
    out: Annotated[Path, typer.Option(metavar="PNG", help="Where to save the sample.")],
    representation: Annotated[str, typer.Option(metavar="R", help="What to match.")] = "spectral",
    collection: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Images to learn from and judge by.")
    ] = None,
    components: Components = None,
    ratio: Ratio = None,
    sampler: Annotated[
        str | None, typer.Option(metavar="S", help="gibbs, langevin, quick or gradient.")
    ] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="The longer side, at most.")] = None,
    layer: Annotated[
        int | None, typer.Option(metavar="N", help="A network's, in place of Search's code.")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Switch off this family or scale.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Start from this, not from noise.")
    ] = None,
    frozen: Annotated[
        Path | None, typer.Option(metavar="MASK", help="Never change where this is bright.")
    ] = None,
    frozen_from: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="What the frozen pixels hold.")
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Cool over this many.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same sample.")] = 0,
    animation: Annotated[
        Path | None, typer.Option(metavar="GIF", help="Also save how it evolved.")
    ] = None,
    tiles: Tiles = None,
    as_json: AsJson = False,
) -> None:
    """Draw an image that a representation cannot tell from yours."""
    from lookalike.exporting import COLLECTION, Call, provenance, stamp
    from lookalike.io.encode import write_animation, write_png
    from lookalike.sampling.target import TargetOptions

    # Made first, so that a mistake is found before any indexing.
    target: dict[str, Any] = {
        "representation": representation,
        "components": components,
        "ratio": ratio,
        "sampler": sampler,
        "size": size,
        "layer": layer,
        "without": without or (),
    }
    TargetOptions(**target).require_available()
    if collection is None and tiles is not None:
        raise LookalikeError("--tiles cuts up a collection: give --collection too.")
    inputs = [Path(image), *filter(None, (start, frozen, frozen_from))]
    check_out(out, "png", inputs=inputs)
    check_out(animation, "gif", inputs=inputs)
    beginning = {"start": start, "frozen": frozen, "frozen_from": frozen_from}
    options: dict[str, Any] = target | beginning | {"steps": steps, "seed": seed}
    with ExitStack() as stack:
        opened = None
        if collection is None:
            progress = stack.enter_context(progress_bar())
        else:
            opened, progress = stack.enter_context(indexed(collection, tiles))
        source = find_image(opened, image) if opened else Path(image)
        drawn = lookalike.sample(source, collection=opened, **options, progress=progress)
        call = Call("lookalike.sample", source, collection=opened and COLLECTION, **options)
        record = provenance(opened.settings if opened else None, call)
    write_png(drawn.image, out)
    stamp(out, record)
    if animation is not None:
        write_animation(drawn.original, drawn.pictures, animation)
        stamp(animation, record)
    names = (
        "distance",
        "start_distance",
        "neighbour_distance",
        "matched",
        "original_rank",
        "variant",
        "sampler",
        "seconds",
    )
    show(
        {name: getattr(drawn, name) for name in names},
        [
            f"{'Matched' if drawn.matched else 'Not matched'}, by {drawn.sampler_title} in "
            f"{drawn.seconds:.1f} s. Saved as {out}.",
            f"Distance {drawn.distance:,.3f}, from {drawn.start_distance:,.3f}; "
            f"{drawn.target.neighbours} are {drawn.neighbour_distance:,.3f} apart.",
            *filter(None, [drawn.query_result, drawn.caveat]),
        ],
        as_json=as_json,
    )
