"""The sheet of shortcuts: the menus' own, and those that `shortcuts.toml` lists for each view."""

import html
import tomllib
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QTextBrowser

from lookalike_gui.theme import resource
from lookalike_gui.widgets.dialogs import Dialog

_NATIVE = QKeySequence.SequenceFormat.NativeText


def shortcuts(window: QMainWindow) -> dict[str, dict[str, str]]:
    """List what each key does, under the name of its view or menu."""
    groups = tomllib.loads(Path(resource("shortcuts.toml")).read_text("utf-8"))
    for menu in window.menuBar().findChildren(QMenu):
        keyed = [action for action in menu.actions() if action.shortcuts()]
        if keys := {a.shortcut().toString(_NATIVE): a.iconText().rstrip("…") for a in keyed}:
            groups[f"{menu.menuAction().iconText()} menu"] = keys
    return groups


class ShortcutsDialog(Dialog):
    outlasts_collection = True

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, "Shortcuts")
        columns: tuple[list[str], list[str]] = ([], [])
        for title, keys in shortcuts(window).items():
            rows = min(columns, key=len)
            rows.append(f"<tr><td colspan=2 style='padding-top: 12px'><h3>{title}</h3></td></tr>")
            rows += [
                f"<tr><td width=36%><b>{html.escape(key)}</b></td><td>{html.escape(text)}</td></tr>"
                for key, text in keys.items()
            ]
        halves = (f"<td width=50%><table width=100%>{''.join(r)}</table></td>" for r in columns)
        self.sheet = QTextBrowser()
        self.sheet.setAccessibleName("Shortcuts")
        self.sheet.setHtml(f"<table width=100% cellpadding=6><tr>{''.join(halves)}</tr></table>")
        self.arrange(self.sheet)
        self.resize(min(980, window.width() - 40), window.height() - 60)
