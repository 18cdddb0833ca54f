"""Results on standard output, and progress on standard error."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TYPE_CHECKING, TextIO

import rich.progress
from rich.console import Console

from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike.jobs import Progress


def printable(text: str, stream: TextIO) -> str:
    """One line that the stream can take. A file name must not be able to steer the terminal."""
    visible = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return _encodable(visible, stream)


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def complain(message: str) -> None:
    """Say on standard error why a command failed, unless that is closed too."""
    with suppress(LookalikeError):
        _write(f"lookalike: {printable(message, io.StringIO())}\n", sys.stderr)


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None:
        raise LookalikeError("Cannot write the results: standard output is closed.")
    try:
        stream.write(_encodable(text, stream))
        stream.flush()
    except OSError as error:
        # Python would try what is left again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise LookalikeError(f"Cannot write the results: {error.strerror}.") from error


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Collect what is printed, and write it in one place, where a failure can be explained."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(sys.stderr or io.StringIO()):
            yield
    finally:
        if text := printed.getvalue():
            _write(text, sys.stdout)


def show(result: Mapping[str, object], lines: Iterable[str], *, as_json: bool) -> None:
    """Print a command's result as one JSON object, or else its lines for people."""
    if as_json:
        print(json.dumps(result, allow_nan=False))
    else:
        for line in lines:
            print(printable(line, sys.stdout))


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal. Elsewhere, a line as each stage begins."""
    from lookalike.jobs import Progress, Report

    console = Console(stderr=True)
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    stages: dict[str, rich.progress.TaskID] = {}

    def draw(report: Report) -> None:
        if report.stage not in stages:
            stages[report.stage] = bar.add_task(report.stage, total=None)
            if not console.is_terminal and report.total:
                print(f"{report.stage} ({report.total:,})", file=sys.stderr)
        bar.update(stages[report.stage], completed=report.done, total=report.total or None)

    progress = Progress(draw)
    try:
        with bar:
            yield progress
    except BaseException:
        progress.cancel()  # or the process would wait for the pool's tasks before it ends
        raise
