import shutil
from dataclasses import replace

import numpy as np
import pytest

import lookalike
from lookalike import Cancelled, Collection, LookalikeError, Progress, SearchSettings, Split
from lookalike.jobs import final
from lookalike.representations.mixtures import Mixtures
from lookalike.tuning.feature_design import tuning
from lookalike.tuning.options import PRESETS, TuneOptions
from lookalike.tuning.preview import PointPreview
from lookalike.tuning.run_storage import kept_runs
from lookalike.tuning.runs import TuningRun
from lookalike.tuning.verdicts import is_supported, verdict
from lookalike.validation.metrics import Ranks
from tests.pictures import save, texture

QUICK = {"transforms": ["dct", "pca"]}
HISTOGRAMS = ["spectral", "framed"]
SPLIT = Split(validation=["*/[01].png"], queries=["*/[23].png"])


def write_hard(folder, query_seed=0):
    """Grey classes that overlap, so that no curve is simply 100%."""
    for label in range(4):
        for index in range(8):
            seed = 100 * label + index + 1000 * query_seed * (index in (2, 3))
            share = np.random.default_rng(seed).normal(0.3 + 0.13 * label, 0.1)
            mixed = share * texture("across", seed) + (1 - share) * texture("down", seed)
            save(mixed.astype(np.uint8), folder / f"c{label}" / f"{index}.png")
    return folder


@pytest.fixture
def hard(tmp_path):
    with Collection.open(write_hard(tmp_path / "hard")) as collection:
        collection.update()
        yield collection


@pytest.mark.slow
def test_on_grey_images_all_five_curves_meet_at_64_and_the_choice_lies_on_one(hard):
    result = lookalike.tune(hard, split=SPLIT, recall=1)
    curves = np.array(list(result.curves.values()))
    assert list(result.curves) == ["dct", "pca", "wavelet", "fastica", "comon", *HISTOGRAMS]
    assert curves.shape == (7, 64)
    assert np.ptp(curves[:5, -1]) < 1e-9 < np.ptp(curves[:5, 10])
    assert result.precision == result.curves[result.transform][result.dimension - 1]
    assert max(result.curves[result.winner]) == curves.max()
    assert hard.settings == SearchSettings()


def test_the_held_out_figure_is_what_search_gives_once_applied(hard):
    result = lookalike.tune(hard, split=SPLIT, recall=0.5, transforms=["pca"])
    hard.apply(result)
    precisions = []
    for query in (item for item in hard.items if item.path.stem in "23"):
        hits = [hit.item for hit in hard.search(query, top=None, method="mpe")]
        right = [item.label == query.label for item in hits if item.path.stem in "4567"]
        precisions.append(2 / (np.flatnonzero(right)[1] + 1))
    assert result.held_out_precision == pytest.approx(np.mean(precisions))
    assert result.held_out_precision < 1
    evaluation = lookalike.evaluate(hard, methods=["mpe"], split=SPLIT)["mpe"]
    assert evaluation.precision[evaluation.recall.index(0.5)] == pytest.approx(np.mean(precisions))


def test_query_images_take_no_part_in_the_choice(hard, tmp_path):
    first = lookalike.tune(hard, split=SPLIT, **QUICK)
    with Collection.open(write_hard(tmp_path / "other", query_seed=1)) as other:
        other.update()
        second = lookalike.tune(other, split=SPLIT, **QUICK)
    assert (first.curves, first.basis) == (second.curves, second.basis)
    assert first.held_out_precision != second.held_out_precision


def test_results_are_partial_first_pool_the_folds_and_are_kept(hard):
    *partial, last = tuning(hard, TuneOptions(folds=3, patches=64, **QUICK), Progress())
    assert [run.chart().curves["dct"].n_queries for run in partial] == [4, 4, 8, 12]
    assert not partial[-1].held_out
    (kept,) = kept_runs(hard)
    assert (kept.options, kept.sizes, kept.choice) == (last.options, last.sizes, last.choice)
    assert kept.title == "Run 1: 64 patches, 3 folds"
    np.testing.assert_array_equal(kept.chart().envelope, last.chart().envelope)
    assert kept.held_out_value("chosen", "error", 1) == last.held_out_value("chosen", "error", 1)


def test_the_dcts_mapped_models_score_as_search_does(collection):
    run = final(tuning(collection, TuneOptions(transforms=["dct"]), Progress()))
    explorer = PointPreview(collection, run)
    for query in (collection.items[0], collection.items[-1]):  # grey, and colour
        ranking = explorer.ranking(explorer.scores(run, "dct", query, Progress()), 48, query)
        expected = [hit.score for hit in collection.search(query, top=None, method="mpe")]
        np.testing.assert_allclose(ranking.best().scores, expected, rtol=1e-4)


def test_the_papers_recipe_takes_every_second_patch_of_240x360(tmp_path):
    patches = PRESETS["paper"].recipe.model_patches(texture("moss", 0), None)
    assert patches.shape == (3, 117 * 177, 64)
    for kind in ("across", "down"):
        for seed in range(3):
            save(texture(kind, seed), tmp_path / "f" / kind / f"{seed}.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        result = lookalike.tune(collection, preset="paper", transforms=["dct"])
        assert kept_runs(collection)[0].reference.transform == "pca"
    assert (result.recipe, result.precision) == (PRESETS["paper"].recipe, 1)


def test_applied_settings_persist_cover_new_files_and_undo(collection, folder, monkeypatch):
    query = collection.items[0]
    before = collection.search(query)
    best = lookalike.tune(collection, transforms=["pca"])
    collection.apply(replace(best, dimension=9))
    with Collection.open(folder) as again:
        assert (again.settings.title, again.settings.basis) == ("PCA, 9 features", best.basis)
        assert again.update() == 0
        assert again.search(query) == collection.search(query) != before
        with monkeypatch.context() as patched:
            patched.setattr(Mixtures, "encode", None)  # undo swaps back, and refits nothing
            assert again.undo_apply() == SearchSettings()
            assert again.search(query) == before
        with pytest.raises(LookalikeError, match="nothing to undo"):
            again.undo_apply()
    save(texture("across", 77), folder / "new.png")
    assert collection.update() == 1
    assert collection.search(texture("across", 77))[0].item.id == "new.png"


def test_a_cancelled_apply_changes_nothing(collection, folder):
    progress = Progress(lambda report: report.done == 5 and progress.cancel())
    with pytest.raises(Cancelled):
        collection.apply(SearchSettings(dimension=5), progress=progress)
    with Collection.open(folder) as again:
        assert again.settings == collection.settings == SearchSettings()


def flat(level):
    return np.full((32, 32), level, np.uint8)


AWKWARD = {
    "flat": {f"{label}/{i}.png": flat(90 * label + i) for label in (0, 1) for i in range(3)},
    "identical": {f"{label}/{i}.bmp": flat(0)[i:] for label in (0, 1) for i in range(3)},
    "class of one": {
        f"{k}/{i}.png": texture(k, i)
        for k, n in [("down", 1), ("moss", 2), ("rust", 2)]
        for i in range(n)
    },
    "one label": {f"all/{i}.png": texture("down", i) for i in range(3)},
    "one patch": {
        f"{k}/{i}.png": texture(k, i, (8, 8)) for k in ("down", "rust") for i in range(3)
    },
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_collections_give_sound_results(tmp_path, case):
    for name, pixels in AWKWARD[case].items():
        save(pixels, tmp_path / "f" / name)
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        result = lookalike.tune(collection, transforms=["dct", "pca", "wavelet", *HISTOGRAMS])
    rates = np.append(list(result.curves.values()), result.held_out_precision)
    assert 0 < rates.min() <= rates.max() <= 1
    assert ("quarters" in result.summary) == (case == "one label")


def test_a_subsample_is_stated(hard):
    assert "24 of the 32 images" in lookalike.tune(hard, max_items=24, **QUICK).summary


@pytest.mark.parametrize(
    "options",
    [{"recall": 30}, {"transforms": []}, {"wavelet": "morl"}, {"patches": 0}, {"folds": 99}],
)
def test_impossible_options_are_refused_at_once(options):
    with pytest.raises(LookalikeError):
        TuneOptions(**options)


@pytest.mark.parametrize(
    ("chosen", "default", "words"),
    [
        ([1] * 20, [2] * 10 + [1] * 10, "real gain"),
        ([2] * 10 + [1] * 10, [1] * 20, "default is better"),
        ([1] * 20, [2] + [1] * 19, "within chance"),
        ([1] * 3, [2] * 3, "too few"),
    ],
)
def test_the_verdict_weighs_the_gain_against_chance(chosen, default, words):
    ranks = {"chosen": chosen, "default": default}
    held_out = {which: Ranks(np.reshape(r, (-1, 1, 1))) for which, r in ranks.items()}
    run = TuningRun(TuneOptions(), None, SearchSettings(), held_out=held_out)
    assert words in verdict(run, "precision", 1)
    assert words in verdict(run, "error", 1)


def test_a_real_loss_under_best_match_alone_counts_against_the_choice():
    first, second = (Ranks(np.full((20, 1, 1), rank)) for rank in (1, 2))
    run = TuningRun(
        TuneOptions(), None, SearchSettings(), held_out={"chosen": first, "default": second}
    )
    assert is_supported(run, "precision", 1)
    run = replace(run, best_match={"chosen": second, "default": first})
    assert not is_supported(run, "precision", 1)
    assert "default is better for Best match" in verdict(run, "precision", 1)


@pytest.mark.parametrize("study", [lookalike.tune, lookalike.evaluate])
def test_a_study_names_a_missing_update_as_the_cause(folder, study):
    with Collection.open(folder) as collection:
        with pytest.raises(LookalikeError, match="update it"):
            study(collection)
        collection.update()
        shutil.rmtree(folder / "moss")
        with pytest.raises(LookalikeError, match="look for changes"):
            study(collection)
