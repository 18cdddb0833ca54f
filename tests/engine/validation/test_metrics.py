from fractions import Fraction
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import average_precision_score

import lookalike
from lookalike.tuning.curves import Chart, Point, upper_hull
from lookalike.validation.metrics import Ranks, average_precision, relevant_ranks
from tests.pictures import save, texture


@given(st.integers(0, 999), st.integers(1, 29))
def test_average_precision_agrees_with_scikit_learn(seed, n_relevant):
    rng = np.random.default_rng(seed)
    scores, relevant = rng.random(30), rng.permutation(30) < n_relevant
    expected = average_precision_score(relevant, scores)
    assert average_precision(relevant_ranks(scores, relevant)) == pytest.approx(expected)


def test_precision_is_taken_where_the_recall_is_first_reached():
    for n_relevant in (1, 7, 10, 25, 100):
        found = Ranks.stack([np.arange(1, n_relevant + 1)[None] ** 3])
        for percent in range(1, 101):
            needed = ceil(Fraction(percent, 100) * n_relevant)
            assert found.values("precision", percent / 100) == pytest.approx(needed**-2)


@given(arrays(float, (3, 9), elements=st.integers(0, 20).map(lambda n: n / 20)))
def test_the_hull_is_the_highest_chord_at_every_dimension(curves):
    top, x = curves.max(axis=0), np.arange(1, 10)
    chords = [
        max(np.interp(k, [i, j], top[[i, j]]) for i in range(k + 1) for j in range(k, 9))
        for k in range(9)
    ]
    np.testing.assert_allclose(np.interp(x, *upper_hull(curves)), chords, atol=1e-9)


def test_sorting_by_label_alone_flatters_average_precision_but_not_r_precision():
    blocks = Ranks.stack([np.arange(1, 21)[None] + 20 * place for place in range(10)])
    assert blocks.average_precisions.mean() > 0.19
    assert blocks.r_precisions.mean() == pytest.approx(0.1)


def test_against_a_cost_the_hull_has_each_curves_best_and_cheapest_points():
    def curve(*ranks):
        return Ranks(np.reshape(ranks, (1, -1, 1)))

    chart = Chart.of({"small": curve(4, 2, 2), "large": curve(5, 1, 1)}, "precision", 1)
    costs = {"small": np.array([1, 2, 3]), "large": np.array([9, 9, 9])}
    corners = [(1, 0.25, [("small", 1)]), (2, 0.5, [("small", 2)]), (9, 1, [("large", 2)])]
    assert chart.vertices(costs) == corners
    assert [chart.dimension_within(name, costs[name], 8) for name in costs] == [3, None]
    assert chart.dimension_within("large", costs["large"], 9) == 2


def test_a_chart_has_means_bands_and_the_simplest_best_point():
    # Two queries, with two and one relevant items, in three dimensions.
    ranks = {
        "a": Ranks.stack([np.array([[2, 4], [1, 4], [1, 2]]), np.array([[4], [2], [1]])]),
        "b": Ranks.stack([np.array([[5, 6], [1, 2], [1, 8]]), np.array([[5], [1], [1]])]),
    }
    chart = Chart.of(ranks, "precision", 1.0)
    np.testing.assert_allclose(chart.curves["a"].mean, [0.375, 0.5, 1])
    np.testing.assert_allclose(chart.curves["a"].band[1], [0.5, 0.5, 1])
    assert chart.best == Point("b", 2, 1.0)
    errors = Chart.of(ranks, "error", 1.0)
    np.testing.assert_allclose(errors.curves["a"].mean, [1, 0.5, 0])
    np.testing.assert_allclose(np.interp([1, 2, 3], *errors.hull), [1, 0, 0])


def test_evaluate_is_the_leave_one_out_mean_of_search(folder):
    (folder / "moss/moss0.png").rename(folder / "down/stray.png")
    with lookalike.Collection.open(folder) as collection:
        collection.update()
        expected = []
        for item in collection.items:
            hits = collection.search(item, top=None, method="mpe")
            relevant = [hit.item.label == item.label for hit in hits]
            expected.append(average_precision_score(relevant, [hit.score for hit in hits]))
        result = lookalike.evaluate(collection, methods=["mpe"])["mpe"]
    assert result.map == pytest.approx(np.mean(expected))
    assert result.map < 1


def test_the_whole_ranking_breaks_a_tie():
    ranks = {"a": Ranks.stack([np.array([[1, 9], [1, 3], [2, 3]]), np.array([[1], [1], [1]])])}
    np.testing.assert_allclose(
        ranks["a"].average_precisions.mean(axis=0), [29 / 36, 11 / 12, 19 / 24]
    )
    assert Chart.of(ranks, "precision", 0.5).best == Point("a", 2, 1.0)


def test_copies_do_not_count_as_finds(tmp_path):
    """Labels are unrelated to looks, so only a leak could give more than chance."""
    for number, label in enumerate("abab" * 4):
        for copy in ("", " copy"):
            save(texture("down", number, (32, 32)), tmp_path / f"f/{label}/{number}{copy}.png")
    with lookalike.Collection.open(tmp_path / "f") as collection:
        collection.update()
        assert lookalike.evaluate(collection, methods="mpe")["mpe"].top1 < 0.8
        tuned = lookalike.tune(collection, transforms="dct", recall=0.01)
    assert "16 of the 32 images" in tuned.summary
    assert tuned.curves["dct"][47] < 0.8


def test_the_range_leaves_out_a_lone_laggard_but_not_the_many_under_a_leader():
    def span(*per_cents):
        is_right = [np.arange(100)[:, None, None] < share for share in per_cents]
        ranks = {str(n): Ranks(np.where(one, 1, 10**9)) for n, one in enumerate(is_right)}
        return tuple(np.round(Chart.of(ranks, "precision", 1).span, 2))

    assert span(92, 91, 90, 88, 70) == (0.88, 0.92)
    assert span(80, 25, 24, 22, 15) == (0.15, 0.8)
    assert span(90, 20) == (0.2, 0.9)
