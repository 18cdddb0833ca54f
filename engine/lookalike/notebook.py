"""Studies' results as data frames, and as tables, plots and pictures in a notebook."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    import pandas

Rows: TypeAlias = Iterable[Sequence[object]]
"""The columns' names, and then each row's values."""

_MOST_ROWS, _PICTURE_SIDE = 40, 224
_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND, _MARGIN = 56, 12, 480, 280, 200, 44  # pixels
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"  # Okabe and Ito's
_DASHES = "none", "7 3", "2 2", "8 3 2 3", "12 4"


class Tabular:
    """A result that has rows. A subclass says what they are, and may show a figure instead."""

    def rows(self) -> Rows:
        raise NotImplementedError

    def to_frame(self) -> "pandas.DataFrame":
        """Return its rows as a pandas data frame."""
        try:
            import pandas
        except ImportError:
            raise LookalikeError("A data frame needs pandas. Run: pip install pandas") from None
        header, *rows = self.rows()
        return pandas.DataFrame(rows, columns=list(header))

    def _figure(self) -> str:
        """Return the HTML that a notebook shows."""
        return table_html(self.rows())

    def _repr_html_(self) -> str:
        # These classes stop a notebook from taking the dollars in a name for mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self._figure()}</div>'


def _text(value: object) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return escape(text.encode("utf-8", "backslashreplace").decode())


def paragraph_html(text: str) -> str:
    return f"<p>{_text(text)}</p>" if text else ""


def table_html(rows: Rows) -> str:
    """Show the first rows, and say how many more there are."""
    rest = iter(rows)
    head = "".join(f"<th>{_text(name)}</th>" for name in next(rest))
    body = "".join(
        f"<tr>{''.join(f'<td>{_text(value)}</td>' for value in row)}</tr>"
        for row in islice(rest, _MOST_ROWS)
    )
    n_more = sum(1 for _ in rest)
    more = paragraph_html(f"And {n_more:,} more, which to_frame() has." if n_more else "")
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def pictures_html(pictures: Mapping[str, ArrayLike | None]) -> str:
    """Show 8-bit pictures side by side, each over its caption. None is left out."""
    figures = []
    for caption, pixels in pictures.items():
        if pixels is not None:
            Image.fromarray(np.asarray(pixels)).save(png := io.BytesIO(), "PNG")
            figures.append(
                '<figure style="display: inline-block; margin: 4px">'
                f'<img alt="{_text(caption)}" width="{_PICTURE_SIDE}" '
                f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
                f"<figcaption>{_text(caption)}</figcaption></figure>"
            )
    return "".join(figures)


def hull_html(curves: Mapping[str, Sequence[float]], hull: tuple[ArrayLike, ArrayLike]) -> str:
    """Plot precisions at dimensions 1, 2, ... under the corners of their hull."""
    last = max(2, *map(len, curves.values()))
    low = min(np.floor(10 * min(map(min, curves.values()))) / 10, 0.9)

    def across(dimensions: ArrayLike) -> list[float]:
        return list(np.interp(np.asarray(dimensions, float), (1, last), (_LEFT, _LEFT + _WIDTH)))

    def down(precisions: ArrayLike) -> list[float]:
        return list(np.interp(np.asarray(precisions, float), (low, 1), (_TOP + _HEIGHT, _TOP)))

    def line(xs: Iterable[float], ys: Iterable[float], pen: str) -> str:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        return f'<polyline points="{points}" fill="none" {pen}/>'

    def label(x: float, y: float, text: object, anchor: str) -> str:
        return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{_text(text)}</text>'

    right, bottom, parts = _LEFT + _WIDTH, _TOP + _HEIGHT, []
    for level, y in zip(levels := np.arange(round(10 * low), 11), down(levels / 10), strict=True):
        parts.append(line((_LEFT, right), (y, y), 'stroke="#e3e5e8"'))
        parts.append(label(_LEFT - 8, y, f"{level / 10:.0%}", "end"))
    for tick, x in zip(ticks := [1, *range(8, last + 1, 8)], across(ticks), strict=True):
        parts.append(label(x, bottom + 12, tick, "middle"))
    parts.append(label(_LEFT + _WIDTH / 2, bottom + 32, "Precision against dimension", "middle"))
    lines = [("Hull", *hull, 'stroke="#b9bdc4" stroke-width="6"')]
    for place, (name, values) in enumerate(curves.items()):
        colour, dashes = _COLOURS[place % len(_COLOURS)], _DASHES[place % len(_DASHES)]
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        lines.append((name, range(1, len(values) + 1), values, pen))
    for place, (name, dimensions, precisions, pen) in enumerate(lines):
        y = _TOP + 8 + 18 * place
        parts.append(line(across(dimensions), down(precisions), pen))
        parts += [line((right + 16, right + 44), (y, y), pen), label(right + 50, y, name, "start")]
    width, height = right + _LEGEND, max(bottom + _MARGIN, _TOP + 18 * len(lines))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        'font-family="sans-serif" font-size="12" fill="#1b1f27">'
        f'<rect width="{width}" height="{height}" fill="white"/>{"".join(parts)}</svg>'
    )
