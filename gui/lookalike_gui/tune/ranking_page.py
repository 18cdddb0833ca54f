"""Which of the best match's options suit a labelled collection."""

from dataclasses import replace
from functools import partial

from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.settings import Blend
from lookalike.tuning import RankingTuning, tuning_ranking
from lookalike_gui.state import State
from lookalike_gui.tune.choice import ApplyButtons
from lookalike_gui.widgets.layout import Workspace, button, column, frame, panel, row
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.studies import InputWatch
from lookalike_gui.widgets.table import TableView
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
        self.table = TableView(
            state, "Ranking options", ["Changed from the default", "Mean average precision"]
        )
        self.table.setColumnWidth(0, 420)
        tools = row(
            Line("On the validation images", "heading"),
            None,
            button("Export CSV…", self.table.export, "quiet"),
        )
        self.view = Placeholder(frame(column(tools, self.table, margin=12)))
        self.button = RunButton(state, "ranking", "Try the options", self._start, self.view)
        self.button.invite("Which options suit this collection?", _ABOUT)
        self.title, self.evidence = Text(role="title"), Text()
        self.buttons = ApplyButtons(state, self.button, lambda settings: settings.blend.title)
        right = panel(self.title, self.evidence, self.buttons, None)
        self.arrange(panel(self.button, Text(_METHOD, "muted"), None), self.view, right)
        self._inputs = InputWatch(state, self)
        self._inputs.changed.connect(self._outdate)
        state.settings_changed.connect(self._offer)
        self._show(None)

    def _outdate(self) -> None:
        self._state.jobs.cancel("ranking")
        self._show(None)

    def _start(self) -> None:
        if (collection := self._state.collection) is not None:
            self._show(None)
            self._inputs.begin()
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
        self._offer()

    def _offer(self) -> None:
        found, collection = self.found, self._state.collection
        if found and found.gain and collection:
            settings = replace(collection.settings, blend=found.blend)
            self.buttons.offer(settings, is_supported=found.gain.sign > 0)
        else:
            self.buttons.offer(None)

    def as_python(self) -> object:
        return self.found and Call("lookalike.tune_ranking", COLLECTION, seed=0)
