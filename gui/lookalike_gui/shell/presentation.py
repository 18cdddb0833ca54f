"""How the window is viewed: folded panels, display contrast and presentation mode."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import (
    QFrame,
    QMainWindow,
    QMenu,
    QSlider,
    QTabWidget,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Workspace,
    action_button,
    column,
    frame,
    icon_menu,
    keyed_action,
    labelled,
    menu_button,
    row,
    slider,
)


class Presentation(QObject):
    """The actions that fold the side panels and start presentation mode.

    `chrome` is what presenting hides, besides menus, tabs and side panels.
    """

    def __init__(self, state: State, window: QMainWindow) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self.chrome: Sequence[QWidget] = ()
        switch = partial(keyed_action, window, checkable=True)
        self.left = switch("Show the se&ttings panel", "Ctrl+Shift+L", icon="dock-left")
        self.right = switch("Show the &details panel", "Ctrl+Shift+R", icon="dock-right")
        self.on = switch("&Presentation mode", "F11", "Ctrl+Shift+F", icon="presentation")
        self._before = (True, True, Qt.WindowState.WindowNoState)
        for panel in (self.left, self.right):
            panel.setChecked(True)
            panel.toggled.connect(self.arrange)
        self.on.toggled.connect(self._present)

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


def _contrast_control(state: State) -> tuple[QToolButton, QSlider]:
    """Make the button that brightens dim pictures in every workspace, and the slider it opens."""
    name, tip = "Display contrast", "Only what is shown changes: not the files, and not the search"
    button, amount = icon_menu("contrast-circle", name), slider(name, 0, 0, 100, 10)
    amount.setMinimumWidth(180)
    amount.valueChanged.connect(lambda value: state.set_contrast(value / 100))
    holder = QWidgetAction(button)
    holder.setDefaultWidget(frame(column(labelled(name, amount, tip), margin=8)))
    button.menu().addAction(holder)
    button.menu().aboutToShow.connect(amount.setFocus)
    return button, amount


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
        brighten, self.contrast = _contrast_control(state)
        self.setLayout(row(self.go, brighten, 6, self.left, self.right, self.present, 6, spacing=2))

    def _list_views(self) -> None:
        (menu := self.go.menu()).clear()
        show = self._state.requests.show_workspace.emit
        for name in self._names:
            if isinstance(tabs := self._workspace(name), QTabWidget):
                for tab in map(tabs.tabText, range(tabs.count())):
                    menu.addAction(f"{name}: {tab}", partial(show, f"{name}/{tab}"))
            else:
                menu.addAction(name, partial(show, name))
            menu.addSeparator()
