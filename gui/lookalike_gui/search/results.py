"""What Search's grid shows: a ranking's cells and their title, or why there are no images."""

from collections.abc import Sequence

from lookalike.images import Array
from lookalike.search import Ranking
from lookalike.wording import counted, listed
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell, CopyKind
from lookalike_gui.widgets.placeholder import Placeholder

MAX_RESULTS = 500


def result_cells(ranking: Ranking, passes: Array | None) -> list[Cell]:
    """Make cells of the best results. `passes` is the filter's mask of the ranking's items."""
    places = zip(*(one.tolist() for one in ranking.best(MAX_RESULTS, passes)), strict=True)
    items, boxes, close = ranking.items, ranking.boxes, ranking.close_rank or 0

    def copy(rank: int) -> CopyKind | None:
        if rank <= ranking.copy_rank:
            return CopyKind.EXACT
        return CopyKind.SAME_LAYOUT if rank <= ranking.near_copy_rank else None

    return [
        Cell(items[n], rank, score, close=rank <= close, copy=copy(rank), box=boxes.get(n))
        for n, rank, score in places
    ]


def results_title(cells: Sequence[Cell]) -> str:
    n_close = sum(cell.close for cell in cells)
    n_copies = sum(cell.copy is CopyKind.EXACT for cell in cells)
    if not n_close:
        count = counted(len(cells), "image")
        return f"The best {count}" if len(cells) == MAX_RESULTS else f"{count}, best first"
    parts = [counted(n_copies, "copy", "copies")] if n_copies else []
    if n_close > n_copies:
        parts.append(counted(n_close - n_copies, "look-alike"))
    rest = f", then {len(cells) - n_close:,} less alike" if len(cells) > n_close else ""
    return listed(parts) + rest


def explain_no_images(view: Placeholder, state: State) -> None:
    """Say why the grid has no images at all, and offer the next step."""
    step = ("Open a folder…", state.requests.choose_folder.emit)
    if {"open", "index"} & set(state.jobs.running):
        note = "Images appear as they are indexed. The very first start takes a little longer."
        view.say("Getting ready", note)
    elif state.collection is None:
        view.say("Find look-alikes", "Open a folder of images. It is only ever read.", step)
    elif not state.up_to_date:
        view.say("Nothing is indexed yet", "", ("Index now", state.update))
    elif state.contents.problems:
        view.say("No image here can be used", "The button at the bottom right says why.", step)
    else:
        note = "Lookalike reads what cameras, microscopes, scanners and paint programs save."
        view.say("This folder has no images", note, step)
