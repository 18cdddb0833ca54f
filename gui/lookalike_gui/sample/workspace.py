"""The Sample workspace: the current image's samples, a comparison by samples, and a toy."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget

from lookalike.errors import LookalikeError
from lookalike.exporting import (
    COLLECTION,
    Call,
    options_of,
)
from lookalike.sampling import Sample
from lookalike_gui.contents import Subject
from lookalike_gui.sample.codes import CodeComparer
from lookalike_gui.sample.comparison_page import ComparisonPage
from lookalike_gui.sample.controls import SampleControls
from lookalike_gui.sample.details import SampleDetails
from lookalike_gui.sample.playback import Player
from lookalike_gui.sample.rows import RowFactory
from lookalike_gui.sample.run_view import RunView
from lookalike_gui.sample.runs import RunModel
from lookalike_gui.sample.toy_page import ToyPage
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, panel
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, Text

_ABOUT = (
    "A representation keeps a code of an image. Here noise is changed until it has that code, "
    "which shows its intrinsic generalization."
)


class SamplesPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._subject = state.subject
        self._query: Subject | None = None
        self._due = True  # what is shown is not of the current image and settings
        self._interrupted = False
        self._factory: RowFactory | None = None
        model = self.model = RunModel(state, self)
        self.player, comparer = Player(model), CodeComparer(state, model)
        self.name, self.controls = Line(role="strong"), SampleControls(state)
        self.run_view = RunView(state.theme, model, self.player, comparer)
        self.pictures, self.details = self.run_view.pictures, SampleDetails(state, model, comparer)
        self.view = Placeholder(self.run_view)
        left = panel(self.name, Text(_ABOUT, "muted"), self.controls, None)
        self.arrange(left, self.view, panel(self.details))
        self.setSizes([216, 760, 228])
        self.keyboard_home = self.pictures
        self.controls.changed.connect(self._outdate)
        self.controls.example_changed.connect(self._follow_example)
        self.pictures.code_charts.picked.connect(self.details.charts.show_chart)
        self.fold_changed.connect(self._follow_fold)
        self.details.query_wanted.connect(self._search_with)
        model.changed.connect(self._follow_model)
        state.subject_changed.connect(self._follow_subject)
        state.settings_changed.connect(self._forget)
        state.contents_changed.connect(self._follow_contents)
        self._forget()

    def showEvent(self, event: QShowEvent) -> None:
        self._state.offer_whole_subject()
        if self._due:
            self._draw()
        if self._interrupted and self.model.runs:
            self.model.play()
        self._interrupted = False

    def hideEvent(self, event: QHideEvent) -> None:
        """Nobody is watching, and other work wants the processor."""
        self._interrupted = self.model.running
        self._due |= self.model.preparing
        self.model.stop_preparing()
        self.player.pause()

    def _follow_fold(self) -> None:
        if self.folded and self.pictures.isVisible():
            self.pictures.setFocus()

    def _follow_example(self) -> None:
        """An example is about several pictures together."""
        self.pictures.set_view("all" if self.controls.example.currentData() else "beside")

    def _follow_subject(self) -> None:
        subject = self._state.subject
        # A sample that went to Search leaves the others here, to come back to.
        if subject is not self._subject and not (subject and subject is self._query):
            self._subject = subject
            self._forget()

    def _follow_contents(self) -> None:
        if self._state.up_to_date or (self.model.problem and not self.model.runs):
            self._forget()

    def follow_models(self) -> None:
        """Draw again, unless all that is shown is as it would be with any models."""
        rows = self.controls.request().rows
        if any(row.code.is_slow for row in rows):
            self._forget()

    def _forget(self) -> None:
        self.model.clear()
        self._factory = None
        self.name.setText(self._subject.name if self._subject else "No image chosen")
        self.controls.setEnabled(self._subject is not None)
        self._outdate()

    def _outdate(self, row: int | None = None) -> None:
        self._due = True
        if self.isVisible():
            self._draw(row)

    def _draw(self, row: int | None = 0) -> None:
        self._due = False
        if self._subject is not None:
            self.controls.start_box.set_original(self._subject.source)
            self._factory = self._factory or RowFactory(
                self._subject.source, self._state.collection
            )
            self.model.draw(self._factory, self.controls.request(), row)

    def _follow_model(self) -> None:
        model = self.model
        if self._subject is None:
            step = ("Choose an image", lambda: self._state.requests.show_workspace.emit("Search"))
            detail = "Choose an image, and watch noise become one that has the same code."
            self.view.say("What can a representation not tell apart?", detail, step)
        elif model.runs:
            if not self.view.showing_content:
                self.view.show_content()
                self._follow_fold()
        elif model.problem:
            self.view.say("No sample can be drawn", model.problem)
        elif model.preparing:
            self.view.say("Reading the collection", "The samples start in a moment.")
        else:
            self.view.say("Stopped", "", ("Draw samples", self._draw))

    def _search_with(self, sample: Sample) -> None:
        name = self._subject.name if self._subject else ""
        self._query = Subject(sample.image, f"A sample of {name}")
        self._state.show(self._query)
        self._state.requests.show_workspace.emit("Search")

    def as_python(self) -> object:
        model = self.model
        if self._subject is None or not model.runs or (request := model.row.request) is None:
            return None
        drawn = model.latest[model.selected]
        is_painted = any((one.frozen != drawn.snapshots[0].frozen).any() for one in drawn.snapshots)
        if request.example or model.entry.is_branch or drawn.events or is_painted:
            raise LookalikeError(
                "Code cannot repeat an example, or a sample that was changed by hand. Export its "
                "picture instead."
            )
        options = options_of(request.rows[0]) | options_of(request.start_options)
        options |= {"collection": COLLECTION} if self._state.collection else {}
        seed = request.seed + model.row.runs.index(model.entry)
        return Call("lookalike.sample", self._subject.source, **options, seed=seed)


class SampleWorkspace(QTabWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.samples, self.toy = SamplesPage(state), ToyPage(state)
        self.addTab(self.samples, "Samples")
        self.comparison = ComparisonPage(state)
        self.addTab(self.comparison, "Compare")
        self.addTab(self.toy, "Why sampling is not reconstruction")
        self.setAccessibleName("Views of Sample")
        self.setUsesScrollButtons(False)
        state.models_changed.connect(self.samples.controls.follow_models)
        state.models_changed.connect(self.samples.follow_models)
