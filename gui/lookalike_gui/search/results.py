"""A ranking as cells, and the title over them."""

from collections.abc import Sequence
from itertools import islice

from lookalike.search.ranking import Ranking
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.text import counted

MAX_RESULTS = 500


def result_cells(ranking: Ranking, passes: Sequence[bool] | None) -> list[Cell]:
    """`passes` says which of the ranking's items the filter lets through; None lets all."""
    places = zip(ranking.order, map(int, ranking.ranks), map(float, ranking.scores), strict=True)
    close = ranking.close_rank or 0

    def copy(rank: int) -> str:
        return (
            "Copy" if rank <= ranking.copy_rank else "Near copy" * (rank <= ranking.near_copy_rank)
        )

    found = (
        Cell(ranking.items[index], rank, score, close=rank <= close, copy=copy(rank))
        for index, rank, score in places
        if passes is None or passes[index]
    )
    return list(islice(found, MAX_RESULTS))


def results_title(cells: Sequence[Cell]) -> str:
    n_close, n_copies = (
        sum(cell.close for cell in cells),
        sum(cell.copy == "Copy" for cell in cells),
    )
    if not n_close:
        count = counted(len(cells), "image")
        return f"The best {count}" if len(cells) == MAX_RESULTS else f"{count}, best first"
    parts = [
        f"{n_copies:,} {'copy' if n_copies == 1 else 'copies'}" * bool(n_copies),
        counted(n_close - n_copies, "look-alike") * (n_close > n_copies),
    ]
    rest = f", then {len(cells) - n_close:,} less alike" * (len(cells) > n_close)
    return " and ".join(filter(None, parts)) + rest
