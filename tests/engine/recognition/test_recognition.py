import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lookalike
from lookalike import Collection, LookalikeError, Progress
from lookalike.images.moving import Move
from lookalike.items.layout import Layout
from lookalike.jobs import final
from lookalike.organising.suggestions import waiting_suggestions
from lookalike.recognition.recogniser import recognisers
from lookalike.recognition.trials import Condition, RecogniseOptions, recognising
from lookalike.representations.pixels import PixelVector
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.splits import train_test_split
from tests.engine.validation.test_splits import items_of
from tests.pictures import save, texture, write_textures


def test_every_method_runs_and_histograms_name_textures_that_pixels_cannot(collection):
    found = lookalike.recognise(collection, train=3, trials=2)
    assert list(found) == [name for name in recognisers() if name != "learned"]
    for name, result in found.items():
        assert 0 <= result.worst <= result.mean <= result.best <= 1
        assert result.mean <= result.top3
        assert result.confusion.sum() == 2 * 12
        assert np.trace(result.confusion) / 24 == pytest.approx(result.mean)
        assert result.mean == 1 or isinstance(recognisers()[name].representation, PixelVector)
    assert found["pca"].mean < 0.95
    again = lookalike.recognise(collection, train=3, trials=2, methods="rca")
    assert again["rca"].rates == found["rca"].rates


def arrays(model):
    for value in vars(model).values():
        if isinstance(value, np.ndarray | float):
            yield np.asarray(value).tobytes()
        elif hasattr(value, "__dict__"):
            yield from arrays(value)


@pytest.mark.slow
def test_replacing_the_test_images_leaves_every_model_identical(collection, folder, monkeypatch):
    fitted = []

    def spied(entry):
        return replace(entry, fit=lambda given: fitted.append(entry.fit(given)) or fitted[-1])

    spies = {name: spied(entry) for name, entry in recognisers().items()}
    monkeypatch.setattr("lookalike.recognition.trials.recognisers", lambda: spies)
    options = {"train": 3, "spacing": "even", "select_filters": True}
    training = lookalike.recognise(collection, **options)["pca"].training()
    for seed, item in enumerate(item for item in collection.items if item not in training):
        save(texture("rust", 100 + seed, (40, 90)), item.path)
    collection.update()
    assert lookalike.recognise(collection, **options)["best"].mean < 0.5
    models, half = [list(arrays(model)) for model in fitted], len(fitted) // 2
    before, after = models[:half], models[half:]
    assert all(before)
    assert before == after


@pytest.mark.slow
def test_shuffled_labels_give_chance(tmp_path):
    with Collection.open(write_textures(tmp_path / "f", each=20)) as collection:
        collection.update()
        labels = np.random.default_rng(0).permutation([item.label for item in collection.items])
        collection.set_labels(dict(zip(collection.items, labels.tolist(), strict=True)))
        for result in lookalike.recognise(collection, train=8, trials=3, components=8).values():
            assert result.mean == pytest.approx(0.25, abs=0.13)


def test_shifts_leave_histograms_alone_and_ruin_pixels(tmp_path):
    for label in range(6):
        for copy in range(3):
            noise = np.random.default_rng([label, copy]).integers(0, 9, (32, 32), np.uint8)
            save(texture("down", label, (32, 32)) // 2 + noise, tmp_path / f"f/{label}/{copy}.png")
    conditions = [Condition(1, Move(shift, shift)) for shift in (0, 4)]
    options = RecogniseOptions(methods=["pca", "shpca"], trials=2)
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        still, shifted = final(recognising(collection, options, conditions, Progress())).values()
    assert still["pca"].mean == 1
    assert shifted["pca"].mean < 0.6
    assert (still["shpca"].confusion == shifted["shpca"].confusion).all()


def test_a_cell_opens_its_images_and_a_training_image_what_it_decides(collection):
    found = lookalike.recognise(collection, train=1, trials=3, methods=["pca", "svm"])
    result = found["pca"]
    for true, label in enumerate(result.labels):
        for given_, named in enumerate(result.labels):
            cases = result.cases(label, named)
            assert sum(case.times for case in cases) == result.confusion[true, given_]
            assert all((c.item.label, c.nearest.label) == (label, named) for c in cases)
    # With one training image for each label, every answer is owed to one.
    assert sum(len(result.extrinsic(item)) for item in result.training()) == 20
    with pytest.raises(LookalikeError, match="nearest-neighbour"):
        found["svm"].extrinsic(result.training()[0])


@given(st.lists(st.integers(7, 20), min_size=2, max_size=6), st.integers(1, 3), st.integers(1, 2))
def test_splits_take_the_count_asked_and_separate_no_group(sizes, train, each):
    items = [replace(i, group=f"{i.label}{int(i.path.stem) // each}") for i in items_of(sizes)]
    images = LabelledSet.by_label(items)
    for spacing in ("random", "even"):
        training, test = train_test_split(images, train, spacing, np.random.default_rng(0))
        assert np.bincount(images.classes[training]).tolist() == [train] * len(sizes)
        assert not {items[n].group for n in training} & {items[n].group for n in test}
        assert each > 1 or len(training) + len(test) == len(items)


def test_even_spacing_and_thinning():
    training, _ = train_test_split(
        LabelledSet.by_label(items_of([72, 72])), 4, "even", np.random.default_rng(0)
    )
    assert training.tolist() == [0, 18, 36, 54, 72, 90, 108, 126]
    assert np.bincount(LabelledSet.by_label(items_of([3, 50, 90]), 43).classes).tolist() == [
        3,
        20,
        20,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": 6}, "leaves no image to test"),
        ({"train": 0}, "whole number"),
        ({"methods": ["snow"]}, "Choose from pca"),
        ({"shift": 3}, "right, down"),
        ({"angle": float("nan")}, "degrees"),
        ({"train": 1, "select_filters": True, "methods": ["shpca"]}, "two training images"),
    ],
)
def test_what_cannot_run_says_why(collection, options, message):
    with pytest.raises(LookalikeError, match=message):
        lookalike.recognise(collection, **options)


def test_flat_images_and_a_class_of_one_give_sound_rates(tmp_path):
    for name, level in {"a/1": 10, "a/2": 12, "b/1": 240, "b/2": 243, "c/1": 128}.items():
        save(np.full((9, 30), level, np.uint8), tmp_path / f"f/{name}.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        found = lookalike.recognise(collection, train=1, trials=1)
    assert all(0 <= result.mean <= 1 for result in found.values())
    assert found["best"].mean == found["pca"].mean == 1
    assert "1 of the labels have too few" in found["best"].summary


def test_suggestions_wait_apart_until_they_are_accepted(collection, folder, tmp_path):
    for kind in ("moss", "down"):
        save(texture(kind, 50), folder / f"new {kind}.png")
    collection.update()
    found = lookalike.suggest_labels(collection)
    assert [(s.image.id, s.label) for s in found] == [
        ("new down.png", "down"),
        ("new moss.png", "moss"),
    ]
    assert all(0.8 < s.confidence < 1 for s in found)
    with Collection.open(folder) as again:
        assert [item.label for item in again.items if item.id.startswith("new")] == [None, None]
        again.set_labels({waiting_suggestions(again)[0].image: "mine"})
        assert [s.label for s in waiting_suggestions(again)] == ["moss"]
    blend = (texture("across", 9) / 2 + texture("down", 9) / 2).astype(np.uint8)
    outside = shutil.copy(folder / "rust/rust0.png", tmp_path / "outside.png")
    clear, unclear = lookalike.suggest_labels(collection, [outside, blend], method="shpca")
    assert clear.label == "rust"
    assert unclear.confidence < clear.confidence


def test_the_rankings_options_are_chosen_by_labels_and_applied(tmp_path):
    for kind in ("across", "down", "moss"):
        for seed in range(10):
            dimmed = texture(kind, seed) * (0.15 + 0.09 * seed)
            save(dimmed.astype(np.uint8), tmp_path / f"f/{kind}/{seed}.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        best = lookalike.tune_ranking(collection)
        assert best.tried[best.blend] == max(best.tried.values()) == 1
        assert best.held_out_map == 1 >= best.default_map
        collection.apply(replace(best, blend=lookalike.Blend(ignore_lighting=True)))
    with Collection.open(tmp_path / "f") as collection:
        assert collection.settings.blend.ignore_lighting
        assert lookalike.evaluate(collection, methods=["best"])["best"].map == 1


def test_tiles_of_one_file_neither_train_each_other_nor_find_each_other(tmp_path):
    """Each file has a brightness of its own, which says nothing of its label."""
    for number in range(12):
        pixels = texture("down", number, (32, 32)) // 16 + 20 * number
        save(pixels, tmp_path / f"f/{'ab'[number % 2]}/{number}.png")
    with Collection.open(tmp_path / "f", tiles=(2, 2)) as collection:
        collection.update()
        found = lookalike.recognise(collection, train=12, trials=3, methods="pca")["pca"]
        assert found.mean < 0.6
        assert lookalike.evaluate(collection, methods="mpe")["mpe"].top1 < 0.2
        assert max(lookalike.tune(collection, transforms="dct", recall=0.01).curves["dct"]) < 0.9


def test_suggestions_read_a_tiled_file_once(folder, monkeypatch):
    with lookalike.Collection.open(folder, tiles=(2, 2)) as collection:
        collection.update()
        tiles, read, decode = collection.items[:4], [], Layout.decode
        collection.set_labels(dict.fromkeys(tiles))
        monkeypatch.setattr(Layout, "decode", lambda s, p, *a: read.append(p) or decode(s, p, *a))
        found = lookalike.suggest_labels(collection)
    assert [(one.image.id, one.label) for one in found] == [(t.id, "across") for t in tiles]
    assert [file.name for file in read].count(str(tiles[0].path)) == 1
