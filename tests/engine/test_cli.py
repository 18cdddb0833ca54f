import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike import cli
from lookalike.items.layout import Layout
from tests.pictures import save, texture


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command


@pytest.fixture
def ask(run):
    def command(*arguments):
        status, out, _ = run(*arguments, "--json")
        assert status == 0
        return json.loads(out)

    return command


def test_index_counts_what_it_did(ask, folder):
    (folder / "empty.png").touch()
    problems = [{"path": "empty.png", "reason": "the file is empty"}]
    quiet = {"notes": [], "passed_over": {}}
    assert ask("index", folder) == {"items": 24, "indexed": 24, "problems": problems, **quiet}
    assert ask("index", folder)["indexed"] == 0
    assert ask("index", folder, "--tiles", "2X1")["items"] == 48


def test_search_indexes_first_and_agrees_with_the_api(ask, folder):
    query = folder / "rust/rust2.png"
    hits = ask("search", folder, query, "--top", 3, "--method", "mpe", "--region", "8, 8,40,40")
    with lookalike.Collection.open(folder) as collection:
        expected = collection.search(query, top=3, method="mpe", region=(8, 8, 40, 40))
    assert hits["hits"] == [{"id": h.item.id, "label": "rust", "score": h.score} for h in expected]


def test_an_id_is_left_out_of_its_own_results(ask, folder):
    hits = ask("search", folder, "rust/rust2.png", "--top", 99)["hits"]
    assert len(hits) == 23


def test_demo_prints_its_folder(ask):
    assert len(list(Path(ask("demo")["folder"]).glob("*/*.png"))) == 205


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such names")
def test_a_name_cannot_steer_the_terminal(run, tmp_path):
    path = save(texture("down", 0), tmp_path / "f" / "[red]é\x1b[2J.png")
    assert run("search", path.parent, path)[1].endswith("[red]é\\x1b[2J.png\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "{}/nowhere"], "no folder"),
        (["index", "{}", "--tiles", "three"], "such as 3x3"),
        (["search", "{}"], "QUERY"),
        (["search", "{}", "nothing.png"], "neither a file nor"),
        (["search", "{}", "moss/moss1.png", "--top", "0"], "--top"),
        (["search", "{}", "moss/moss1.png", "--method", "x"], "Choose from"),
        (["search", "{}", "moss/moss1.png", "--region", "1,2"], "X,Y,W,H"),
        (["index", "~nobody-at-all/" + "x" * 300], "no folder"),
        (["search", "{}", "x" * 300], "neither a file nor"),
        (["serch"], "serch"),
    ],
)
def test_a_mistake_is_one_line(run, collection, arguments, cause):
    status, out, error = run(*(argument.format(collection.folder) for argument in arguments))
    assert status != 0
    assert out == ""
    assert cause in error
    assert error.count("\n") == 1


def test_the_package_is_light_and_every_public_name_loads(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    code = "import sys, lookalike.cli; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
    assert [getattr(lookalike, name).__name__ for name in lookalike.__all__] == lookalike.__all__


def test_tune_reports_applies_and_undoes(ask, folder):
    split = ["--validation", "*0.png", "--queries", "*1.png"]
    result = ask("tune", folder, "--transform", "wavelet", "--recall", 0.5, "--apply", *split)
    best = result["best"]
    assert result["curves"]["wavelet"][best["dimension"] - 1] == best["precision"] == 1
    assert 0.5 < result["held_out_precision"] <= 1
    with lookalike.Collection.open(folder) as collection:
        assert collection.settings.transform == best["transform"] == "wavelet"
    assert ask("tune", folder, "--undo")["settings"] == {"transform": "dct", "dimension": 48}


def test_evaluate_reports_each_method(ask, folder):
    methods = ask("evaluate", folder, "--method", "mpe", "--method", "histogram", "--bins", 64)
    assert list(methods["methods"]) == ["mpe", "histogram"]
    mpe, histogram = methods["methods"].values()
    assert mpe["map"] == 1 > histogram["map"]  # two of the classes differ only in direction
    assert len(mpe["recall"]) == len(mpe["precision"]) == 20


@pytest.mark.slow
def test_sample_saves_the_picture_that_it_judged(ask, run, folder, tmp_path):
    image, out, film = folder / "down/down1.png", tmp_path / "out.png", tmp_path / "out.gif"
    options = ["--representation", "pca", "--collection", folder, "--components", 5, "--seed", 3]
    result = ask("sample", image, *options, "--out", out, "--animation", film)
    drawn = lookalike.sample(image, representation="pca", collection=folder, components=5, seed=3)
    assert result["matched"]
    assert result["distance"] == pytest.approx(drawn.distance)
    assert (lookalike.read_image(out) == drawn.image).all()
    assert film.read_bytes().startswith(b"GIF")
    before = image.read_bytes()
    assert run("sample", image, "--out", image)[0] == 1
    assert image.read_bytes() == before


def test_recognise_agrees_with_the_api(ask, collection):
    options = ["--train", 2, "--trials", 3, "--method", "pca", "--shift=-2,1", "--angle", 5]
    found = ask("recognise", collection.folder, *options)["methods"]
    expected = lookalike.recognise(
        collection, train=2, trials=3, methods=["pca"], shift=(-2, 1), angle=5
    )["pca"]
    assert [found["pca"][key] for key in ("mean", "best", "worst")] == [
        expected.mean,
        expected.best,
        expected.worst,
    ]
    assert len(ask("filters", collection.folder)["filters"]) == 21


def test_labels_are_loaded_suggested_accepted_and_listed(ask, folder, tmp_path):
    save(texture("moss", 50), folder / "new.png")
    (labels := tmp_path / "labels.csv").write_text("File;Label;Group\nrust0.png;rust;A\nx.png;y;\n")
    assert ask("index", folder, "--labels", labels)["labels"]["unmatched"] == ["x.png"]
    assert ask("suggest", folder, "--accept", 0.5, "--out", tmp_path / "out.csv")["accepted"] == 1
    assert ask("suggest", folder, folder / "down/down0.png", "--accept", 0)["accepted"] == 0
    assert "new.png,moss," in (tmp_path / "out.csv").read_text("utf-8")
    listed = {item["id"]: (item["label"], item["group"]) for item in ask("items", folder)["items"]}
    assert (listed["new.png"], listed["rust/rust0.png"]) == (("moss", None), ("rust", "A"))


def test_a_refined_search_is_saved_exported_and_forgotten(ask, run, folder, tmp_path):
    options = ["--aspect", "texture", "--turns", "--less", "down/down1.png", "--within", "down"]
    found = ask("search", folder, "down/down0.png", *options, "--save", "mine")
    assert len(found["hits"]) == 4
    assert ask("searches", folder) == {"searches": ["mine"]}
    assert ask("search", folder, "--saved", "mine", "--out", tmp_path / "sheet.png") == found
    assert lookalike.read_image(tmp_path / "sheet.png").shape[1] > 4 * 192
    assert (
        "one of your images"
        in run("search", folder, "--saved", "mine", "--out", folder / "down/down3.png")[2]
    )
    moved = folder.rename(tmp_path / "moved")
    ask("relink", folder, moved)
    assert [c["folder"] for c in ask("collections")["collections"]] == [str(moved.resolve())]
    assert "--yes" in run("forget", moved)[2]
    ask("forget", moved, "--yes")
    assert ask("collections") == {"collections": []}


def test_index_takes_the_collections_settings(ask, folder):
    ask("index", folder, "--native", "--margin", "0,0,14,4", "--intensity", "0,4095.5")
    with lookalike.Collection.open(folder) as collection:
        assert collection.layout == Layout((1, 1), True, (0, 0, 14, 4), (0, 4095.5))
    assert ask("tune", folder, "--ranking")["held_out_map"] == 1


def test_only_its_own_pictures_are_replaced(run, folder, tmp_path):
    theirs, draw = save(texture("moss", 0), tmp_path / "a.png"), ["--size", 16, "--steps", 2]
    before, image = theirs.read_bytes(), folder / "down/down0.png"
    for command in (["sample", image], ["items", folder], ["search", folder, image]):
        assert "one of your images" in run(*command, "--out", theirs)[2]
        assert "must end in" in run(*command, "--out", tmp_path / "a.xlsx")[2]
    assert theirs.read_bytes() == before
    outputs = ["--out", tmp_path / "b.png", "--animation", tmp_path / "b.gif"]
    assert [run("sample", image, *draw, *outputs)[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("paint", [(255, 255, 255), (255, 0, 0), (0, 0, 0)])
@pytest.mark.slow
def test_a_mask_may_be_painted_on_a_transparent_layer(ask, folder, tmp_path, paint):
    image = save(np.hstack([texture("rust", 9), texture("moss", 9)]), tmp_path / "both.png")
    layer = np.zeros((64, 128, 4), np.uint8)
    layer[8:56, 72:120] = (*paint, 255)
    masks = save(layer, tmp_path / "layer.png"), save(layer[..., 3], tmp_path / "plain.png")
    painted, plain = (ask("search", folder, image, "--mask", mask) for mask in masks)
    assert (painted, plain["hits"][0]["label"]) == (plain, "moss")
    for mask in (masks[0], layer):
        drawn = lookalike.sample(image, frozen=mask, steps=2)
        assert (drawn.image == drawn.original)[8:56, 72:120].all()
        assert (drawn.image == drawn.original)[:, :64].mean() < 0.5


@pytest.mark.parametrize("flags", [["--undo", "--apply"], ["--ranking", "--recall", "0.5"]])
def test_tune_ignores_no_flag(run, folder, flags):
    status, _, error = run("tune", folder, *flags)
    assert (status, error.split()[1]) == (1, flags[0])
