"""The recognisers that use the network, on made-up features and with the real one."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.classifiers.classifier import Training, concatenate_features
from lookalike.classifiers.kernel_machines import fit_kernel_machines
from lookalike.classifiers.ridge import fit_linear_ridge
from lookalike.jobs import final
from lookalike.recognition.recogniser import recognisers
from lookalike.recognition.results import RateComparison, keep_comparison, kept_comparisons
from lookalike.recognition.trials import Condition, RecogniseOptions, recognising
from lookalike.representations.embedding import Embedding
from lookalike.representations.filter_statistics import FilterStatistics
from lookalike.representations.registry import LEARNED
from tests.pictures import texture, write_textures


@pytest.mark.parametrize("n_each", [2, 9])
def test_learned_is_ridge_regression_on_standardised_features(n_each):
    rng, classes = np.random.default_rng(0), np.repeat(np.arange(3), n_each)
    scales = np.repeat([4000, 100, 900], 4)
    rows, tests = (rng.normal(7, 1, (n, 12)) * scales for n in (len(classes), 5))
    spreads = np.sqrt(rows.var(axis=0) + 0.1 * rows.var(axis=0).mean())
    spreads *= np.sqrt((rows / spreads).var(axis=0).sum())
    known, unknown = ((some - rows.mean(axis=0)) / spreads for some in (rows, tests))
    oracle = Ridge(0.01, fit_intercept=False).fit(known, np.eye(3)[classes])
    found = fit_linear_ridge(Training(rows, classes)).predict(tests)
    np.testing.assert_allclose(found.scores, oracle.predict(unknown), atol=1e-3)
    assert (classes[found.nearest] == found.scores.argmax(axis=1)).all()


@pytest.mark.parametrize("telling", [0, 1])
def test_best_leans_on_whichever_features_tell_the_labels(telling):
    rng, classes = np.random.default_rng(0), np.repeat(np.arange(6), 12)
    lengths = len(FilterStatistics().encode(np.zeros((8, 8), np.uint8))), 1152
    parts = [30 * rng.normal(size=(len(classes), 3)) @ rng.normal(size=(3, n)) for n in lengths]
    parts[telling] += 30 * rng.normal(size=(6, lengths[telling]))[classes]
    features, n_embedded = concatenate_features(parts)
    model = fit_kernel_machines(Training(features[::2], classes[::2], n_embedded=n_embedded))
    share = 2 * model.vectors[:, -n_embedded:].var(axis=0).sum()
    assert share > 0.45 if telling else share < 0.3
    assert (model.predict(features[1::2]).scores.argmax(axis=1) == classes[1::2]).all()


def test_without_the_model_learned_says_so_before_any_work(folder, home, capsys):
    for command in ("recognise", "suggest"):
        assert cli.main([command, str(folder), "--method", "learned"]) != 0
        assert "models --install vision" in " ".join(capsys.readouterr().err.split())
    assert not list(home.rglob("*.sqlite*"))
    with Collection.open(folder) as unindexed:
        for ask in (
            lambda: lookalike.recognise(unindexed, methods=["pca", "learned"]),
            lambda: lookalike.suggest_labels(unindexed, method="learned"),
        ):
            with pytest.raises(LookalikeError) as error:
                ask()
            assert str(error.value) == LEARNED.problem


@pytest.fixture
def few(vision, tmp_path):
    with Collection.open(write_textures(tmp_path / "few", each=3)) as collection:
        collection.update()
        yield collection


def test_all_includes_learned_and_each_image_is_embedded_once(few, monkeypatch):
    found = lookalike.recognise(few, train=2, trials=2)
    assert list(found) == list(recognisers())
    assert found["learned"].mean == found["best"].mean == 1
    monkeypatch.setattr(Embedding, "encode", lambda *_: pytest.fail("it was not stored"))
    assert lookalike.recognise(few, train=1, trials=1, methods="best")["best"].mean == 1

    options, conditions = RecogniseOptions(methods=["learned"], trials=1), {2: Condition(2)}
    results = final(recognising(few, options, [Condition(2)], Progress()))
    keep_comparison(few, RateComparison("size", options.names, conditions, results))
    monkeypatch.delenv("LOOKALIKE_MODELS")
    assert kept_comparisons(few, few.items)["size"].at("learned", 2).mean == 1


@pytest.mark.slow
def test_moved_images_are_embedded_as_they_are_moved(few, monkeypatch):
    seen, extract = set(), Embedding.encode
    monkeypatch.setattr(Embedding, "encode", lambda *a: seen.add(a[1].tobytes()) or extract(*a))
    found = lookalike.recognise(few, train=2, trials=1, methods=["learned", "best"], shift=(2, 0))
    assert found["learned"].mean == found["best"].mean == 1
    assert len(seen) == 2 * len(few.items)


@pytest.mark.slow
def test_labels_are_suggested_for_items_and_outside_images(few):
    label = (item := few.items[0]).label
    few.set_labels({item: None})
    for method in ("learned", "best"):
        assert [s.label for s in lookalike.suggest_labels(few, method=method)] == [label]
        images = [texture("rust", 50), item, texture("rust", 50, (70, 90))]
        found = lookalike.suggest_labels(few, images, method=method)
        assert [one.label for one in found] == ["rust", label, "rust"]
        # The network sees the last at a scale that no labelled picture has, so it may be unknown.
        assert all(0.25 < one.confidence < 1 for one in found[:2])
