from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import ttest_rel

import lookalike
from lookalike import Collection, Progress, SearchSettings, Split
from lookalike.tuning.model_selection import (
    Finalist,
    compare_finalists,
    likelihood_ranks,
    nominate,
    winner,
    with_more_queries,
)
from lookalike.tuning.run_storage import kept_runs
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.metrics import Gain, Ranks, average_precision
from lookalike.validation.splits import RetrievalFold
from tests.pictures import save

DEFAULT, FIRST, SECOND = ("dct", 48), ("pca", 4), ("dct", 9)
SPLIT = Split(validation=["*/[01].png"], queries=["*/[234].png"])


def write_noisy(folder, query_seed=0):
    """Smooth classes under noise of each image's own strength, which fine features measure."""
    for label, blur in enumerate([(1, 4), (4, 1), (1.5, 1.5), (4, 4)]):
        for index in range(10):
            rng = np.random.default_rng([label, index, query_seed * (index in (2, 3, 4))])
            smooth = gaussian_filter(rng.normal(size=(64, 64)), blur, mode="wrap")
            noisy = rng.normal(
                128 + 25 * (smooth - smooth.mean()) / smooth.std(), rng.uniform(0, 30)
            )
            save(noisy.clip(0, 255).astype(np.uint8), folder / f"c{label}" / f"{index}.png")
    return folder


@pytest.fixture
def noisy(tmp_path):
    with Collection.open(write_noisy(tmp_path / "noisy")) as collection:
        collection.update()
        yield collection


def test_where_the_default_is_wrong_it_is_replaced_and_both_methods_figures_are_searchs(noisy):
    best = lookalike.tune(noisy, split=SPLIT, recall=1, transforms=["dct"])
    assert best.dimension < 24
    assert best.held_out_precision > best.default_precision + 0.1
    assert best.verdict == "That is a real gain."
    for settings, reported in ((best, best.held_out_map), (SearchSettings(), best.default_map)):
        found = lookalike.evaluate(noisy, methods="best", split=SPLIT, settings=settings)
        assert reported == pytest.approx(found["best"].map)
    (kept,) = kept_runs(noisy)
    assert (kept.choice, kept.best_match_map("chosen")) == (best.plain, best.held_out_map)
    assert winner(kept.finalists).gain.n_queries == 28


@pytest.mark.slow
def test_query_images_take_no_part_in_the_final(noisy, tmp_path):
    with Collection.open(write_noisy(tmp_path / "other", query_seed=1)) as other:
        other.update()
        runs = []
        for collection in (noisy, other):
            lookalike.tune(collection, split=SPLIT, recall=1, transforms=["dct"])
            runs += kept_runs(collection)
    assert runs[0].finalists == runs[1].finalists
    assert winner(runs[0].finalists).best_match_gain is not None
    assert not np.array_equal(*(run.held_out["default"].ranks for run in runs))


def test_without_evidence_the_default_stays_within_the_transforms_asked_for(collection):
    best = lookalike.tune(collection, transforms=["wavelet", "dct"])
    assert best.plain == SearchSettings()
    assert best.verdict.startswith("The default stays")
    assert lookalike.tune(collection, transforms=["wavelet"]).title == "Wavelet, 48 features"


def test_a_retrieval_image_searches_the_others_but_not_its_group(noisy):
    items = [
        replace(item, group=f"{item.label} {int(item.path.stem) // 2}") for item in noisy.items
    ]
    fold = RetrievalFold(LabelledSet(items), np.arange(40), np.arange(2))
    settings = SearchSettings(dimension=5)
    [found] = likelihood_ranks(noisy, [settings.mixtures], fold, "", Progress())
    for row, query in enumerate(noisy.items[:2]):
        hits = noisy.search(query, top=None, method="mpe", settings=settings)
        labels = [hit.item.label for hit in hits if hit.item not in noisy.items[:2]]
        expected = np.flatnonzero(np.array(labels) == "c0") + 1
        np.testing.assert_array_equal(found.ranks[row, 0], expected)
        assert found.average_precisions[row, 0] == pytest.approx(average_precision(expected))
    # c1 has one group and c2 one image, so neither has anything to find.
    fold = replace(fold, retrieval=np.array([0, 1, 2, 3, 10, 11, 20]), queries=np.array([5]))
    assert with_more_queries(fold, 0).queries.tolist() == [5, 0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_a_gain_is_real_when_its_paired_t_statistic_passes_two(seed):
    ours, theirs = np.random.default_rng(seed).normal([[0.2 * (seed - 2)], [0]], 0.5, (2, 40))
    t, gain = ttest_rel(ours, theirs).statistic, Gain.of(ours - theirs)
    assert gain.mean / gain.error == pytest.approx(t)
    assert gain.sign == np.sign(t) * (abs(t) > 2)


def winning(gains, best_match=None, n_queries=40):
    """Each rival's gain has a standard error of about 1.6 points."""
    wobble = 0.1 * np.resize([1, -1], n_queries)

    def table(means):
        return {DEFAULT: 0 * wobble, **{place: mean + wobble for place, mean in means.items()}}

    return winner(compare_finalists(table(gains), best_match and table(best_match).get)).place


def test_the_final_prefers_the_default_to_luck_and_to_harming_best_match():
    clear = {SECOND: 0.05, FIRST: 0.1}
    assert winning({FIRST: 0.03, SECOND: -0.2}) == DEFAULT
    assert winning({FIRST: 0.5}, n_queries=8) == DEFAULT
    assert winning(clear) == winning(clear, {FIRST: -0.01}) == FIRST
    assert winning(clear, {FIRST: -0.05, SECOND: 0}) == SECOND
    assert winning(clear, {FIRST: -0.05, SECOND: -0.05}) == DEFAULT


@pytest.mark.parametrize(("with_vector", "expected"), [(0.2, FIRST), (0.3, ("mine", 8))])
def test_a_vector_gets_no_credit_for_what_the_winning_mixtures_gain(with_vector, expected):
    wobble, mine = 0.1 * np.resize([1, -1], 40), ("mine", 8)
    mixtures = {DEFAULT: 0 * wobble, FIRST: 0.1 + wobble}
    best_match = {DEFAULT: 0 * wobble, FIRST: 0.2 + wobble, mine: with_vector + 2 * wobble}.get
    earlier = compare_finalists(mixtures, best_match)
    finalists = compare_finalists(mixtures | {mine: 0.4 + wobble}, best_match, [mine], earlier)
    assert (finalists[:2], winner(finalists).place) == (earlier, expected)


def test_the_vectors_curves_do_not_change_which_mixtures_are_chosen(noisy):
    alone = lookalike.tune(noisy, split=SPLIT, recall=1, transforms=["dct"])
    beside = lookalike.tune(noisy, split=SPLIT, recall=1, transforms=["dct", "spectral", "framed"])
    assert beside.mixtures.key == alone.mixtures.key != SearchSettings().mixtures.key


@pytest.mark.parametrize(
    ("gain", "error", "qualifies"),
    [(0, 0.01, False), (0.025, 0.01, False), (0.002, 0.0005, False), (0.035, 0.01, True)],
)
def test_to_displace_the_network_takes_a_clear_and_worthwhile_gain_in_best_match(
    gain, error, qualifies
):
    finalist = Finalist("mine", 8, 0.9, Gain(0.3, 0.01, 400), Gain(gain, error, 400))
    assert finalist.qualifies
    assert replace(finalist, must_help_best_match=True).qualifies == qualifies


def test_the_finalists_are_the_default_the_peaks_and_the_leaders_neighbours():
    def peaking(dimension, rank):
        return Ranks(np.where(np.arange(1, 65) == dimension, rank, 9).reshape(1, 64, 1))

    curves = {"dct": peaking(20, 2), "pca": peaking(40, 1)}
    assert nominate(curves, 1) == [DEFAULT, ("dct", 20), ("pca", 40), ("pca", 20), ("pca", 64)]
    assert nominate({"pca": peaking(1, 1)}, 1) == [("pca", 48), ("pca", 1), ("pca", 2)]
