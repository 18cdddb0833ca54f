"""The Tune workspace: precision against dimension, growing live."""

from lookalike.studies.tuning import Run, TuneOptions, tuning
from lookalike.transforms import TRANSFORMS
from lookalike_gui.state import State
from lookalike_gui.tune.chart import CurvesPlot
from lookalike_gui.widgets.layout import Workspace, button, column, frame, heading, panel
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Text


class TuneWorkspace(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.run: Run | None = None
        self.button = button("Start", self._press, "primary")
        self.plot = CurvesPlot(state)
        self.view = Placeholder(frame(column(self.plot, margin=18)))
        self.best, self.evidence = Text(role="title"), Text(role="muted")
        about = "Searches with some of your images, keeping more and more features of each patch."
        self.arrange(
            panel(heading("Tune"), Text(about, "muted"), self.button, None),
            self.view,
            panel(heading("Best point"), self.best, self.evidence, None),
        )
        state.collection_changed.connect(self._invite)
        state.jobs.changed.connect(self._follow_job)
        self._invite()

    def _invite(self) -> None:
        self.run = None
        self.best.setText("")
        self.evidence.setText("")
        self.view.say("Which features suit this collection?", "", ("Start", self._press))

    def _follow_job(self) -> None:
        self.button.setText("Stop" if "tune" in self._state.jobs.running else "Start")

    def _press(self) -> None:
        jobs, collection = self._state.jobs, self._state.collection
        if "tune" in jobs.running:
            jobs.cancel("tune")
        elif collection is not None:
            jobs.start(
                "tune",
                lambda progress: tuning(collection, TuneOptions(), progress),
                self._show,
                on_error=lambda message: self.view.say("This cannot be tuned", message),
            )

    def _show(self, run: Run) -> None:
        self.run, chart = run, run.chart()
        self.plot.show_chart(chart)
        self.view.show_content()
        self.best.setText(
            f"{TRANSFORMS[chart.best.transform].title}, {chart.best.dimension} features"
        )
        self.evidence.setText(
            f"{chart.best.value:.1%} precision at {run.options.recall:.0%} recall"
        )
