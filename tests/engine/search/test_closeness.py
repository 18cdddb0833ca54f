import numpy as np
import pytest

from lookalike.neighbours.closeness import is_close, well_reached


@pytest.mark.parametrize(
    ("least", "crowd", "expected"),
    [(9, 10, True), (15, 16, False), (15, 40, True), (40, 400, False)],
    ids=["usual", "one of a far crowd", "a rescaled match", "far past the limit"],
)
def test_a_match_is_close_if_it_is_usual_or_stands_out(least, crowd, expected):
    assert is_close(least, np.array([least, *[crowd] * 50]), limit=10) is expected


def test_neither_the_query_nor_one_twin_sets_the_bar_for_look_alikes():
    spread = np.array([90, 50, 1.2, 1, 0.4, 0.1, 0, -1])
    assert well_reached(np.arange(8), spread, [0]).tolist() == [0, 1, 2, 3, 4]
    assert not well_reached(np.arange(5), np.zeros(5), []).size
