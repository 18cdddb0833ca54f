"""The command that puts Lookalike in the applications menu."""

from typing import Annotated

import typer

from lookalike.cli.options import AsJson
from lookalike.cli.output import show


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
