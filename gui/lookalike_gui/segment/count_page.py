"""A point count: the user names the class at random points, which corrects the measured shares."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPen,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lookalike.images import more_contrast
from lookalike.jobs import Progress
from lookalike.segmentation import (
    ANSWERS,
    LEAST_POINTS,
    N_POINTS,
    MaskSource,
    RandomPoint,
    Segmentation,
    stored_segmentation,
)
from lookalike_gui.segment.classes import swatch
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, column, frame, heading, panel
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, Text, displayable

_REACH = 96  # working pixels on each side of a point
_ABOUT = (
    "Name the class under the cross at about a hundred random points. Each share is then "
    "corrected for the outlines' bias, and gets a 95% interval. Your answers never train."
)


class Question(NamedTuple):
    """The next point to be named, and what the answers so far give."""

    found: Segmentation
    point: RandomPoint
    n_answered: int
    surroundings: QImage
    place: QPointF
    """Where the point lies in those, in shares of their sides."""
    estimates: str


class CrossedPicture(Picture):
    """A part of an image, with a cross around one pixel."""

    place = QPointF(0.5, 0.5)
    """In shares of its sides."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = self.area()
        at = area.topLeft() + QPointF(self.place.x() * area.width(), self.place.y() * area.height())
        with QPainter(self) as painter:
            for colour, width in ((QColor("black"), 4), (QColor("#f0e442"), 2)):
                painter.setPen(QPen(colour, width))
                for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                    painter.drawLine(at + arm * 7, at + arm * 30)


class CountPage(Workspace):
    """It shows no outlines, so that they cannot sway an answer."""

    def __init__(self, state: State, sets: StrokeSetEditor) -> None:
        super().__init__()
        self._state, self._sets = state, sets
        self.point: RandomPoint | None = None
        """The one that is shown, until it is answered."""
        self._drawn: tuple[object, list[RandomPoint]] = None, []
        self.picture, self.classes = (
            CrossedPicture("The point to name", smooth=False),
            QListWidget(),
        )
        self.classes.setAccessibleName("The class at the point")
        self.title, self.estimates = Line(role="strong"), Text()
        self.view = Placeholder(frame(column(self.title, self.picture, margin=10), "canvas"))
        left = (
            heading("What is under the cross?"),
            self.classes,
            self.estimates,
            Text(_ABOUT, "muted"),
        )
        self.arrange(panel(*left, None), self.view)
        self.classes.setMaximumHeight(200)
        self.classes.itemClicked.connect(lambda item: self._answer(self.classes.row(item)))
        for place in range(9):
            QShortcut(QKeySequence(str(place + 1)), self, partial(self._answer, place))
        for signal in (sets.loaded, state.contrast_changed):
            signal.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()
        self.classes.setFocus(Qt.FocusReason.OtherFocusReason)

    def _answer(self, place: int) -> None:
        if (point := self.point) is not None and (item := self.classes.item(place)):
            self.point, number = None, item.data(Qt.ItemDataRole.UserRole)
            self._sets.change_options("the answer", ANSWERS, {point.key: number})

    def _points(self, found: Segmentation, count: int) -> list[RandomPoint]:
        """Return at least so many. They are kept, since drawing them reads their images' masks."""
        key, (old_key, points) = (found.store, found.classes, found.images), self._drawn
        if key != old_key or len(points) < count:
            self._drawn = key, (points := found.points(count + N_POINTS))
        return points

    def _follow(self) -> None:
        collection, strokes, contrast = self._state.collection, self._sets.now, self._state.contrast
        if collection is None or not self.isVisible():
            return

        def work(_: Progress) -> Iterator[Question | None]:
            found = stored_segmentation(collection, MaskSource.of_strokes(strokes))
            if found is None or found.is_stale or not found.images:
                yield None
                return
            points = self._points(found, len(strokes.options.get(ANSWERS, {})) + 1)
            point = points[min(len(pairs := found.answered(points)), len(points) - 1)]
            image = next(one for one in found.images if one.id == point.id).source.read()
            reach = round(_REACH * max(found.options["scale"], 1))
            at = np.subtract((point.row, point.column), (image.margin[0], image.margin[3]))
            top, left = (at - reach).clip(0).tolist()
            part = image.pixels[top : top + 2 * reach, left : left + 2 * reach]
            y, x = ((at - (top, left) + 0.5) / part.shape[:2]).tolist()
            estimates = found.corrected(pairs) if len(pairs) >= LEAST_POINTS else {}
            words = "\n".join(f"{name}: {estimate}" for name, estimate in estimates.items())
            picture = to_qimage(more_contrast(part, contrast))
            yield Question(found, point, len(pairs), picture, QPointF(x, y), words)

        self._state.jobs.start("point", work, self._take, on_error=self._refuse)

    def _refuse(self, message: str) -> None:
        self.point = None
        self.view.say("This point cannot be shown", message)

    def _take(self, shown: Question | None) -> None:
        self.classes.clear()
        if shown is None:
            self.point = None
            self.estimates.setText("")
            step = "Measure", partial(self._state.requests.show_workspace.emit, "Segment/Measure")
            self.view.say("Measure every image first", _ABOUT, step)
            return
        found, self.point, n_answered, image, self.picture.place, words = shown
        for place, (number, name) in enumerate(found.classes.items(), 1):
            item = QListWidgetItem(swatch(number), f"{place}   {displayable(name)}", self.classes)
            item.setData(Qt.ItemDataRole.UserRole, number)
        end = (
            f"of {N_POINTS}"
            if n_answered < N_POINTS
            else "(each further one narrows the intervals)"
        )
        self.title.setText(f"Point {n_answered + 1:,} {end}, in {self.point.id}")
        self.estimates.setText(words or f"Corrected shares appear after {LEAST_POINTS} points.")
        self.picture.set_image(image)
        self.view.show_content()
