"""Results or a selection as a table, or as a contact sheet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.io.encode import write_png
from lookalike.items.item import Item
from lookalike.tables.spreadsheets import write_csv

MAX_SHEET = 500
_SIDE, _GAP, _CAPTION, _COLUMNS = 192, 14, 36, 6


RankedItem = tuple[Item, int | None, float | None]
"""An item, with its rank and its score if it is a search's result."""


def export_results(
    collection: Collection, ranked: Sequence[RankedItem], path: Path, kind: str
) -> None:
    """Write items as a table, if `kind` is "csv", or else as a contact sheet in a PNG."""
    if kind == "csv":
        rows = [
            (rank or "", item.id, item.label or "", "" if score is None else score, str(item.path))
            for item, rank, score in ranked
        ]
        write_csv(path, [("Rank", "File", "Label", "Score", "Full path"), *rows])
    elif not 0 < len(ranked) <= MAX_SHEET:
        raise LookalikeError(f"A contact sheet holds 1 to {MAX_SHEET} images, not {len(ranked):,}.")
    else:
        write_png(np.asarray(_contact_sheet(collection, ranked)), path)


def _contact_sheet(collection: Collection, ranked: Sequence[RankedItem]) -> Image.Image:
    across, down = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    size = (min(len(ranked), _COLUMNS) * across + _GAP, -(-len(ranked) // _COLUMNS) * down + _GAP)
    sheet, font = Image.new("RGB", size, "white"), ImageFont.load_default(13)
    pen = ImageDraw.Draw(sheet)
    thumbnails = dict(collection.thumbnails([item for item, _, _ in ranked]))
    for place, (item, rank, _) in enumerate(ranked):
        x, y = _GAP + place % _COLUMNS * across, _GAP + place // _COLUMNS * down
        if (pixels := thumbnails.get(item)) is not None:
            scale = _SIDE / max(pixels.shape[:2])
            width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
            picture = Image.fromarray(pixels).resize((width, height))
            sheet.paste(picture, (x + (_SIDE - width) // 2, y + _SIDE - height))
        name = item.id.rpartition("/")[2]
        lines = {"#1b1f27": f"{rank}. {name}" if rank else name, "#5b6472": item.label}
        for line, (ink, text) in enumerate(lines.items()):
            text = "".join(c if c.isprintable() else "?" for c in text or "")
            while font.getlength(text) > _SIDE:
                text = text[:-4] + "..."
            pen.text((x, y + _SIDE + 3 + 16 * line), text, ink, font)
    return sheet
