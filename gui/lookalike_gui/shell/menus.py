"""The menus and their shortcuts."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from lookalike.applications_menu import add_to_menu, is_in_menu, remove_from_menu
from lookalike.collection import demo_credits, demo_folder, orl_folder
from lookalike.errors import LookalikeError
from lookalike.home import home
from lookalike_gui.shell.decisions import Decisions
from lookalike_gui.shell.help import ManualDialog, ShortcutsDialog
from lookalike_gui.shell.history import HistoryDialog
from lookalike_gui.shell.intake import Intake
from lookalike_gui.shell.models import ModelsDialog
from lookalike_gui.shell.stores import StoresDialog
from lookalike_gui.state import State
from lookalike_gui.theme import CHOICES
from lookalike_gui.widgets.dialogs import inform, warn
from lookalike_gui.widgets.export import ExportDialog, copy_as_python, copy_picture
from lookalike_gui.widgets.layout import keyed_action
from lookalike_gui.widgets.text import menu_text

_Keys = QKeySequence.StandardKey
# Qt's standard keys for Back and Forward include Backspace, and arrows that also move in text.
IS_MAC = sys.platform == "darwin"
_ADD_ENTRY, _REMOVE_ENTRY = "Add to the &applications menu", "Remove from the &applications menu"
_ABOUT = """Lookalike finds the images in a collection that look like yours. It is free software, \
under the MIT licence, and builds on two papers:

Nuno Vasconcelos, Minimum Probability of Error Image Retrieval (2004).

Xiuwen Liu, Anuj Srivastava and DeLiang Wang, Intrinsic Generalization Analysis of Low \
Dimensional Representations (2003)."""


class ViewCommands(NamedTuple):
    """What the window lets its menus do."""

    workspaces: Sequence[str]
    show_workspace: Callable[[str], object]
    show_settings: Callable[[], object]
    set_theme: Callable[[str], object]
    focus_filter: Callable[[], object]
    save_search: Callable[[], object]
    grow_thumbnails: Callable[[int], object]
    stop: Callable[[], object]
    take_tour: Callable[[], object]
    current_view: Callable[[], tuple[QWidget, str]]
    """The middle of the workspace that is showing, and its name."""
    switches: Sequence[QAction]


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: str | _Keys) -> QAction:
    return keyed_action(menu, text, *keys, act=act)


def _toggle_entry(window: QWidget, state: State) -> None:
    try:
        if is_in_menu():
            remove_from_menu()
            state.told.emit("Lookalike is no longer in the applications menu.", None)
        else:
            add_to_menu()
            state.told.emit("You can now start Lookalike from the applications menu.", None)
    except LookalikeError as error:
        warn(window, "Applications menu", str(error))


def recent_menu(state: State, parent: QWidget) -> QMenu:
    menu = QMenu("Open &recent", parent)

    def fill() -> None:
        menu.clear()
        for folder in map(Path, state.recent_folders()):
            if folder not in (demo_folder(), orl_folder()):
                _add(menu, menu_text(str(folder)), partial(state.open_folder, folder))
        menu.addSeparator()
        _add(menu, "Demo", state.open_demo)
        _add(menu, "ORL faces (a download, the first time)", state.open_orl_faces)

    menu.aboutToShow.connect(fill)
    return menu


def build_menus(
    window: QMainWindow,
    state: State,
    intake: Intake,
    decisions: Decisions,
    recent: QMenu,
    view: ViewCommands,
) -> None:
    bar = window.menuBar()

    menu = bar.addMenu("&File")
    _add(menu, "&Open folder…", intake.choose_folder, _Keys.Open)
    menu.addMenu(recent)
    _add(menu, "Search with an &image…", intake.choose_image, "Ctrl+Shift+O")
    _add(menu, "Sa&ve this search…", view.save_search, _Keys.Save)
    _add(
        menu,
        "&Export this view…",
        lambda: ExportDialog(state, *view.current_view()).open(),
        "Ctrl+Shift+E",
    )
    menu.addSeparator()
    _add(menu, "&Models…", lambda: ModelsDialog(window, state).open())
    entry = _add(menu, _ADD_ENTRY, partial(_toggle_entry, window, state))
    entry.setMenuRole(QAction.MenuRole.NoRole)
    menu.aboutToShow.connect(lambda: entry.setText(_REMOVE_ENTRY if is_in_menu() else _ADD_ENTRY))
    _add(menu, "&Stop", view.stop, "Ctrl+.")
    menu.addSeparator()
    _add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    menu = bar.addMenu("&Edit")
    undo = state.undo.createUndoAction(menu, "&Undo")
    redo = state.undo.createRedoAction(menu, "&Redo")
    undo.setShortcuts(QKeySequence.keyBindings(_Keys.Undo))
    redo.setShortcuts(QKeySequence.keyBindings(_Keys.Redo))
    menu.addActions([undo, redo])
    _add(
        menu, "&Copy this view", lambda: copy_picture(state, view.current_view()[0]), "Ctrl+Shift+C"
    )
    _add(menu, "Copy as P&ython", lambda: copy_as_python(state, view.current_view()[0]))
    _add(menu, "&Paste image as query", intake.paste, _Keys.Paste)
    _add(menu, "&Filter by name", view.focus_filter, _Keys.Find)

    menu = bar.addMenu("&Collection")
    own = [
        _add(menu, "&Settings…", view.show_settings, "Ctrl+,"),
        _add(menu, "Look for &changes", state.update, _Keys.Refresh),
        _add(menu, "Re&build the index", partial(state.update, rebuild=True)),
        menu.addSeparator(),
        _add(menu, "&Load labels…", intake.choose_labels, "Ctrl+L"),
        _add(menu, "Pre&view a label file…", lambda: intake.choose_labels(previewed=True)),
        _add(menu, "&Export labels…", intake.export_labels),
        _add(menu, "Co&py out, by label…", intake.copy_by_label),
        _add(menu, "&History…", lambda: HistoryDialog(window, state).open(), "Ctrl+Shift+H"),
        _add(menu, "Files in d&oubt…", decisions.show_doubts),
        menu.addSeparator(),
        _add(menu, "Load vec&tors…", intake.choose_vectors),
        _add(menu, "E&xport the project…", intake.export_project),
        _add(menu, "&Import a project…", intake.choose_project),
        menu.addSeparator(),
        _add(menu, "&Relink a moved folder…", intake.choose_moved_folder),
    ]
    _add(menu, "&Disk use, and forgetting…", lambda: StoresDialog(window, state).open())
    own[0].setMenuRole(QAction.MenuRole.NoRole)  # macOS would take it for the program's settings

    def enable() -> None:
        for action in own:
            action.setEnabled(state.collection is not None)

    state.collection_changed.connect(enable)
    enable()

    menu = bar.addMenu("&View")
    for place, name in enumerate(view.workspaces, 1):
        _add(menu, name, partial(view.show_workspace, name), f"Ctrl+{place}")
    menu.addSeparator()
    _add(menu, "&Back", partial(state.step, -1), "Ctrl+[" if IS_MAC else "Alt+Left", "Back")
    _add(menu, "&Forward", partial(state.step, 1), "Ctrl+]" if IS_MAC else "Alt+Right", "Forward")
    _add(menu, "&All images", partial(state.show, None), "Ctrl+0")
    menu.addSeparator()
    menu.addActions(view.switches)
    menu.addSeparator()
    _add(menu, "&Larger thumbnails", partial(view.grow_thumbnails, 1), "Ctrl++", "Ctrl+=")
    _add(menu, "&Smaller thumbnails", partial(view.grow_thumbnails, -1), "Ctrl+-")
    themes, group = menu.addMenu("&Theme"), QActionGroup(window)
    for choice in CHOICES:
        action = _add(themes, choice.capitalize(), partial(view.set_theme, choice))
        action.setCheckable(True)
        action.setChecked(choice == state.preferences.get("theme", "system"))
        group.addAction(action)

    def open_manual() -> None:
        state.theme.dress(manual := ManualDialog(window))
        manual.show()  # not modal, so that its steps can be followed in the window

    menu = bar.addMenu("&Help")
    _add(menu, "&Manual", open_manual, _Keys.HelpContents)
    _add(menu, "Take the &tour", view.take_tour)
    _add(menu, "&Shortcuts", lambda: ShortcutsDialog(window).open(), "Ctrl+/")
    _add(menu, "Demo &credits", lambda: inform(window, "Demo credits", demo_credits()))
    _add(
        menu, "Show Lookalike's &data", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(home()))
    )
    about = _add(menu, "&About Lookalike", lambda: inform(window, "About Lookalike", _ABOUT))
    about.setMenuRole(QAction.MenuRole.AboutRole)
    # A hidden menu bar's shortcuts are dead, and presenting hides it.
    for menu in bar.findChildren(QMenu):
        window.addActions([action for action in menu.actions() if action.shortcuts()])
