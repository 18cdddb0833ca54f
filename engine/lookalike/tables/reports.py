"""A report in one HTML file, which holds its own pictures and prints well."""

import base64
from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from lookalike.writing import note_export, writing

MOST_IN_A_PART = 300


class Bar(NamedTuple):
    """One bar of a section's chart."""

    name: str
    share: float
    words: str
    colour: str


class Figure(NamedTuple):
    """A picture, and the lines of its caption."""

    jpeg: bytes
    lines: Sequence[str]


class Section(NamedTuple):
    """A part of a report, under its own heading."""

    title: str
    note: str
    figures: Sequence[Figure]
    bars: Sequence[Bar] = ()


def _bars(bars: Sequence[Bar]) -> str:
    rows = "".join(
        f'<tr><th>{escape(bar.name)}<td>{escape(bar.words)}<td class="bar">'
        f'<div style="width: {bar.share:.2%}; background: {escape(bar.colour)}"></div>'
        for bar in bars
    )
    return f"<table>{rows}</table>" if bars else ""


def _figure(figure: Figure) -> str:
    data = base64.b64encode(figure.jpeg).decode("ascii")
    caption = "<br>".join(map(escape, filter(None, figure.lines)))
    picture = f'<img alt="" src="data:image/jpeg;base64,{data}">' if data else ""
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"


def write_report(
    path: Path,
    title: str,
    counts: Iterable[tuple[str, str]],
    sections: Iterable[Section],
    *,
    large: bool = False,
) -> None:
    """Write a table of counts, and then the sections. Every text is shown as it is."""
    style = files("lookalike_resources").joinpath("report.css").read_text("utf-8")
    rows = "".join(f"<tr><th>{escape(name)}<td>{escape(count)}" for name, count in counts)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f"<title>{escape(title)}</title><style>{style}</style>",
        '<body class="large">' if large else "",
        f"<h1>{escape(title)}</h1><p>Made by Lookalike on {date.today()}.<table>{rows}</table>",
        *(
            f"<section><h2>{escape(one.title)}</h2><p>{escape(one.note)}</p>"
            f"{_bars(one.bars)}{''.join(map(_figure, one.figures))}</section>"
            for one in sections
        ),
    ]
    with writing(path) as scratch:
        scratch.write_text("\n".join(parts), "utf-8", "backslashreplace")
    note_export(path)
