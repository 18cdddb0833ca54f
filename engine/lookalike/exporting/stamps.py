"""The record of how an exported file was made: the version, settings, seed and models."""

import io
import json
import struct
import zlib
from collections.abc import Callable
from dataclasses import asdict
from html import escape
from pathlib import Path
from zipfile import ZipFile

from lookalike import __version__
from lookalike.exporting.calls import PythonWriter, parts
from lookalike.io.encode import KEYWORD as KEYWORD
from lookalike.networks.catalogue import MODELS
from lookalike.networks.installed import is_installed
from lookalike.representations.added import AddedEmbedding
from lookalike.representations.plugin import PluginFeatures
from lookalike.representations.registry import list_representations
from lookalike.settings import SearchSettings
from lookalike.writing import note_export, writing

SIDECAR = ".lookalike.json"
"""It follows the name of a CSV file in that of its record."""
_FOOTER = b"\n<footer>"
_PNG_HEADER, _GIF_BLOCK = 33, 255  # bytes


def provenance(settings: SearchSettings | None, call: object = None) -> str:
    """Describe, as ASCII JSON that names no folder, how a result was made.

    Args:
        settings: The collection's, if they had a say.
        call: The `Call` that gives the result, or something that is made of several.
    """
    every = list(parts(call))
    seeds = (one["seed"] for one in every if isinstance(one, dict) and "seed" in one)
    names = {one for one in every if isinstance(one, str)}
    if settings and settings.projection:
        names.add(settings.projection.name)
    record = {
        "software": "Lookalike",
        "version": __version__,
        "call": None if call is None else PythonWriter(abridged=True).write(call),
        "seed": next(seeds, None),
        "settings": settings and _settings(settings),
        "models": _digests(names),
    }
    return json.dumps(record, indent=1, default=lambda number: number.item())


def _settings(settings: SearchSettings) -> dict[str, object]:
    return {
        "transform": settings.transform,
        "dimension": settings.dimension,
        "recipe": asdict(settings.recipe),
        "histogram_bins": settings.histogram_bins,
        "blend": asdict(settings.blend),
        "projection": settings.projection and settings.projection.title,
    }


def _digests(names: set[str]) -> dict[str, str]:
    """List our own installed models, and those of the user's models and plug-ins that are named."""
    found = {name: one.files[0].sha256 for name, one in MODELS.items() if is_installed(name)}
    for one in list_representations():
        if one.name in names and isinstance(one, AddedEmbedding | PluginFeatures):
            found[one.name] = one.model.digest if isinstance(one, AddedEmbedding) else one.key
    return found


def _in_png(data: bytes, record: str) -> bytes:
    text = f"{KEYWORD}\0{record}".encode()
    chunk = struct.pack(f">I4s{len(text)}sI", len(text), b"tEXt", text, zlib.crc32(b"tEXt" + text))
    return data[:_PNG_HEADER] + chunk + data[_PNG_HEADER:]


def _in_gif(data: bytes, record: str) -> bytes:
    """Add a comment after the last frame."""
    blocks = (record[at : at + _GIF_BLOCK].encode() for at in range(0, len(record), _GIF_BLOCK))
    return data[:-1] + b"!\xfe" + b"".join(bytes([len(one)]) + one for one in blocks) + b"\0;"


def _in_svg(data: bytes, record: str) -> bytes:
    before, end, after = data.rpartition(b"</svg>")
    return before + f"<metadata>{escape(record, quote=False)}</metadata>\n".encode() + end + after


def _in_html(data: bytes, record: str) -> bytes:
    """Add a footer, in place of any earlier one."""
    details = f"<summary>Lookalike {__version__}</summary><pre>{escape(record, quote=False)}</pre>"
    return data.partition(_FOOTER)[0] + _FOOTER + f"<details>{details}</details></footer>".encode()


def _in_zip(data: bytes, record: str) -> bytes:
    """Make it the archive's comment, since a further member would pass for an array."""
    with ZipFile(file := io.BytesIO(data), "a") as archive:
        archive.comment = record.encode()
    return file.getvalue()


_EMBEDDERS: dict[str, Callable[[bytes, str], bytes]] = {
    ".png": _in_png,
    ".gif": _in_gif,
    ".svg": _in_svg,
    ".html": _in_html,
    ".htm": _in_html,
    ".npz": _in_zip,
}


def stamp(path: Path, record: str) -> None:
    """Put a record in a file that has just been exported, if its format has a place for one.

    A CSV file's goes beside it, since any further row or column would trip up those who read it.
    """
    if (suffix := path.suffix.lower()) == ".csv":
        with writing(path.with_name(path.name + SIDECAR)) as scratch:
            scratch.write_text(record, "ascii")
    elif embed := _EMBEDDERS.get(suffix):
        with writing(path) as scratch:
            scratch.write_bytes(embed(path.read_bytes(), record))
        if embed in (_in_html, _in_zip):
            note_export(path)
