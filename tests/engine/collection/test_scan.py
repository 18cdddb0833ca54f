"""What a scan sets aside, and how it says so."""

import json
import os
from types import SimpleNamespace

import pytest

from lookalike import Collection, Progress, cli
from lookalike.collection.indexing import scan as scanning
from tests.pictures import label, save, texture


def test_other_files_are_counted_and_housekeeping_is_noted(folder, capsys):
    for name in ("a.TXT", "moss/b.txt", "c.mp4", "README", ".DS_Store", "Thumbs.db"):
        (folder / name).write_text("no image")
    for name in ("@Recycle", "#snapshot", "moss/@eaDir", "$RECYCLE.BIN", "A Previews.lrdata", ".x"):
        save(texture("down", 50), folder / name / "a.png")
    save(texture("down", 51), folder / "#1 @home/a.png")
    (folder / ".IMG_1.jpg.icloud").write_text("stub")
    assert cli.main(["index", str(folder), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (said["items"], said["passed_over"]) == (25, {"": 1, ".mp4": 1, ".txt": 2})
    assert [note.partition(": ")[2] for note in said["notes"]] == [
        "6, such as #snapshot.",
        ".IMG_1.jpg.icloud.",
    ]
    with Collection.open(folder) as again:
        assert (again.passed_over, again.notes) == (said["passed_over"], said["notes"])


@pytest.mark.parametrize("flag", [{"st_file_attributes": 0x400000}, {"st_flags": 0x40000000}])
def test_a_cloud_placeholder_is_never_opened_to_learn_its_type(tmp_path, monkeypatch, flag):
    for name in ("a.png", "film.mov"):
        save(texture("down", 0), tmp_path / "f" / name, format="PNG")

    class Remote:
        def __init__(self, entry):
            self._entry = entry

        def __getattr__(self, name):
            return getattr(self._entry, name)

        def stat(self):
            return SimpleNamespace(st_size=1, st_mtime_ns=1, st_ctime_ns=1, **flag)

    monkeypatch.setattr(os, "scandir", lambda path, real=os.scandir: map(Remote, real(path)))
    monkeypatch.setattr(scanning, "is_image", pytest.fail)
    found = scanning.scan(tmp_path / "f", Progress())
    monkeypatch.undo()
    assert ([one.path for one in found.files], found.passed_over) == (["a.png"], {".mov": 1})
    assert found.passed_by == {"in_the_cloud": ["film.mov"]}


def test_a_raw_file_and_its_jpeg_are_one_item_whichever_comes_or_goes(tmp_path):
    # Files are decoded by their contents, so a PNG can stand in for the raw one.
    folder = save(texture("moss", 0), tmp_path / "f/IMG_1.CR2", format="PNG").parent
    save(texture("rust", 0), folder / "other/IMG_1.jpg")

    def said():
        collection.update()
        return [(item.id, item.label) for item in collection.items if "other" not in item.id]

    with Collection.open(folder) as collection:
        assert said() == [("IMG_1.CR2", None)]
        label(collection, {"IMG_1.CR2": "mine"})
        collection.save_search("it", collection.items[0])
        jpeg = save(texture("moss", 0), folder / "img_1.jpg")
        assert said() == [("img_1.jpg", "mine")]
        assert collection.saved_search("it").image.id == "img_1.jpg"
        assert collection.notes == ["Raw files that their JPEG stands for: IMG_1.CR2."]
        label(collection, {"img_1.jpg": "later"})
        jpeg.unlink()
        assert said() == [("IMG_1.CR2", "later")]
