import csv
import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

import lookalike
from lookalike import Cancelled, Collection, LookalikeError, Progress, cli
from lookalike.segmentation import rules
from tests.pictures import fingerprint, item, save, swap, two_textures, write_specimens

SHARES = {"new/c.tif": 4 / 8, "new/d.tif": 5 / 8, "old/a.tif": 2 / 8, "old/b.tif": 3 / 8}
STROKES = two_textures(0, 32)[2]


@pytest.fixture
def strokes(tmp_path):
    return write_specimens(tmp_path)[1]


@pytest.fixture
def specimens(strokes):
    with Collection.open(strokes.with_name("specimens")) as collection:
        collection.update()
        yield collection


def shares(found, name="1"):
    return {image.id: image.shares[name] for image in found.images}


def painted(collection, name="Phases"):
    return {field.id: one.counts for field, one in collection.strokes.named(name).strokes.items()}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["best", "mpe"])
def test_the_command_writes_every_mask_and_gives_the_shares(specimens, strokes, capsys, rule):
    out, before = strokes.with_name("out"), fingerprint(specimens.folder)
    arguments = [specimens.folder, "--strokes", strokes, "--out", out, "--rule", rule, "--json"]
    assert cli.main(["segment", *map(str, arguments)]) == 0
    images = json.loads(capsys.readouterr().out)["images"]
    assert {i["id"]: i["shares"]["1"] for i in images} == pytest.approx(SHARES, abs=0.03)
    for image in images:
        mask = np.asarray(Image.open((out / image["id"]).with_suffix(".png")))
        assert (mask.shape, (mask == 2).mean()) == ((96, 128), pytest.approx(image["shares"]["2"]))
    assert fingerprint(specimens.folder) == before


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["best", "learned"])
def test_the_vision_model_takes_part(vision, specimens, strokes, rule):
    found = lookalike.segment(specimens, strokes, rule=rule)
    assert shares(found) == pytest.approx(SHARES, abs=0.04)


@pytest.mark.slow
def test_every_listed_rule_segments_or_says_what_is_missing(specimens, strokes):
    listed = {one.name: one for one in lookalike.list_representations() if "segment" in one.uses}
    assert set(listed) == set(rules()) - {"best"} >= {"mpe", "learned", "texture"}
    for name, one in listed.items():
        if one.problem:
            with pytest.raises(LookalikeError, match="not installed"):
                lookalike.segment(specimens, strokes, rule=name)
        else:
            found = lookalike.segment(specimens, strokes, rule=name)
            assert shares(found) == pytest.approx(SHARES, abs=0.06), name


def test_a_set_whose_rule_has_gone_works_with_another(specimens, strokes):
    specimens.save_strokes("Phases", strokes)
    specimens.strokes.change(specimens.strokes.named("Phases"), rule="gone")
    with pytest.raises(LookalikeError, match=r"no rule 'gone'\. Choose best, mpe"):
        lookalike.segment(specimens, "Phases")
    found = lookalike.segment(specimens, "Phases", rule="mpe")
    assert shares(found) == pytest.approx(SHARES, abs=0.04)


def test_a_narrow_band_of_brightness_can_be_a_class(tmp_path):
    def layered(top):
        grey = np.select([np.arange(400) < top, np.arange(400) < top + 30], [170, 110], 80)
        return grey[:, None] + np.random.default_rng(top).normal(0, 6, (400, 400))

    for top in (100, 250):
        save(layered(top).astype(np.uint8), tmp_path / f"coats/{top}.png")
    paint = np.zeros((400, 400), np.uint8)
    for left in (30, 180, 330):
        paint[[40, 41, 300, 301], left : left + 40], paint[110:120, left : left + 40] = 1, 2
    with Collection.open(tmp_path / "coats") as collection:
        collection.update()
        found = lookalike.segment(collection, {collection.items[0]: paint})
    assert shares(found, "2")["250.png"] == pytest.approx(30 / 400, abs=0.015)


@pytest.mark.slow
def test_a_large_image_has_no_seams_and_a_margin_stays_unpainted(tmp_path):
    pixels, truth, paint = two_textures(0, 500, (720, 1300))
    save(pixels, tmp_path / "wide/a.png")
    with Collection.open(tmp_path / "wide", margin=(0, 0, 20, 0), tiles=(2, 3)) as collection:
        collection.update()
        found = lookalike.segment(collection, {collection.items[0]: paint})
        [mask] = map(found.mask, found.images)
    assert (mask.shape, mask[700:].any()) == ((720, 1300), False)
    assert set(np.nonzero(mask[:700] != truth[:700])[1]) <= set(range(480, 520))


def test_a_stopped_job_resumes_with_what_is_left(specimens, strokes):
    def stop(report):
        if (report.stage, report.done) == ("Segmenting", 1):
            progress.cancel()

    with pytest.raises(Cancelled):
        lookalike.segment(specimens, strokes, progress=(progress := Progress(stop)))
    reports = []
    found = lookalike.segment(specimens, strokes, progress=Progress(reports.append))
    assert {report.total for report in reports if report.stage == "Segmenting"} == {3}
    specimens.update(rebuild=True)
    assert shares(lookalike.segment(specimens, strokes)) == shares(found)


def test_exports_are_in_physical_units_and_keep_text_as_text(specimens, strokes, tmp_path):
    specimens.save_strokes("Phases", strokes, classes={1: "=<b>", 2: "γ′"})
    found = lookalike.segment(specimens, "Phases", out=tmp_path / "tiff", format="tiff")
    first, mask = found.images[0], found.mask(found.images[0])
    assert found.areas(first)["γ′"].sum() == pytest.approx((mask == 2).sum() * 4e-12)
    found.save_table(tmp_path / "classes.csv")
    found.save_table(tmp_path / "objects.csv", objects=True)
    rows, objects = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("classes.csv", "objects.csv")
    )
    assert (rows[0]["Class"], rows[0]["Unit"], rows[0]["Label"]) == ("'=<b>", "µm", "new")
    assert float(rows[0]["Area"]) == (mask == 1).sum() * 4
    assert len(objects) == sum(int(row["Objects"]) for row in rows)
    with tifffile.TiffFile(tmp_path / "tiff/new/c.tif") as tiff:
        assert (tiff.asarray() == mask).all()
        assert (tiff.pages[0].resolution, tiff.imagej_metadata["unit"]) == ((0.5, 0.5), "um")
    found.save_masks(tmp_path / "indexed", format="indexed")
    indexed = Image.open(tmp_path / "indexed/new/c.png")
    assert (indexed.mode, (np.asarray(indexed) == mask).all()) == ("P", True)
    found.save_overlays(tmp_path / "overlays")
    assert Image.open(tmp_path / "overlays/new/c.overlay.png").size == (128, 96)
    found.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ("=&lt;b&gt;" in page, "=<b>" in page, page.count("<img")) == (True, False, 4)


def _paletted(numbers, colours):
    image = Image.fromarray(numbers)
    image.putpalette(colours)
    return image


FORMS = {
    "old/a.PNG": Image.fromarray(STROKES.astype(np.uint16)),
    "a.png": Image.fromarray(STROKES).convert("RGB"),
    "old/a.tif.png": Image.fromarray(np.dstack([np.where(STROKES, STROKES, 9), STROKES * 99])),
    "OLD/A.png": _paletted(STROKES, [0, 0, 0, 255, 0, 0, 0, 255, 0]),
    "old/a.png": _paletted(2 - STROKES, [2, 2, 2, 1, 1, 1, 0, 0, 0]),
    "old/a.tiff": Image.fromarray(STROKES.astype(np.int32)),
}


@pytest.mark.parametrize("name", FORMS)
def test_strokes_are_read_as_other_programs_save_them(specimens, tmp_path, name):
    (path := tmp_path / "saved" / name).parent.mkdir(parents=True)
    FORMS[name].save(path)
    [(field, found)] = specimens.strokes.resolve(tmp_path / "saved", Progress()).strokes.items()
    assert (field.id, (found.dense((96, 128)) == STROKES).all()) == ("old/a.tif", True)


@pytest.mark.parametrize(
    ("name", "numbers", "message"),
    [
        ("a.png", STROKES[:90], "wrong size: it is 128x90 pixels, and old/a.tif is 128x96"),
        ("a.png", STROKES % 2, "only one class"),
        ("a.png", STROKES * 0, "empty"),
        ("z.png", STROKES, "named after no image"),
        ("a.png", np.dstack([STROKES, STROKES * 0, STROKES]), "in colour"),
        ("a.png", two_textures(0, 32)[0], "limit is 24"),
    ],
)
def test_bad_strokes_get_a_message_that_says_why(specimens, tmp_path, name, numbers, message):
    with pytest.raises(LookalikeError, match=message):
        lookalike.segment(specimens, save(numbers, tmp_path / "bad" / name).parent)


def test_masks_replace_neither_images_nor_strokes(specimens, strokes):
    before = fingerprint(specimens.folder), fingerprint(strokes)
    for out, message in (
        (specimens.folder / "masks", "in the collection"),
        (strokes, "not a file"),
    ):
        with pytest.raises(LookalikeError, match=message):
            lookalike.segment(specimens, strokes, out=out)
    assert (fingerprint(specimens.folder), fingerprint(strokes)) == before


def test_strokes_follow_their_picture_and_outlast_a_rebuild(specimens, strokes):
    specimens.save_strokes("Phases", strokes)
    counts = painted(specimens)["old/a.tif"]
    swap(specimens.folder / "old/a.tif", specimens.folder / "new/d.tif")
    specimens.update(rebuild=True)
    assert painted(specimens) == {"new/d.tif": counts}
    assert shares(lookalike.segment(specimens, "Phases"))["old/a.tif"] == pytest.approx(5 / 8, 0.05)


def test_sets_are_recorded_and_undone_after_a_restart(specimens, strokes):
    specimens.save_strokes("Phases", strokes)
    specimens.save_strokes("Other", {item(specimens, "new/c.tif"): STROKES})
    with pytest.raises(LookalikeError, match="already"):
        specimens.save_strokes("Other", strokes)
    specimens.delete_strokes("Phases")
    with pytest.raises(LookalikeError, match="The saved sets are: Other"):
        lookalike.segment(specimens, "Phases")
    with Collection.open(specimens.folder) as again:
        assert [e.field for e in again.history()[1].edits] == ["classes", "strokes"]
        again.undo()
        assert (set(again.stroke_sets), list(painted(again))) == (
            {"Phases", "Other"},
            ["old/a.tif"],
        )
    assert [one.holds_work for one in lookalike.collections()] == [True]


def test_merging_brings_in_the_other_stores_strokes(specimens, strokes, tmp_path):
    copy = shutil.copytree(specimens.folder, tmp_path / "elsewhere")
    with Collection.open(copy) as other:
        other.update()
        other.save_strokes("Phases", strokes)
        expected = painted(other)
    shutil.rmtree(copy)
    specimens.merge(copy)
    assert painted(specimens) == expected
