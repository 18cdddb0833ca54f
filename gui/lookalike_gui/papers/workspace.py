"""The Papers workspace: choose a figure or a table, and it is made from the open collection."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox

from lookalike.collection import orl_folder
from lookalike.exporting import COLLECTION, Call, Expression
from lookalike.items import Item
from lookalike_gui.contents import Subject
from lookalike_gui.papers.attempts import Attempt, Attempts
from lookalike_gui.papers.index import FigureList
from lookalike_gui.papers.sheet import FigureSheet
from lookalike_gui.state import State
from lookalike_gui.widgets.grid import pick_item
from lookalike_gui.widgets.layout import (
    Workspace,
    button,
    column,
    frame,
    heading,
    keyed_action,
    panel,
)
from lookalike_gui.widgets.text import Line, Text


class PapersWorkspace(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.attempts, self.index = Attempts(state, self), FigureList(state)
        self.sheet = FigureSheet(state, self.index.step)
        self.button = button("Run", self._press, "primary")
        self.shows, self.needs, self.method, self.source = Text(), Text(), Text(), Text()
        self.image = Line()
        self.pick = button("Use another image…", lambda: pick_item(self, state, self._use))
        self.in_full, self._in_full_means = QCheckBox("Run in full"), Text(role="muted")
        self.explore = button("", self._explore)
        self.faces = button("Open the ORL faces", state.open_orl_faces)
        self.faces.setToolTip("40 people, 10 pictures each. The first time, they are downloaded")
        self._sections = {
            text: frame(column(heading(title), text, spacing=3))
            for title, text in (
                ("What it shows", self.shows),
                ("What it needs", self.needs),
                ("How it was made here", self.method),
                ("The paper's images", self.source),
            )
        }
        self._image = frame(column(self.image, self.pick, spacing=4))
        self._full = frame(column(self.in_full, self._in_full_means, spacing=3))
        about, needs, *rest = self._sections.values()
        onward = self.faces, self.explore
        details = panel(about, self._image, self._full, *rest, needs, *onward, None)
        self.arrange(panel(self.button, self.index), self.sheet, details)
        self.setSizes([276, 680, 244])
        keyed_action(self, "Previous figure", "PgUp", act=lambda: self.index.step(-1))
        keyed_action(self, "Next figure", "PgDown", act=lambda: self.index.step(1))
        self.index.currentRowChanged.connect(self._draw)
        self.index.chosen.connect(self._choose)
        self.in_full.clicked.connect(self._start)
        self.attempts.changed.connect(self._draw)
        self.fold_changed.connect(self._draw)
        self.index.currentRowChanged.connect(self._recall_size)
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        """A figure that needs no study of the collection is quick, so it runs on arrival."""
        figure = self.index.figure
        if self._state.collection and not figure.uses_collection and not self.attempts.of(figure):
            self._start()

    def _start(self) -> None:
        self.attempts.start(self.index.figure, in_full=self.in_full.isChecked())

    def _press(self) -> None:
        if self.attempts.is_running(self.index.figure):
            self.attempts.stop()
        else:
            self._start()

    def _choose(self) -> None:
        """Run the figure, unless it is running or its result still holds."""
        attempt = self.attempts.of(figure := self.index.figure)
        holds = attempt and attempt.is_finished and not self.attempts.why_stale(attempt)
        if not (holds or self.attempts.is_running(figure)):
            self._start()

    def _use(self, item: Item) -> None:
        self._state.show(Subject.of(item))
        self._start()

    def _recall_size(self) -> None:
        attempt = self.attempts.of(self.index.figure)
        self.in_full.setChecked(attempt is not None and attempt.in_full)

    def _explore(self) -> None:
        self._state.requests.show_workspace.emit(self.index.figure.explore)

    def _draw(self) -> None:
        figure = self.index.figure
        attempt, is_running = self.attempts.of(figure), self.attempts.is_running(figure)
        result = attempt.result if attempt else None
        self.button.setText("Stop" if is_running else "Run again" if result else "Run")
        self.sheet.show_figure(figure, result)
        if is_running:
            self.sheet.say("Getting ready", "The first results appear in a moment.")
        else:
            self._say_how_it_stands(attempt)
        data, method = figure.published.data, result.method if result else ""
        self.shows.setText(figure.shows)
        self.needs.setText(figure.needs)
        self.method.setText(method)
        self.source.setText(f"{data.description}." if data else "")
        for text, section in self._sections.items():
            section.setVisible(bool(text.text()))
        self.sheet.caption.setText(method)
        self.sheet.caption.setVisible(self.folded and bool(method))
        subject = attempt.subject if attempt else self._state.subject
        self.image.setText(f"Image: {subject.name if subject else 'the first one'}")
        self._image.setVisible(figure.uses_image)
        self._in_full_means.setText(f"{figure.in_full}. This can take minutes.")
        self._full.setVisible(bool(figure.in_full))
        collection = self._state.collection
        has_faces = collection is not None and collection.folder == orl_folder()
        self.faces.setVisible(figure.suits_faces and not has_faces)
        self.explore.setText(f"Explore in {figure.explore.partition('/')[0]}")

    def _say_how_it_stands(self, attempt: Attempt | None) -> None:
        figure, again = self.index.figure, ("Run again", self._start)
        if attempt is None:
            self.sheet.say("Not run yet", figure.shows, ("Run", self._start))
        elif attempt.problem:
            labels = ("Load labels…", self._state.requests.choose_labels.emit)
            self.sheet.say(
                "This cannot run yet", attempt.problem, labels if attempt.needs_labels else again
            )
        elif not attempt.is_finished:
            self.sheet.say("Stopped", "This was stopped before it was finished.", again)
        elif reason := self.attempts.why_stale(attempt):
            self.sheet.say("Out of date", reason, again)
        else:
            self.sheet.say()

    def as_python(self) -> object:
        attempt = self.attempts.of(figure := self.index.figure)
        if attempt is None or attempt.result is None:
            return None
        image = attempt.subject.source if attempt.subject else None
        asked = COLLECTION, Expression("collection.items"), Call("lookalike.Progress"), image
        inputs = Call("lookalike.papers.FigureInputs", *asked, in_full=attempt.in_full)
        job = Expression("lookalike.papers.FIGURES[{}].run({})", figure.key, inputs)
        return Call("lookalike.jobs.final", job)
