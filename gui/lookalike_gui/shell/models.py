"""The dialog of models: Lookalike's own, with what each adds, and the user's."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFileDialog, QFrame, QPushButton, QScrollArea, QWidget

from lookalike.networks import MODELS, Model, Status, hardware_report, models
from lookalike.wording import listed
from lookalike_gui.shell.own_models import AddModelForm
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import format_size
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import button, column, frame, heading, row
from lookalike_gui.widgets.text import Line, Text

_ABOUT = (
    "Models run on this computer. Lookalike goes online only for a download that you ask for, and "
    "none of your pictures is sent. Models come from their makers, at huggingface.co."
)
_SIZE = QSize(620, 500)


class _Entry(QWidget):
    def __init__(self, state: State, model: Model) -> None:
        super().__init__()
        self._state, self._model = state, model
        self.status = Text(role="muted")
        size = f"{model.download_size / 1e6:.0f} MB"
        self.install = button(f"Download ({size})", partial(state.models.install, model.name, None))
        self.from_folder = button("From a folder…", self._choose_folder, "quiet")
        self.remove = button("Remove", partial(state.models.remove, model.name))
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
            self._state.models.install(self._model.name, Path(chosen))


class _AddedEntry(QWidget):
    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        self.status = Text(role="muted")
        self.remove = button("Remove", partial(state.models.remove, name))
        self.remove.setAccessibleName(f"Remove {name}")
        self.remove.setToolTip("Deletes Lookalike's copy. Your own file is left alone")
        self.setLayout(
            lines := row(column(Line(name, "strong"), self.status, spacing=2), self.remove)
        )
        lines.setStretch(0, 1)

    def show_status(self, status: Status) -> None:
        sound = f"{status.model.title}. It takes {format_size(status.disk_use)}."
        self.status.setText(status.problem or sound)


class ModelsDialog(Dialog):
    outlasts_collection = True

    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "Models")
        self._state = state
        self.entries: dict[str, _Entry | _AddedEntry] = {
            name: _Entry(state, model) for name, model in MODELS.items()
        }
        self.form, self._added, self._busy = AddModelForm(state), column(), Text(role="muted")
        own = self.form, self._busy, self._added
        self.hardware = Text(role="muted")
        parts = *self.entries.values(), 6, *own, 6, self.hardware, Text(_ABOUT, "muted"), None
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setWidget(frame(column(*parts, spacing=10), "panel"))
        self.arrange(self._scroll)
        state.theme.dress(self)
        self.resize(_SIZE.boundedTo(parent.size()))
        self.cancel.setFocus()  # so that Enter removes nothing
        for control in self._scroll.findChildren(QPushButton):
            control.setAutoDefault(False)
        self.form.hub_name.textChanged.connect(self._choose_default)
        state.jobs.changed.connect(self._follow_job)
        state.models_changed.connect(self._refresh)
        self.finished.connect(lambda: state.jobs.cancel("statuses"))
        self.finished.connect(lambda: state.jobs.cancel("hardware"))
        self._refresh()

    def _choose_default(self) -> None:
        (self.form.download if self.form.download.isEnabled() else self.cancel).setDefault(True)

    def _follow_job(self, kind: str) -> None:
        if kind.startswith("model"):
            self._refresh()

    def _refresh(self) -> None:
        jobs = self._state.jobs
        names = {kind.removeprefix("model ") for kind in jobs.running if kind.startswith("model ")}
        self._busy.setText(f"Working on {listed(sorted(names))}…" if names else "")
        self._busy.setVisible(bool(names - MODELS.keys()))
        jobs.start("statuses", lambda _: [models()], self._show)  # checking one takes a moment
        jobs.start("hardware", lambda _: [hardware_report()], self.hardware.setText)

    def _show(self, found: list[Status]) -> None:
        for name in self.entries.keys() - {status.name for status in found}:
            (gone := self.entries.pop(name)).hide()
            gone.deleteLater()
        for status in found:
            if status.name not in self.entries:
                self.entries[status.name] = _AddedEntry(self._state, status.name)
                self.entries[status.name].remove.setAutoDefault(False)
                self._added.addWidget(self.entries[status.name])
            self.entries[status.name].show_status(status)
