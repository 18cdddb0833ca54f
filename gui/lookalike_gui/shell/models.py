"""The pretrained models: what each adds, and installing or removing it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.networks import MODELS, Model, Status, models
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import button, column, heading, row
from lookalike_gui.widgets.text import Text

_ABOUT = (
    "Models run on this computer. Downloading one from its makers, at huggingface.co, is the only "
    "time that Lookalike goes online, and none of your pictures is sent."
)


class _Entry(QWidget):
    def __init__(self, state: State, model: Model) -> None:
        super().__init__()
        self._state, self._model = state, model
        self.status = Text(role="muted")
        size = f"{model.download_size / 1e6:.0f} MB"
        self.install = button(f"Download ({size})", partial(state.install_model, model.name, None))
        self.from_folder = button("From a folder…", self._choose_folder, "quiet")
        self.remove = button("Remove", partial(state.remove_model, model.name))
        about = Text(f"{model.title} ({model.licence}). It adds {model.adds}.")
        buttons = row(self.install, self.from_folder, self.remove, None)
        self.setLayout(
            column(heading(model.name.capitalize()), about, self.status, buttons, spacing=4)
        )

    def show_status(self, status: Status) -> None:
        busy = f"model {status.name}" in self._state.jobs.running
        sound = f"Installed; it takes {status.disk_use / 1e6:.0f} MB."
        text = sound if not status.problem else "Damaged." if status.installed else "Not installed."
        self.status.setText("Working; the status line shows how far it is." if busy else text)
        for control in (self.install, self.from_folder):
            control.setVisible(bool(status.problem) and not busy)
        self.remove.setVisible(bool(status.disk_use) and not busy)

    def _choose_folder(self) -> None:
        files = " and ".join(file.name for file in self._model.files)
        if chosen := QFileDialog.getExistingDirectory(self, f"The folder that holds {files}"):
            self._state.install_model(self._model.name, Path(chosen))


class ModelsDialog(Dialog):
    outlasts_collection = True

    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "Models")
        self._state = state
        self.entries = {name: _Entry(state, model) for name, model in MODELS.items()}
        self.arrange(*self.entries.values(), 6, Text(_ABOUT, "muted"))
        self.setMinimumWidth(560)
        self.cancel.setFocus()  # so that Enter removes nothing
        state.jobs.changed.connect(self._follow_job)
        self.finished.connect(lambda: state.jobs.cancel("statuses"))
        self._follow_job("model")

    def _follow_job(self, kind: str) -> None:
        if kind.startswith("model"):  # reading a model to check it takes a moment
            self._state.jobs.start("statuses", lambda _: [models()], self._show)

    def _show(self, found: list[Status]) -> None:
        for status in found:
            self.entries[status.name].show_status(status)
