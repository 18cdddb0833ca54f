"""The order of the Tab key, which Qt would take from the order in which controls were made."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def _in_layout(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if inner := item.layout():
            yield from _in_layout(inner)
        elif widget := item.widget():
            yield from controls_of(widget)


def controls_of(widget: QWidget) -> Iterator[QWidget]:
    """As they are read: panel by panel, and down each."""
    if isinstance(widget, QTabWidget | QSplitter):
        if isinstance(widget, QTabWidget):
            # As its bar's stand-in, it would send Tab back there from wherever it is in the order.
            widget.setFocusProxy(None)  # type: ignore[arg-type]
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            yield widget.tabBar()
        for page in filter(None, map(widget.widget, range(widget.count()))):
            yield from controls_of(page)
    elif isinstance(widget, QScrollArea) and (content := widget.widget()):
        yield from controls_of(content)
    elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
    elif layout := widget.layout():
        yield from _in_layout(layout)


def order_tabs(widget: QWidget) -> None:
    for first, second in pairwise(controls_of(widget)):
        QWidget.setTabOrder(first, second)
