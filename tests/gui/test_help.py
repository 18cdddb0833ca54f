"""The tour, the manual, and the keys on every system."""

import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from lookalike_gui.shell import menus
from lookalike_gui.shell.help import manual_folder
from lookalike_gui.shell.tour import STOPS
from lookalike_gui.theme import resource
from tests.gui.test_hull import made_up_run


@pytest.mark.slow
def test_the_tour_follows_the_user_and_never_takes_the_view_away(user, window, tmp_path):
    tour, search = window.tour, window.search

    def at():
        return int(re.search(r"\d+", tour.place.text())[0]), tour.next.text()

    window.resize(960, 540)
    assert at() == (1, "Next")
    user.click_cell(search.grid, 0)
    assert at() == (2, "Next")
    before = search.query.picture.mapTo(window, search.query.picture.rect().topLeft())
    user.drag(search.query.picture, (0.1, 0.1), (0.5, 0.5), (0.9, 0.9))
    assert (at(), search.isVisible()) == ((3, "Show me"), True)
    assert search.query.picture.mapTo(window, search.query.picture.rect().topLeft()) == before
    user.click_cell(search.grid, 1)  # which is not the map
    assert at() == (3, "Show me")
    user.click(tour.next)
    assert (at(), window.current_view()[1]) == ((3, "Next"), "Map")
    user.open_tab("Organise", "Label")
    assert at() == (4, "Next")
    user.visit("Search")  # whose own step to undo does not count
    user.visit("Organise")
    assert at() == (4, "Next")
    user.visit("Segment")
    curves = user.open_tab("Tune", "Curves")
    assert at() == (6, "Next")
    curves.runs.put_newest(made_up_run())
    user.settle()
    user.click_cell(curves.preview.sides[0].grid, 0)
    assert (at(), curves.isVisible()) == ((7, "Show me"), True)
    user.visit("Recognise", wait=False)
    user.click(window.workspace("Recognise").rates.button, wait=False)
    assert at() == (9, "Show me")
    window.state.jobs.cancel("recognise")
    for name in ("Papers", "Search"):
        user.visit(name, wait=False)
    assert at() == (10, "Done")
    user.answer_dialogs(tmp_path)
    user.click(window.header.open, wait=False)
    user.until(lambda: not tour.isVisible())
    for stop in STOPS:
        tour.text.setText(stop.text)
        assert tour.text.heightForWidth(tour.text.width()) <= tour.text.height()


def test_the_manual_opens_in_the_window_and_its_links_lead_to_their_headings(user, window):
    user.menu("Manual")
    manual, pages = user.dialog, user.dialog.pages
    assert manual.contents.count() == len(list(manual_folder().glob("*.md"))) > 10
    assert pages.toPlainText().startswith("First steps")
    link = pages.document().find("Search", pages.document().find("What else looks like this"))
    link.setPosition(link.selectionStart() + 2)
    pages.setTextCursor(link)
    user.click(pages.viewport(), pages.cursorRect(link).center())
    assert manual.contents.currentText() == "Using the window"
    top = pages.cursorForPosition(pages.viewport().rect().topLeft()).block()
    assert "Search" in (top.text(), top.next().text())
    user.click(manual.back)
    assert pages.toPlainText().startswith("First steps")
    user.choose(manual.contents, "Tune")
    assert pages.horizontalScrollBar().maximum() == 0  # its picture fits


# From the table of standard shortcuts in QKeySequence's documentation. On macOS, Ctrl is Command.
EVERYWHERE = {
    "Open": "Ctrl+O",
    "Save": "Ctrl+S",
    "Find": "Ctrl+F",
    "Close": "Ctrl+W",
    "New": "Ctrl+N",
    "Print": "Ctrl+P",
    "Cut": "Ctrl+X",
    "Copy": "Ctrl+C",
    "SelectAll": "Ctrl+A",
    "ZoomIn": "Ctrl++",
    "ZoomOut": "Ctrl+-",
}
NOT_MAC = {
    "HelpContents": "F1",
    "Paste": "Ctrl+V Shift+Ins",
    "MoveInText": "Ctrl+Left Ctrl+Right Ctrl+Home Ctrl+End Ctrl+Backspace Ctrl+Del",
    "FullScreen": "F11 Ctrl+Shift+F",
}
STANDARD_KEYS = {
    "macOS": {
        "HelpContents": "Ctrl+?",
        "Paste": "Ctrl+V Meta+Y",
        "Undo": "Ctrl+Z",
        "Redo": "Ctrl+Shift+Z",
        "Back": "Ctrl+[ Ctrl+Left",
        "Forward": "Ctrl+] Ctrl+Right",
        "Refresh": "Ctrl+R",
        "MoveInText": "Alt+Left Alt+Right Ctrl+Left Ctrl+Right Alt+Backspace Alt+Del",
        "ChangeTab": "Ctrl+{ Ctrl+}",
        "HideProgram": "Ctrl+H",
    },
    "Windows": NOT_MAC
    | {
        "Undo": "Ctrl+Z Alt+Backspace",
        "Redo": "Ctrl+Y Ctrl+Shift+Z Alt+Shift+Backspace",
        "Back": "Alt+Left Backspace",
        "Forward": "Alt+Right Shift+Backspace",
        "Refresh": "F5",
    },
    "Linux": NOT_MAC
    | {
        "Undo": "Ctrl+Z",
        "Redo": "Ctrl+Shift+Z",
        "Back": "Alt+Left",
        "Forward": "Alt+Right",
        "Refresh": "F5 Ctrl+R",
        "EditLine": "Ctrl+E Ctrl+D Ctrl+K Ctrl+U",
    },
}
STANDARD_MEANINGS = {
    "Open folder": "Open",
    "Save this search": "Save",
    "Filter by name": "Find",
    "Manual": "HelpContents",
    "Paste image as query": "Paste",
    "Look for changes": "Refresh",
    "Larger thumbnails": "ZoomIn",
    "Smaller thumbnails": "ZoomOut",
    "Presentation mode": "FullScreen",
}


@pytest.mark.parametrize("system", STANDARD_KEYS)
def test_no_key_has_two_meanings_on_any_system(user, tmp_path, monkeypatch, system):
    standard = {name: keys.split() for name, keys in (EVERYWHERE | STANDARD_KEYS[system]).items()}
    monkeypatch.setattr(menus, "IS_MAC", system == "macOS")
    monkeypatch.setattr(
        QKeySequence, "keyBindings", lambda key: list(map(QKeySequence, standard[key.name]))
    )
    (tmp_path / "empty").mkdir()
    ours = defaultdict(set)
    for menu in user.launch(tmp_path / "empty").menuBar().findChildren(QMenu):
        for action in menu.actions():
            name = action.iconText().rstrip("…")
            for key in action.shortcuts():
                ours[key.toString()].add(STANDARD_MEANINGS.get(name, name))
    assert len(ours) > 30
    others = [(name, key) for name, keys in standard.items() for key in keys]
    others += [("Remove a region, or a letter", "Backspace")]
    for view, keys in tomllib.loads(Path(resource("shortcuts.toml")).read_text("utf-8")).items():
        others += [(view, key) for listed in keys for key in re.split(", | and ", listed)]
    for name, key in others:
        if key in ours:
            ours[key].add(name)
    assert {key: names for key, names in ours.items() if len(names) > 1} == {}
