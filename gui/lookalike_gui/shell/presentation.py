"""Folding the side panels away, and presentation mode."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QTabWidget, QWidget

from lookalike_gui.shell.contrast import contrast_control
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, action_button, menu_button, row


class Presentation(QObject):
    """`chrome` is what presenting hides, besides menus, tabs and side panels."""

    def __init__(self, state: State, window: QMainWindow) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self.chrome: Sequence[QWidget] = ()
        self.left = self._switch("Show the se&ttings panel", "dock-left", "Ctrl+[")
        self.right = self._switch("Show the &details panel", "dock-right", "Ctrl+]")
        self.on = self._switch("&Presentation mode", "presentation", "F11", "Ctrl+Shift+F")
        self._before = (True, True, Qt.WindowState.WindowNoState)
        for panel in (self.left, self.right):
            panel.setChecked(True)
            panel.toggled.connect(self.arrange)
        self.on.toggled.connect(self._present)

    def _switch(self, text: str, icon: str, *keys: str) -> QAction:
        action = QAction(text, self, checkable=True)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setToolTip(f"{text.replace('&', '')} ({keys[0]})")
        action.setProperty("icon_name", icon)
        return action

    def set_on(self, on: bool) -> None:
        self.on.setChecked(on)

    def _present(self, on: bool) -> None:
        window, theme = self._window, self._state.theme
        if on:
            self._before = (self.left.isChecked(), self.right.isChecked(), window.windowState())
        left, right, state = (False, False, Qt.WindowState.WindowFullScreen) if on else self._before
        self.left.setChecked(left)
        self.right.setChecked(right)
        for widget in (*self.chrome, window.menuBar()):
            widget.setVisible(not on)
        theme.presenting = on
        theme.apply(theme.choice, window)
        self.arrange()
        window.setWindowState(state)

    def arrange(self) -> None:
        """Fold or show the panels and tabs of every workspace that has been built."""
        for workspace in self._window.findChildren(Workspace):
            workspace.show_panels(self.left.isChecked(), self.right.isChecked())
        for tabs in self._window.findChildren(QTabWidget):
            if isinstance(tabs.widget(0), Workspace):
                tabs.tabBar().setVisible(not self.on.isChecked())


class ViewBar(QFrame):
    """The end of the status line. While presenting, it also stands in for the rail and the tabs."""

    def __init__(
        self,
        state: State,
        presentation: Presentation,
        names: Sequence[str],
        workspace: Callable[[str], QWidget],
    ) -> None:
        super().__init__()
        self._state, self._workspace = state, workspace
        self._names, menu = names, QMenu(self)
        menu.aboutToShow.connect(self._list_views)
        self.go = menu_button("Go to", menu, "quiet")
        self.go.hide()
        presentation.on.toggled.connect(self.go.setVisible)
        self.left, self.right, self.present = map(
            action_button, (presentation.left, presentation.right, presentation.on)
        )
        self.setProperty("role", "status")
        brighten, self.contrast = contrast_control(state)
        self.setLayout(row(self.go, brighten, 6, self.left, self.right, self.present, 6, spacing=2))

    def _list_views(self) -> None:
        (menu := self.go.menu()).clear()
        for name in self._names:
            if isinstance(tabs := self._workspace(name), QTabWidget):
                for index in range(tabs.count()):
                    title = f"{name}: {tabs.tabText(index)}"
                    menu.addAction(title, partial(self._go, name, index))
            else:
                menu.addAction(name, partial(self._go, name, 0))
            menu.addSeparator()

    def _go(self, name: str, index: int) -> None:
        if isinstance(tabs := self._workspace(name), QTabWidget):
            tabs.setCurrentIndex(index)
        self._state.workspace_wanted.emit(name)
