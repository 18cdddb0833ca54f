"""What became of a folder's files: those skipped, those passed over, and how the rest were read."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from PySide6.QtWidgets import QFrame, QPushButton

from lookalike.home import home
from lookalike.jobs import Progress
from lookalike.wording import counted
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import button, column, heading, row
from lookalike_gui.widgets.table import TableView

_MOST_REMEMBERED = 50


class FileFindings(NamedTuple):
    """What an update found, besides its problems."""

    passed_over: dict[str, int]
    notes: list[str]
    proposes_margin: bool


_NOTHING = FileFindings({}, [], False)


class FileReport(QFrame):
    """Its `toggle` belongs in the status line, and shows only if there is something to report."""

    def __init__(self, state: State, show_settings: Callable[[], object]) -> None:
        super().__init__()
        self._state, self._show_settings, self._findings = state, show_settings, _NOTHING
        self.setProperty("role", "status")
        self.toggle = QPushButton()
        self.toggle.setCheckable(True)
        self.toggle.setProperty("role", "quiet")
        self.toggle.toggled.connect(self.setVisible)
        self.table = TableView(state, "About the files", ["Files", "What became of them"])
        self.table.setColumnWidth(0, 260)
        tools = row(
            heading("About the files"),
            None,
            button("Collection settings…", show_settings, "quiet"),
            button("Try again", state.update, "quiet"),
            button("Export CSV…", self.table.export, "quiet"),
        )
        self.setLayout(column(tools, self.table, margin=10, spacing=4))
        self.setFixedHeight(190)
        self.hide()
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(self._look)
        state.jobs.changed.connect(self._follow_job)
        self._list(_NOTHING)

    def _forget(self) -> None:
        self._findings = _NOTHING

    def _follow_job(self, kind: str) -> None:
        if kind == "index":  # a file that is no image changes no contents
            self._look()

    def _look(self) -> None:
        self._list(self._findings)
        if (collection := self._state.collection) is None or "index" in self._state.jobs.running:
            return

        def work(_: Progress) -> Iterator[FileFindings]:
            margin = collection.proposed_margin
            # Our own collections' one other file is their credits, which need no remark.
            others = {} if collection.folder.parent == home() else collection.passed_over
            yield FileFindings(others, collection.notes, margin is not None)

        self._state.jobs.start("findings", work, self._take)

    def _take(self, findings: FileFindings) -> None:
        self._list(findings)
        state, offered = self._state, self._state.preferences.get("margin_offered", [])
        folder = str(state.collection.folder) if state.collection else ""
        if findings.proposes_margin and folder not in offered:
            state.preferences.put(margin_offered=[*offered, folder][-_MOST_REMEMBERED:])
            news = "These images seem to have a data bar, which would sway every search."
            state.told.emit(news, ("Preview a crop…", self._show_settings))

    def _list(self, findings: FileFindings) -> None:
        self._findings, problems = findings, self._state.contents.problems
        rows = [("Note", note) for note in findings.notes]
        for suffix, count in findings.passed_over.items():
            kind = f"named *{suffix}" if suffix else "with no extension"
            files = f"{counted(count, 'file')} {kind}"
            rows.append((files, "passed over, as no image that Lookalike reads"))
        self.table.set_rows([*rows, *((p.path, p.reason) for p in problems)])
        n_passed = sum(findings.passed_over.values())
        counts = (
            problems and f"{counted(len(problems), 'file')} skipped",
            n_passed and f"{counted(n_passed, 'other file')} passed over",
            findings.notes and counted(len(findings.notes), "note"),
        )
        self.toggle.setText(", ".join(text for text in counts if isinstance(text, str)))
        self.toggle.setVisible(bool(self.toggle.text()))
        if not self.toggle.text():
            self.toggle.setChecked(False)
