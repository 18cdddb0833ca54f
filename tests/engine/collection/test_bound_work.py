"""Work stays on the pixels that it was made on, or is set aside with a word. None is dropped."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

import lookalike
from lookalike import Collection, LookalikeError, cli
from lookalike.items import Dab, Field
from tests.pictures import item, label, labels, save, save_sized, texture, two_textures

PIXELS, TRUTH, PAINT = two_textures(0, 32)
EDITS = {
    "a half turn": lambda plane: plane[::-1, ::-1],
    "a quarter turn": np.rot90,
    "a mirror": np.fliplr,
    "a crop in proportion": lambda plane: plane[3:93, 4:124],
    "a turned crop": lambda plane: plane[20:, 5:-3].T,
    "a border": lambda plane: np.pad(plane, 9),
    "twice the size": lambda plane: plane.repeat(2, 0).repeat(2, 1),
}


def opened(folder, **options):
    collection = Collection.open(folder, folder_labels=False, **options)
    collection.update()
    return collection


@pytest.fixture
def root(tmp_path):
    save(PIXELS, tmp_path / "f/a.png")
    return save(two_textures(1, 32)[0], tmp_path / "f/b.png").parent


@pytest.fixture
def own(root):
    with opened(root) as collection:
        yield collection


def edit(collection, pixels, name="a.png"):
    save(np.ascontiguousarray(pixels), collection.folder / name)
    collection.update()


def painted(collection, name="set"):
    strokes = collection.strokes.named(name).strokes
    return {field.id: one.dense(one.shape) for field, one in strokes.items()}


def waiting(collection):
    return [(one.id, one.kind) for one in collection.set_aside]


def dab(collection, name, covered):
    return Dab(Field.of(item(collection, name)), covered.shape, (0, 0), covered)


def covered(query):
    """The pixels under a query's region."""
    pixels, area = query.read([query.image])
    return area.cut(pixels)[0]


# Work is bound to its pixels


@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_strokes_regions_and_sizes_are_carried_through_an_edit_and_back(own, change):
    (mask := np.zeros(PIXELS.shape, bool))[30:60, 70:110] = True
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    own.set_pixel_size(item(own, "a.png"), 1e-6)
    own.save_search("box", item(own, "a.png"), region=(70, 30, 40, 30), pixel_size=4e-6)
    own.save_search("mask", item(own, "a.png"), region=mask)
    for step in (change, np.asarray):
        held = own.saved_search("box")
        edit(own, step(PIXELS))
        np.testing.assert_array_equal(painted(own)["a.png"], step(PAINT))
        assert step(mask).sum() * item(own, "a.png").pixel_size ** 2 == pytest.approx(
            1200e-12, abs=0
        )
        assert own.saved_search("box").pixel_size == 4 * item(own, "a.png").pixel_size
        for query in (
            *map(own.saved_search, ("box", "mask")),
            own.searches.brought_up_to_date(held),
        ):
            np.testing.assert_array_equal(covered(query).ravel(), step(PIXELS)[step(mask)])
        assert (own.set_aside, own.doubts) == ([], [])


def test_a_share_is_measured_rightly_after_a_turn(own):
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    edit(own, PIXELS[::-1, ::-1])
    shares = [image.shares["1"] for image in lookalike.segment(own, "set").images]
    assert shares == pytest.approx([0.25, 0.25], abs=0.03)


def test_a_stroke_after_a_turn_joins_the_others_and_undo_leaves_them_in_place(own):
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    edit(own, PIXELS[::-1, ::-1])
    (more := np.zeros(PIXELS.shape, bool))[:4, :4] = True
    own.strokes.paint(own.strokes.named("set"), dab(own, "a.png", more), 2)
    np.testing.assert_array_equal(painted(own)["a.png"], PAINT[::-1, ::-1] + 2 * more)
    own.undo()
    np.testing.assert_array_equal(painted(own)["a.png"], PAINT[::-1, ::-1])


def test_work_on_what_was_painted_over_or_cropped_off_is_set_aside_and_announced(own, capsys):
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    own.save_search("left", item(own, "a.png"), region=(0, 20, 24, 40))
    patched = np.where(np.arange(128) < 28, texture("down", 7, PIXELS.shape), PIXELS)
    for pixels, left in ((patched, []), (PIXELS[:, 24:], [2])):
        edit(own, pixels)
        assert list(own.strokes.named("set").counts) == left
        assert waiting(own) == [("a.png", "strokes"), ("a.png", "saved search")]
        with pytest.raises(LookalikeError, match="set aside"):
            own.saved_search("left")
    assert not cli.main(["items", str(own.folder)])
    assert own.notes[0] in capsys.readouterr().err
    assert own.notes[0].startswith("a.png: some of its strokes are set aside")
    edit(own, PIXELS)
    assert (list(own.strokes.named("set").counts), own.notes) == ([1, 2], [])


def test_a_stretch_makes_typed_pixels_oblong(own):
    own.set_pixel_size(item(own, "a.png"), 1e-6)
    edit(own, np.asarray(Image.fromarray(PIXELS).resize((128, 48))))
    assert item(own, "a.png").how_read == ("A pixel is 1 µm wide and 2 µm high, as typed",)
    own.set_pixel_size(item(own, "b.png"), 1e-6)
    edit(own, np.asarray(Image.open(own.folder / "b.png").resize((95, 71))), "b.png")
    assert item(own, "b.png").pixel_aspect == 1


@pytest.mark.parametrize(("now", "expected"), [(1e-6, 2e-6), (2e-6, 2e-6)])
@pytest.mark.parametrize("stated", [False, True])
def test_a_size_that_did_not_follow_a_resize_is_scaled(tmp_path, stated, now, expected):
    for pixels, size in ((PIXELS, 1e-6), (np.asarray(Image.fromarray(PIXELS).reduce(2)), now)):
        path = tmp_path / "f/a.tif"
        save_sized(pixels, path, size) if stated else save(pixels, path)
        with opened(path.parent, pixel_size=None if stated else size) as collection:
            found = collection.items[0].pixel_size
    assert found == pytest.approx(expected)


def test_strokes_belong_to_one_plane_under_whatever_rule_shows_it(root):
    moved = PIXELS.copy()
    moved[30:60, :24] = 200  # as in a time series, where little else has changed
    tifffile.imwrite(
        root / "s.tif", np.array([PIXELS, moved]), imagej=True, metadata={"axes": "TYX"}
    )
    with opened(root, plane="each") as own:
        own.save_strokes("first", {item(own, "s.tif#page1"): PAINT})
        own.save_strokes("second", {item(own, "s.tif#page2"): PAINT})
        own.set_pixel_size(item(own, "s.tif#page2"), 1e-6)
    with opened(root, plane="first") as own:
        assert (list(painted(own, "first")), painted(own, "second")) == (["s.tif"], {})
        assert (waiting(own), item(own, "s.tif").pixel_size) == ([("s.tif", "strokes")], 1e-6)
        again = [own.set_pixel_size(item(own, "s.tif"), 1e-6) for _ in range(2)]
        assert [change is not None for change in again] == [True, False]  # now for this plane
        own.strokes.paint(own.strokes.named("second"), dab(own, "s.tif", PAINT == 1), 1)
    with opened(root, plane="each") as own:
        found = {name: numbers.max() for name, numbers in painted(own, "second").items()}
        assert (found, own.set_aside) == ({"s.tif#page1": 1, "s.tif#page2": 2}, [])


def test_a_region_stays_on_its_pixels_under_another_margin(own, root):
    own.save_search("part", item(own, "a.png"), region=(36, 30, 26, 60))
    with opened(root, margin=(10, 60, 0, 20)) as cropped:
        np.testing.assert_array_equal(covered(cropped.saved_search("part")), PIXELS[30:90, 36:62])
    with opened(root, margin=(0, 0, 0, 50)) as cropped:
        assert waiting(cropped) == [("a.png", "saved search")]


def test_what_is_said_of_a_tile_follows_its_pixels(root):
    with opened(root, tiles=(2, 2)) as own:
        first, held = label(own, {"a.png#0,1": "crack"}), item(own, "a.png#0,0")
        own.exclude(item(own, "a.png#1,0"))
        own.save_search("it", item(own, "a.png#0,1"), more=held)
        edit(own, PIXELS[::-1, ::-1])
        own.set_labels({held: "pore"})
        assert labels(own) == {"a.png#1,0": "crack", "a.png#1,1": "pore"}
        assert [one.id for one in own.excluded] == ["a.png#0,1"]
        query = own.saved_search("it")
        assert (query.image.id, query.more[0].id) == ("a.png#1,0", "a.png#1,1")
        own.undo(first)
        assert labels(own) == {"a.png#1,1": "pore"}
        edit(own, PIXELS[25:, 30:])
        assert (labels(own), own.excluded) == ({}, [])
        assert ("a.png#1,1", "tile") in waiting(own)


def test_a_marked_outside_image_keeps_its_pixel_size(root, tmp_path):
    outside = save_sized(two_textures(5, 64)[0], tmp_path / "outside.tif", 5e-7)
    with opened(root, pixel_size=1e-6) as own:
        query = lookalike.Query(item(own, "a.png"), more=outside)
        own.save_search("it", query)
        own.save_search("again", own.saved_search("it"))
        assert lookalike.Query(own.saved_search("again").more[0]).working_pixel_size([]) == 5e-7
        assert own.search(own.saved_search("again")) == own.search(query)


# A different picture inherits nothing


def test_one_replaced_file_inherits_nothing_however_often_it_is_replaced(own):
    label(own, {"a.png": "steel"})
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    own.set_pixel_size(item(own, "a.png"), 1e-6)
    own.exclude(item(own, "a.png"))
    for seed in (8, 9):
        edit(own, two_textures(seed, 32)[0])
        assert (labels(own), painted(own), item(own, "a.png").pixel_size) == ({}, {}, None)
        assert [(doubt.was, doubt.label) for doubt in own.doubts] == [("a.png", "steel")]
    own.settle(own.doubts, same=True)
    own.include(own.excluded)
    assert (labels(own), painted(own)) == ({"a.png": "steel"}, {})
    assert waiting(own) == [("a.png", "pixel size"), ("a.png", "strokes")]


@pytest.mark.parametrize(("name", "tone"), [("a.png", np.invert), ("a.tif", np.asarray)])
def test_a_negative_or_a_conversion_gets_its_work_once_the_user_says_so(own, name, tone):
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    (own.folder / "a.png").unlink()
    edit(own, tone(PIXELS[:, ::-1]), name)
    assert painted(own) == {}
    own.settle(own.doubts, same=True)
    np.testing.assert_array_equal(painted(own)[name], PAINT[:, ::-1])


# A name resolves once


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_row_for_a_file_that_is_left_out_never_goes_to_its_namesake(own, tmp_path, is_readable):
    edit(own, texture("down", 3), "a.tif")
    own.exclude(item(own, "a.tif")) if is_readable else (own.folder / "a.tif").write_text("lost")
    own.update()
    (table := tmp_path / "labels.csv").write_text("File,Label\na.tif,steel\nb.png,iron\n")
    report = own.load_labels(table)
    assert (labels(own), report.unmatched) == ({"b.png": "iron"}, [] if is_readable else ["a.tif"])
    table.write_text("File,Label\na,steel\n")
    with pytest.raises(LookalikeError, match=r"could be a\.png or a\.tif"):
        own.load_labels(table)


def test_a_name_that_fits_a_file_and_another_item_is_an_error(root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(save(texture("down", 3), tmp_path / "a.png").parent)
    assert cli.main(["search", "f", "a.png"]) == 1
    assert "could be" in capsys.readouterr().err
    monkeypatch.chdir(root)
    assert not cli.main(["search", ".", "a.png"])


@pytest.mark.slow
def test_a_label_with_an_accent_is_stored_in_any_locale(own):
    script = "import sys, lookalike; c = lookalike.Collection.open(sys.argv[1]); "
    script += r"c.set_labels({c.items[0]: 'gr\xe8s'}); assert c.items[0].label == 'gr\xe8s'"
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    plain["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([sys.executable, "-c", script, own.folder], env=os.environ | plain, check=True)
    assert own.history()[0].edits[0].after == "grès"


# Nothing is overwritten or dropped unrecorded


def test_undo_never_takes_a_class_that_later_strokes_use(own):
    first = own.save_strokes("set", {item(own, "a.png"): PAINT})
    added = own.strokes.name_class(own.strokes.named("set"), None, "third")
    own.strokes.paint(own.strokes.named("set"), dab(own, "b.png", PAINT == 1), 1)
    stroke = own.strokes.paint(own.strokes.named("set"), dab(own, "b.png", PAINT == 2), 3)
    with pytest.raises(LookalikeError, match="later ones"):
        own.undo(added)
    for change in (stroke, added, first):
        own.undo(change)
    assert (list(painted(own)), list(own.strokes.named("set").counts)) == (["b.png"], [1])


def test_strokes_on_an_excluded_or_a_deleted_image_are_announced(own):
    edit(own, PIXELS, "twin.png")
    own.save_strokes("set", {item(own, name): PAINT for name in ("a.png", "twin.png")})
    own.exclude(item(own, "twin.png"))
    assert [one.path for one in lookalike.segment(own, "set").problems] == ["twin.png"]
    (own.folder / "twin.png").unlink()
    own.update()
    assert "twin.png: its strokes are set aside, since it has left" in own.notes[0]


def test_an_export_replaces_its_own_file_in_a_collection_but_not_the_users(root, capsys):
    (mine := root / "mine.csv").write_text("Specimen,Hardness\nS1,212\n")
    assert cli.main(["items", str(root), "--out", str(mine)]) == 1
    assert ("a file of yours" in capsys.readouterr().err, "212" in mine.read_text()) == (True, True)
    again = ["items", str(root), "--out", str(export := root / "export.csv")]
    assert [cli.main(again), cli.main(again)] == [0, 0]
    export.write_bytes(export.read_bytes() + b"c.png,typed in a spreadsheet\r\n")
    assert cli.main(again) == 1


def test_a_replaced_or_a_deleted_search_can_be_brought_back(own, capsys):
    assert own.save_search("mine", item(own, "a.png"), region=(0, 0, 32, 48)) is None
    assert not cli.main(["search", str(own.folder), "b.png", "--save", "mine"])
    assert "lookalike undo" in capsys.readouterr().err
    own.delete_search("mine")
    own.undo()
    assert own.saved_search("mine").image.id == "b.png"
    own.undo()
    assert own.saved_search("mine").region.box == (0, 0, 0.25, 0.5)


@pytest.fixture
def two_stores(own, root, tmp_path):
    """The second began as a copy of the first, when that had a set of strokes and a label."""
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    label(own, {"b.png": "first"})
    shutil.copytree(root, tmp_path / "usb")
    root.rename(tmp_path / "away")
    with opened(tmp_path / "usb") as other:
        (tmp_path / "away").rename(root)
        yield own, other


def test_a_merge_takes_the_later_of_each_value_and_the_collections_pixel_size(two_stores):
    ours, theirs = two_stores
    label(theirs, {"a.png": "older"})
    label(ours, {"a.png": "newer"})
    label(theirs, {"b.png": "second"})
    theirs.set_pixel_size(item(theirs, "a.png"), 1e-6)
    Collection.open(theirs.folder, pixel_size="5 nm").close()
    edit(ours, np.asarray(Image.fromarray(PIXELS).reduce(2)))
    change = ours.merge(theirs.folder)
    assert [(i.label, i.pixel_size) for i in ours.items] == [("newer", 2e-6), ("second", 5e-9)]
    with Collection.open(ours.folder) as again:
        assert (again.items, again.layout.pixel_size) == (ours.items, 5e-9)
    ours.undo(change)
    assert [(i.label, i.pixel_size) for i in ours.items] == [("newer", None), ("first", None)]


def test_merged_work_on_a_picture_that_was_replaced_here_is_a_doubt(own, root, tmp_path):
    with opened(shutil.copytree(root, tmp_path / "usb")) as other:
        label(other, {"a.png": "theirs"})
    edit(own, two_textures(9, 32)[0])
    own.merge(other.folder)
    assert (labels(own), [(one.was, one.label) for one in own.doubts]) == (
        {},
        [("a.png", "theirs")],
    )
    own.settle(own.doubts, same=False)
    assert (own.merge(other.folder), own.doubts) == (None, [])


def test_classes_that_each_side_added_stay_apart_in_a_merge(two_stores):
    ours, theirs = two_stores
    expected, spots = PAINT.copy(), np.zeros((2, *PAINT.shape), bool)
    spots[0, :4, 40:50] = spots[1, :4, 60:70] = True
    for side, name, spot in ((ours, "pore", spots[0]), (theirs, "crack", spots[1])):
        side.strokes.name_class(side.strokes.named("set"), None, name, dab(side, "a.png", spot))
    theirs.strokes.name_class(theirs.strokes.named("set"), 1, "renamed")
    assert ours.merge(theirs.folder)
    assert ours.merge(theirs.folder) is None
    expected[spots[0]], expected[spots[1]] = 3, 4
    assert ours.strokes.named("set").classes == {1: "1", 2: "2", 3: "pore", 4: "crack"}
    np.testing.assert_array_equal(painted(ours)["a.png"], expected)


def test_a_merge_brings_back_nothing_that_was_erased_or_deleted_here(two_stores):
    ours, theirs = two_stores
    ours.strokes.paint(ours.strokes.named("set"), dab(ours, "a.png", PAINT == 1), 0)
    assert ours.merge(theirs.folder) is None
    ours.delete_strokes("set")
    assert (ours.merge(theirs.folder), ours.stroke_sets) == (None, [])


def test_forget_says_that_strokes_would_go(own, capsys):
    own.save_strokes("set", {item(own, "a.png"): PAINT})
    assert cli.main(["forget", str(own.folder)]) == 1
    assert "strokes" in capsys.readouterr().err


def test_a_header_that_comes_after_its_image_gives_its_pixel_size(own):
    edit(own, PIXELS[::2], "c.tif")
    for size in (25e-9, 5e-9):
        header = f"[MAIN]\r\nDevice=MIRA3\r\nPixelSizeX={size}\r\nPixelSizeY={size}\r\n[SEM]\r\n"
        (own.folder / "c-tif.hdr").write_text(header)
        own.update()
        assert [one.pixel_size for one in own.items] == [None, None, pytest.approx(size)]
    assert (own.update(), own.problems) == (0, [])
