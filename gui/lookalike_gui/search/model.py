"""The state of the Search workspace. It knows no widget and no thread."""

from collections.abc import Callable
from enum import Enum, auto

from lookalike.search import Query, Ranking


class SearchPhase(Enum):
    BROWSING = auto()
    """There is no query, so the whole collection shows."""
    SEARCHING = auto()
    """A new query is running, and has no answer yet."""
    IMPROVING = auto()
    """An answer shows, and a better one may follow."""
    ANSWERED = auto()
    STOPPED = auto()
    FAILED = auto()


class SearchModel:
    """Decides when a query starts, and holds its answer.

    `run` starts a query in place of the running one; with None, it only stops that one.
    """

    def __init__(self, run: Callable[[Query | None], object]) -> None:
        self._run = run
        self.phase = SearchPhase.BROWSING
        self.ranking: Ranking | None = None
        self.answered: Query | None = None
        """The query that `ranking` answers."""
        self._query: Query | None = None
        self._waiting: tuple[Query, SearchPhase] | None = None
        """The query to start once the running one has answered, and the phase that it begins."""

    @property
    def busy(self) -> bool:
        return self.phase in (SearchPhase.SEARCHING, SearchPhase.IMPROVING)

    def _start(self, query: Query | None, phase: SearchPhase) -> None:
        self._query, self._waiting = query, None
        self.phase = phase if query else SearchPhase.BROWSING
        self._run(query)

    def ask(self, query: Query | None) -> None:
        """Ask something new, and drop whatever was being asked."""
        self.ranking = None
        self._start(query, SearchPhase.SEARCHING)

    def adjust(self, query: Query | None) -> None:
        """Ask something nearly the same. While a box is dragged, each search gives one answer."""
        if query and self.phase is SearchPhase.SEARCHING:
            self._waiting = query, SearchPhase.SEARCHING
        else:
            self.ask(query)

    def refresh(self, query: Query | None) -> None:
        """Ask the same again, since the collection has changed."""
        if query and self.busy:
            self._waiting = query, self._waiting[1] if self._waiting else SearchPhase.IMPROVING
        elif query and self.ranking is not None:
            self._start(query, SearchPhase.IMPROVING)
        else:
            self.ask(query)

    def receive(self, ranking: Ranking) -> bool:
        """Take an answer, and say whether it is the first to a new query."""
        is_first = self.phase is SearchPhase.SEARCHING
        self.ranking, self.answered, self.phase = ranking, self._query, SearchPhase.IMPROVING
        if self._waiting:
            self._start(*self._waiting)
        return is_first

    def end(self, phase: SearchPhase) -> None:
        """Note that the running query is over: answered, stopped or failed."""
        if self._waiting and phase is not SearchPhase.STOPPED:
            self._start(*self._waiting)
        elif self.busy:
            self.phase, self._waiting = phase, None
            self.ranking = self.ranking if phase is SearchPhase.ANSWERED else None
