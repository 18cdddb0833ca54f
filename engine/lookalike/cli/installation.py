"""The commands about this installation: its models, its representations and its menu entry."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import lookalike
from lookalike.cli.options import AsJson
from lookalike.cli.output import progress_bar, show
from lookalike.errors import LookalikeError, look_up


def models(
    install: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Download vision or words. Repeatable.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FOLDER", help="Install from the makers' files here."),
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable.")] = None,
    add: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="NAME SOURCE", help="An ONNX file, or a name on Hugging Face."),
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="SIDE|H,W", help="The added one's.")] = None,
    mean: Annotated[str | None, typer.Option(metavar="R,G,B", help="From 0 to 1.")] = None,
    std: Annotated[str | None, typer.Option(metavar="R,G,B", help="From 0 to 1.")] = None,
    output: Annotated[str | None, typer.Option(metavar="NAME", help="Or an inner layer.")] = None,
    as_json: AsJson = False,
) -> None:
    """List, install or remove the pretrained models, or add one of your own."""
    from lookalike.networks import hardware_report
    from lookalike.networks.catalogue import MODELS, WEIGHTS, model_named

    for name in install or ():
        model_named(name)
    for name in remove or ():
        look_up({one.name: one for one in lookalike.models()}, name, "model")
    if add is None and (size or mean or std or output):
        raise LookalikeError("--size, --mean, --std and --output go with --add.")
    if source is not None and not install:
        n_bytes = os.path.isfile(weights := source / WEIGHTS) and weights.stat().st_size
        install = [name for name, one in MODELS.items() if n_bytes in {f.size for f in one.files}]
        if not install:
            raise LookalikeError(f"{source} holds no {WEIGHTS} of a model that Lookalike uses.")
    with progress_bar() as progress:
        for name in remove or ():
            lookalike.remove_model(name, progress)
        for name in install or ():
            lookalike.install_model(name, source, progress)
        if add is not None:
            given = {"size": size, "mean": mean, "std": std}
            numbers = {flag: _numbers(flag, text) for flag, text in given.items() if text}
            lookalike.add_model(*add, output=output, progress=progress, **numbers)
    found = lookalike.models()
    listed = [
        {
            "name": one.name,
            "title": one.model.title,
            "installed": one.installed,
            "disk_use": one.disk_use,
            "download_size": one.model.download_size,
            "problem": one.problem,
        }
        for one in found
    ]
    states = (one.problem or f"Installed; {one.disk_use / 1e6:.0f} MB." for one in found)
    lines = (f"{m.name:7} {m.model.title}. {state}" for m, state in zip(found, states, strict=True))
    hardware = hardware_report()
    show({"models": listed, "hardware": hardware}, [*lines, hardware], as_json=as_json)


def _numbers(flag: str, text: str) -> Any:
    """Read one number, or a list of several with commas between."""
    try:
        found = [(int if flag == "size" else float)(part) for part in text.split(",")]
    except ValueError:
        raise LookalikeError(f"Give --{flag} as numbers with commas between, not {text}.") from None
    return found[0] if len(found) == 1 else found


def representations(as_json: AsJson = False) -> None:
    """List the representations, and what each can be used for."""
    found = lookalike.list_representations()
    rows = [
        {"name": one.name, "title": one.title, "problem": one.problem, "uses": sorted(one.uses)}
        for one in found
    ]
    lines = (
        f"{one.name:12} {one.title:22} {one.problem or ', '.join(sorted(one.uses))}"
        for one in found
    )
    show({"representations": rows}, lines, as_json=as_json)


def menu(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add Lookalike to the system's applications menu, so that it starts with no terminal."""
    from lookalike.applications_menu import add_to_menu, remove_from_menu

    if remove:
        remove_from_menu()
        show({"entry": None}, ["Lookalike is not in the applications menu."], as_json=as_json)
    else:
        entry = str(add_to_menu())
        show({"entry": entry}, [f"Lookalike is in the applications menu: {entry}"], as_json=as_json)
