"""The `lookalike` command."""

import faulthandler
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from lookalike import __version__
from lookalike.cli import (
    collections,
    installation,
    organise,
    recognition,
    retrieval,
    sampling,
    search,
    segment,
    work,
)
from lookalike.cli.output import complain, guarded_streams
from lookalike.errors import LookalikeError
from lookalike.home import open_log
from lookalike.plugins import load_plugins

_INTERRUPTED = 130

app = typer.Typer(
    help="Find the images in a folder that look like yours.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS = {
    command.__name__: command
    for command in (
        collections.demo,
        collections.index,
        search.search,
        search.searches,
        organise.kinds,
        organise.check,
        organise.inspect,
        organise.suggest,
        organise.exclude,
        organise.copy,
        segment.segment,
        retrieval.tune,
        retrieval.evaluate,
        sampling.sample,
        recognition.recognise,
        recognition.filters,
        collections.items,
        collections.collections,
        collections.relink,
        collections.forget,
        work.history,
        work.undo,
        work.doubts,
        work.merge,
        work.project,
        work.vectors,
        installation.models,
        installation.representations,
        installation.menu,
    )
}
for _command in COMMANDS.values():
    app.command()(_command)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print("lookalike", __version__)
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    if not faulthandler.is_enabled():
        open_log()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake is one line on standard error, and a non-zero status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with guarded_streams():
            load_plugins()
            status = app(arguments or ["--help"], prog_name="lookalike", standalone_mode=False)
    except LookalikeError as error:
        complain(str(error))
        return 1
    except typer.TyperException as error:
        complain(f"{error.format_message()} See 'lookalike --help'.")
        return 2
    except KeyboardInterrupt:  # outside a command; typer turns one inside it into the same status
        status = _INTERRUPTED
    if status == _INTERRUPTED:
        complain("Interrupted. What had finished is kept.")
    return status or 0
