"""Undo, on Qt's stacks. Each workspace has one, so Ctrl+Z never changes what is out of sight."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoGroup, QUndoStack

_MOST_STEPS = 100


class UndoStep(QUndoCommand):
    """Something that has been done already, and how to take it back and do it again."""

    def __init__(self, text: str, undo: Callable[[], object], redo: Callable[[], object]) -> None:
        super().__init__(text)
        self._undo, self._redo, self._is_done = undo, redo, True

    def undo(self) -> None:
        self._is_done = False
        self._undo()

    def redo(self) -> None:
        if not self._is_done:
            self._redo()
        self._is_done = True


class UndoStacks(QUndoGroup):
    """A stack for each workspace, of which the showing one's is active."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._stacks: dict[str, QUndoStack] = {}

    def use(self, workspace: str) -> None:
        if workspace not in self._stacks:
            self._stacks[workspace] = QUndoStack(self, undoLimit=_MOST_STEPS)
        self.setActiveStack(self._stacks[workspace])

    def record(
        self, text: str, undo: Callable[[], object], redo: Callable[[], object]
    ) -> Callable[[], None]:
        """Add a step, and return a function that withdraws it if it turns out to change nothing."""
        stack, step = self.activeStack(), UndoStep(text, undo, redo)
        stack.push(step)

        def withdraw() -> None:
            if stack.command(stack.index() - 1) is step:
                step.setObsolete(True)
                stack.undo()

        return withdraw

    def clear(self) -> None:
        for stack in self._stacks.values():
            stack.clear()
