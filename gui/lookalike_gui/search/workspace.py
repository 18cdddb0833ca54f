"""The Search workspace: the whole collection, or the current image's look-alikes."""

from collections.abc import Iterator
from itertools import compress, islice

from PySide6.QtCore import QTimer

from lookalike.collection.searching import Ranking
from lookalike.jobs import Progress
from lookalike_gui.search.details import Details
from lookalike_gui.search.query_panel import QueryPanel
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import Workspace, button, column, frame, icon_button, row
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, counted

MAX_RESULTS = 500
# The grid paints first, and a held arrow key does not load every image that it passes.
_DETAILS_DELAY_MS = 30


class SearchWorkspace(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.ranking: Ranking | None = None
        self._browsing_scroll = 0
        self._stale = False  # the collection grew while the running query was under way
        self._fresh = True  # the next answer is to a new question, so it starts at the top
        # Connected before the panels are, so that the search starts before their pictures load.
        state.subject_changed.connect(self._ask_anew)
        self.query, self.details = QueryPanel(state, self), Details(state, self)
        self.grid = ThumbnailGrid(state, "Images", side=self.query.size.value(), has_preview=True)
        self.view = Placeholder(self.grid)
        self.back = icon_button("arrow-left", "Back", lambda: state.step(-1))
        self.forward = icon_button("arrow-right", "Forward", lambda: state.step(1))
        self.title = Line(role="strong")
        self.everything = button("All images", lambda: state.show(None), "quiet")
        bar = row(self.back, self.forward, 4, self.title, None, self.everything, 8, spacing=2)
        middle = column(bar, self.view, spacing=4)
        middle.setContentsMargins(10, 8, 0, 0)
        self.arrange(self.query.widget, frame(middle, "canvas"), self.details.widget)
        self.setFocusProxy(self.grid)
        self.query.filter_changed.connect(self._fill)
        self.query.method.currentIndexChanged.connect(self._ask_anew)
        self.query.size.valueChanged.connect(self._resize_thumbnails)
        self._details_due = QTimer(self, singleShot=True, interval=_DETAILS_DELAY_MS)
        self._details_due.timeout.connect(self._show_details)
        self.grid.selected.connect(self._details_due.start)
        state.collection_changed.connect(self._forget)
        state.settings_changed.connect(self._ask_anew)
        state.contents_changed.connect(self._refresh)
        state.jobs.changed.connect(self._follow_job)
        self._ask_anew()

    def _resize_thumbnails(self, side: int) -> None:
        self.grid.set_side(side)
        self._state.preferences.put(thumbnail_size=side)

    def _show_details(self) -> None:
        self.details.show_scores(None if self.ranking is None else self.ranking.scores)
        self.details.show_cell(self.grid.current)

    def _forget(self) -> None:
        self.grid.set_cells([])
        self._browsing_scroll, self._stale = 0, False

    def _follow_job(self, kind: str) -> None:
        state = self._state
        ended = kind == "query" and kind not in state.jobs.running
        if ended and self._fresh and state.subject and state.contents.items:
            self._show([], "", keep_place=False)
            self.view.say("The search was stopped", "", ("Search again", self._ask_anew))
        elif ended and self._stale:
            self._ask()
        elif kind in ("open", "index") and not self._state.contents.items:
            self._explain_emptiness()

    def _ask_anew(self) -> None:
        state = self._state
        if self.grid.cells and self.grid.cells[0].rank is None:
            self._browsing_scroll = self.grid.verticalScrollBar().value()
        self.ranking, self._fresh = None, True
        self.back.setEnabled(state.can_step(-1))
        self.forward.setEnabled(state.can_step(1))
        self.everything.setEnabled(state.subject is not None)
        self._ask()
        if state.subject is None:
            self.grid.scroll_to(self._browsing_scroll)

    def _refresh(self) -> None:
        if "query" in self._state.jobs.running:
            self._stale = True
        else:
            self._ask()

    def _ask(self) -> None:
        state, method = self._state, self.query.method.currentData()
        settings = state.search_settings
        collection, subject, self._stale = state.collection, state.subject, False
        if collection is None or subject is None or not state.contents.items:
            state.jobs.cancel("query")
            self.ranking = None
            self._fill(keep_place=not self._fresh)
            self._fresh = False
            return

        def work(progress: Progress) -> Iterator[Ranking]:
            yield collection.searcher(method, progress, settings).rank(subject.source)

        if self._fresh:
            self.title.setText("Searching…")
        state.jobs.start("query", work, self._answer, on_error=self._fail)

    def _answer(self, ranking: Ranking) -> None:
        # The best hit stays selected as better ones arrive; one that the user chose stays too.
        chosen = self.grid.currentIndex().row() > 0 or self.grid.verticalScrollBar().value() > 0
        self.ranking = ranking
        self._fill(keep_place=chosen and not self._fresh)
        self._fresh = False

    def _fail(self, message: str) -> None:
        self.ranking, self._fresh = None, False
        self._show([], "", keep_place=False)
        self.view.say("This search cannot run", message, ("Go back", lambda: self._state.step(-1)))

    def _fill(self, *, keep_place: bool = False) -> None:
        items, ranking = self._state.contents.items, self.ranking
        if not items:
            self._show([], "", keep_place)
            self._explain_emptiness()
            return
        if ranking is not None:
            passes = self.query.passing(ranking.items) if self.query.filtering else None
            places = enumerate(zip(ranking.order.tolist(), ranking.scores.tolist(), strict=True), 1)
            found = (
                Cell(ranking.items[index], rank, score)
                for rank, (index, score) in places
                if passes is None or passes[index]
            )
            cells = list(islice(found, MAX_RESULTS))
            count = counted(len(cells), "look-alike")
            title = f"The best {count}" if len(cells) == MAX_RESULTS else f"{count}, best first"
        elif self._state.subject is None:
            cells = list(map(Cell, compress(items, self.query.passing(items))))
            count = counted(len(items), "image")
            title = f"{len(cells):,} of {count}" if self.query.filtering else count
        else:
            return  # the answer is on its way
        self._show(cells, title, keep_place)
        if cells:
            self.view.show_content()
        elif self.query.filtering:
            self.view.say("No image passes the filter", "", ("Clear it", self.query.clear_filter))
        else:
            self.view.say("Nothing to compare it with", "This is the collection's only image.")

    def _show(self, cells: list[Cell], title: str, keep_place: bool) -> None:
        self.title.setText(title)
        self.grid.set_cells(cells, keep_place=keep_place)
        if self.ranking is not None and cells and not keep_place:
            self.grid.select(0)
        self._details_due.start()

    def _explain_emptiness(self) -> None:
        state = self._state
        step = ("Open a folder…", state.folder_wanted.emit)
        if {"open", "index"} & set(state.jobs.running):
            note = "Images appear as they are indexed. The very first start takes a little longer."
            self.view.say("Getting ready", note)
        elif state.collection is None:
            self.view.say(
                "Find look-alikes", "Open a folder of images. It is only ever read.", step
            )
        elif not state.up_to_date:
            self.view.say("Nothing is indexed yet", "", ("Index now", state.update))
        elif state.contents.problems:
            self.view.say("No image here can be used", "The list of skipped files says why.", step)
        else:
            note = "Lookalike reads JPEG, PNG, TIFF, WebP, AVIF, BMP, GIF, PGM, PPM and TGA."
            self.view.say("This folder has no images", note, step)
