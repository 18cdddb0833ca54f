"""Relevance feedback: the examples marked more or less, as pictures that a click takes back."""

from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from lookalike.items import Source
from lookalike.jobs import Progress
from lookalike_gui.contents import Subject
from lookalike_gui.search.query_editor import QueryEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, heading, row
from lookalike_gui.widgets.pictures import load_picture
from lookalike_gui.widgets.text import Text, displayable, plain_tip

_SIDE, _ACROSS = 32, 5


class FeedbackMarks(QWidget):
    """The current image's marks, each as a small button."""

    def __init__(self, state: State, editor: QueryEditor) -> None:
        super().__init__()
        self._state, self._editor = state, editor
        self.chips: list[QToolButton] = []
        self._shown: list[list[int]] = []
        self._grids = [QGridLayout(), QGridLayout()]
        self._titles = [Text("More like", "muted"), Text("Less like", "muted")]
        self.undo = button("Undo", editor.step_back, "quiet")
        self.clear = button("Clear", editor.clear_marks, "quiet")
        parts = column(row(heading("Marks"), None, self.undo, self.clear, spacing=0), spacing=2)
        for title, grid in zip(self._titles, self._grids, strict=True):
            grid.setSpacing(0)
            grid.setColumnStretch(_ACROSS, 1)
            parts.addWidget(title)
            parts.addLayout(grid)
        self.setLayout(parts)
        editor.changed.connect(self._fill)
        state.subject_changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        now, collection = self._editor.now, self._state.collection
        sources, shown = [*now.more, *now.less], [list(map(id, now.more)), list(map(id, now.less))]
        if shown == self._shown:
            return
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        self.chips, self._shown = [], shown
        for marks, title, grid in zip((now.more, now.less), self._titles, self._grids, strict=True):
            title.setVisible(bool(marks))
            for place, source in enumerate(marks):
                self.chips.append(self._chip(source))
                grid.addWidget(self.chips[-1], *divmod(place, _ACROSS))
        self.setVisible(bool(sources))

        def work(_: Progress) -> Iterator[tuple[int, QImage]]:
            for place, source in enumerate(sources):
                yield place, next(load_picture(source, collection, 128, 0))

        self._state.jobs.start(
            "marks", work, lambda found: self._show_picture(*found), every_result=True
        )

    def _chip(self, source: Source) -> QToolButton:
        chip, text = QToolButton(), f"Take back the mark on {Subject.of(source).name}"
        chip.setIconSize(QSize(_SIDE, _SIDE))
        chip.setAccessibleName(displayable(text))
        chip.setToolTip(plain_tip(text))
        chip.clicked.connect(lambda: self._editor.unmark(source))
        return chip

    def _show_picture(self, place: int, image: QImage) -> None:
        side = min(image.width(), image.height())
        middle = image.copy((image.width() - side) // 2, (image.height() - side) // 2, side, side)
        small = middle.scaledToWidth(2 * _SIDE, Qt.TransformationMode.SmoothTransformation)
        self.chips[place].setIcon(QIcon(QPixmap.fromImage(small)))
