import pytest

from lookalike import LookalikeError
from lookalike.collection.copying import copy_files
from lookalike.jobs import Progress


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
