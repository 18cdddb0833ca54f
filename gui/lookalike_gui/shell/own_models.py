"""Adding a model of the user's: from a dropped or chosen file, or by its name on Hugging Face."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit, QWidget
from shiboken6 import isValid

from lookalike.errors import LookalikeError
from lookalike.networks import MODELS
from lookalike.representations import AddedEmbedding, list_representations, require_free_name
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import Collapsible, button, column, frame, heading, labelled, row
from lookalike_gui.widgets.text import Text

MODEL_SUFFIX = ".onnx"
_FIELDS = {
    "name": ("Name", "The file's", "What the choosers call it"),
    "size": ("Size", "The model's own", "A side, or a height and a width, in pixels"),
    "output": ("Output", "The first", "An output's name or number, or an inner layer's name"),
    "mean": ("Mean", "ImageNet's, for ONNX", "One number or three, on a scale of 0 to 1"),
    "std": ("Std", "ImageNet's, for ONNX", "One number or three, on a scale of 0 to 1"),
}

Number = TypeVar("Number", int, float)


def _free_name(wanted: str) -> str:
    """Number a name if it belongs to anything but an added model."""
    stem = "".join(c if c.isprintable() else "_" for c in wanted).strip() or "model"
    others = (one.name for one in list_representations() if not isinstance(one, AddedEmbedding))
    taken = {*MODELS, *others}

    def is_free(name: str) -> bool:
        with suppress(LookalikeError):
            require_free_name(name)
            return name not in taken
        return False

    return next(filter(is_free, chain([stem], (f"{stem}-{number}" for number in count(2)))))


def add_model(
    parent: QWidget,
    state: State,
    source: Path | str,
    on_error: Callable[[str], object] | None = None,
    name: str = "",
    **options: Any,
) -> None:
    """Add a model, under its source's name unless it is given one. It asks before replacing."""
    own = source.stem if isinstance(source, Path) else Path(source).name
    name = name or _free_name(own)

    def add() -> None:
        state.models.add(name, source, options, on_error)

    if (old := next((one for one in list_representations() if one.name == name), None)) is None:
        add()
    elif isinstance(old, AddedEmbedding):
        dialog = Dialog(parent, "Replace a model")
        question = f"There is a model called “{name}” already ({old.model.source}). Replace it?"
        dialog.arrange(Text(question), action="Replace")
        dialog.setMinimumWidth(400)
        dialog.accepted.connect(add)
        dialog.open()
    else:
        (on_error or state.jobs.failed.emit)(f"The name {name} is taken. Choose another.")


def _numbers(title: str, text: str, kind: type[Number]) -> Number | tuple[Number, ...]:
    try:
        first, *rest = (kind(part) for part in re.split(r"[\s,;x×]+", text.strip("()[] ")))
    except ValueError:
        what = "whole numbers" if kind is int else "numbers"
        raise LookalikeError(f"Give the {title} as {what}, with commas, not “{text}”.") from None
    return (first, *rest) if rest else first


class AddModelForm(QWidget):
    """Choosing a file adds it at once, with whatever options have been typed."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.from_file = button("An ONNX file…", self._choose_file)
        self.hub_name = QLineEdit(placeholderText="Or a name on Hugging Face")
        self.hub_name.setAccessibleName("A model's name on Hugging Face")
        self.hub_name.setToolTip("A timm or transformers model, such as timm/resnet18.a1_in1k")
        self.download = button("Download", self._download)
        self.download.setEnabled(False)
        self.hub_name.textChanged.connect(lambda text: self.download.setEnabled(bool(text.strip())))
        self.fields, grid = {key: QLineEdit() for key in _FIELDS}, QGridLayout()
        for place, (key, (title, default, tip)) in enumerate(_FIELDS.items()):
            self.fields[key].setPlaceholderText(default)
            grid.addLayout(labelled(title, self.fields[key], tip), *divmod(place, 3))
        self.options, self.problem = Collapsible("Options", grid), Text()
        self._error = frame(column(self.problem, margin=8), "error")
        self._error.hide()
        sources = row(self.from_file, self.hub_name, self.download)
        parts = heading("Add your own"), sources, self._error, self.options
        self.setLayout(column(*parts, spacing=6))

    def _choose_file(self) -> None:
        start = self._state.preferences.get("model_folder") or str(Path.home())
        kinds = f"ONNX models (*{MODEL_SUFFIX});;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self, "Add a model", start, kinds)[0]:
            self._state.preferences.put(model_folder=str(Path(chosen).parent))
            self._add(Path(chosen))

    def _download(self) -> None:
        self._add(self.hub_name.text().strip())

    def _add(self, source: Path | str) -> None:
        self._error.hide()
        try:
            add_model(self, self._state, source, self._fail, **self._typed())
        except LookalikeError as error:
            self._fail(str(error))

    def _typed(self) -> dict[str, Any]:
        typed: dict[str, Any] = {
            key: text for key, line in self.fields.items() if (text := line.text().strip())
        }
        if "size" in typed:
            typed["size"] = _numbers("size", typed["size"], int)
        for key in typed.keys() & {"mean", "std"}:
            typed[key] = _numbers(key, typed[key], float)
        if typed.get("output", "").isdecimal():
            typed["output"] = int(typed["output"])
        return typed

    def _fail(self, message: str) -> None:
        if isValid(self) and self.isVisible():
            self.problem.setText(message)
            self._error.show()
        else:  # its dialog was closed meanwhile
            self._state.jobs.failed.emit(message)
