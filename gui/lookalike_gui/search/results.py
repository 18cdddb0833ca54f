"""A ranking as cells, and the title over them."""

from collections.abc import Sequence

from lookalike.images import Array
from lookalike.search import Ranking
from lookalike.wording import counted
from lookalike_gui.widgets.cells import Cell

MAX_RESULTS = 500


def result_cells(ranking: Ranking, passes: Array | None) -> list[Cell]:
    """`passes` says which of the ranking's items the filter lets through; None lets all."""
    places = zip(*(one.tolist() for one in ranking.best(MAX_RESULTS, passes)), strict=True)
    close = ranking.close_rank or 0

    def copy(rank: int) -> str:
        return (
            "Copy" if rank <= ranking.copy_rank else "Near copy" * (rank <= ranking.near_copy_rank)
        )

    return [
        Cell(ranking.items[index], rank, score, close=rank <= close, copy=copy(rank))
        for index, rank, score in places
    ]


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
