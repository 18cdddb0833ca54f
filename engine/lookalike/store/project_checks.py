"""Reading every value of a project that a merge would only copy, so that none spoils the store.

A value of the wrong form raises whatever its reader does, or else a ValueError.
"""

import io
import json
import math
import zipfile
import zlib
from typing import Any

import numpy as np

from lookalike.images.pixels import Array
from lookalike.images.placement import Placement
from lookalike.io.label_images import MAX_NUMBER, Strokes
from lookalike.io.raster import MAX_PIXELS
from lookalike.items.anchor import Anchor, split_anchor
from lookalike.items.layout import Layout
from lookalike.lengths import optional_length, parse_length
from lookalike.store.anchors import PLACED, anchors_in_use, item_entries
from lookalike.store.database import RunQuery, from_npz
from lookalike.store.loaded_vectors import stored_versions
from lookalike.store.recording import NO_FILE, VECTORS, PaintRecord, SetRecord, to_text
from lookalike.store.strokes import read_strokes
from lookalike.store.user import UserStore, settings_from_json

_MOST_UNPACKED = 2**30  # bytes, of any one layer of strokes, saved search or run


def check_project(user: UserStore) -> None:
    """Raise an error unless all that a project's store holds can be used."""
    rows = user.database.rows
    _check_files(rows)
    _check_labels(rows)
    for text, arrays in rows("SELECT json, arrays FROM searches"):
        _check_search(json.loads(text), _unpacked(arrays))
    for text, arrays in rows("SELECT json, arrays FROM runs"):
        _unpacked(arrays)
        settings_from_json(json.loads(text)["reference"])
    for name, text in rows("SELECT * FROM settings"):
        _check_setting(name, json.loads(text))
    for version in stored_versions(rows).values():
        found = rows("SELECT data FROM vectors WHERE version = ?", [version])
        require(np.isfinite(np.stack([np.frombuffer(data, "<f4") for (data,) in found])).all())
    user.history.changes()


def require(condition: object) -> None:
    if not condition:
        raise ValueError("a stored value has the wrong form")


def _check_files(rows: RunQuery) -> None:
    files = rows("SELECT number, path, digest, heir FROM files")
    numbers = {number for number, *_ in files}
    for _, path, digest, heir in files:
        require(isinstance(path, bytes) and digest and (heir is None or heir in numbers))
    require(all(file in numbers for (file,) in rows("SELECT file FROM labels WHERE file")))
    for file, anchor in anchors_in_use(rows):
        require(file in numbers and anchor.page >= 0 and anchor.box(anchor.tiles).shape == (2, 2))
        require(0 <= math.prod(anchor.shape) <= 16 * MAX_PIXELS)


def _check_labels(rows: RunQuery) -> None:
    for file, part, *texts, size, paint, classes in rows(
        """SELECT file, part, label, specimen, excluded, dismissed, pixel_size, strokes, classes
        FROM labels"""
    ):
        *_, dismissed = map(to_text, texts)
        require(isinstance(json.loads(dismissed or "[]"), list) and None not in (file, part))
        if size is not None:
            parse_length(split_anchor(size.decode())[0])
        if paint is not None:
            _check_strokes(read_strokes(rows, PaintRecord.parse(paint.decode())))
        if classes is not None:
            own = SetRecord.parse(classes)
            require(file == NO_FILE and part.startswith("set ") and isinstance(own.options, dict))
            require(all(0 <= number <= MAX_NUMBER for number in (own.last_number, *own.classes)))
            require(
                all(isinstance(one, str) for one in (own.name, own.rule, *own.classes.values()))
            )


def _unpacked(arrays: bytes) -> dict[str, Array]:
    with zipfile.ZipFile(io.BytesIO(arrays)) as archive:
        require(sum(part.file_size for part in archive.infolist()) < _MOST_UNPACKED)
    return from_npz(arrays)


def _check_search(facts: dict[str, Any], arrays: dict[str, Array]) -> None:
    require(facts["box"] is None or np.array(facts["box"], float).shape == (4,))
    optional_length(facts.get("pixel_size"))
    for entry in item_entries(facts):
        require(isinstance(entry["part"], str) and isinstance(entry["id"], str))
    for entry in (facts["image"], *facts["more"], *facts["less"]):
        require(not entry or "file" in entry or entry["array"] in arrays)


def _check_strokes(strokes: Strokes) -> None:
    runs = np.frombuffer(zlib.decompressobj().decompress(strokes.data, _MOST_UNPACKED), "<i4")
    (height, width), (lengths, numbers) = runs[:2].tolist(), runs[2:].reshape(2, -1)
    require(runs.nbytes < _MOST_UNPACKED and runs.min() >= 0 and numbers.max() <= MAX_NUMBER)
    require(lengths.sum(dtype=np.int64) == height * width <= 16 * MAX_PIXELS)


def _check_setting(name: str, value: Any) -> None:
    if name == "layout":
        Layout(**value)
    elif name == "search":
        list(map(settings_from_json, value))
    elif name.startswith(PLACED):
        for anchor, placement in value:
            require(Anchor.parse(anchor) and Placement.from_json(placement).map.inverse)
    else:
        require(name.startswith(VECTORS) and name.isprintable() and int(value, 16) >= 0)
