"""Saving what the window shows."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from lookalike.errors import LookalikeError
from lookalike.images.encode import check_output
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
    # Not every system's dialog adds the extension.
    is_complete = chosen.lower().endswith(f".{suffix}")
    path = Path(chosen if is_complete else f"{chosen}.{suffix}")
    try:
        check_output(path, images)
        if not is_complete and os.path.exists(path):
            raise LookalikeError(f"{path} exists. To replace it, type its extension too.")
        write(path)
    except LookalikeError as error:
        state.jobs.failed.emit(str(error))
    else:
        state.preferences.put(export_folder=str(path.parent))
        state.told.emit(f"Exported to {path}.", None)
