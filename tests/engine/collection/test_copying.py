import os
import shutil

import pytest

from lookalike import Collection, LookalikeError, copy_by_label
from lookalike.collection.file_copies import copy_files
from lookalike.jobs import Progress
from tests.pictures import label, save, swap, texture


def test_a_copy_replaces_nothing_and_is_not_made_twice(collection, tmp_path):
    (target := tmp_path / "out").mkdir()
    (target / "across0.png").write_bytes(b"another file")
    items = collection.items[:2]
    assert copy_files(items * 2, target, Progress()) == (2, 0)
    assert copy_files(items, target, Progress()) == (0, 2)
    assert {path.name: path.read_bytes() for path in target.iterdir()} == {
        "across0.png": b"another file",
        "across0 (2).png": items[0].path.read_bytes(),
        "across1.png": items[1].path.read_bytes(),
    }


def test_nothing_is_copied_into_the_collection(collection, folder):
    with pytest.raises(LookalikeError, match="only ever read"):
        copy_files(collection.items[:1], folder / "rust", Progress())
    assert not (folder / "rust/across0.png").exists()


def test_a_missing_file_is_named_and_leaves_no_stub(collection, tmp_path):
    (target := tmp_path / "out").mkdir()
    items = collection.items[:2]
    items[1].path.unlink()
    with pytest.raises(LookalikeError, match=r"across1.*1 of 2 files"):
        copy_files(items, target, Progress())
    assert [path.name for path in target.iterdir()] == ["across0.png"]


def test_files_that_were_swapped_since_the_update_are_not_copied(collection, folder, tmp_path):
    swap(folder / "across/across0.png", folder / "down/down0.png")
    with pytest.raises(LookalikeError, match="changed since it was indexed"):
        copy_by_label(collection, tmp_path / "out")
    assert list(tmp_path.glob("out/*/*")) == []


def test_ctrl_c_leaves_no_stump(collection, tmp_path, monkeypatch):
    def interrupted(source, copy):
        copy.write(source.read(100))
        raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "copyfileobj", interrupted)
    with pytest.raises(KeyboardInterrupt):
        copy_by_label(collection, tmp_path / "out")
    assert list(tmp_path.glob("out/*/*")) == []


def test_a_label_may_be_a_files_name(collection, tmp_path):
    label(collection, {"across/across0.png": None, "down/down0.png": "across0.png"})
    label(collection, {"down/down1.png": "notes.txt"})
    (out := tmp_path / "out").mkdir()
    (out / "notes.txt").write_text("mine")
    assert (copy_by_label(collection, out), copy_by_label(collection, out)) == (24, 0)
    for name in ("across0 (2).png", "across0.png/down0.png", "notes.txt (2)/down1.png"):
        assert (out / name).is_file()


def test_namesakes_take_a_few_looks_each(tmp_path, monkeypatch):
    for seed in range(30):
        save(texture("down", seed, (16, 16)), tmp_path / f"f/{seed}/x.png")
    looks, look = [], os.path.lexists
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        monkeypatch.setattr(os.path, "lexists", lambda path: looks.append(path) or look(path))
        for expected in ((30, 0), (0, 30)):
            assert copy_files(collection.items, tmp_path / "out", Progress()) == expected
    assert len(looks) <= 4 * 30
