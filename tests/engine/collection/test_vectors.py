"""Vectors that were made elsewhere serve as a plug-in's do."""

import json
import shutil

import numpy as np
import pytest

import lookalike
from lookalike import Collection, LookalikeError, cli
from lookalike.representations.projection import Projection
from tests.pictures import item, retouch, texture

A, B = "down/down0.png", "moss/moss0.png"


def roughness(pixels):
    grey = pixels if pixels.ndim == 2 else pixels.mean(axis=2)
    return [*(np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)), grey.mean()]


def vectors_of(collection):
    return {one: roughness(lookalike.read_image(one.path)) for one in collection.items}


def at_random(collection, seed):
    return dict(zip(collection.items, np.random.default_rng(seed).random((24, 5)), strict=True))


def ranked(collection, name="mine", **options):
    hits = collection.search(item(collection, A), top=None, method=name, **options)
    return [(hit.item.id, hit.score) for hit in hits]


def nearest(vectors):
    [(query, own)] = [(one, row) for one, row in vectors.items() if one.id == A]
    return min(vectors.keys() - {query}, key=lambda one: np.linalg.norm(vectors[one] - own)).id


def test_they_give_what_the_same_vectors_give_as_a_plugin_also_after_reopening(collection, folder):
    lookalike.register_features("theirs", roughness)
    assert collection.load_vectors("mine", vectors_of(collection)).matched == 24
    collection.close()
    assert all(not one.uses for one in lookalike.list_representations() if one.name == "mine")

    def results(name):
        return (
            ranked(again, name),
            again.features(name).tolist(),
            lookalike.evaluate(again, methods=[name])[name].map,
            lookalike.recognise(again, train=3, methods=[name])[name].mean,
            list(lookalike.tune(again, transforms=[name]).curves[name]),
            [kind.ids for kind in lookalike.kinds(again, method=name)],
            [one.item for one in lookalike.check(again, method=name).outliers],
        )

    with Collection.open(folder) as again:
        [mine] = [one for one in lookalike.list_representations() if one.name == "mine"]
        assert (mine.problem, mine.uses) == (None, {"search", "tune", "recognise", "organise"})
        assert results("mine") == results("theirs")


def test_rows_follow_renames_and_what_has_no_row_is_named(collection, folder):
    collection.load_vectors("mine", vectors_of(collection))
    before = ranked(collection)
    (folder / B).rename(folder / "z.png")
    collection.update()
    assert ranked(collection) == [("z.png" if name == B else name, s) for name, s in before]
    with pytest.raises(LookalikeError, match="made elsewhere"):
        collection.search(texture("down", 50), method="mine")
    retouch(folder / "z.png")
    collection.update()
    with pytest.raises(LookalikeError, match=r"no row for z\.png"):
        ranked(collection)
    collection.exclude(item(collection, "z.png"))
    assert len(ranked(collection)) == 22


def test_best_match_does_without_them_for_an_image_that_has_none(collection):
    before = collection.search(outside := texture("down", 50))
    collection.load_vectors("mine", vectors_of(collection))
    [mine] = [one for one in lookalike.list_representations() if one.name == "mine"]
    axes = Projection(name="mine", key=mine.key).fitted(collection.features("mine"), np.zeros(24))
    plain = ranked(collection, "best")
    collection.apply(lookalike.SearchSettings(projection=axes.first(3)))
    assert (collection.search(outside), ranked(collection, "best") != plain) == (before, True)
    assert collection.explain(outside, before[0]).shares


def test_each_collection_and_each_loading_has_its_own_rows(collection, folder, tmp_path):
    with Collection.open(shutil.copytree(folder, tmp_path / "copy")) as other:
        other.update()
        first, second, third = (at_random(collection, seed) for seed in range(3))
        assert len({nearest(first), nearest(second), nearest(third)}) == 3
        collection.load_vectors("mine", first)
        with pytest.raises(LookalikeError, match="no vectors called mine"):
            ranked(other)
        other.load_vectors("mine", second)
        reranked = ranked(collection)
        for own, rows in ((collection, first), (other, second)):
            assert ranked(own, rerank=False)[0][0] == nearest(rows)
        collection.load_vectors("mine", third)
        assert ranked(collection, rerank=False)[0][0] == nearest(third)
        collection.undo()
        assert ranked(collection) == reranked
        collection.merge(other.folder)
        assert ranked(collection) == ranked(other) != reranked


@pytest.mark.parametrize(
    "text",
    [
        "down0,1.5,2\nmoss0.png,3,4\ngone.png,5,6\n",
        "id;a;b\r\ndown\\down0.png;1,5;2\r\nmoss0.png;3;4\r\ngone.png;5;6\r\n",
        ",0,1\ndown/down0.png,1.5e0,2\nmoss/moss0.png,3,4\ngone.png,5,6\n",
    ],
)
def test_a_csv_file_as_it_is_really_saved(collection, tmp_path, text):
    (path := tmp_path / "v.csv").write_text(text, "utf-8-sig")
    report = collection.load_vectors("mine", path)
    assert (report.matched, report.unmatched) == (2, ["gone.png"])
    assert "no row for across/across0.png, nor for 21 more" in report.summary
    collection.exclude([one for one in collection.items if one.id not in (A, B)])
    assert collection.features("mine").tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mpe", f"{A},1,2", "Choose another"),
        ("best", f"{A},1,2", "Choose another"),
        ("mine", f"{A},1,nan", "finite numbers"),
        ("mine", f"{A},1,2\n{B},1", "line 2"),
        ("mine", f"{A},1,2\n{B},1,x", "not a number"),
        ("mine", f"{A},1,2\n{A},1,3", "two different"),
        ("mine", "other.png,1,2", "such as across/across0"),
        ("mine", "", "a name and then"),
        ("mine", {"ids": np.array([A], object), "vectors": [[1]]}, "Python objects"),
        ("mine", {"ids": [A, B], "vectors": [[1]]}, "a row for each"),
    ],
)
def test_bad_vectors_are_refused_and_nothing_is_stored(
    collection, tmp_path, name, content, message
):
    path = tmp_path / "v.npz"
    np.savez(path, **content) if isinstance(content, dict) else path.write_text(content)
    with pytest.raises(LookalikeError, match=message):
        collection.load_vectors(name, path)
    assert collection.history() == []


@pytest.mark.parametrize("kind", ["npz", "csv"])
def test_the_command_writes_and_loads_them(indexed_folder, tmp_path, capsys, kind):
    def run(command, *words):
        assert not cli.main([command, str(indexed_folder), *words, "--json"])
        return json.loads(capsys.readouterr().out)

    lookalike.register_features("theirs", roughness)
    path = str(tmp_path / f"v.{kind}")
    assert run("vectors", "theirs", "--out", path) == {"items": 24, "dimension": 3}
    assert run("vectors", "mine", "--load", path)["matched"] == 24
    assert run("search", A, "--method", "mine") == run("search", A, "--method", "theirs")
    rates = run("recognise", "--train", "3", "--method", "mine", "--method", "theirs")["methods"]
    assert rates["mine"] == rates["theirs"]
    assert run("vectors", "mine", "--delete") == {"deleted": "mine"}
    assert cli.main(["search", str(indexed_folder), A, "--method", "mine"]) == 1
