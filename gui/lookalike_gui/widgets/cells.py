"""One image in a grid: its cell, the words that describe it, and how it is drawn."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QIcon, QPainter, QPen, QPixmap

from lookalike.images import Array, Box
from lookalike.items import Item, Listing
from lookalike.search import Query
from lookalike_gui.contents import Subject, file_name
from lookalike_gui.theme import Theme
from lookalike_gui.widgets.pictures import CORNER_RADIUS, paint_box
from lookalike_gui.widgets.text import displayable

PADDING = 6
SMALL = 72
"""Thumbnails under this size have no caption and no buttons."""
_BUTTON = 24
_EXTENSION = re.compile(r"\.\w+(?=#|$)")
_SHADE = QColor(12, 14, 18, 190)


class CopyKind(StrEnum):
    EXACT = "Copy"
    SAME_LAYOUT = "Same layout"


class Cell(NamedTuple):
    """An item, and what a grid says of it."""

    item: Item
    rank: int | None = None
    score: float | None = None
    note: tuple[str, str] | None = None
    """What to write in place of the label and the score."""
    close: bool = False
    """Whether it is one of the look-alikes, which are set apart from the rest."""
    copy: CopyKind | None = None
    """What kind of copy of the query it is, if any."""
    title: str = ""
    """What to write in place of the file's name."""
    box: Box | None = None
    """Where the query's region was found in it."""


@dataclass(frozen=True, eq=False)
class Cells(Sequence[Cell]):
    """Cells for some of a listing's items, each made only when it is asked for."""

    items: Listing
    places: Array
    note: Callable[[int], tuple[str, str] | None] = lambda _: None
    """Of the item at a place."""

    @classmethod
    def of(cls, items: Listing) -> "Cells":
        return cls(items, np.arange(len(items)))

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, row: int) -> Cell: ...
    @overload
    def __getitem__(self, row: slice) -> "Cells": ...
    def __getitem__(self, row: int | slice) -> "Cell | Cells":
        if isinstance(row, slice):
            return replace(self, places=self.places[row])
        return Cell(self.items[place := int(self.places[row])], note=self.note(place))

    def only(self, passing: Array) -> "Cells":
        """Keep those that a mask of the listing marks."""
        return replace(self, places=self.places[passing[self.places]])


def rows_of(cells: Sequence[Cell], items: Iterable[Item]) -> list[int]:
    """Find the cells that show these pictures."""
    if isinstance(cells, Cells):
        places = [place for place in map(cells.items.place, items) if place is not None]
        return list(np.flatnonzero(np.isin(cells.places, places)).tolist())
    wanted = {item.identity for item in items}
    return [row for row, cell in enumerate(cells if wanted else ()) if cell.item.identity in wanted]


class ViewerRequest(NamedTuple):
    """What the viewer is asked to show."""

    pictures: Sequence[Cell | Subject]
    place: int = 0
    query: Query | None = None
    """What they are compared with: its image goes beside them, and the heat map answers it."""
    side_by_side: bool = False
    follow: Callable[[int], object] = lambda _: None
    """Told of the place that the user leaves on, if it is another."""


def format_score(score: float) -> str:
    digits = 0 if abs(score) >= 1000 else 1 if abs(score) >= 100 else 2 if abs(score) >= 1 else 3
    return f"{score:,.{digits}f}".replace("-", "−")


def format_size(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:,.1f} MB" if n_bytes >= 1e6 else f"{n_bytes / 1e3:.0f} kB"


def format_date(timestamp: float) -> str:
    with suppress(OSError, OverflowError, ValueError):  # a camera's clock may say anything
        return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"
    return "No date"


def describe_cell(cell: Cell) -> Iterator[str]:
    """Yield lines of text about its rank, label and size, and how it was read."""
    item, picture = cell.item, cell.item.picture
    if cell.score is not None:
        copy = f"; {cell.copy.lower()}" if cell.copy else ""
        yield f"Rank {cell.rank:,}, score {format_score(cell.score)}{copy}"
    yield (item.label or "No label") + (f", group {item.group}" if item.group else "")
    yield f"{picture.width:,} × {picture.height:,}, {'colour' if picture.colour else 'grey'}"
    yield from item.how_read


def describe_file(path: Path) -> list[str]:
    """List a file's size, date and path. It asks the drive, so call it in a job."""
    try:
        status = path.stat()
    except OSError:
        return [str(path), "The file is out of reach, so this is its thumbnail."]
    return [f"{format_size(status.st_size)}, changed {format_date(status.st_mtime)}", str(path)]


def caption_height(metrics: QFontMetrics) -> int:
    return 2 * metrics.height() + 4


class Tool(NamedTuple):
    """A button that appears on the cell under the pointer."""

    icon: str
    tip: str
    act: Callable[[Item], object]


def tool_area(cell: QRect, place: int) -> QRect:
    """Return where a cell's button lies, by its place from the top."""
    top = cell.top() + PADDING + 3 + place * (_BUTTON + 2)
    return QRect(cell.right() - PADDING - _BUTTON - 2, top, _BUTTON, _BUTTON)


class CellPainter:
    """Holds the theme's colours, which are too slow to look up for every cell."""

    def __init__(self, theme: Theme) -> None:
        roles = ("text", "muted", "selected", "hover", "accent", "on_accent", "border")
        self._colours = {role: theme.colour(role) for role in roles}
        self._icon: Callable[[str], QIcon] = cache(lambda name: theme.icon(name, "text"))

    def paint_ground(self, painter: QPainter, rect: QRect, selected: bool, focused: bool) -> None:
        painter.setPen(QPen(self._colours["accent"], 1.5) if focused else Qt.PenStyle.NoPen)
        painter.setBrush(self._colours["selected" if selected else "hover"])
        painter.drawRoundedRect(QRectF(rect).adjusted(1, 1, -1, -1), 9, 9)

    def paint_outline(self, painter: QPainter, rect: QRect) -> None:
        """Mark a selected cell that is too small to show its ground."""
        painter.setPen(QPen(self._colours["accent"], 3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(rect).adjusted(2, 2, -2, -2), 6, 6)

    def paint_divider(self, painter: QPainter, rect: QRect, below: bool, after: bool) -> None:
        """Draw a cell's share of the line under the close results."""
        edge = QRectF(rect).adjusted(0, 0, -1, -1)
        painter.setPen(QPen(self._colours["accent"], 2, c=Qt.PenCapStyle.FlatCap))
        if below:
            painter.drawLine(edge.bottomLeft(), edge.bottomRight() + QPointF(1, 0))
        if after:
            painter.drawLine(edge.topRight(), edge.bottomRight())

    def paint(
        self, painter: QPainter, rect: QRect, room: QSize, cell: Cell, pixmap: QPixmap | None
    ) -> None:
        """`room` is the space for the picture. The caption takes what the cell has under that."""
        side = room.width()
        padding = (rect.width() - side) // 2
        area = QRect(rect.topLeft() + QPoint(padding, padding), room)
        picture = area
        painter.setPen(Qt.PenStyle.NoPen)
        if pixmap is None:
            painter.setBrush(self._colours["border"])
            painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
        else:
            size = pixmap.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
            offset = QPoint((side - size.width()) // 2, room.height() - size.height())
            picture = QRect(area.topLeft() + offset, size)
            painter.drawPixmap(picture, pixmap)
            if cell.box is not None:
                paint_box(painter, QRectF(picture), cell.box)
                painter.setPen(Qt.PenStyle.NoPen)
        has_caption = rect.height() > room.height() + 2 * padding
        if cell.rank is not None and (has_caption or cell.copy):
            top = min(picture.top(), area.bottom() - painter.fontMetrics().height() - 8)
            self._paint_badge(painter, QPoint(picture.left() + 4, top + 4), cell)
        if has_caption:
            self._paint_caption(painter, area, cell)

    def _paint_badge(self, painter: QPainter, corner: QPoint, cell: Cell) -> None:
        metrics, text = painter.fontMetrics(), str(cell.copy or cell.rank)
        height = metrics.height() + 2
        badge = QRect(corner, QSize(max(metrics.horizontalAdvance(text) + 10, height), height))
        painter.setBrush(self._colours["accent"] if cell.close else _SHADE)
        painter.drawRoundedRect(badge, 4, 4)
        painter.setPen(self._colours["on_accent"] if cell.close else QColor("white"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_caption(self, painter: QPainter, area: QRect, cell: Cell) -> None:
        metrics, side = painter.fontMetrics(), area.width()
        first = area.bottom() + 5 + metrics.ascent()
        name = displayable(cell.title or file_name(cell.item))
        if not cell.title and metrics.horizontalAdvance(name) > side:
            name = _EXTENSION.sub("", name)  # what comes before it tells more files apart
        painter.setPen(self._colours["text"])
        painter.drawText(area.left(), first, _elided(metrics, name, side))
        painter.setPen(self._colours["muted"])
        score = "" if cell.score is None else format_score(cell.score)
        left, right = cell.note or (cell.item.label or "", score)
        second, free = first + metrics.height(), side - metrics.horizontalAdvance(right)
        painter.drawText(area.left() + free, second, right)
        painter.drawText(area.left(), second, _elided(metrics, displayable(left), free - 4))

    def paint_tool(self, painter: QPainter, area: QRect, tool: Tool) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._colours["hover"])
        painter.drawRoundedRect(area, CORNER_RADIUS, CORNER_RADIUS)
        self._icon(tool.icon).paint(painter, area.adjusted(3, 3, -3, -3))


def _elided(metrics: QFontMetrics, text: str, width: int) -> str:
    return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width)
