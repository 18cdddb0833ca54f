"""The Search workspace: the whole collection, or the current image's look-alikes."""

from collections.abc import Iterator
from itertools import compress, islice

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QImage

from lookalike.collection.items import Item, within
from lookalike.collection.query import Query
from lookalike.collection.ranking import Ranking
from lookalike.collection.scan import is_away
from lookalike.errors import LookalikeError
from lookalike.images.regions import Area
from lookalike.jobs import Progress
from lookalike_gui.contents import Subject
from lookalike_gui.jobs import Job
from lookalike_gui.search.details import Details
from lookalike_gui.search.filters import Filters
from lookalike_gui.search.keeping import Keeping
from lookalike_gui.search.query_panel import QueryPanel
from lookalike_gui.search.refinement import Refinement, Refiner
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell, Tool
from lookalike_gui.widgets.dialogs import ask_name
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import Workspace, button, column, frame, icon_button, row
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.text import Line, Text, counted

MAX_RESULTS = 500
# The grid paints first, and a held arrow key does not load every image that it passes.
_DETAILS_DELAY_MS = 30
_FAR = "Nothing here is close to this image. These are only the least unlike it."


class SearchWorkspace(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.ranking: Ranking | None = None
        self._answered: Query | None = None
        self._browsing_scroll = 0
        self._opening = True  # the grid takes the keyboard when it first has images
        self._job: Job | None = None
        self._stale = False  # something changed while the running query was under way
        self._fresh = True  # the next answer is to a new question, so it starts at the top
        # Connected before the panels are, so that the search starts before their pictures load.
        state.subject_changed.connect(self._ask_anew)
        self.refiner, self.filters = Refiner(state, self), Filters(state)
        self.query, self.details = (
            QueryPanel(state, self.refiner, self),
            Details(state, self.refiner, self),
        )
        self.grid = ThumbnailGrid(state, "Images", side=self.filters.side.value())
        self.view, self.keeping = Placeholder(self.grid), Keeping(state, self.grid, self.asking)
        self.back = icon_button("arrow-left", "Back", lambda: state.step(-1))
        self.forward = icon_button("arrow-right", "Forward", lambda: state.step(1))
        self.title, self.far = Line(role="strong"), frame(column(Text(_FAR), margin=8), "note")
        self.everything = button("All images", lambda: state.show(None), "quiet")
        bar = row(
            self.back,
            self.forward,
            4,
            self.title,
            None,
            self.everything,
            self.keeping,
            8,
            spacing=2,
        )
        middle = column(bar, self.filters, self.far, self.view, spacing=4)
        middle.setContentsMargins(10, 8, 0, 0)
        self.arrange(self.query.widget, frame(middle, "canvas"), self.details.widget)
        self._details_due = QTimer(self, singleShot=True, interval=_DETAILS_DELAY_MS)
        self._offer_actions()
        self._connect()
        self._ask_anew()

    def _offer_actions(self) -> None:
        grid, mark = self.grid, self.refiner.mark
        self._tools = [
            Tool("magnify-plus-outline", "Preview without searching", lambda _: None),
            Tool("thumb-up-outline", "More like this", lambda item: mark([item], more=True)),
            Tool("thumb-down-outline", "Less like this", lambda item: mark([item], more=False)),
        ]
        self._marking = [
            grid.offer("More like this", ["+", "="], lambda: mark(grid.picked, more=True)),
            grid.offer("Less like this", ["-"], lambda: mark(grid.picked, more=False)),
        ]
        grid.offer("Set the label…", ["F2"], self._ask_label)

    def _connect(self) -> None:
        state = self._state
        self.filters.text_changed.connect(self._fill)
        self.filters.side.valueChanged.connect(self._resize_thumbnails)
        for signal in (self.filters.scope_changed, self.query.changed, state.settings_changed):
            signal.connect(self._ask_anew)
        self.refiner.changed.connect(self._follow_refinement)
        self.keeping.opened.connect(self._take)
        self.details.reasons.overlaid.connect(self._overlay)
        self._details_due.timeout.connect(self._show_details)
        self.grid.selected.connect(self._details_due.start)
        state.contrast_changed.connect(self._details_due.start)
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(self._refresh)
        state.jobs.changed.connect(self._follow_job)

    def asking(self) -> Query | None:
        if (subject := self._state.subject) is None:
            return None
        label, folder = self.filters.label.chosen, self.filters.folder.chosen
        return Query(
            subject.source, label=label, folder=folder, name=subject.name, **self.query.options()
        )

    def _take(self, query: Query) -> None:
        self.query.take(query)
        with QSignalBlocker(self.filters):
            self.filters.text.clear()
            self.filters.label.choose(query.label)
            self.filters.folder.choose(query.folder)
        area = query.region if isinstance(query.region, Area) else None
        self.refiner.put(
            Subject.of(query.image, query.name), Refinement(area, query.more, query.less)
        )
        if (query.label, query.folder) != (self.filters.label.chosen, self.filters.folder.chosen):
            self._state.told.emit(
                "That search's label or sub-folder has gone, so it covers all.", None
            )

    def _ask_label(self) -> None:
        def put(items: list[Item], label: str) -> None:
            self._state.change_labels(lambda c: c.set_labels(dict.fromkeys(items, label)))

        if items := self.grid.picked:
            prompt = f"Label for {counted(len(items), 'image')}; leave it empty for none"
            labels, current = self._state.contents.labels, items[0].label or ""
            ask_name(self, "Set the label", prompt, labels, current, lambda name: put(items, name))

    def _overlay(self, on_hit: QImage | None, on_query: QImage | None) -> None:
        self.details.preview.set_overlay(on_hit)
        self.query.picture.set_overlay(on_query)

    def _resize_thumbnails(self, side: int) -> None:
        self.grid.set_side(side)
        self._state.preferences.put(thumbnail_size=side)

    def _show_details(self) -> None:
        self.details.show_scores(self.ranking)
        self.details.show_cell(self.grid.current, None if self.ranking is None else self._answered)

    def _forget(self) -> None:
        self.grid.set_cells([])
        self._browsing_scroll, self._stale, self._opening = 0, False, True

    def _follow_job(self, kind: str) -> None:
        state = self._state
        ended = kind not in state.jobs.running
        if kind == "query" and ended and self._stale:
            self._ask()
        elif kind == "query" and ended and self._job and self._job.progress.cancelled:
            self.ranking = None
            self._show([], "", keep_place=False)
            self.view.say("The search was stopped", "", ("Search again", self._ask_anew))
        elif kind in ("open", "index") and not state.contents.items:
            self._explain_emptiness()
        elif kind == "index" and ended and state.up_to_date:
            self._complete()

    def _complete(self) -> None:
        if self.ranking is not None and self.ranking.provisional and self._state.up_to_date:
            self._refresh()

    def _ask_anew(self) -> None:
        state = self._state
        if self.grid.cells and self.grid.cells[0].rank is None:
            self._browsing_scroll = self.grid.verticalScrollBar().value()
        self.ranking, self._fresh = None, True
        self.back.setEnabled(state.can_step(-1))
        self.forward.setEnabled(state.can_step(1))
        self.everything.setEnabled(state.subject is not None)
        self.keeping.note_change()
        self._ask()
        if state.subject is None:
            self.grid.scroll_to(self._browsing_scroll)

    def _follow_refinement(self) -> None:
        """While a box moves, each search may give its first answer before the next one starts."""
        if self._fresh and "query" in self._state.jobs.running:
            self._stale = True
            self.keeping.note_change()
        else:
            self._ask_anew()

    def _refresh(self) -> None:
        if "query" in self._state.jobs.running:
            self._stale = True
        else:
            self._ask()

    def _ask(self) -> None:
        state, query, self._stale = self._state, self.asking(), False
        collection, settings = state.collection, state.search_settings
        if collection is None or query is None or not state.contents.items:
            self._job = None
            state.jobs.cancel("query")
            self.ranking = None
            self._fill(keep_place=not self._fresh)
            self._fresh = False
            return

        def work(progress: Progress) -> Iterator[Ranking]:
            try:
                yield from collection.searcher(query, progress, settings).rankings(query, progress)
            except LookalikeError:
                if is_away(collection.folder):
                    state.lost.emit(str(collection.folder))
                raise

        if self._fresh:
            self.title.setText("Searching…")
        self._job = state.jobs.start(
            "query", work, lambda found: self._answer(query, found), on_error=self._fail
        )

    def _answer(self, query: Query, ranking: Ranking) -> None:
        # The best hit stays selected as better ones arrive; one that the user chose stays too.
        chosen = self.grid.currentIndex().row() > 0 or self.grid.verticalScrollBar().value() > 0
        self.ranking, self._answered = ranking, query
        self._fill(keep_place=chosen and not self._fresh)
        self._fresh = self._stale and query.region is not self.refiner.now.area
        if self._stale:
            self._ask()
        else:
            self._complete()

    def _fail(self, message: str) -> None:
        self.ranking, self._fresh = None, False
        self._show([], "", keep_place=False)
        step = ("Go back", lambda: self._state.step(-1))
        if self.refiner.now.area is not None:
            step = ("Search with the whole image", lambda: self.refiner.set_area(None))
        self.view.say("This search cannot run", message, step)

    def _fill(self, *, keep_place: bool = False) -> None:
        items, ranking, filters = self._state.contents.items, self.ranking, self.filters
        if not items:
            self._show([], "", keep_place)
            self._explain_emptiness()
            return
        if ranking is not None:
            passes = filters.by_name(ranking.items)
            places = zip(ranking.order, ranking.ranks, ranking.scores, strict=True)
            found = (
                Cell(ranking.items[index], int(rank), float(score))
                for index, rank, score in places
                if passes is None or passes[index]
            )
            cells = list(islice(found, MAX_RESULTS))
            count = counted(len(cells), "look-alike")
            title = f"The best {count}" if len(cells) == MAX_RESULTS else f"{count}, best first"
        elif self._state.subject is None:
            shown = list(
                compress(items, within(items, filters.label.chosen, filters.folder.chosen))
            )
            cells = list(map(Cell, compress(shown, filters.by_name(shown) or [True] * len(shown))))
            count = counted(len(items), "image")
            title = f"{len(cells):,} of {count}" if filters.active else count
        else:
            return  # the answer is on its way
        self._show(cells, title, keep_place)
        if cells:
            self.view.show_content()
            if self._opening and self.isVisible():
                self.grid.setFocus()
            self._opening = False
        elif filters.active:
            self.view.say("No image passes the filter", "", ("Clear it", filters.clear))
        else:
            self.view.say("Nothing to compare it with", "The collection has no other image.")

    def _show(self, cells: list[Cell], title: str, keep_place: bool) -> None:
        ranked = self.ranking is not None and bool(cells)
        self.title.setText(title)
        self.far.setVisible(self.ranking is not None and ranked and not self.ranking.close)
        self.keeping.export.setEnabled(ranked)
        self.grid.tools = self._tools[: 3 if ranked else 1]
        for action in self._marking:
            action.setEnabled(ranked)
        self.grid.set_cells(cells, keep_place=keep_place)
        if ranked and not keep_place:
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
