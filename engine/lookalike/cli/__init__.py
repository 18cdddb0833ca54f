"""The `lookalike` command."""

import sys
from collections.abc import Sequence

import typer

from lookalike.cli import collections, models, recognition, retrieval, sampling, search, work
from lookalike.cli.output import printable
from lookalike.errors import LookalikeError
from lookalike.plugins import load_plugins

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
        retrieval.tune,
        retrieval.evaluate,
        sampling.sample,
        recognition.recognise,
        recognition.suggest,
        recognition.filters,
        collections.items,
        collections.collections,
        collections.relink,
        collections.forget,
        work.history,
        work.undo,
        work.doubts,
        work.merge,
        models.models,
    )
}
for _command in COMMANDS.values():
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake is one line on standard error, and a non-zero status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    load_plugins()
    try:
        return app(arguments or ["--help"], prog_name="lookalike", standalone_mode=False) or 0
    except LookalikeError as error:
        message, status = str(error), 1
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See 'lookalike --help'.", 2
    print("lookalike:", printable(message, sys.stderr), file=sys.stderr)
    return status
