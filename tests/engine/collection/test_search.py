import numpy as np
import pytest
import tifffile
from PIL import Image

import lookalike
from lookalike import Collection, LookalikeError
from lookalike.collection.demo import demo_query, make_demo, paint_demo
from tests.pictures import KINDS, save, texture, write_textures


def best(collection, query, **options):
    return collection.search(query, top=1, **options)[0].item


def test_an_item_finds_its_kind_and_is_left_out(collection):
    for item in collection.items:
        hits = collection.search(item, top=None, method="mpe")
        scores = [hit.score for hit in hits]
        assert len(hits) == 23
        assert item not in [hit.item for hit in hits]
        assert scores == sorted(scores, reverse=True)
        assert np.isfinite(scores).all()
        assert [hit.item.label for hit in hits[:5]] == [item.label] * 5


def test_a_path_a_string_and_an_array_are_the_same_query(collection):
    item = collection.items[15]
    expected = collection.search(item.path)
    assert len(expected) == 20
    assert expected[0].item == item
    for query in (
        str(item.path),
        lookalike.read_image(item.path),
        np.asarray(Image.open(item.path)),
    ):
        hits = collection.search(query)
        assert [hit.item for hit in hits] == [hit.item for hit in expected]
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in expected])


def test_a_deep_twin_finds_its_original(collection, tmp_path):
    tifffile.imwrite(tmp_path / "deep.tif", texture("down", 3).astype(np.uint16) * 16)
    assert best(collection, tmp_path / "deep.tif").id == "down/down3.png"


def test_grey_and_colour_find_each_other(collection, tmp_path):
    grey = np.asarray(Image.fromarray(texture("moss", 2)).convert("L"))
    assert best(collection, grey).label == "moss"
    with Collection.open(write_textures(tmp_path / "grey", kinds=["across", "down"])) as greys:
        greys.update()
        tinted = texture("down", 9)[..., None] * [1.0, 0.95, 0.8]
        assert best(greys, tinted).label == "down"


def test_a_region_is_scaled_like_its_image(collection):
    mosaic = np.hstack([texture("across", 9), texture("down", 9)])
    assert best(collection, mosaic, region=(0, 0, 60, 64)).label == "across"
    assert best(collection, mosaic, region=(68, 0, 60, 64)).label == "down"
    large = np.tile(mosaic, (10, 10))
    with pytest.raises(LookalikeError, match="too small"):
        best(collection, large, region=(0, 0, 12, 12))
    with pytest.raises(LookalikeError, match="inside the 128x64"):
        best(collection, mosaic, region=(100, 0, 60, 64))


def test_a_whole_image_is_compared_at_the_scale_of_the_tiles(tmp_path):
    fine = texture("moss", 0, (640, 640))
    halved = np.asarray(Image.fromarray(np.tile(fine, (2, 2, 1))).reduce(2))
    save(halved, tmp_path / "f/halved.png")
    path = save(fine, tmp_path / "f/original.png")
    with Collection.open(tmp_path / "f", tiles=(3, 3)) as collection:
        collection.update()
        assert best(collection, path).label == "original"


def arrivals(folder):
    """Files of every depth. The deep ones that come first are dim, and the later ones bright."""
    files = {f"{kind}/{seed}.png": texture(kind, seed) for kind in KINDS for seed in range(2)}
    for gain in (3, 4, 9, 15):
        files[f"deep/{gain}.tif"] = texture("down", gain).astype(np.uint16) * gain
    return [(pixels, folder / name) for name, pixels in sorted(files.items(), key=str)]


def scores_after(folder, batches):
    folder.mkdir()
    with Collection.open(folder) as collection:
        for batch in batches:
            for pixels, path in batch:
                save(pixels, path)
            collection.update()
            hits = [
                collection.search(texture("moss", 9), top=None, method=method)
                for method in ("best", "mpe", "histogram")
            ]
    return [(hit.item.id, hit.score) for each in hits for hit in each]


@pytest.mark.parametrize("order", ["forwards", "backwards", "dim first"])
def test_the_order_in_which_files_arrive_changes_no_score(tmp_path, monkeypatch, order):
    """Each collection has a home of its own, or the second would start from the first's store."""
    files = arrivals(tmp_path / "grown")
    if order == "dim first":
        files.sort(key=lambda file: file[1].name not in ("3.tif", "4.tif"))
    files = files[::-1] if order == "backwards" else files
    grown = scores_after(tmp_path / "grown", [files[:2], files[2:7], files[7:]])
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "second home"))
    assert grown == scores_after(tmp_path / "fresh", [arrivals(tmp_path / "fresh")])


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (texture("down", 0), {"method": "magic"}, "Choose from best, mpe"),
        (texture("down", 0), {"top": -1}, "whole number"),
        (np.zeros((4, 40)), {}, "too small"),
        (np.full((40, 40), np.nan), {}, "has a value"),
        ("missing.png", {}, "no such file"),
        (17, {}, "an Item, a path or an array"),
    ],
)
def test_bad_queries_are_explained(collection, query, options, message):
    with pytest.raises(LookalikeError, match=message):
        collection.search(query, **options)


def test_empty_lonely_and_closed_collections(tmp_path):
    (tmp_path / "f").mkdir()
    with Collection.open(tmp_path / "f") as collection:
        assert collection.update() == 0
        with pytest.raises(LookalikeError, match="No images"):
            collection.search(texture("down", 0))
        save(texture("down", 0), tmp_path / "f/a.png")
        collection.update()
        assert collection.search(collection.items[0]) == []
    with pytest.raises(LookalikeError, match="closed"):
        collection.update()


@pytest.mark.slow
def test_the_demo_is_labelled_mixed_and_credited():
    folder = make_demo(lookalike.Progress())
    with Collection.open(folder) as demo:
        assert demo.update() == 220
        assert {item.picture.colour for item in demo.items} == {False, True}
        credits = (folder / "CREDITS.txt").read_text("utf-8")
        assert all(f"\n{item.label}: " in credits for item in demo.items if item.label)
        (query,) = (item for item in demo.items if item.id == demo_query())
        assert {hit.item.label for hit in demo.search(query, top=5)} <= {query.label, None}
        for _ in range(2):
            paint_demo(demo)
        assert (demo.stroke_sets, len(demo.history())) == (["Tissue"], 1)
        copies = [{item.id for item in found.items} for found in lookalike.check(demo).duplicates]
        assert {"coffee/coffee-06.png", "new-5.png"} in copies
