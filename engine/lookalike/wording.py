"""Counts and lists as they stand in a sentence, and numbered names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """Write "1 image" or "1,200 images". Give the `plural` if it is not the noun with an s."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Write "a", "a and b" or "a, b and c"."""
    *others, last = list(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def first_few(names: Sequence[str]) -> str:
    """Write "a, b, c", with an ellipsis if there are more than three."""
    return ", ".join([*names[:3], "…"] if len(names) > 3 else names)


def numbered(name: str) -> Iterator[str]:
    """Yield "name", "name (2)", "name (3)" and so on, of which to take the first that is free."""
    return chain([name], (f"{name} ({n})" for n in count(2)))
