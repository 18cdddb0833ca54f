import base64
import io
import json
import sys
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike import cli
from lookalike.exporting import Call, provenance, script, stamp
from lookalike.io.encode import is_own
from lookalike.tables.vector_files import write_vectors
from lookalike.tuning import RankingTuning
from lookalike.writing import is_export

MARKUP = '<script>alert("$1 & $2")</script>'


def shown(result):
    """It must be well formed, and hold no element that a user's text made."""
    tree = ElementTree.fromstring(result._repr_html_().replace('"><figcaption', '"/><figcaption'))
    assert tree.find(".//{*}script") is None
    return tree


def cells(result):
    return [[cell.text or "" for cell in row] for row in shown(result).iter("tr")]


@pytest.fixture
def marked_up(collection):
    lookalike.register_features(MARKUP, lambda pixels: np.atleast_3d(pixels)[:3, :3, 0].ravel())
    collection.set_labels({item: MARKUP for item in collection.items if item.label == "moss"})
    return collection


def test_dicts_of_results_stay_dicts_and_have_a_row_for_each_method(marked_up):
    found = lookalike.evaluate(marked_up, methods=["histogram", MARKUP])
    assert (isinstance(found, dict), found == dict(found)) == (True, True)
    assert found.to_frame().set_index("method")["map"].to_dict() == {
        name: one.map for name, one in found.items()
    }
    assert cells(found)[2][:2] == [MARKUP, f"{found[MARKUP].map:.4g}"]
    found = lookalike.recognise(marked_up, train=2, trials=2, methods=[MARKUP])
    assert isinstance(found, dict)
    assert found.to_frame().loc[0, ["method", "mean"]].tolist() == [MARKUP, found[MARKUP].mean]


def test_lists_of_results_stay_lists(marked_up):
    items, kinds = marked_up.items, lookalike.kinds(marked_up, 4)
    assert (isinstance(kinds, list), len(cells(kinds))) == (True, 5)
    assert kinds.to_frame().groupby("kind")["id"].agg(list).tolist() == [k.ids for k in kinds]
    moss = next(item for item in items if item.label == MARKUP)
    named = lookalike.suggest_labels(marked_up, [moss.path] * 42, method="neighbours")
    assert (isinstance(named, list), named.to_frame()["label"].tolist()) == (True, [MARKUP] * 42)
    assert (len(cells(named)), shown(named).find("p").text[:10]) == (41, "And 2 more")
    [one] = inspected = lookalike.inspect(marked_up, moss.path)
    assert inspected.to_frame().loc[0, ["score", "abnormal"]].tolist() == [one.score, one.abnormal]
    marked_up.set_labels({items[0]: MARKUP})
    frame = lookalike.check(marked_up).to_frame().query("type == 'suspect label'")
    assert frame[["id", "label", "suggested"]].to_numpy().tolist() == [
        [items[0].id, MARKUP, items[0].label]
    ]


def test_a_tuning_shows_its_curves_under_their_hull(marked_up):
    best = lookalike.tune(marked_up, transforms=["dct", MARKUP])
    assert best.to_frame().groupby("curve")["precision"].agg(list).to_dict() == best.curves
    tree = shown(best)
    assert [text.text for text in tree.findall(".//{*}text")][-3:] == ["Hull", "dct", MARKUP]
    lines = [one for one in tree.findall(".//{*}polyline") if one.get("stroke-width")][::2]
    hull, *curves = (
        np.array([point.split(",") for point in one.get("points").split()], float) for one in lines
    )
    for curve, precisions in zip(curves, best.curves.values(), strict=True):
        assert (np.interp(curve[:, 0], *hull.T) <= curve[:, 1] + 0.2).all()  # y runs down
        assert curve[np.argmax(precisions), 1] == curve[:, 1].min()


def test_a_sample_shows_its_pictures_and_needs_pandas_only_for_a_frame(collection, monkeypatch):
    drawn = lookalike.sample(collection.items[0], representation="histogram", size=16)
    assert drawn.to_frame()["distance"].tolist() == list(drawn.distances)
    monkeypatch.setitem(sys.modules, "pandas", None)
    data = (base64.b64decode(one.get("src").partition(",")[2]) for one in shown(drawn).iter("img"))
    for png, pixels in zip(data, (drawn.original, drawn.image), strict=False):
        np.testing.assert_array_equal(Image.open(io.BytesIO(png)), pixels)
    with pytest.raises(lookalike.LookalikeError, match=r"^[^\n]*pip install pandas$"):
        drawn.to_frame()


def test_any_text_or_array_survives_a_script(tmp_path):
    values = {
        "text": "'\"\\\n{0} \udcff \u2028",
        "mask": np.eye(3, dtype=bool)[::-1],
        "split": lookalike.Split(validation=["*'"], queries=["b"]),
        "number": np.float32(0.5),
        "path": tmp_path / "it's.png",
    }
    exec(script(Call("dict", **values), None), names := {})
    np.testing.assert_array_equal(names["result"].pop("mask"), values.pop("mask"))
    assert names["result"] == values | {"path": str(values["path"])}
    assert tmp_path.name not in provenance(None, Call("dict", **values))


def test_commands_stamp_their_files_and_can_still_replace_them(indexed_folder, tmp_path):
    def run(*arguments):
        for _ in range(2):
            assert cli.main([str(one) for one in arguments]) == 0

    image, png = indexed_folder / "moss/moss1.png", tmp_path / "out.png"
    run("sample", image, "--representation", "histogram", "--size", 16, "--seed", 4, "--out", png)
    with Image.open(png) as opened:
        assert (json.loads(opened.info["Lookalike"])["seed"], is_own(png)) == (4, True)
    start = ("--start", indexed_folder / "moss/moss2.png", "--collection", indexed_folder)
    run("sample", image, "--representation", "histogram", *start, "--out", png)
    with Image.open(png) as opened:
        call = json.loads(opened.info["Lookalike"])["call"]
    assert "start='moss2.png'" in call
    assert "collection=collection" in call
    run("search", indexed_folder, image, "--turns", "--out", tmp_path / "hits.csv")
    record = json.loads((tmp_path / "hits.csv.lookalike.json").read_text())
    assert (record["version"], "turns=True" in record["call"]) == (lookalike.__version__, True)
    assert (tmp_path / "hits.csv").read_text("utf-8-sig").startswith("Rank,File,Label,Score")
    run("check", indexed_folder, "--report", report := tmp_path / "check.html")
    assert (report.read_text().count('"histogram_bins": 512'), is_export(report)) == (1, True)


def test_blends_and_judgements_have_rows(collection):
    usual, plain = lookalike.Blend(), lookalike.Blend(neighbours=0)
    ranking = RankingTuning(blend=plain, tried={usual: 0.5, plain: 0.75})
    assert ranking.to_frame().query("chosen")["map"].tolist() == [0.75]
    assert cells(ranking)[2] == ["no re-ranking", "0.75", "True"]
    judged = lookalike.cross_judge(collection, collection.items[0], ["pca", "histogram"], size=16)
    frame = judged.to_frame().set_index("drawn_under").drop(columns="matched")
    assert (frame.to_dict("index"), len(cells(judged))) == (judged.table, 3)


def test_a_vectors_file_keeps_its_arrays_and_stays_ours_with_a_record(tmp_path):
    write_vectors(path := tmp_path / "v.npz", ["a.png"], np.ones((1, 3)))
    stamp(path, record := provenance(None))
    with ZipFile(path) as archive, np.load(path) as arrays:
        assert (archive.comment.decode(), list(arrays)) == (record, ["ids", "vectors"])
    assert is_export(path)
