"""The Sample workspace: an image, its reconstruction, and a sample evolving from noise."""

import time
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout

from lookalike.jobs import Progress
from lookalike.representations import REPRESENTATIONS
from lookalike.studies.generalization import MAX_COMPONENTS, N_SWEEPS, Sample, sampling
from lookalike_gui.sample.verdict import Verdict
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Fold,
    Workspace,
    button,
    choice,
    column,
    frame,
    heading,
    labelled,
    number,
    panel,
    row,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.text import Line, Text

# Sweeps are held to this pace: on a small image they would be over before anyone saw them.
_SWEEP_SECONDS = 0.04
_LEARNING = "Learning from the collection"


def _captioned(picture: Picture, caption: str) -> QLayout:
    title, detail = Line(picture.accessibleName(), "strong"), Line(caption, "muted")
    for label in (title, detail):
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return column(picture, 6, title, detail, spacing=1)


class SampleWorkspace(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.sample: Sample | None = None
        self._due = True  # what is shown is not of the current image and settings
        self.representation = choice((n, e.title, e.summary) for n, e in REPRESENTATIONS.items())
        self.components, self.seed = number(50, 1, MAX_COMPONENTS, 5), number(0, 0, 10**6)
        self.button = button("Draw a sample", self._press, "primary")
        self.name = Line(role="strong")
        left = panel(
            heading("Sample"),
            Text(
                "A representation keeps a few numbers of an image. Here noise is changed, pixel by "
                "pixel, until it has the very same numbers.",
                "muted",
            ),
            self.name,
            labelled("Representation", self.representation),
            labelled("Numbers kept", self.components, "K, the dimension of the subspace"),
            self.button,
            Fold("More settings", labelled("Seed", self.seed, "The same seed, the same sample")),
            None,
        )
        self.original = Picture("Original", smooth=False)
        self.reconstruction = Picture("Reconstruction", smooth=False)
        self.picture = Picture("Gibbs sample", smooth=False)
        pictures = row(
            _captioned(self.original, "at the working size"),
            _captioned(self.reconstruction, "the numbers, and nothing else"),
            _captioned(self.picture, "the numbers, and chance"),
            spacing=14,
        )
        self.distance = Plot(state, "Distance to the original", "Sweep", "Distance (grey levels)")
        self.distance.add_key((8, -8))
        self.temperature = Plot(state, "Temperature", "Sweep", "T (grey levels²)")
        for plot in (self.distance, self.temperature):
            plot.use_log_scale()
            plot.item.setXRange(0, N_SWEEPS)
        self.temperature.item.setYRange(-1.5, 5.5)  # powers of ten
        content = column(pictures, row(self.distance, self.temperature), margin=18, spacing=16)
        for layout in (pictures, content):
            for index in range(layout.count()):
                layout.setStretch(index, 1)
        self.view = Placeholder(frame(content))
        self.verdict = Verdict()
        self.arrange(left, self.view, panel(self.verdict, None))
        self.setFocusProxy(self.button)
        state.subject_changed.connect(self._outdate)
        state.jobs.changed.connect(self._follow_job)
        self.representation.currentIndexChanged.connect(self._outdate)
        self.components.valueChanged.connect(self._outdate)
        self.seed.valueChanged.connect(self._outdate)
        self._outdate()

    def showEvent(self, event: QShowEvent) -> None:
        if self._due:
            self._start()

    def _outdate(self) -> None:
        subject = self._state.subject
        self.sample, self._due = None, True
        self._state.jobs.cancel("sample")
        self.name.setText(subject.name if subject else "No image chosen")
        self.button.setEnabled(subject is not None)
        self.verdict.show_sample(None, running=False)
        if self.isVisible():
            self._start()

    def _press(self) -> None:
        if "sample" in self._state.jobs.running:
            self._state.jobs.cancel("sample")
        elif self.sample is not None and self.sample.finished:
            self.seed.setValue((self.seed.value() + 1) % (self.seed.maximum() + 1))
        else:
            self._start()

    def _start(self) -> None:
        state, self._due = self._state, False
        subject, collection = state.subject, state.collection
        if subject is None or collection is None:
            step = ("Choose an image", lambda: state.workspace_wanted.emit("Search"))
            detail = "Choose an image, and watch noise become one that PCA cannot tell from it."
            self.view.say("What can a representation not tell apart?", detail, step)
            return
        name = self.representation.currentData()
        components, seed = self.components.value(), self.seed.value()

        def work(progress: Progress) -> Iterator[Sample]:
            due = 0.0
            for sample in sampling(subject.source, name, collection, components, seed, progress):
                time.sleep(max(0, due - time.monotonic()))
                due = time.monotonic() + _SWEEP_SECONDS
                yield sample

        self.sample = None
        self.view.say(_LEARNING, "The sample starts in a moment.")
        state.jobs.start("sample", work, self._show, on_error=self._fail)

    def _fail(self, message: str) -> None:
        self.view.say("No sample can be drawn", message)

    def _follow_job(self, kind: str) -> None:
        if kind != "sample":
            return
        running = kind in self._state.jobs.running
        finished = self.sample is not None and self.sample.finished
        self.button.setText("Stop" if running else "Draw another" if finished else "Draw a sample")
        self.verdict.show_sample(self.sample, running=running)
        if not running and self.sample is None and self.view.title.text() == _LEARNING:
            self.view.say("Stopped", "", ("Draw a sample", self._start))

    def _show(self, sample: Sample) -> None:
        if self.sample is None:
            self.original.set_image(to_qimage(sample.original))
            self.reconstruction.set_image(to_qimage(sample.reconstruction))
            self.view.show_content()
        self.sample = sample
        self.picture.set_image(to_qimage(sample.image))
        sweeps, real = range(len(sample.distances)), [sample.neighbour_distance] * 2
        self.distance.set_series(
            [
                Series("Sample", sweeps, sample.distances),
                Series("Real neighbours", [0, N_SWEEPS], real, style=1, width=1.5),
            ]
        )
        self.temperature.set_series([Series("Temperature", sweeps[1:], sample.temperatures)])
        self.verdict.show_sample(sample, running=True)
