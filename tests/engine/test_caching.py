import numpy as np
import pytest

from lookalike.caching import ArrayCache


def made_anew(cache, keys, n_bytes):
    made = []
    for key in keys:
        found = cache.get(key, lambda k=key: made.append(k) or np.full(n_bytes, ord(k), np.uint8))
        assert found[0] == ord(key)
    return "".join(made)


@pytest.mark.parametrize(
    ("n_bytes", "min_entries", "expected"), [(40, 0, "abcb"), (60, 0, "abacab"), (500, 2, "abcb")]
)
def test_the_array_that_was_used_longest_ago_makes_room(n_bytes, min_entries, expected):
    assert made_anew(ArrayCache(100, min_entries), "abacab", n_bytes) == expected
