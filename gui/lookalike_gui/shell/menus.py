"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from lookalike.collection.demo import demo_credits, demo_folder
from lookalike.store.home import home
from lookalike_gui.shell.stores import StoresDialog
from lookalike_gui.state import State
from lookalike_gui.theme import CHOICES
from lookalike_gui.widgets.dialogs import inform
from lookalike_gui.widgets.text import menu_text

if TYPE_CHECKING:
    from lookalike_gui.window import Window

_Keys = QKeySequence.StandardKey
_ABOUT = """Lookalike finds the images in a collection that look like yours. It is free software, \
under the MIT licence, and builds on two papers:

Nuno Vasconcelos, Minimum Probability of Error Image Retrieval (2004).

Xiuwen Liu, Anuj Srivastava and DeLiang Wang, Intrinsic Generalization Analysis of Low \
Dimensional Representations (2003)."""


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: str | _Keys) -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: act())
    sequences = [
        sequence
        for key in keys
        for sequence in (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
    ]
    # A sequence given twice would be ambiguous, and Qt would then ignore it.
    action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
    return action


def recent_menu(state: State, parent: QWidget) -> QMenu:
    menu = QMenu("Open &recent", parent)

    def fill() -> None:
        menu.clear()
        for folder in map(Path, state.recent_folders()):
            if folder != demo_folder():
                _add(menu, menu_text(str(folder)), partial(state.open_folder, folder))
        menu.addSeparator()
        _add(menu, "Demo", state.open_demo)

    menu.aboutToShow.connect(fill)
    return menu


def build_menus(window: "Window") -> None:
    state, bar, size = window.state, window.menuBar(), window.search.filters.side

    menu = bar.addMenu("&File")
    _add(menu, "&Open folder…", window.intake.choose_folder, _Keys.Open)
    menu.addMenu(window.recent)
    _add(menu, "Search with an &image…", window.intake.choose_image, "Ctrl+Shift+O")
    _add(menu, "Sa&ve this search…", window.search.keeping.ask_name, _Keys.Save)
    menu.addSeparator()
    _add(menu, "&Stop", window.status.stop, "Ctrl+.")
    menu.addSeparator()
    _add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    menu = bar.addMenu("&Edit")
    _add(menu, "&Undo", window.undo, _Keys.Undo)
    _add(menu, "&Paste image as query", window.intake.paste, _Keys.Paste)
    _add(menu, "&Filter by name", window.focus_filter, _Keys.Find)

    menu = bar.addMenu("&Collection")
    own = [
        _add(menu, "&Settings…", window.show_settings, "Ctrl+,"),
        _add(menu, "Look for &changes", state.update, _Keys.Refresh),
        menu.addSeparator(),
        _add(menu, "&Load labels…", window.intake.choose_labels, "Ctrl+L"),
        _add(menu, "&Export labels…", window.intake.export_labels),
        menu.addSeparator(),
        _add(menu, "&Relink a moved folder…", window.intake.choose_moved_folder),
    ]
    _add(menu, "&Disk use, and forgetting…", lambda: StoresDialog(window, state).open())
    own[0].setMenuRole(QAction.MenuRole.NoRole)  # macOS would take it for the program's settings

    def enable() -> None:
        for action in own:
            action.setEnabled(state.collection is not None)

    state.collection_changed.connect(enable)
    enable()

    menu = bar.addMenu("&View")
    for place, name in enumerate(window.rail.buttons, 1):
        _add(menu, name, partial(window.show_workspace, name), f"Ctrl+{place}")
    menu.addSeparator()
    _add(menu, "&Back", partial(state.step, -1), "Alt+Left", _Keys.Back)
    _add(menu, "&Forward", partial(state.step, 1), "Alt+Right", _Keys.Forward)
    _add(menu, "&All images", partial(state.show, None), "Ctrl+0")
    menu.addSeparator()
    for text, change, keys in (
        ("&Larger", 40, ("Ctrl++", "Ctrl+=")),
        ("&Smaller", -40, ("Ctrl+-",)),
    ):
        grow = partial(lambda by: size.setValue(size.value() + by), change)
        _add(menu, f"{text} thumbnails", grow, *keys)
    themes, group = menu.addMenu("&Theme"), QActionGroup(window)
    for choice in CHOICES:
        action = _add(themes, choice.capitalize(), partial(window.set_theme, choice))
        action.setCheckable(True)
        action.setChecked(choice == state.preferences.get("theme", "system"))
        group.addAction(action)

    menu = bar.addMenu("&Help")
    _add(menu, "Take the &tour", window.tour.begin, _Keys.HelpContents)
    _add(menu, "Demo &credits", lambda: inform(window, "Demo credits", demo_credits()))
    _add(
        menu, "Show Lookalike's &data", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(home()))
    )
    about = _add(menu, "&About Lookalike", lambda: inform(window, "About Lookalike", _ABOUT))
    about.setMenuRole(QAction.MenuRole.AboutRole)
