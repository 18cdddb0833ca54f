"""The Search workspace: the whole collection, or the current image's look-alikes."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer

from lookalike.collection import is_away
from lookalike.errors import LookalikeError
from lookalike.exporting import search_call
from lookalike.images import Area
from lookalike.jobs import Progress
from lookalike.lengths import optional_length
from lookalike.networks import MissingModelError
from lookalike.search import Query, Ranking
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.jobs import Job
from lookalike_gui.search.details import HitDetails
from lookalike_gui.search.filters import Filters
from lookalike_gui.search.model import SearchModel, SearchPhase
from lookalike_gui.search.query_editor import QueryEditor, QueryEdits
from lookalike_gui.search.query_panel import QueryPanel, QuerySummary
from lookalike_gui.search.results import explain_no_images, result_cells, results_title
from lookalike_gui.search.saved_searches import SavedSearchList
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell, Tool, ViewerRequest, format_size
from lookalike_gui.widgets.export import copy_as_python
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import Workspace, button, column, frame, icon_button, row
from lookalike_gui.widgets.placeholder import Placeholder
from lookalike_gui.widgets.relearn_notice import RelearnNotice
from lookalike_gui.widgets.text import Line, Text

# The grid paints first, and a held arrow key does not load every image that it passes.
_DETAILS_DELAY_MS = 30
_FAR = "Nothing here is close to this image. These are only the least unlike it."


class SearchWorkspace(Workspace):
    """Joins the panels, the filters and the grid to a `SearchModel`, and runs its queries."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.model = SearchModel(self._run)
        self._browsing_scroll = 0
        self._opening = True  # the grid takes the keyboard when it first has images
        self._job: Job | None = None
        self.editor = QueryEditor(state, self)
        # Connected before the panels are, so that the search starts before their pictures load.
        state.subject_changed.connect(self._ask_anew)
        self.filters = Filters(state)
        self.query = QueryPanel(state, self.editor, self)
        self.details = HitDetails(state, self.editor, self)
        self.grid = ThumbnailGrid(state, "Images", side=self.filters.side.value())
        self.view = Placeholder(self.grid)
        self.saved = SavedSearchList(state, self.grid, self.asking)
        self.back = icon_button("arrow-left", "Back", lambda: state.step(-1))
        self.forward = icon_button("arrow-right", "Forward", lambda: state.step(1))
        self.title, self.far = Line(role="strong"), frame(column(Text(_FAR), margin=8), "note")
        self.title.elision = Qt.TextElideMode.ElideRight
        self.everything = button("All images", self.editor.show_everything, "quiet")
        steps = row(self.back, self.forward, spacing=2)
        bar = row(steps, 4, self.title, None, self.everything, self.saved, 8, spacing=2)
        self.summary, self.relearn = QuerySummary(state, self.query), RelearnNotice(state)
        notes = self.relearn, self.far
        middle = column(self.summary, bar, self.filters, *notes, self.view, spacing=4)
        middle.setContentsMargins(10, 8, 0, 0)
        self.arrange(self.query.widget, frame(middle, "canvas"), self.details.widget)
        self.keyboard_home = self.grid
        self._details_due = QTimer(self, singleShot=True, interval=_DETAILS_DELAY_MS)
        self._offer_actions()
        self._connect()
        self._ask_anew()

    def _offer_actions(self) -> None:
        grid, mark = self.grid, self.editor.mark
        self.saved.exports.addAction("Copy as Python", partial(copy_as_python, self._state, self))
        self._tools = [
            Tool("magnify-plus-outline", "Preview without searching", lambda _: None),
            Tool("thumb-up-outline", "More like this", lambda item: mark([item], more=True)),
            Tool("thumb-down-outline", "Less like this", lambda item: mark([item], more=False)),
        ]
        self._marking = [
            grid.menu.offer("More like this", ["+", "="], lambda: mark(grid.picked, more=True)),
            grid.menu.offer("Less like this", ["-"], lambda: mark(grid.picked, more=False)),
        ]

    def _connect(self) -> None:
        state = self._state
        self.filters.text_changed.connect(self._fill)
        self.filters.text.returnPressed.connect(self._follow_return)
        self.filters.left.connect(self._enter_grid)
        self.filters.order.changed.connect(self._follow_order)
        self.query.enlarged.connect(self._enlarge_query)
        self.fold_changed.connect(self._summarise)
        self.filters.side.valueChanged.connect(self._resize_thumbnails)
        for signal in (self.filters.scope_changed, self.query.changed, state.settings_changed):
            signal.connect(self._ask_anew)
        self.editor.changed.connect(self._follow_edits)
        self.saved.opened.connect(self._take)
        self.details.explanation.query_map_changed.connect(self.query.picture.set_overlay)
        self._details_due.timeout.connect(self._show_details)
        self.grid.selected.connect(self._details_due.start)
        state.contrast_changed.connect(self._details_due.start)
        state.collection_changed.connect(self._forget)
        state.contents_changed.connect(self._refresh)
        state.jobs.changed.connect(self._follow_job)

    @property
    def ranking(self) -> Ranking | None:
        return self.model.ranking

    def asking(self) -> Query | None:
        """Return the query that the controls describe, or None while the user is browsing."""
        subject = self._state.subject
        if not (subject or self.editor.now.words) or not self._state.contents.items:
            return None
        label, folder = self.filters.label.chosen, self.filters.folder.chosen
        image, name = (subject.source, subject.name) if subject else (None, self.editor.now.words)
        return Query(image, label=label, folder=folder, name=name, **self.query.options())

    def as_python(self) -> object:
        if self.ranking is None or (query := self.model.answered) is None:
            return None
        if not (text := self.filters.text.text().strip()):
            return search_call(query, len(self.grid.cells))
        raise LookalikeError(f"Code cannot filter the results by “{text}”. Clear that first.")

    def _take(self, query: Query) -> None:
        """Set every control to a saved search, which then runs."""
        self.query.take(query)
        with QSignalBlocker(self.filters):
            self.filters.text.clear()
            self.filters.label.choose(query.label)
            self.filters.folder.choose(query.folder)
        area = query.region if isinstance(query.region, Area) else None
        subject = None if query.image is None else Subject.of(query.image, query.name)
        size = optional_length(query.pixel_size)
        self.editor.put(subject, QueryEdits(area, query.more, query.less, query.words, size))
        if (query.label, query.folder) != (self.filters.label.chosen, self.filters.folder.chosen):
            self._state.told.emit(
                "That search's label or sub-folder has gone, so it covers all.", None
            )

    def find_area(self, subject: Subject, area: Area | None) -> None:
        """Search for an image, or a part of it, with the marks that it has."""
        self._state.show(subject)
        self.editor.set_area(area)
        self._state.requests.show_workspace.emit("Search")

    def _enlarge_query(self) -> None:
        if (subject := self._state.subject) is not None:
            self._state.requests.open_viewer.emit(ViewerRequest([subject], 0, self.asking()))

    def _summarise(self) -> None:
        query = self.asking() if self.folded else None
        self.summary.setVisible(query is not None)
        if query is not None:
            self.summary.describe(query.name)

    def _resize_thumbnails(self, side: int) -> None:
        self.grid.set_side(side)
        self._state.preferences.put(thumbnail_size=side)

    def _show_details(self) -> None:
        self.details.show_scores(self.ranking)
        self.details.show_cell(
            self.grid.current, None if self.ranking is None else self.model.answered
        )

    def _forget(self) -> None:
        self.grid.set_cells([])
        self._browsing_scroll, self._opening = 0, True

    def _follow_job(self, kind: str) -> None:
        """Note that a query has ended, and ask again once indexing can improve its answer."""
        state = self._state
        ended = kind not in state.jobs.running
        if kind == "query" and ended and self.model.busy and (job := self._job):
            stopped = SearchPhase.STOPPED if job.progress.cancelled else SearchPhase.ANSWERED
            self.model.end(SearchPhase.FAILED if job.error else stopped)
            self._explain_end(job.error or "")
        elif kind in ("open", "index") and not state.contents.items:
            explain_no_images(self.view, state)
        if (
            kind in ("query", "index")
            and self.model.phase is SearchPhase.ANSWERED
            and state.up_to_date
            and self.ranking is not None
            and self.ranking.provisional
        ):
            self._refresh()

    def _ask_anew(self) -> None:
        """Start the search that the controls now describe, or go back to browsing."""
        state = self._state
        if self.grid.cells and self.grid.cells[0].rank is None:
            self._browsing_scroll = self.grid.verticalScrollBar().value()
        self.back.setEnabled(state.can_step(-1))
        self.forward.setEnabled(state.can_step(1))
        self.everything.setEnabled(self.asking() is not None)
        self.saved.note_change()
        self.model.ask(self.asking())
        self._summarise()
        if self.model.phase is SearchPhase.BROWSING:
            self._fill()
            self.grid.scroll_to(self._browsing_scroll)

    def _follow_edits(self) -> None:
        if self._state.subject is None:
            self._ask_anew()
        else:
            self.saved.note_change()
            self.model.adjust(self.asking())
            self._summarise()

    def _search_by_words(self) -> None:
        """Take what was typed in the filter for a description."""
        words = " ".join(self.filters.text.text().split())
        self.filters.text.clear()
        self.editor.put(None, QueryEdits(words=words))

    def _follow_return(self) -> None:
        if self.filters.text.text().strip() and not self.grid.cells:
            self._search_by_words()
        else:
            self._enter_grid()

    def _enter_grid(self) -> None:
        if self.grid.cells:
            self.grid.setFocus()
            self.grid.select(max(self.grid.currentIndex().row(), 0))

    def _follow_order(self, chosen: bool) -> None:
        if self.model.phase is SearchPhase.BROWSING:
            self._fill(keep_place=not chosen)

    def _refresh(self) -> None:
        self.model.refresh(self.asking())
        if self.model.phase is SearchPhase.BROWSING:
            self._fill(keep_place=True)

    def _run(self, query: Query | None) -> None:
        """Start a query as a job, in place of the running one. None only stops that one."""
        state = self._state
        collection, settings, wait = state.collection, state.settings.now, state.up_to_date
        if collection is None or query is None:
            state.jobs.cancel("query")
            return

        def work(progress: Progress) -> Iterator[Ranking]:
            try:
                for ranking in collection.queries.rankings(query, progress, settings, wait=wait):
                    yield ranking
                if query.image is not None and ranking.near_copy_rank:
                    from lookalike.organising import with_copies_confirmed  # slow to import

                    yield with_copies_confirmed(collection, query.image, ranking, progress)
            except LookalikeError:
                if is_away(collection.folder):
                    state.offer_relink(collection)
                raise

        if self.ranking is None:
            self.title.setText("Searching…")
        self._job = state.jobs.start("query", work, self._answer, on_error=lambda _: None)

    def _answer(self, ranking: Ranking) -> None:
        # The best hit stays selected as better ones arrive; one that the user chose stays too.
        grid, is_first = self.grid, self.model.receive(ranking)
        chosen = grid.currentIndex().row() > 0 or len(grid.picked) > 1
        self._fill(keep_place=not is_first and (chosen or grid.verticalScrollBar().value() > 0))

    def _explain_end(self, problem: str) -> None:
        """If the search stopped or failed, say so in place of the grid, with a way on."""
        if self.model.phase not in (SearchPhase.STOPPED, SearchPhase.FAILED):
            return
        self._show([], "", keep_place=False)
        if self.model.phase is SearchPhase.STOPPED:
            self.view.say("The search was stopped", "", ("Search again", self._ask_anew))
        elif self._job and isinstance(error := self._job.exception, MissingModelError):
            model = error.model
            text = f"{model.title}, adds {model.adds}, and runs on this computer."
            get = partial(self._state.models.install, model.name)
            step = f"Download it ({format_size(model.download_size)})", get
            self.view.say(f"This needs the {model.name} model", text, step)
        elif self.editor.now.area is None:
            step = "Go back", partial(self._state.step, -1)
            self.view.say("This search cannot run", problem, step)
        else:
            step = "Search with the whole image", partial(self.editor.set_area, None)
            self.view.say("This search cannot run", problem, step)

    def _fill(self, *, keep_place: bool = False) -> None:
        """Put the results, or the whole collection, in the grid; or say why none passes."""
        items, ranking, filters = self._state.contents.items, self.ranking, self.filters
        if not items:
            self._show([], "", keep_place)
            explain_no_images(self.view, self._state)
            return
        cells: Sequence[Cell]
        if ranking is not None:
            cells = result_cells(ranking, filters.by_name(ranking.items))
            title = results_title(cells)
        elif self.model.phase is SearchPhase.BROWSING:
            cells, count = filters.passing(), counted(len(items), "image")
            count = f"{len(cells):,} of {count}" if filters.active else count
            title = ", ".join(filter(None, (count, filters.order.title)))
        else:
            return  # the answer is on its way
        self._show(cells, title, keep_place)
        if cells:
            self.view.show_content()
            if self._opening and self.isVisible():
                self.grid.setFocus()
            self._opening = False
        elif (named := filters.by_name(items)) is not None and not named.any():
            words = filters.text.text().strip()
            note = "Press Enter to search for pictures that show it instead."
            self.view.say(
                f"No name contains “{words}”",
                note,
                ("Search by these words", self._search_by_words),
            )
        elif filters.active:
            self.view.say("No image passes the filter", "", ("Clear it", filters.clear))
        else:
            self.view.say("Nothing to compare it with", "The collection has no other image.")

    def _show(self, cells: Sequence[Cell], title: str, keep_place: bool) -> None:
        ranked = self.ranking is not None and bool(cells)
        self.title.setText(title)
        self.query.show_status(self.ranking)
        self.far.setVisible(self.ranking is not None and ranked and not self.ranking.close)
        self.saved.export.setEnabled(ranked)
        self.filters.order.button.setEnabled(self.ranking is None)
        self.grid.query = self.model.answered if ranked else None
        self.grid.tools = self._tools[: 3 if ranked else 1]
        for action in self._marking:
            action.setEnabled(ranked)
        self.grid.set_cells(cells, keep_place=keep_place)
        if ranked and not keep_place:
            self.grid.select(0)
        self._details_due.start()
