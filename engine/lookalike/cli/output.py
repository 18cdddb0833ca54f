"""Results on standard output, and progress on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

import rich.progress
from rich.console import Console

if TYPE_CHECKING:
    from lookalike.jobs import Progress


def printable(text: str, stream: TextIO) -> str:
    """One line that the stream can take. A file name must not be able to steer the terminal."""
    visible = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    return visible.encode(encoding, "backslashreplace").decode(encoding)


def show(result: Mapping[str, object], lines: Iterable[str], *, as_json: bool) -> None:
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

    with bar:
        yield Progress(draw)
