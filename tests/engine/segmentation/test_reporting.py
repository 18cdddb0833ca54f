"""What a laboratory's report needs: true sizes, known errors, and a segmenter to keep."""

import csv
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from safetensors.numpy import load_file, save_file
from scipy import ndimage
from scipy.stats import binomtest

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.io.label_images import read_provenance
from lookalike.segmentation import ANSWERS, PREVIOUS, MaskSource, Trainer, stored_segmentation
from lookalike.segmentation.exposure import ClassLevels, Exposure
from lookalike.segmentation.point_count import corrected_shares
from lookalike.segmentation.refining import refined, smoothed_within_levels
from tests.pictures import save, save_sized, texture

QUICK = {
    "experts": {"edges": 1, "brightness": 0.5},
    "scale": 1,
    "normalised": False,
    "smoothing": 0,
}


def discs(centres, radius, shape=(96, 128)):
    y, x = np.indices(shape)
    return np.any([np.hypot(y - row, x - column) <= radius for row, column in centres], axis=0)


def shaded(region, ground=70, stuff=180, seed=0):
    noise = np.random.default_rng(seed).normal(0, 7, region.shape)
    return (np.where(region, stuff, ground) + noise).clip(0, 255).astype(np.uint8)


TWO = discs([(26, 30), (68, 92)], 16)
PAINT = np.zeros(TWO.shape, np.uint8)
PAINT[46:50, 4:124], PAINT[84:88, 4:60], PAINT[24:28, 20:40], PAINT[66:70, 82:102] = 1, 1, 2, 2


def opened(folder, pictures, write=save):
    for name, pixels in pictures.items():
        write(pixels, folder / name)
    (collection := Collection.open(folder)).update()
    return collection


def rows(found, path, **options):
    found.save_table(path, **options)
    table = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return [row for row in table if row["Class"] == "2"]


@pytest.fixture
def pair(tmp_path):
    pictures = {"a.png": shaded(TWO), "b.png": shaded(TWO[::-1], seed=1)}
    with opened(tmp_path / "pair", pictures) as collection:
        collection.save_strokes("Set", {collection.items[0]: PAINT})
        yield collection


@pytest.mark.parametrize("width", [1, 2])
def test_cracks_have_their_true_area(tmp_path, width):
    y, x = np.indices((100, 360))
    cracks, paint = (x - y // 12) % 60 < width, np.zeros((100, 360), np.uint8)
    paint[5:12] = paint[70:77] = 1
    paint[ndimage.binary_dilation(cracks, iterations=4)] = 0
    paint[20:60][cracks[20:60]] = 2
    with opened(tmp_path / "cracks", {"a.png": shaded(cracks, 170, 60)}) as collection:
        found = lookalike.segment(collection, {collection.items[0]: paint})
    assert found.shares["2"] == pytest.approx(cracks.mean(), rel=0.1)


def test_a_crowded_field_is_measured_among_exposures_that_differ(tmp_path):
    pictures = {f"{n}.png": shaded(TWO, 40 + 50 * n, 100 + 50 * n, n) for n in range(3)}
    pictures["new.png"] = shaded(crowded := ~discs([(48, 64)], 28), 90, 150, 9)
    with opened(tmp_path / "fields", pictures) as collection:
        strokes = dict.fromkeys(collection.items[:3], PAINT)
        found = lookalike.segment(collection, strokes)
    assert found.images[3].shares["2"] == pytest.approx(crowded.mean(), abs=0.03)


@pytest.mark.parametrize("share", [0, 0.03, 0.15, 0.6, 0.97])
def test_the_exposure_found_does_not_depend_on_the_classes_shares(share):
    rng, classes = np.random.default_rng(0), np.arange(4000) % 2
    known = ClassLevels.of(rng.normal(55 * classes, 6), classes, 1)
    is_stuff = rng.random(20_000) < share
    levels = rng.normal(np.where(is_stuff, 175, 120), 6)
    found: Exposure = known.exposure(levels)
    assert (((levels - found.centre) * found.gain > 27) == is_stuff).mean() > 0.99


@pytest.mark.slow
def test_the_network_does_not_learn_where_a_class_lay(vision, tmp_path):
    def banded(top, seed):
        noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0, 60, (400, 400)), 2)
        noise[top : top + 80] *= 1.6
        return (128 + noise).astype(np.uint8)

    paint = np.zeros((400, 400), np.uint8)
    paint[[40, 110, 290, 360], 20:380], paint[[185, 215], 20:380] = 1, 2
    with opened(
        tmp_path / "bands", {"a.png": banded(160, 0), "b.png": banded(20, 1)}
    ) as collection:
        options = {"scale": 1, "smoothing": 8}
        found = lookalike.segment(
            collection, {collection.items[0]: paint}, rule="learned", options=options
        )
        moved = found.mask(found.images[1]) == 2
    assert (moved[30:90].mean() > 0.8, moved[160:240].mean() < 0.1) == (True, True)


def test_the_options_of_the_last_stroke_stay_unless_others_clearly_win(pair, monkeypatch):
    def losses(painted, ensembles, start, locks, progress):
        return {1: 0.5, 2: 0.49, 4: 0.7}[start.scale], start

    monkeypatch.setattr("lookalike.segmentation.training.scales_for", lambda side: [1, 2, 4])
    monkeypatch.setattr("lookalike.segmentation.training.cross_validate", losses)
    sets = (replace(pair.strokes.named("Set"), options={PREVIOUS: [n, False]}) for n in (1, 2, 4))
    assert [Trainer().choose(one, Progress()).scale for one in sets] == [1, 2, 2]


def test_fat_particles_are_refined_to_their_true_size():
    centres = [(y, x) for y in range(12, 90, 24) for x in range(12, 120, 24)]
    true, fat = discs(centres, 4), discs(centres, 6)
    grey = ndimage.gaussian_filter(shaded(true).astype(np.float32), 1)
    odds = ndimage.gaussian_filter(0.01 + 0.98 * fat.astype(np.float32), 1)
    found = refined(np.array([1 - odds, odds]), grey).argmax(axis=0)
    assert (ndimage.label(found)[1], found.sum()) == (20, pytest.approx(true.sum(), rel=0.1))


def test_smoothing_removes_a_false_patch_and_keeps_a_corner():
    square = np.zeros((96, 128), bool)
    square[:48, :64] = True
    odds = (square | discs([(76, 100)], 8)).astype(np.float32)
    found = smoothed_within_levels(np.array([1 - odds, odds]), np.float32(shaded(square)), 16)
    assert (found.argmax(axis=0) != square).sum() <= 4


def test_masks_overlays_and_strokes_record_how_they_were_made(pair, tmp_path):
    def record(name):
        if name.endswith(".tif"):
            with tifffile.TiffFile(tmp_path / name) as file:
                return json.loads(file.imagej_metadata["Info"])
        with Image.open(tmp_path / name) as image:
            return json.loads(image.info["Lookalike"])

    found = lookalike.segment(pair, "Set", options=QUICK, min_area=3, out=tmp_path / "grey")
    found.save_masks(tmp_path / "fiji", format="tiff")
    for _ in range(2):  # a record does not stop an overlay from being replaced
        found.save_overlays(tmp_path / "overlays")
    found.save_segmenter(tmp_path / "kept.segmenter")
    lookalike.segment(pair, segmenter=tmp_path / "kept.segmenter", out=tmp_path / "saved")
    pair.strokes.export(pair.strokes.named("Set"), tmp_path / "strokes", Progress())
    assert record("grey/a.png") == record("fiji/a.tif") == record("overlays/a.overlay.png")
    assert all(word in record("grey/a.png")["call"] for word in ("Set", "smoothing", "min_area=3"))
    assert re.search("segmenter=.kept.segmenter", record("saved/a.png")["call"])
    assert record("strokes/a.png")["version"] == lookalike.__version__


def test_options_can_be_seen_set_and_locked(pair):
    chosen = lookalike.segment(pair, "Set", options={"scale": 1})
    assert (chosen.options["scale"], "edges" in chosen.options["experts"]) == (1, True)
    assert "%" not in chosen.summary
    again = lookalike.segment(pair, "Set", options=json.loads(json.dumps(chosen.options)))
    assert (again.options, again.shares) == (chosen.options, chosen.shares)
    for options, message in (
        ({"scale": 0}, "scale must be"),
        ({"colour": 1}, "no option 'colour'"),
        ({"experts": ["hunch"]}, "no expert 'hunch'"),
    ):
        with pytest.raises(LookalikeError, match=message):
            lookalike.segment(pair, "Set", options=options)


@pytest.mark.parametrize("true", [[0.7, 0.27, 0.03], [0.6, 0.3, 0.1]])
def test_intervals_hold_the_true_share_and_beat_counting_alone(true):
    confusion = np.array([[0.95, 0.03, 0.02], [0.06, 0.94, 0], [0.15, 0, 0.85]])  # by true class
    joint, rng = np.array(true)[:, None] * confusion, np.random.default_rng(0)
    shares, held, widths = dict(zip("abc", joint.sum(axis=0), strict=True)), [], []
    for _ in range(60):
        cells = rng.choice(9, 100, p=joint.ravel())
        found = corrected_shares(shares, [("abc"[n % 3], "abc"[n // 3]) for n in cells])
        _, low, high = np.transpose(list(found.values()))
        held.append((low <= true) & (true <= high))
        widths.append(high - low)
    alone = [np.ptp(binomtest(round(100 * p), 100).proportion_ci(method="wilson")) for p in true]
    assert (np.mean(held, axis=0) >= 0.9).all()
    assert (np.mean(widths, axis=0) < alone).all()


def test_a_point_count_corrects_a_bias_and_never_trains(pair, capsys, tmp_path):
    found = lookalike.segment(pair, "Set", options=QUICK)
    points = found.points(400)
    assert points[:100] == found.points() != found.points(seed=1)
    assert Counter(point.id for point in points)["a.png"] == pytest.approx(200, abs=30)
    answers = {point: "2" if point.column < 64 else "1" for point in points}  # a half, in truth
    share, low, high = found.corrected([(point, answers[point]) for point in points])["2"]
    assert found.shares["2"] < 0.2 < low < 0.5 < high < 0.6
    stored = {point.key: int(name) for point, name in answers.items()}
    pair.strokes.change(pair.strokes.named("Set"), options={ANSWERS: stored, "locks": QUICK})
    assert cli.main(["segment", str(pair.folder), "--strokes", "Set", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["estimates"]["2"]["share"] == share
    assert [one["shares"] for one in result["images"]] == [one.shares for one in found.images]
    lookalike.segment(pair, "Set").save_report(tmp_path / "report.html")
    assert f"{share:.1%} ({low:.1%} to" in (tmp_path / "report.html").read_text("utf-8")


def test_true_masks_give_the_errors_of_shares_counts_and_sizes(pair, tmp_path, capsys):
    truth = discs([(69, 30), (27, 92), (70, 100)], 12)
    save(truth + np.uint8(1), tmp_path / "truth/b.png")
    arguments = [pair.folder, "--strokes", "Set", "--truth", tmp_path / "truth", "--json"]
    assert cli.main(["segment", *map(str, arguments), "--options", json.dumps(QUICK)]) == 0
    score, ours = json.loads(capsys.readouterr().out)["truth"]["2"], TWO[::-1]
    assert score["iou"] == pytest.approx((ours & truth).sum() / (ours | truth).sum(), abs=0.01)
    assert score["share"] == pytest.approx([ours.mean(), truth.mean()], abs=0.002)
    assert (score["n_objects"], score["median_diameter"]) == (
        [2, 3],
        pytest.approx([32, 24], abs=0.5),
    )


@pytest.mark.parametrize("rule", ["best", "mpe"])
def test_a_saved_segmenter_gives_the_same_masks_in_another_folder(tmp_path, rule):
    def deep(pixels, path):
        path.parent.mkdir(exist_ok=True)
        tifffile.imwrite(path, pixels.astype(np.uint16) * 40)

    first = {"a.tif": shaded(TWO), "b.tif": shaded(TWO[::-1], seed=1)}
    with opened(tmp_path / "first", first, deep) as collection:
        collection.save_strokes("Set", {collection.items[0]: PAINT}, classes={2: "γ′"})
        found = lookalike.segment(collection, "Set", rule=rule, options={"scale": 1}, min_area=3)
        found.save_segmenter(saved := tmp_path / "alloy.segmenter")
        mask = found.mask(found.images[1])
    later = {"c.tif": first["b.tif"], "d.tif": texture("across", 0, (96, 128)) * np.uint16(3)}
    with opened(tmp_path / "later", later, deep) as collection:
        again = lookalike.segment(collection, segmenter=saved, out=tmp_path / "out")
        assert (again.mask(again.images[0]) == mask).all()
        assert (again.classes, again.source.objects.min_area) == ({1: "1", 2: "γ′"}, 3)
        assert [one.unfamiliar for one in again.images] == [False, True]
        assert read_provenance(tmp_path / "out/d.png").unfamiliar
        again.save_table(tmp_path / "table.csv")
        again.save_report(tmp_path / "report.html")
    assert (tmp_path / "table.csv").read_text("utf-8").count(",yes") == 2
    assert "may be far off: d.tif" in (tmp_path / "report.html").read_text("utf-8")


def test_a_segmenter_keeps_its_physical_scale(tmp_path, capsys):
    def striped(zoom):
        x = np.arange(128 * zoom) / zoom
        row = 128 + 80 * np.sin(2 * np.pi * x / np.where(x < 48, 4, 8))
        return np.tile(row, (64 * zoom, 1)).astype(np.uint8)

    paint = np.zeros((64, 128), np.uint8)
    paint[20:44, 8:32], paint[20:44, 80:112] = 1, 2
    for zoom in (1, 2):
        save_sized(striped(zoom), tmp_path / f"{zoom}/a.tif", 2e-6 / zoom)
    saved, strokes = tmp_path / "stripes.segmenter", save(paint, tmp_path / "strokes/a.png").parent
    for arguments in (
        [
            tmp_path / "1",
            "--strokes",
            strokes,
            "--trust-strokes",
            "--rule",
            "texture",
            "--save-segmenter",
            saved,
        ],
        [tmp_path / "2", "--segmenter", saved],
    ):
        assert cli.main(["segment", *map(str, arguments), "--json"]) == 0
        [image] = json.loads(capsys.readouterr().out)["images"]
        assert image["shares"]["1"] == pytest.approx(48 / 128, abs=0.05)


def test_a_file_that_is_no_segmenter_is_neither_used_nor_replaced(pair, tmp_path):
    (found := lookalike.segment(pair, "Set", options=QUICK)).save_segmenter(saved := tmp_path / "s")
    found.save_segmenter(saved)
    (tmp_path / "cut").write_bytes(saved.read_bytes()[:-99])
    later = load_file(saved) | {"facts": np.frombuffer(b'{"format": 2}', np.uint8)}
    save_file(later, tmp_path / "later")
    for name, message in (("cut", "damaged"), ("later", "later release"), ("none", "Cannot read")):
        with pytest.raises(LookalikeError, match=message):
            lookalike.segment(pair, segmenter=tmp_path / name)
    with pytest.raises(LookalikeError, match="would be lost"):
        found.save_segmenter(pair.items[0].path)
    with pytest.raises(LookalikeError, match="either strokes"):
        lookalike.segment(pair, "Set", segmenter=saved)


def test_tables_size_whole_objects_and_split_fill_and_drop_as_asked(pair, tmp_path):
    cut, touching = [(0, 20), (0, 110), (95, 0), (95, 127)], [(50, 40), (50, 61)]
    region = discs([*cut, *touching], 12) & ~discs([(50, 36)], 3) | discs([(80, 90)], 3)
    save(shaded(region), pair.folder / "b.png")
    pair.update()
    plain = lookalike.segment(pair, "Set", options=QUICK)
    tidy = lookalike.segment(pair, "Set", options=QUICK, split=True, fill_holes=True, min_area=60)
    assert (plain.images[1].counts["2"], tidy.images[1].counts["2"]) == (6, 6)
    assert plain.shares == tidy.shares
    row = rows(tidy, tmp_path / "classes.csv")[1]
    assert float(row["Median diameter"]) == pytest.approx(24, abs=1)
    whole = [
        r for r in rows(tidy, tmp_path / "o.csv", objects=True)[2:] if r["Cut by the edge"] == "no"
    ]
    places = [(float(r["Y"]), float(r["X"])) for r in whole]
    assert np.array(sorted(places, key=sum)) == pytest.approx(np.array(touching), abs=1)
    tidy.save_overlays(tmp_path / "overlays")
    assert (
        np.asarray(Image.open(tmp_path / "overlays/b.overlay.png"))[50, 48:54].min(axis=1).max()
        == 255
    )


@pytest.mark.slow
def test_results_outlast_the_model_but_its_segmenter_needs_it(vision, pair, tmp_path, monkeypatch):
    found = lookalike.segment(pair, "Set", rule="learned", options={"scale": 1})
    found.save_segmenter(tmp_path / "s")
    monkeypatch.delenv("LOOKALIKE_MODELS")
    stored = stored_segmentation(pair, MaskSource.of_strokes(pair.strokes.named("Set")))
    assert (stored.is_stale, stored.shares) == (True, found.shares)
    with pytest.raises(LookalikeError, match="not installed"):
        lookalike.segment(pair, segmenter=tmp_path / "s")
