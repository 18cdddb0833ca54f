"""A project file carries all of the user's work to wherever its pictures are."""

import base64
import hashlib
import json
import shutil
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import tifffile

import lookalike
from lookalike import Collection, LookalikeError, cli
from lookalike.store import project_file
from lookalike.tuning.run_storage import kept_runs
from tests.pictures import (
    item,
    label,
    labels,
    retouch,
    save,
    texture,
    two_textures,
    write_specimens,
)

STORES = Path(__file__).parents[2] / "stores"
PROJECT = STORES / "project-1.lookalike"
"""It was exported from `format-3-tiles`, once a.png had been mirrored and vectors loaded."""


@pytest.fixture
def fresh(tmp_path):
    """That project's pictures, under other names, in a collection that has no work."""
    folder = shutil.copytree(STORES / "format-3-tiles/images", tmp_path / "elsewhere")
    (folder / "a.png").unlink()
    shutil.copy(STORES / "project-1-mirrored.png", folder / "renamed.png")
    with Collection.open(folder) as collection:
        collection.update()
        yield collection


def test_a_stored_project_is_imported_whole_once_and_is_undone_whole(fresh):
    before = fresh.items
    report = fresh.import_project(PROJECT)
    assert (report.matched, report.unmatched, report.notes) == (2, [], [])
    assert labels(fresh) == {"renamed.png#0,0": "crack", "stack.tif#0,0": "pore"}
    assert [one.id for one in fresh.excluded] == ["renamed.png#1,1"]
    assert item(fresh, "renamed.png#0,0").pixel_size == 1e-6
    assert fresh.saved_search("corner").region.box == (0.5, 0, 1, 0.25)
    painted = {f.id: one for f, one in fresh.strokes.named("Grain").strokes.items()}
    assert (painted["renamed.png"].dense((96, 96))[20:40, -16:-8] == 1).all()
    assert (len(painted), fresh.set_aside, fresh.features("places").shape) == (2, [], (15, 1))
    assert (fresh.import_project(PROJECT).change, len(fresh.history())) == (None, 1)
    assert fresh.history()[0].summary == "5 images and 4 other pieces of work: several values"
    fresh.undo(report.change)
    assert (fresh.items, fresh.stroke_sets, fresh.saved_searches) == (before, [], [])
    assert fresh.vectors.names == []


def test_imported_work_follows_later_edits(fresh):
    fresh.import_project(PROJECT)
    planes = tifffile.imread(path := fresh.folder / "stack.tif")
    tifffile.imwrite(path, planes[:, ::-1], imagej=True, metadata={"axes": "ZYX"})
    fresh.update()
    assert (labels(fresh)["stack.tif#1,0"], fresh.set_aside) == ("pore", [])


def test_runs_settings_and_history_travel_but_no_path_or_picture(tmp_path, home, monkeypatch):
    folder = shutil.copytree(STORES / "format-3/images", tmp_path / "images")
    shutil.copytree(STORES / "format-3/store", home / "collections" / "moved")
    with Collection.open(shutil.copytree(folder, tmp_path / "usb")) as usb:
        usb.update()
        label(usb, {"zb.png": "merged", "new.png": "gone"})
    with Collection.open(folder) as ours:
        ours.update()
        ours.merge(usb.folder)
        ours.export_project(path := tmp_path / "work.lookalike")
        assert ours.import_project(path).change is None
        expected = [(i.id, i.label, i.group, i.pixel_size) for i in ours.items if i.id != "new.png"]
        n_changes = len(ours.history())
    tables = json.loads(zipfile.ZipFile(path).read("lookalike-project.json"))["tables"]
    cells = [cell for rows in tables.values() for row in rows for cell in row]
    text = b"".join(base64.b64decode(c[0]) if type(c) is list else str(c).encode() for c in cells)
    assert [word for word in (tmp_path.name.encode(), b"JFIF") if word in text] == []
    assert len(tables["changes"]) == n_changes
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "another machine"))
    (folder / "new.png").unlink()
    with Collection.open(folder) as theirs:
        report = theirs.import_project(path)
        assert "1 image that is not here waits: new.png" in report.summary
        assert [(i.id, i.label, i.group, i.pixel_size) for i in theirs.items] == expected
        assert (theirs.settings, theirs.layout) == (ours.settings, ours.layout)
        assert (len(kept_runs(theirs)), theirs.saved_search("coarse").bins) == (1, 27)
        theirs.undo()
        assert (kept_runs(theirs), theirs.settings.transform, labels(theirs)) == ([], "dct", {})


def test_a_collection_keeps_the_settings_that_its_user_chose(fresh):
    with Collection.open(fresh.folder, margin=(0, 0, 2, 0)) as own:
        assert "keeps its own settings for reading" in (
            summary := own.import_project(PROJECT).summary
        )
        assert "tiles waits until they are 2x2" in summary
        assert (own.layout.tiles, item(own, "renamed.png").pixel_size) == ((1, 1), 1e-6)


def spoilt(table, column, value):
    def spoil(document):
        for row in document["tables"][table]:
            row[column] = row[column] and value

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda document: document.update(format=2), "newer Lookalike"),
        (lambda document: document["tables"].pop("strokes"), "damaged"),
        (spoilt("labels", 1, "2x2/1"), "damaged"),
        (spoilt("labels", 5, [base64.b64encode(b"5 nm").decode()]), "damaged"),
        (spoilt("strokes", 1, ["AAAA"]), "damaged"),
        (spoilt("settings", 0, "former_folders"), "damaged"),
        (spoilt("searches", 2, ["AAAA"]), "damaged"),
        (spoilt("searches", 1, '{"image": {"array": "x"}, "more": [], "less": []}'), "damaged"),
        (spoilt("edits", 5, ["AAAA"]), "damaged"),
        (spoilt("labels", 2, ["AAAA"]), "is damaged"),
        (spoilt("files", 2, "0" * 32), "other images"),
    ],
)
def test_an_unsound_project_is_refused_and_changes_nothing(fresh, tmp_path, spoil, message):
    spoil(document := json.loads(zipfile.ZipFile(PROJECT).read("lookalike-project.json")))
    with zipfile.ZipFile(path := tmp_path / "spoilt.lookalike", "w") as archive:
        archive.writestr("lookalike-project.json", text := json.dumps(document))
        signed = text.encode() if message != "is damaged" else b"before it was edited"
        archive.writestr("sha256.txt", hashlib.sha256(signed).hexdigest())
    before = (fresh.user.folder / "user.sqlite").read_bytes()
    with pytest.raises(LookalikeError, match=message):
        fresh.import_project(path)
    assert (fresh.user.folder / "user.sqlite").read_bytes() == before


def test_a_cut_or_oversized_file_is_refused_and_no_other_is_replaced(fresh, tmp_path, monkeypatch):
    (cut := tmp_path / "cut").write_bytes(PROJECT.read_bytes()[:-100])
    monkeypatch.setattr(project_file, "MAX_BYTES", 100)
    for path, message in ((cut, "damaged"), (PROJECT, "limit"), (tmp_path / "no", "Cannot read")):
        with pytest.raises(LookalikeError, match=message):
            fresh.import_project(path)
    with pytest.raises(LookalikeError, match="not a project"):
        fresh.export_project(save(texture("down", 0), tmp_path / "a.png"))


def test_the_command_exports_and_imports(fresh, tmp_path, capsys):
    assert not cli.main(["project", str(fresh.folder), "--import", str(PROJECT), "--json"])
    assert json.loads(capsys.readouterr().out)["matched"] == 2
    for _ in range(2):
        assert not cli.main(["project", str(fresh.folder), "--export", str(tmp_path / "p")])
    assert project_file.is_project(tmp_path / "p")


@pytest.fixture
def send(tmp_path, monkeypatch):
    """Export a collection, and import that in another home, where files have the given names."""
    with ExitStack() as opened:

        def send(ours, names):
            ours.export_project(path := tmp_path / "work.lookalike")
            monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "another machine"))
            (tmp_path / "copy").mkdir()
            for old, new in names.items():
                shutil.copy(ours.folder / old, tmp_path / "copy" / new)
            theirs = opened.enter_context(Collection.open(tmp_path / "copy"))
            report = theirs.import_project(path)
            assert theirs.import_project(path).change is None
            return theirs, report

        yield send


@pytest.fixture
def few(tmp_path):
    """Three pictures, a.png to c.png."""
    for seed, name in enumerate("abc"):
        save(texture("down", seed), tmp_path / f"few/{name}.png")
    with Collection.open(tmp_path / "few") as collection:
        collection.update()
        yield collection


SAME_NAMES = {name: name for name in ("a.png", "b.png", "c.png")}


def test_a_round_trip_to_other_names_gives_the_same_work_and_the_same_masks(tmp_path, send):
    folder, strokes = write_specimens(tmp_path)
    save(two_textures(2, 64)[2], strokes / "new/c.png")
    names = {"old/a.tif": "4.tif", "old/b.tif": "3.tif", "new/c.tif": "2.tif", "new/d.tif": "1.tif"}
    with Collection.open(folder, folder_labels=False) as ours:
        ours.update()
        c, d, a, b = ours.items
        ours.set_labels({a: "worn", c: "whole"})
        ours.set_pixel_size(b, "5 nm")
        ours.save_strokes("Phases", strokes, classes={1: "pore"})
        ours.save_search("Corner", a, region=(0, 0, 40, 40), less=[c])
        ours.exclude(d)
        theirs, report = send(ours, names)

        def work(collection, rename):
            measured = lookalike.segment(collection, "Phases")
            hits = collection.search(collection.saved_search("Corner"))
            return (
                {rename(i.id): (i.label, i.pixel_size) for i in collection.items},
                [rename(one.id) for one in collection.excluded],
                [(rename(hit.item.id), hit.score) for hit in hits],
                measured.classes,
                {rename(one.id): measured.mask(one).tobytes() for one in measured.images},
            )

        assert (report.matched, report.notes) == (4, [])
        assert work(theirs, str) == work(ours, names.get)


def test_a_label_keeps_its_origin(few, send, tmp_path):
    a, b, _ = few.items
    few.set_labels({a: "typed"})
    few.accept_labels({b: "accepted"})
    (table := tmp_path / "labels.csv").write_text("File,Label\nc.png,file")
    few.load_labels(table)
    shutil.copy(b.path, few.folder / "backup.png")
    retouch(b.path)  # so that it inherits its label
    few.update()
    theirs, _ = send(few, SAME_NAMES)
    for collection in (few, theirs):
        assert all(i.label == origin for i, origin in collection.label_origins().items())
    assert len(theirs.label_origins()) == 3


def test_a_search_whose_file_was_edited_and_doubts_travel(few, send):
    few.save_search("From a", few.items[0])
    label(few, {"c.png": "replaced"})
    backup = shutil.copy(few.folder / "a.png", few.folder / "backup.png")
    retouch(few.folder / "a.png")
    save(texture("moss", 0), few.folder / "c.png")
    few.update()
    backup.unlink()
    few.update()
    theirs, _ = send(few, SAME_NAMES)
    assert theirs.saved_search("From a").image.id == "a.png"
    assert [(one.item.id, one.label) for one in theirs.doubts] == [("c.png", "replaced")]
    theirs.undo()
    assert theirs.doubts == []


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"a.png": "x.png"}, {"x.png": "second"}),
        ({"a.png": "1.png", "ax.png": "2.png", "ay.png": "3.png"}, {"2.png": "second"}),
    ],
)
def test_work_on_one_of_some_identical_files_finds_its_picture(few, send, names, expected):
    for name in ("ax.png", "ay.png"):
        shutil.copy(few.folder / "a.png", few.folder / name)
    few.update()
    label(few, {"ax.png": "second"})
    few.exclude(item(few, "ay.png"))
    assert labels(send(few, names)[0]) == expected


def test_an_import_says_what_it_overruled_and_what_is_set_aside(few, tmp_path):
    a = few.items[0]
    few.set_labels({a: "earlier"})
    few.save_search("Corner", a, region=(0, 0, 30, 30))
    few.export_project(path := tmp_path / "work.lookalike")
    few.set_labels({a: "later"})
    few.delete_search("Corner")
    save(texture("down", 0)[20:, 20:], a.path)
    summary = few.import_project(path).summary
    assert "in place of the project's 1 label or other value" in summary
    assert "the search that starts from it is set aside" in summary


def test_the_picture_of_a_deleted_search_does_not_travel(few, tmp_path):
    few.save_search("Private", texture("moss", 0, (200, 200)))
    few.delete_search("Private")
    few.export_project(path := tmp_path / "work.lookalike")
    assert path.stat().st_size < 2000
