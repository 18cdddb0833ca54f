"""What there is to say about a picture and its file."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from lookalike_gui.widgets.cells import Cell, format_score


def format_size(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:,.1f} MB" if n_bytes >= 1e6 else f"{n_bytes / 1e3:.0f} kB"


def format_date(timestamp: float) -> str:
    with suppress(OSError, OverflowError, ValueError):  # a camera's clock may say anything
        return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"
    return "No date"


def picture_facts(cell: Cell) -> Iterator[str]:
    item, picture = cell.item, cell.item.picture
    if cell.score is not None:
        yield (
            f"Rank {cell.rank:,}, score {format_score(cell.score)}"
            + f"; a {cell.copy.lower()}" * bool(cell.copy)
        )
    yield (item.label or "No label") + (f", group {item.group}" if item.group else "")
    yield f"{picture.width:,} × {picture.height:,}, {'colour' if picture.colour else 'grey'}"
    yield from item.how_read


def file_facts(path: Path) -> list[str]:
    """This asks the drive, which may be slow, so it is for a job."""
    try:
        status = path.stat()
    except OSError:
        return [str(path), "The file is out of reach, so this is its thumbnail."]
    return [f"{format_size(status.st_size)}, changed {format_date(status.st_mtime)}", str(path)]
