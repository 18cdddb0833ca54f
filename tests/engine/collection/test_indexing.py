import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from lookalike import Cancelled, Collection, LookalikeError, Progress, jobs
from lookalike.collection.indexing import update
from lookalike.collection.stored_collections import store_of
from lookalike.representations.mixtures import Mixtures
from tests.pictures import fingerprint, save, texture


def ids(collection):
    return [item.id for item in collection.items]


def models(collection):
    mixtures = collection.settings.mixtures
    return [collection.feature_store.find(mixtures, item).tobytes() for item in collection.items]


def test_the_users_folder_is_only_read(folder):
    before = fingerprint(folder)
    with Collection.open(folder) as collection:
        assert collection.update() == 24
        collection.search(collection.items[0])
    assert fingerprint(folder) == before


def test_reopening_reads_no_image_again(collection, folder, monkeypatch):
    expected = collection.search(collection.items[0])
    monkeypatch.setattr(update, "_identify", lambda *_: pytest.fail("a file was read"))
    monkeypatch.setattr(Mixtures, "encode", None)
    monkeypatch.setattr("lookalike.search.searcher.link_neighbours", None)
    with Collection.open(folder) as again:
        assert again.items == collection.items
        assert again.update() == 0
        assert again.search(again.items[0]) == expected


def test_only_new_content_is_computed(collection, folder):
    (folder / "down/down0.png").rename(folder / "moss/renamed.png")
    shutil.copy(folder / "down/down1.png", folder / "copy.png")
    (folder / "rust/rust0.png").unlink()
    save(texture("rust", 98), folder / "rust/rust1.png")
    for name in ("new.png", "twin.png"):
        save(texture("rust", 99), folder / name)
    assert collection.update() == 2
    assert {"moss/renamed.png", "copy.png", "new.png", "twin.png"} <= set(ids(collection))
    assert not {"down/down0.png", "rust/rust0.png"} & set(ids(collection))
    assert collection.search(texture("rust", 98), top=1)[0].item.id == "rust/rust1.png"


def test_unreadable_files_are_listed_and_the_rest_is_indexed(folder):
    (folder / "empty.png").touch()
    (folder / "moss/text.jpg").write_text("not a picture")
    save(np.zeros((1, 600), np.uint8), folder / "thin.png")
    with Collection.open(folder) as collection:
        assert collection.update() == 24
    with Collection.open(folder) as collection:
        reasons = {problem.path: problem.reason for problem in collection.problems}
        assert list(reasons) == ["empty.png", "moss/text.jpg", "thin.png"]
        for reason, word in zip(reasons.values(), ["empty", "not an image", "small"], strict=True):
            assert word in reason
        save(texture("moss", 50), folder / "empty.png")
        (folder / "moss/moss0.png").write_text("overwritten")
        assert collection.update() == 1
        assert [p.path for p in collection.problems] == [
            "moss/moss0.png",
            "moss/text.jpg",
            "thin.png",
        ]
        assert "moss/moss0.png" not in ids(collection)


def test_names_labels_and_order(tmp_path, monkeypatch):
    names = ["100% é#1 'x'.PNG", "a/b/deep.png", "img2.png", "IMG3.png", "img10.png", "no suffix"]
    hidden = [".hidden.png", "._img2.png", "@eaDir/t.png", ".git/t.png", "data/Demo/t.png"]
    for seed, name in enumerate(names + hidden):
        save(texture("down", seed), tmp_path / "f" / name, format="PNG")
    (tmp_path / "f/notes.txt").write_text("BMW, not BMP")
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "f/data"))
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        assert ids(collection) == names
        assert [item.label for item in collection.items[:2]] == [None, "a/b"]
        assert collection.problems == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names and links")
def test_odd_bytes_links_and_loops(folder, tmp_path):
    name = os.fsdecode(b"caf\xe9.png")
    save(texture("down", 70), folder / name)
    save(texture("down", 71), tmp_path / "elsewhere" / "linked.png")
    (folder / "outside").symlink_to(tmp_path / "elsewhere")
    (folder / "alias").symlink_to(folder / "moss")
    (folder / "moss/loop").symlink_to(folder)
    (folder / "dangling.png").symlink_to(folder / "nothing")
    with Collection.open(folder) as collection:
        collection.update()
    with Collection.open(folder) as collection:
        assert len(collection.items) == 26
        assert {name, "outside/linked.png", "moss/moss0.png"} <= set(ids(collection))
        assert [problem.path for problem in collection.problems] == ["dangling.png"]


def test_tiles_are_remembered_until_turned_off(tmp_path):
    sheet = np.hstack([texture("across", 0), texture("down", 0)])
    save(sheet, tmp_path / "f/sheet.png")
    with Collection.open(tmp_path / "f", tiles=(1, 2)) as collection:
        collection.update()
    with Collection.open(tmp_path / "f") as collection:
        named = [(item.id, item.label) for item in collection.items]
        assert named == [("sheet.png#0,0", "sheet"), ("sheet.png#0,1", "sheet")]
        assert collection.search(texture("down", 1))[0].item.id == "sheet.png#0,1"
    with Collection.open(tmp_path / "f", tiles=(1, 1)) as collection:
        assert collection.update() == 1
        assert ids(collection) == ["sheet.png"]


@pytest.mark.parametrize("tiles", [(0, 1), (2.5, 2), (3,), 3, (200, 200)])
def test_impossible_tiles_are_refused(folder, tiles):
    with pytest.raises(LookalikeError, match="tile"):
        Collection.open(folder, tiles=tiles)


def test_a_cancelled_run_is_searchable_and_resumes(folder):
    with Collection.open(folder) as collection:
        progress = Progress(lambda r: r.stage == "Indexing" and r.done >= 10 and progress.cancel())
        with pytest.raises(Cancelled):
            collection.update(progress=progress)
        assert len(collection.search(collection.items[0], top=None)) == 9
        assert collection.update() == 14
        assert len(collection.search(collection.items[0], top=None)) == 23


def test_models_do_not_depend_on_the_number_of_threads(collection, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "second"))
    with ThreadPoolExecutor(5) as pool, Collection.open(folder) as other:
        monkeypatch.setattr(jobs, "_shared_pool", lambda: pool)
        assert other.update() == 24
        assert models(other) == models(collection)


def test_two_programs_can_share_a_collection(collection, folder):
    save(texture("moss", 40), folder / "new.png")
    save(texture("moss", 41), folder / "down/down0.png")
    with Collection.open(folder) as other:
        assert other.update() == 2
        assert collection.update() == 0
        assert collection.items == other.items


@pytest.mark.parametrize("name", ["index.sqlite", "user.sqlite"])
def test_a_newer_store_is_refused_untouched(collection, folder, name):
    collection.close()
    store = store_of(collection.folder)
    with closing(sqlite3.connect(store / name)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in store.glob("*.*")}
    with pytest.raises(LookalikeError, match="newer Lookalike"):
        Collection.open(folder, tiles=(2, 2))
    assert {path: path.read_bytes() for path in store.glob("*.*")} == before


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_index_is_rebuilt(collection, folder, kept):
    collection.close()
    path = store_of(collection.folder) / "index.sqlite"
    path.write_bytes(path.read_bytes()[:kept].ljust(path.stat().st_size, b"x"))
    with Collection.open(folder) as reopened:
        assert reopened.update() == 24


def test_damaged_user_data_is_never_discarded(collection, folder):
    collection.close()
    path = store_of(collection.folder) / "user.sqlite"
    path.write_bytes(b"precious" * 999)
    with pytest.raises(LookalikeError, match="damaged"):
        Collection.open(folder)
    assert path.read_bytes() == b"precious" * 999


def test_a_folder_out_of_reach_is_not_deleted(collection, folder):
    folder.rename(folder.with_name("away"))
    with Collection.open(folder) as offline:
        with pytest.raises(LookalikeError, match="drive"):
            offline.update()
        assert {hit.item.label for hit in offline.search(offline.items[0], top=5)} == {"across"}
        assert len(list(offline.thumbnails(offline.items))) == 24
        folder.with_name("away").rename(folder)
        assert offline.update() == 0


def test_what_is_no_folder_is_named(tmp_path):
    with pytest.raises(LookalikeError, match="no folder"):
        Collection.open(tmp_path / "missing")
    with pytest.raises(LookalikeError, match="is a file"):
        Collection.open(save(texture("down", 0), tmp_path / "a.png"))
