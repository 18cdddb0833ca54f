"""Samples of the current image, evolving beside it."""

from PySide6.QtGui import QHideEvent, QShowEvent

from lookalike.sampling import Sample
from lookalike_gui.contents import Subject
from lookalike_gui.sample.board import Board
from lookalike_gui.sample.controls import Controls
from lookalike_gui.sample.details import Details
from lookalike_gui.sample.lanes import LaneMaker
from lookalike_gui.sample.player import Player
from lookalike_gui.sample.reading import Reader
from lookalike_gui.sample.theatre import Theatre
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, panel
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, Text

_ABOUT = "A representation keeps a code of an image. Here noise is changed until it has that code."


class SamplesPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._subject = state.subject
        self._query: Subject | None = None
        self._due = True  # what is shown is not of the current image and settings
        self._interrupted = False
        self._maker: LaneMaker | None = None
        board = self.board = Board(state, self)
        self.player, reader = Player(board), Reader(state, board)
        self.name, self.controls = Line(role="strong"), Controls(state)
        self.theatre = Theatre(state.theme, board, self.player, reader)
        self.stage, self.details = self.theatre.stage, Details(state, board, reader)
        self.view = Placeholder(self.theatre)
        left = panel(self.name, Text(_ABOUT, "muted"), self.controls, None)
        self.arrange(left, self.view, panel(self.details))
        self.setSizes([216, 760, 228])
        self.keyboard_home = self.stage
        self.controls.changed.connect(self._outdate)
        self.controls.example_changed.connect(self._follow_example)
        self.stage.wall.picked.connect(self.details.charts.show_chart)
        self.fold_changed.connect(self._follow_fold)
        self.details.query_wanted.connect(self._search_with)
        board.changed.connect(self._follow_board)
        state.subject_changed.connect(self._follow_subject)
        state.settings_changed.connect(self._forget)
        state.contents_changed.connect(self._follow_contents)
        self._forget()

    def showEvent(self, event: QShowEvent) -> None:
        if self._due:
            self._draw()
        elif self._interrupted:
            self.board.play()
        self._interrupted = False

    def hideEvent(self, event: QHideEvent) -> None:
        """Nobody is watching, and other work wants the processor."""
        self._interrupted = self.board.running
        self._due |= self._interrupted and not self.board.tracks
        self.player.pause()

    def _follow_fold(self) -> None:
        if self.folded and self.stage.isVisible():
            self.stage.setFocus()

    def _follow_example(self) -> None:
        """An example is about several pictures together."""
        self.stage.set_view("all" if self.controls.example.currentData() else "beside")

    def _follow_subject(self) -> None:
        subject = self._state.subject
        # A sample that went to Search leaves the others here, to come back to.
        if subject is not self._subject and not (subject and subject is self._query):
            self._subject = subject
            self._forget()

    def _follow_contents(self) -> None:
        if self._state.up_to_date or (self.board.problem and not self.board.tracks):
            self._forget()

    def follow_models(self) -> None:
        """Draw again, unless all that is shown is as it would be with any models."""
        lanes = self.controls.request().lanes
        if any(lane.code.n_layers for lane in lanes):
            self._forget()

    def _forget(self) -> None:
        self.board.clear()
        self._maker = None
        self.name.setText(self._subject.name if self._subject else "No image chosen")
        self.controls.setEnabled(self._subject is not None)
        self._outdate()

    def _outdate(self, lane: int | None = None) -> None:
        self._due = True
        if self.isVisible():
            self._draw(lane)

    def _draw(self, lane: int | None = 0) -> None:
        self._due = False
        if self._subject is not None:
            self.controls.start_box.set_original(self._subject.source)
            self._maker = self._maker or LaneMaker(self._subject.source, self._state.collection)
            self.board.draw(self._maker, self.controls.request(), lane)

    def _follow_board(self) -> None:
        board = self.board
        if self._subject is None:
            step = ("Choose an image", lambda: self._state.workspace_wanted.emit("Search"))
            detail = "Choose an image, and watch noise become one that has the same code."
            self.view.say("What can a representation not tell apart?", detail, step)
        elif board.tracks:
            if not self.view.showing_content:
                self.view.show_content()
                self._follow_fold()
        elif board.problem:
            self.view.say("No sample can be drawn", board.problem)
        elif board.running:
            self.view.say("Learning from the collection", "The samples start in a moment.")
        else:
            self.view.say("Stopped", "", ("Draw samples", self._draw))

    def _search_with(self, sample: Sample) -> None:
        name = self._subject.name if self._subject else ""
        self._query = Subject(sample.image, f"A sample of {name}")
        self._state.show(self._query)
        self._state.workspace_wanted.emit("Search")
