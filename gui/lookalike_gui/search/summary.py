"""The query and its settings in brief, while their panel is folded away."""

from PySide6.QtWidgets import QWidget

from lookalike_gui.search.query_panel import QueryPanel
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, row
from lookalike_gui.widgets.pictures import load_picture
from lookalike_gui.widgets.region import RegionPicture
from lookalike_gui.widgets.text import Line

_SIDE = 88


class Summary(QWidget):
    def __init__(self, state: State, panel: QueryPanel) -> None:
        super().__init__()
        self._state, self._panel = state, panel
        self.picture = RegionPicture("Query")
        self.picture.setEnabled(False)
        self.picture.setFixedSize(_SIDE, _SIDE)
        self.name, self.settings = Line(role="title"), Line(role="muted")
        self.setLayout(row(6, self.picture, 6, column(None, self.name, self.settings, None), None))
        self.setFixedHeight(_SIDE + 8)
        self.hide()

    def describe(self, name: str) -> None:
        state, subject = self._state, self._state.subject
        self.name.setText(name)
        self.settings.setText(self._panel.in_words())
        self.picture.setVisible(subject is not None)
        self.picture.show_area(self._panel.options()["region"])
        if subject is not None:
            collection, contrast = state.collection, state.contrast
            state.jobs.start(
                "summary",
                lambda _: load_picture(subject.source, collection, 4 * _SIDE, contrast),
                self.picture.set_image,
                on_error=lambda _: self.picture.set_image(None),  # the workspace says why
            )
