"""The notice that Best match still ranks by labels that have since been changed."""

from PySide6.QtWidgets import QFrame

from lookalike.representations import labels_digest
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, row
from lookalike_gui.widgets.text import Text

_TEXT = "Your labels have changed since Best match learned from them."


class RelearnNotice(QFrame):
    """It shows itself while that is so. With `links_to_tune`, it has a button that leads there."""

    def __init__(self, state: State, *, links_to_tune: bool = True) -> None:
        super().__init__()
        self._state, self._kind = state, f"labels' digest {id(self)}"
        self.setProperty("role", "note")
        self.text = Text(_TEXT if links_to_tune else f"{_TEXT} Run again to learn them anew.")
        self.button = button("Learn them again…", self._show_tune, "quiet")
        self.setLayout(layout := row(self.text, self.button, margin=6))
        layout.setStretch(0, 1)
        self.button.setVisible(links_to_tune)
        self.hide()
        for signal in (state.contents_changed, state.settings_changed, state.work_changed):
            signal.connect(self._check)
        self._check()

    def _show_tune(self) -> None:
        self._state.requests.show_workspace.emit("Tune/Curves")

    def _check(self) -> None:
        state = self._state
        projection, items = state.settings.now.projection, state.contents.items
        state.jobs.cancel(self._kind)
        if not (projection and projection.is_supervised and projection.source and items):
            self.hide()
        elif state.up_to_date:  # while indexing, some labelled pictures may be missing
            learned = projection.labels
            state.jobs.start(
                self._kind, lambda _: [labels_digest(items) != learned], self.setVisible
            )
