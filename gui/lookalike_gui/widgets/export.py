"""Saving what the window shows."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.errors import LookalikeError
from lookalike.images.encode import check_output, writing
from lookalike_gui.state import State


def save_as(
    parent: QWidget, state: State, name: str, suffix: str, write: Callable[[Path], object]
) -> None:
    """Ask where, then write; a failure becomes a notice."""
    folder = Path(state.preferences.get("export_folder") or Path.home())
    chosen, _ = QFileDialog.getSaveFileName(
        parent, "Export", str(folder / f"{name}.{suffix}"), f"{suffix.upper()} (*.{suffix})"
    )
    if not chosen:
        return
    images = [item.path for item in state.contents.items]
    if state.collection is not None:
        images += [state.collection.folder / one.path for one in state.contents.problems]
    if state.subject and isinstance(state.subject.source, Path):
        images.append(state.subject.source)
    try:
        check_output(Path(chosen), images)
        with writing(Path(chosen)):
            write(Path(chosen))
    except LookalikeError as error:
        state.jobs.failed.emit(str(error))
    else:
        state.preferences.put(export_folder=str(Path(chosen).parent))
