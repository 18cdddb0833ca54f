"""The current image's results at the chosen point of a curve."""

from lookalike.images.pixels import Array
from lookalike.studies.tuning.preview import PointPreview
from lookalike.studies.tuning.runs import Run
from lookalike_gui.state import State
from lookalike_gui.tune.results import NO_QUERY, Results

_CAPTION = "Results at this point"


class Preview(Results):
    """Results at a point. A transform's dimensions are scored together, so a drag is free."""

    def __init__(self, state: State) -> None:
        super().__init__(state, _CAPTION)
        self._preview: PointPreview | None = None
        self._made_for: tuple[object, ...] = ()
        self._scores: dict[str, Array | None] = {}  # None while they are being computed
        self._point: tuple[Run, str, int] | None = None
        state.subject_changed.connect(self._forget_scores)

    def _forget_scores(self) -> None:
        self._state.jobs.cancel("point")
        self._scores = {}

    def clear(self, note: str) -> None:
        self._forget_scores()
        self._preview = self._point = None
        self.say(_CAPTION, note)

    def show_point(self, run: Run, transform: str, dimension: int) -> None:
        state = self._state
        collection, subject = state.collection, state.subject
        if collection is None or subject is None or not state.contents.items:
            self.clear(NO_QUERY)
            return
        made_for = (run.reference, run.options, id(state.contents))
        if self._preview is None or made_for != self._made_for:
            self._forget_scores()
            self._preview, self._made_for = PointPreview(collection, run), made_for
        explorer, self._point = self._preview, (run, transform, dimension)
        if (scores := self._scores.get(transform)) is not None:
            n_searched, n_all = len(explorer.items), len(state.contents.items)
            among = f", among {n_searched:,} images" if n_searched < n_all else ""
            ranking = explorer.ranking(scores, dimension, subject.source)
            self.show_ranking(f"{subject.name} at this point{among}", ranking)
        elif transform not in self._scores or "point" not in state.jobs.running:
            self._scores = {name: s for name, s in self._scores.items() if s is not None}
            self._scores[transform] = None
            self.caption.setText("Searching at this point…")
            state.jobs.start(
                "point",
                lambda progress: [explorer.scores(run, transform, subject.source, progress)],
                lambda scores: self._keep(transform, scores),
                on_error=self.clear,
            )

    def _keep(self, transform: str, scores: Array) -> None:
        self._scores[transform] = scores
        if self._point is not None:
            self.show_point(*self._point)
