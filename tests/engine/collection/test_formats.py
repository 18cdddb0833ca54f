"""What every release stored still opens."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike import Collection
from lookalike.collection.stored_collections import store_of
from lookalike.organising.suggestions import waiting_suggestions
from lookalike.recognition.results import kept_comparisons
from lookalike.store.database import from_npz
from lookalike.tuning.run_storage import kept_runs
from tests.pictures import item, labels, save, texture

STORES = Path(__file__).parents[2] / "stores"


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3"])
def test_a_stored_collection_opens_whole(tmp_path, home, name):
    stored = STORES / name
    folder = Path(shutil.copytree(stored / "images", tmp_path / "images"))
    shutil.copytree(stored / "store", home / "collections" / "moved")
    with Collection.open(folder) as collection:
        assert collection.update() == (9 if name == "format-1" else 0)
        said = [(item.id, item.label, item.group) for item in collection.items]
        assert said[:2] == [
            ("across/across0.png", "steel", "S1"),
            ("across/across1.png", "é", None),
        ]
        assert (collection.settings.transform, collection.settings.blend.neighbours) == ("pca", 2)
        assert collection.items[0].pixel_size == (None if name == "format-1" else 5e-9)
        assert collection.layout.margin == (0, 0, 4, 0)
        query = collection.saved_search("painted")
        assert [[item.id for item in marks] for marks in (query.more, query.less)] == [
            ["down/down0.png"],
            ["across/across2.png"],
        ]
        assert (query.turns, query.region.mask.sum()) == (True, 400)
        assert collection.saved_search("item").image.id == "down/down1.png"
        assert "down" in {
            h.item.label for h in collection.search(collection.saved_search("item"))[:3]
        }
        assert [s.label for s in waiting_suggestions(collection)] == ["down"]
        assert len(kept_runs(collection)) == 1
        table = kept_comparisons(collection, collection.items)["shift"]
        assert table.at("shpca", 2).summary.startswith("6 images train and 2 test, in 2 trials")
        assert collection.undo_apply().transform == "dct"


def test_format_1_is_copied_before_it_is_migrated_and_shows_before_any_update(tmp_path, home):
    folder = Path(shutil.copytree(STORES / "format-1/images", tmp_path / "images")).resolve()
    store = Path(shutil.copytree(STORES / "format-1/store", home / "collections" / "any"))
    with closing(sqlite3.connect(store / "user.sqlite")) as user, user:
        user.execute(
            "UPDATE settings SET json = ? WHERE name = 'folder'", [json.dumps(str(folder))]
        )
        before = list(user.iterdump())
    with Collection.open(folder) as collection:
        assert collection.items[0].label == "steel"
        assert len(list(collection.thumbnails(collection.items))) == 9
        assert (collection.update(), collection.history(), store_of(folder)) == (9, [], store)
    with closing(sqlite3.connect(store / "user.format-1.bak")) as copy:
        assert (list(copy.iterdump()), copy.execute("PRAGMA user_version").fetchone()) == (
            before,
            (1,),
        )


def test_format_1_scores_as_a_fresh_index_does(tmp_path, home):
    folder = shutil.copytree(STORES / "format-1/images", tmp_path / "images")
    shutil.copytree(STORES / "format-1/store", home / "collections" / "moved")
    with Collection.open(folder) as collection:
        collection.search(collection.items[0])  # so that matrices are made of the old features
        found = []
        for rebuild in (False, True):
            collection.update(rebuild=rebuild)
            found.append(collection.search(collection.items[0]))
    assert found[0] == found[1]


def test_format_2_keeps_its_history_and_its_doubts(tmp_path, home):
    folder = shutil.copytree(STORES / "format-2/images", tmp_path / "images")
    shutil.copytree(STORES / "format-2/store", home / "collections" / "moved")
    with Collection.open(folder) as collection:
        assert [(one.source, one.undone) for one in collection.history(4)[2:]] == [
            ("undo of 2", False),
            ("typed", True),
        ]
        assert [(one.was, one.label) for one in collection.doubts] == [("za.png", "lost")]
        assert collection.saved_search("coarse").bins == 27
        found = lookalike.segment(collection, "Grain")
        assert found.classes == {1: "Across", 2: "Down"}


@pytest.mark.parametrize("name", ["format-2-tiles", "format-3-tiles"])
def test_stored_work_is_bound_to_the_picture_that_its_store_last_saw(tmp_path, home, name):
    """The file is turned by a half and halved before this release has ever seen it."""
    folder = shutil.copytree(STORES / name / "images", tmp_path / "images")
    shutil.copytree(STORES / name / "store", home / "collections" / "moved")
    save(np.asarray(Image.open(folder / "a.png").reduce(2))[::-1, ::-1], folder / "a.png")
    with Collection.open(folder) as collection:
        assert labels(collection) == {"a.png#0,1": "crack", "stack.tif#0,0": "pore"}
        assert [one.id for one in collection.items if one.file == "stack.tif"][3:] == [
            "stack.tif#1,1"
        ]
        collection.update()
        assert labels(collection) == {"a.png#1,0": "crack", "stack.tif#0,0": "pore"}
        assert [one.id for one in collection.excluded] == ["a.png#0,1"]
        assert item(collection, "a.png#0,0").pixel_size == pytest.approx(2e-6)
        query = collection.saved_search("corner")
        assert (query.image.id, query.more[0].id) == ("a.png#1,1", "a.png#1,0")
        assert query.region.box == pytest.approx((0.5, 0.75, 1, 1))
        expected = np.zeros((48, 48), np.uint8)
        expected[-20:-10, -8:-4], expected[4:8, 4:14] = 1, 2
        painted = {f.id: one for f, one in collection.strokes.named("Grain").strokes.items()}
        np.testing.assert_array_equal(painted["a.png"].dense((48, 48)), expected)
        assert (list(painted), collection.set_aside) == (["a.png", "stack.tif"], [])
        [typed] = [one for one in collection.history() if one.edits[0].before == "3 µm"]
        collection.undo(typed)
        assert item(collection, "a.png#0,0").pixel_size == pytest.approx(6e-6)
    with Collection.open(folder, plane="first") as collection:
        collection.update()
        assert {(one.id, one.kind) for one in collection.set_aside} == {
            ("stack.tif", "strokes"),
            ("stack.tif#0,0", "tile"),
        }


def test_oblong_pixels_that_format_2_took_for_square_are_read_again(tmp_path, monkeypatch):
    folder = save(texture("down", 0), tmp_path / "f/oblong.png", dpi=(200, 100)).parent
    save(texture("down", 1), folder / "square.png", dpi=(100, 100))
    with monkeypatch.context() as earlier:
        earlier.setattr("lookalike.io.raster.Raster.with_pixel_aspect", lambda self, *_: self)
        with Collection.open(folder) as collection:
            collection.update()
            assert [one.pixel_aspect for one in collection.items] == [1, 1]
    with closing(sqlite3.connect(store_of(folder) / "index.sqlite")) as index:
        index.execute("PRAGMA user_version = 2")
    with Collection.open(folder) as collection:
        assert (collection.update(), collection.update()) == (1, 0)
        assert [one.pixel_aspect for one in collection.items] == [2, 1]


def test_arrays_that_were_written_under_numpy_2_0_are_read():
    """There, `savez(allow_pickle=False)` stored the option as one more array."""
    np.savez(buffer := io.BytesIO(), values=[1, 2])
    with zipfile.ZipFile(buffer, "a") as archive, archive.open("allow_pickle.npy", "w") as file:
        np.save(file, False)
    np.testing.assert_equal(from_npz(buffer.getvalue()), {"values": [1, 2]})
