"""Where Sample's pictures go, so that they are as large as the view's shape allows."""

from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt

from lookalike_gui.sample.card import MARGIN

_GAP = 8
# In lines of text: the least room for the thumbnails and the code's charts, and the most.
_SIDE_WIDTH, _FOOT_HEIGHT = (9.5, 16), (4.2, 13)
_THUMBNAIL = 4


def card_size(shape: QSize, room: QSize, caption: int) -> QSize:
    """Return the size of the largest card for a picture of this shape."""
    rim = QSize(2 * MARGIN, 2 * MARGIN + caption)
    inside = (room - rim).expandedTo(QSize(1, 1))
    return shape.scaled(inside, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)) + rim


def _cell(room: QSize, n_columns: int, n_rows: int) -> QSize:
    return QSize(room.width() // n_columns, room.height() // n_rows)


class Focus(NamedTuple):
    """The places around one sample."""

    pictures: list[QRect]
    thumbnails: list[list[QRect]]
    code_charts: QRect


def in_focus(
    room: QSize, shape: QSize, count: int, rows: list[tuple[QSize, int]], line: int
) -> Focus:
    """Place large pictures, and the thumbnails and the code's charts to their right or below them.

    Args:
        room: The size of the view.
        shape: Of the large pictures.
        count: How many of those there are.
        rows: The shape and the number of each row's thumbnails.
        line: The height of a line of text.
    """
    side, foot = QSize(int(_SIDE_WIDTH[0] * line), 0), QSize(0, int(_FOOT_HEIGHT[0] * line))
    ways = [
        (card_size(shape, _cell(room - kept, *grid), line), grid, kept is side)
        for kept in (side, foot)
        for grid in ((count, 1), (1, count))
    ]
    card, (n_columns, n_rows), at_side = max(ways, key=lambda way: way[0].width())
    width, height = card.width() * n_columns, card.height() * n_rows
    n_across = max(number for _, number in rows)
    if at_side:
        rest = QRect(0, 0, min(room.width() - width, _SIDE_WIDTH[1] * line) - _GAP, 0)
        rest.setHeight(max(height - line, room.height() * 3 // 4))
        corner = QPoint(
            (room.width() - width - rest.width() - _GAP) // 2, (room.height() - height) // 2
        )
        rest.moveTo(corner.x() + width + _GAP, min(corner.y(), room.height() - rest.height()))
        cell = QSize(rest.width() // n_across, _THUMBNAIL * line)
    else:
        rest = QRect(0, 0, max(width, room.width() * 3 // 4), 0)
        rest.setHeight(min(room.height() - height, _FOOT_HEIGHT[1] * line) - _GAP)
        corner = QPoint(
            (room.width() - width) // 2, (room.height() - height - rest.height() - _GAP) // 2
        )
        rest.moveTo((room.width() - rest.width()) // 2, corner.y() + height + _GAP)
        cell = QSize(rest.width() * 3 // 10 // n_across, rest.height() // len(rows))
    cell = cell.boundedTo(QSize(_THUMBNAIL * line, _THUMBNAIL * line))
    thumbnails, used = [], QRect(rest.topLeft(), QSize(0, 0))
    for row_shape, number in rows:
        small, top = card_size(row_shape, cell, 0), used.y() + used.height()
        thumbnails.append(
            [QRect(QPoint(rest.x() + n * small.width(), top), small) for n in range(number)]
        )
        used = used.united(thumbnails[-1][0]).united(thumbnails[-1][-1])
    taken = (0, used.height() + _GAP) if at_side else (used.width() + _GAP, 0)
    places = (divmod(index, n_columns) for index in range(count))
    pictures = [
        QRect(corner + QPoint(x * card.width(), y * card.height()), card) for y, x in places
    ]
    return Focus(pictures, thumbnails, rest.adjusted(*taken, 0, -MARGIN))


def in_rows(room: QSize, rows: list[tuple[QSize, int, bool]], line: int) -> list[list[QRect]]:
    """Place rows of cards. Each row has a shape, a number of cards, and maybe a heading above."""
    heading, n_across = line + MARGIN, max(number for _, number, _ in rows)
    headings = heading * sum(headed for _, _, headed in rows)
    cell = _cell(room - QSize(0, headings), n_across, len(rows))
    cards = [card_size(shape, cell, line) for shape, _, _ in rows]
    pitch = max(card.width() for card in cards)
    left = (room.width() - pitch * n_across) // 2
    top = (room.height() - headings - sum(card.height() for card in cards)) // 2
    placed = []
    for card, (_, number, headed) in zip(cards, rows, strict=True):
        top += heading * headed
        placed.append([QRect(QPoint(left + n * pitch, top), card) for n in range(number)])
        top += card.height()
    return placed
