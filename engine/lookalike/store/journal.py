"""What any program has changed in a database, so that the rest need not be read again."""

from collections.abc import Callable
from typing import Any

_MOST_KEPT = 50_000


def journal_of(*events: tuple[str, str]) -> list[str]:
    """Make the statements that keep a journal. Each event comes with what to note of its row."""
    return [
        "CREATE TABLE journal (mark INTEGER PRIMARY KEY, subject)",
        # It starts anywhere, so that a mark from before a rebuild is not in it.
        "INSERT INTO journal VALUES (random() >> 4 & 0xFFFFFFFFFFFFFFF, NULL)",
        f"""CREATE TRIGGER trimming AFTER INSERT ON journal WHEN new.mark % 1024 = 0
            BEGIN DELETE FROM journal WHERE mark < new.mark - {_MOST_KEPT}; END""",
        *(
            f"""CREATE TRIGGER noting_{n} AFTER {event}
                BEGIN INSERT INTO journal (subject) VALUES ({subject}); END"""
            for n, (event, subject) in enumerate(events)
        ),
    ]


def changes_since(rows: Callable[..., list[Any]], mark: int) -> tuple[int, set[Any] | None]:
    """Return the present mark, and what was noted after an earlier one; or None if that is lost."""
    [(first, last)] = rows("SELECT (SELECT min(mark) FROM journal), max(mark) FROM journal", [])
    if not first <= mark <= last:
        return last, None
    found = rows("SELECT subject FROM journal WHERE mark BETWEEN ? AND ?", [mark, last])
    return last, {subject for (subject,) in found[1:]} if len(found) > last - mark else None
