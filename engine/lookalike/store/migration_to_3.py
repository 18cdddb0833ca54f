"""Binding the work of formats 1 and 2 to each picture as that store last saw it."""

import json
import sqlite3
from contextlib import closing, suppress
from functools import cache

from lookalike.items.anchor import Anchor, with_anchor
from lookalike.items.item import parse_part
from lookalike.items.layout import Layout
from lookalike.store.anchors import indexed_pages, item_entries, joined_thumbnail, put_fingerprints
from lookalike.store.database import DamagedStoreError, folder_of
from lookalike.store.index import IndexStore
from lookalike.store.recording import NO_FILE, PaintRecord, to_blob, to_text


def bind_earlier_work(connection: sqlite3.Connection) -> None:
    """Give an anchor to every stroke, pixel size, tile and region, in the history too."""
    if not connection.execute("SELECT 1 FROM labels UNION SELECT 1 FROM searches").fetchone():
        return
    stored = connection.execute("SELECT json FROM settings WHERE name = 'layout'").fetchone()
    layout = Layout(**json.loads(stored[0] if stored else "{}"))
    digests = dict(connection.execute("SELECT number, digest FROM files"))

    @cache
    def anchor_of(file: int, page: int) -> Anchor:
        with suppress(DamagedStoreError):
            for anchor, tiles in indexed_pages(index, digests.get(file, ""), layout).items():
                if anchor.page == page:
                    jpeg = joined_thumbnail(index, anchor, tiles)
                    put_fingerprints(connection, [(anchor.text, jpeg)])
                    return anchor
        return Anchor(digests.get(file, ""), page)  # its work waits for those very bytes

    def bound_part(file: int, part: str) -> str:
        is_tile = part and file != NO_FILE and not part.startswith("set ")
        return with_anchor(part, anchor_of(file, parse_part(part).page or 0)) if is_tile else part

    def bound_value(file: int, part: str, field: str, blob: bytes | None) -> bytes | None:
        if (text := to_text(blob)) is None or field not in ("pixel size", "strokes"):
            return blob
        if field == "pixel size":
            return to_blob(with_anchor(text, anchor_of(file, 0)))
        n_pixels, *_, digest = text.replace(",", "").split()  # 1,200 painted pixels; DIGEST
        anchor = anchor_of(file, int(part.rpartition("/")[2]))
        return to_blob(PaintRecord(int(n_pixels), digest, anchor).text)

    with closing(IndexStore(folder_of(connection))) as index:
        connection.create_function("bound_part", 2, bound_part)
        connection.create_function("bound_value", 4, bound_value)
        connection.execute(
            """UPDATE labels SET part = bound_part(file, part),
            pixel_size = bound_value(file, part, 'pixel size', pixel_size),
            strokes = bound_value(file, part, 'strokes', strokes)"""
        )
        connection.execute(
            """UPDATE edits SET part = bound_part(file, part),
            old = bound_value(file, part, field, old), new = bound_value(file, part, field, new)"""
        )
        connection.execute("UPDATE strokes SET name = substr(CAST(name AS TEXT), -24)")
        for name, text in connection.execute("SELECT name, json FROM searches").fetchall():
            for entry in item_entries(facts := json.loads(text)):
                page = parse_part(entry["part"]).page or 0
                entry["anchor"] = anchor_of(entry["file"], page).text
            row = json.dumps(facts), name
            connection.execute("UPDATE searches SET json = ? WHERE name = ?", row)
