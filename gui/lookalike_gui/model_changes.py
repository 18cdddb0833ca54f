"""Installing, adding and removing pretrained models, each in a job."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from lookalike.jobs import Progress
from lookalike.networks import install_model, remove_model
from lookalike.plugins import add_model
from lookalike_gui.jobs import Jobs


class ModelChanges(QObject):
    """A change to a model is a job of the kind "model NAME"."""

    made = Signal(str)
    """A change has been made. The text, unless it is empty, is news for the user."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs

    def install(self, name: str, source: Path | None = None) -> None:
        self._start(name, lambda progress: install_model(name, source, progress))

    def remove(self, name: str) -> None:
        self._start(name, lambda progress: remove_model(name, progress))

    def add(
        self,
        name: str,
        source: Path | str,
        options: Mapping[str, Any],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        def add(progress: Progress) -> str:
            added = add_model(name, source, progress=progress, **options)
            return f"Added the model “{name}”: {added.summary}."

        self._start(name, add, on_error)

    def _start(
        self,
        name: str,
        change: Callable[[Progress], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        def work(progress: Progress) -> Iterator[None]:
            # A signal, since a result would be dropped if Stop came too late to prevent the change.
            self.made.emit(news if isinstance(news := change(progress), str) else "")
            yield

        self._jobs.start(f"model {name}", work, lambda _: None, on_error=on_error)
