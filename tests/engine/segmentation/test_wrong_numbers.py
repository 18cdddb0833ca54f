"""Ordinary situations in which a share, a size or a file could silently come out wrong."""

import csv
import time

import numpy as np
import pytest
import skimage.io
import tifffile
from PIL import Image, PngImagePlugin
from scipy import ndimage

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.io import raster
from lookalike.io.formats import tiff
from tests.pictures import fingerprint, item, save

PAINT = np.zeros((64, 96), np.uint8)
PAINT[10:54, 6:12], PAINT[10:54, 60:66] = 1, 2
SWAPPED = np.choose(PAINT, [0, 2, 1]).astype(np.uint8)


def noisy(levels, seed=0):
    return (levels + np.random.default_rng(seed).normal(0, 6, levels.shape)).astype(np.uint8)


def scene(seed):
    """Class 1 is bright, and fills the left quarter."""
    return noisy(np.tile(np.where(np.arange(96) < 24, 180, 70), (64, 1)), seed)


def share(found, name="b.png", of="1"):
    return next(one.shares[of] for one in found.images if one.id == name)


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


@pytest.fixture
def scenes(tmp_path):
    for seed, name in enumerate("ab"):
        save(scene(seed), tmp_path / f"images/{name}.png")
    with Collection.open(tmp_path / "images") as collection:
        collection.update()
        yield collection


def segmented(collection, paint=PAINT, **options):
    collection.update()
    return lookalike.segment(collection, {item(collection, "a.png"): paint}, **options)


def test_a_second_run_leaves_the_first_its_masks(scenes, monkeypatch):
    others = []

    def interrupt(report):
        if (report.stage, report.done) == ("Segmenting", 1):
            with Collection.open(scenes.folder) as again:
                others.append(share(segmented(again, SWAPPED)))

    found = segmented(scenes, progress=Progress(interrupt))
    assert others == [pytest.approx(0.75, abs=0.02)]
    shares = [(found.mask(one) == 1).mean() for one in found.images]
    assert shares == pytest.approx([0.25, 0.25], abs=0.02)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 2 * 24 * 3600)
    segmented(scenes, SWAPPED)
    with pytest.raises(LookalikeError, match="out of date"):
        found.mask(found.images[0])


def test_exports_replace_only_their_own_unedited_kind(scenes, tmp_path):
    for name in ("One", "Two"):
        scenes.save_strokes(name, {item(scenes, "a.png"): PAINT})
    found = lookalike.segment(scenes, "One", out=tmp_path / "masks")
    (stamp := PngImagePlugin.PngInfo()).add_text("comment", "Made by Lookalike")
    save(PAINT, tmp_path / "older strokes/a.png", pnginfo=stamp)
    save(PAINT + 1, tmp_path / "older masks/a.png", pnginfo=stamp)

    def export(name, folder):
        scenes.strokes.export(scenes.strokes.named(name), tmp_path / folder, Progress())

    for _ in range(2):
        export("One", "strokes")
        for folder in ("older masks", "edited"):
            found.save_masks(tmp_path / folder)
    with Image.open(tmp_path / "edited/a.png") as mask:
        for keyword, text in mask.text.items():
            stamp.add_text(keyword, text)
    save(PAINT + 1, tmp_path / "edited/a.png", pnginfo=stamp)
    folders = [tmp_path / name for name in ("strokes", "masks", "older strokes", "edited")]
    before = list(map(fingerprint, folders))
    for write in (
        lambda: found.save_masks(tmp_path / "strokes"),
        lambda: found.save_masks(tmp_path / "strokes", format="tiff"),
        lambda: found.save_masks(tmp_path / "older strokes"),
        lambda: found.save_masks(tmp_path / "edited"),
        lambda: export("One", "masks"),
        lambda: export("Two", "strokes"),
    ):
        with pytest.raises(LookalikeError, match="Choose another folder"):
            write()
    assert list(map(fingerprint, folders)) == before


def test_a_renamed_files_mask_goes_and_all_others_stay(scenes, tmp_path):
    save(scene(2), scenes.folder / "gone.png")
    segmented(scenes, out=(out := tmp_path / "out")).save_masks(out / "earlier")
    (out / "mine.png").write_bytes((out / "b.png").read_bytes())
    (scenes.folder / "b.png").rename(scenes.folder / "c.png")
    (scenes.folder / "gone.png").unlink()
    segmented(scenes, out=out)
    assert [n for n in names(out) if "/" not in n] == ["a.png", "c.png", "gone.png", "mine.png"]
    assert names(out / "earlier") == ["a.png", "b.png", "gone.png"]


def test_a_name_that_is_a_set_and_a_folder_is_refused(scenes, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(PAINT, tmp_path / "grains/a.png")
    assert cli.main(["segment", "images", "--strokes", "grains", "--save", "grains"]) == 0
    assert cli.main(["segment", "images", "--strokes", "grains"]) != 0
    assert "both a saved set of strokes and a folder" in capsys.readouterr().err
    assert cli.main(["segment", "images", "--strokes", "./grains"]) == 0


@pytest.mark.parametrize(
    ("name", "message"), [("a.tif", "could be for a.png or a.tif"), ("a.tif.png", "is excluded")]
)
def test_strokes_for_an_excluded_image_never_go_to_its_namesake(scenes, tmp_path, name, message):
    save(scene(3), scenes.folder / "a.tif")
    scenes.update()
    scenes.exclude([item(scenes, "a.tif")])
    with pytest.raises(LookalikeError, match=message):
        lookalike.segment(scenes, save(PAINT, tmp_path / "strokes" / name).parent)
    with pytest.raises(LookalikeError, match=message):
        segmented(scenes).score(tmp_path / "strokes")


def test_pixels_without_data_have_no_class_and_teach_nothing(scenes, tmp_path):
    real = np.tile(np.arange(96) < 48, (64, 1))
    nodata = [(42113, "s", 0, "-9999", True)]
    tifffile.imwrite(scenes.folder / "nan.tif", np.where(real, scene(2), np.float32("nan")))
    holed = np.where(real, scene(3), np.float32(-9999))
    tifffile.imwrite(scenes.folder / "nodata.tif", holed, extratags=nodata)
    save(np.dstack([scene(4)] * 3 + [real * np.uint8(255)]), scenes.folder / "clear.png")
    with Collection.open(scenes.folder, intensity=(0, 255)) as collection:
        collection.update()
        with pytest.raises(LookalikeError, match="where there is no data"):
            lookalike.segment(collection, {item(collection, "clear.png"): PAINT})
        found = segmented(collection)
        found.save_overlays(tmp_path / "overlays")
        for image in found.images[2:]:
            assert ((found.mask(image) > 0) == real).all()
            assert image.shares == pytest.approx({"1": 0.5, "2": 0.5}, abs=0.03)
            assert sum(map(np.sum, found.areas(image).values())) == real.sum()
    hole = np.asarray(Image.open(tmp_path / "overlays/nan.overlay.png"))[:, 48:]
    assert (len(found.images), np.ptp(hole, axis=2).max()) == (5, 0)


def test_oblong_pixels_and_reduced_levels_keep_their_true_area(scenes, tmp_path, monkeypatch):
    sized = {"resolution": (1e4, 0.5e4), "resolutionunit": "CENTIMETER", "metadata": None}
    tifffile.imwrite(
        scenes.folder / "oblong.tif",
        scene(2),
        imagej=True,
        resolution=(1, 0.5),
        metadata={"unit": "um"},
    )
    with tifffile.TiffWriter(scenes.folder / "pyramid.tif") as file:
        file.write(scene(3).repeat(2, 0).repeat(2, 1), tile=(32, 32), **sized)
        file.write(scene(3), tile=(32, 32), subfiletype=1, metadata=None)
    for module in (raster, tiff):
        monkeypatch.setattr(module, "MAX_PIXELS", 10_000)
    scenes.update()
    scenes.set_pixel_size(item(scenes, "pyramid.tif"), 1e-6)
    found = segmented(scenes, out=tmp_path / "out", format="tiff")
    assert found.problems == scenes.problems == []
    found.save_table(tmp_path / "table.csv", objects=True)
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    for name, width in (("oblong.tif", 1), ("pyramid.tif", 2)):
        [row] = (one for one in rows if (one["File"], one["Class"]) == (name, "1"))
        assert float(row["Area"]) == pytest.approx(area := 24 * 64 * 2 * width**2, rel=0.05)
        assert float(row["Diameter"]) == pytest.approx((4 * area / np.pi) ** 0.5, rel=0.03)
        with tifffile.TiffFile(tmp_path / "out" / name) as mask:
            assert mask.pages[0].resolution == pytest.approx((1 / width, 0.5 / width))


def test_a_whole_mask_is_noticed_and_its_zero_can_be_a_class(scenes, tmp_path, capsys):
    mask = np.zeros((64, 96), np.uint8)
    mask[8:28, 8:32], mask[36:56, 50:86] = 1, 2
    save(noisy(np.choose(mask, [60, 140, 220])), scenes.folder / "a.png")
    with pytest.raises(LookalikeError, match="looks like a whole mask"):
        segmented(scenes, mask)
    arguments = ["segment", scenes.folder, "--strokes", save(mask, tmp_path / "m/a.png").parent]
    assert cli.main([*map(str, arguments), "--zero-is-class"]) == 0
    assert "0:  8" in capsys.readouterr().out
    found = segmented(scenes, mask, zero_is_class=True)
    expected = {str(number): (mask == number).mean() for number in range(3)}
    assert found.images[0].shares == pytest.approx(expected, abs=0.01)
    assert segmented(scenes, mask, trust_strokes=True).classes == {1: "1", 2: "2"}


@pytest.mark.parametrize(
    "soften",
    [
        lambda paint: ndimage.gaussian_filter(paint, 0.8),
        lambda paint: ndimage.gaussian_filter(2 * paint, 2.5),
        lambda paint: ndimage.zoom(paint[::2, ::2], 2, order=1),
    ],
)
def test_strokes_with_a_soft_rim_are_refused(scenes, soften):
    with pytest.raises(LookalikeError, match="soft brush"):
        segmented(scenes, np.round(soften(PAINT.astype(float))))


def test_strokes_that_touch_or_lie_on_each_other_are_not_soft(scenes):
    paint = np.zeros_like(PAINT)
    paint[10:54, 18:24], paint[10:54, 24:30], paint[5:30, 60:66] = 1, 2, 2
    assert share(segmented(scenes, paint)) == pytest.approx(0.25, abs=0.01)


def test_last_weeks_stroke_files_are_refused_on_new_images(scenes, tmp_path):
    scenes.save_strokes("Set", {item(scenes, "a.png"): PAINT})
    scenes.strokes.export(scenes.strokes.named("Set"), tmp_path / "own", Progress())
    save(PAINT, tmp_path / "other/a.png")
    save(noisy(np.tile(np.where(np.arange(96) > 80, 180, 70), (64, 1)), 5), scenes.folder / "a.png")
    scenes.update()
    for folder in ("own", "other"):
        with pytest.raises(LookalikeError, match="painted on another picture"):
            lookalike.segment(scenes, tmp_path / folder)
        with pytest.raises(LookalikeError, match="painted on another picture"):
            scenes.save_strokes("New", tmp_path / folder)


@pytest.mark.parametrize("orientation", [3, 6])
def test_masks_lie_upright_or_as_their_files_do(scenes, tmp_path, orientation):
    stored = np.rot90(scene(2), {3: 2, 6: 1}[orientation])
    tifffile.imwrite(scenes.folder / "c.tif", stored, extratags=[(274, "H", 1, orientation, True)])
    found = segmented(scenes, out=tmp_path / "upright")
    assert "1 image with an Orientation tag lie upright" in found.orientation_note(False)
    assert ((skimage.io.imread(tmp_path / "upright/c.png") == 1) == (scene(2) > 125)).mean() > 0.98
    for format, name in (("png", "c.png"), ("tiff", "c.tif")):
        found.save_masks(tmp_path / format, format=format, as_stored=True)
        assert ((skimage.io.imread(tmp_path / format / name) == 1) == (stored > 125)).mean() > 0.98
        back = scenes.strokes.resolve(tmp_path / format, Progress()).strokes[found.fields[2]]
        assert (back.dense((64, 96)) == found.mask(found.images[2])).all()


def test_exported_strokes_follow_their_picture_through_a_mirror(scenes, tmp_path):
    blotches = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 60, (64, 96)), 2)
    save(picture := (scene(0) + blotches).astype(np.uint8), scenes.folder / "a.png")
    scenes.update()
    scenes.save_strokes("Set", {item(scenes, "a.png"): PAINT})
    scenes.strokes.export(scenes.strokes.named("Set"), tmp_path / "own", Progress())
    save(picture[:, ::-1], scenes.folder / "a.png")
    scenes.update()
    [found] = scenes.strokes.resolve(tmp_path / "own", Progress()).strokes.values()
    assert (found.dense((64, 96)) == PAINT[:, ::-1]).all()
