"""Which of the best match's options suit a labelled collection."""

from dataclasses import replace
from functools import partial

from lookalike.settings import Blend
from lookalike.tuning import RankingTuning, tuning_ranking
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import Workspace, button, column, frame, panel, row
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.starter import Starter
from lookalike_gui.widgets.table import Table
from lookalike_gui.widgets.text import Line, Text

_ABOUT = (
    "Best match weighs the network and coarse scales, forgives what it cannot explain, and "
    "re-ranks among neighbours. This tries other amounts of each on your labels, and ignoring the "
    "lighting."
)
_METHOD = "Options are tried one at a time, and each that helps is kept for the next."


class RankingPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.found: RankingTuning | None = None
        self.table = Table(
            state, "Ranking options", ["Changed from the default", "Mean average precision"]
        )
        self.table.setColumnWidth(0, 420)
        tools = row(
            Line("On the validation images", "heading"),
            None,
            button("Export CSV…", self.table.export, "quiet"),
        )
        self.view = Placeholder(frame(column(tools, self.table, margin=12)))
        self.button = Starter(state, "ranking", "Try the options", self._start, self.view)
        self.button.invite("Which options suit this collection?", _ABOUT)
        self.title, self.evidence, self.in_use = Text(role="title"), Text(), Text(role="muted")
        self.use, self.undo = (
            button("Use this", self._use, "primary"),
            button("Undo", state.settings.undo),
        )
        right = panel(self.title, self.evidence, row(self.use, self.undo), self.in_use, None)
        self.arrange(panel(self.button, Text(_METHOD, "muted"), None), self.view, right)
        state.collection_changed.connect(lambda: self._show(None))
        state.contents_changed.connect(self._outdate)
        state.settings_changed.connect(self._show_use)
        self._show(None)

    def _outdate(self) -> None:
        if not self.button.running:  # one that runs has waited for the indexer
            self._show(None)

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            self._show(None)
            self.button.run(partial(tuning_ranking, collection, None, 0), self._show)

    def _show(self, found: RankingTuning | None) -> None:
        self.found, tried = found, found.tried if found else {}
        self.table.set_rows(
            [(blend.title.capitalize(), f"{rate:.1%}") for blend, rate in tried.items()]
        )
        self.button.set_empty(found is None)
        self.title.setText(found.blend.title.capitalize() if found else "")
        text = "At the end, the best is tested on images that took no part."
        if found and found.verdict:
            text = f"On images that took no part, it has {found.held_out_map:.1%}"
            if found.blend == Blend():
                text += ". No option did better."
            else:
                text += f", and the default's {found.default_map:.1%}. {found.verdict}"
        self.evidence.setText(text)
        self._show_use()

    def _show_use(self) -> None:
        blend, collection = self._state.settings.now.blend, self._state.collection
        self.use.setEnabled(bool(self.found and self.found.verdict and self.found.blend != blend))
        self.undo.setEnabled(bool(collection and collection.previous_settings))
        self.in_use.setText(f"Search uses {blend.title}.")

    def _use(self) -> None:
        if self.found and (collection := self._state.collection):
            self._state.settings.apply(replace(collection.settings, blend=self.found.blend))
