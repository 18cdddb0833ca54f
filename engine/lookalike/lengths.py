"""Lengths as people type and read them. Everywhere else, a length is in metres."""

import re
import unicodedata
from numbers import Real

from lookalike.errors import LookalikeError

_SMALLEST, _LARGEST = 1e-15, 1e6
_UNITS = {
    r"pm|picomet(re|er)s?": 1e-12,
    r"[aå]|[aå]ngstr(o|ö|oe)ms?": 1e-10,
    r"nm|nanomet(re|er)s?": 1e-9,
    r"[uμ]m?|mum|mi[ck]rons?|mi[ck]romet(re|er)s?": 1e-6,
    r"mm|millimet(re|er)s?": 1e-3,
    r"cm|centimet(re|er)s?": 1e-2,
    r'in|inch(es)?|"': 0.0254,
    r"m|met(re|er)s?": 1.0,
    r"km|kilomet(re|er)s?": 1e3,
}
_SHOWN_UNITS = {"km": 1e3, "m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "pm": 1e-12}
_QUANTITY = re.compile(r"((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)?\s*(\D*?)\.?")
_PIXELS = re.compile(r"px|pix|pixels?")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")  # a thousand to some, and one to others


def parse_length(given: str | float) -> float:
    """Return the size of a pixel in metres.

    Args:
        given: A number of metres, or text such as "5 nm", "0,25um/px", "40 pixels per micron" or,
            from a scale bar, "200 nm = 50 px".
    """
    if isinstance(given, str):
        metres = _from_text(unicodedata.normalize("NFKC", given).lower().replace("−", "-"))
    else:
        metres = float(given) if isinstance(given, Real) and not isinstance(given, bool) else None
    if metres is None or not _SMALLEST <= metres <= _LARGEST:
        raise LookalikeError(
            f"Give the pixel size with its unit, such as 5 nm, 0.25 um or 200 nm = 50 px, "
            f"not {given!r}."
        )
    return float(f"{metres:.12g}")  # so that 5 nm is exactly 5e-9


def optional_length(given: str | float | None) -> float | None:
    """Return a size in metres as `parse_length` does, or None for None, "" or "none"."""
    if given is None or (isinstance(given, str) and given.strip().lower() in ("", "none")):
        return None
    return parse_length(given)


def _from_text(text: str) -> float | None:
    """Read a length, or the ratio of a length and a number of pixels. None is neither."""
    lengths, counts = [], []
    for side in re.split(r"/|=|:|\bper\b", text):
        if not (match := _QUANTITY.fullmatch(side.strip())) or _GROUPED.fullmatch(match[1] or ""):
            return None
        number, unit = float((match[1] or "1").replace(",", ".")), match[2]
        if _PIXELS.fullmatch(unit):
            counts.append(number)
        elif not unit and number < 1e-3:  # only metres are so small, as in `items --json`
            lengths.append(number)
        elif size := next((v for name, v in _UNITS.items() if re.fullmatch(name, unit)), None):
            lengths.append(number * size)
        else:
            return None
    if len(lengths) != 1 or len(counts) > 1 or 0 in counts or not re.search(r"\d", text):
        return None
    return lengths[0] / (counts[0] if counts else 1)


def format_length(metres: float, digits: int = 4) -> str:
    """Write a length in the unit that suits it, such as "250 nm"."""
    rounded = float(f"{metres:.{digits}g}")
    unit = next((name for name, size in _SHOWN_UNITS.items() if rounded >= size), "pm")
    return f"{rounded / _SHOWN_UNITS[unit]:.{max(digits, 3)}g} {unit}"
