"""A collection's settings, and the kinds of file that the decoder's own tests leave out."""

import os
import shutil
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image

import lookalike
from lookalike import Collection, LookalikeError
from lookalike.items.sources import read_item
from lookalike.search.methods import available_methods
from tests.pictures import fingerprint, micrograph, save, texture


def pixels_of(collection, index=0):
    item = collection.items[index]
    return read_item(item).pixels


def test_the_margin_and_the_range_apply_to_files_and_to_queries_like_them(tmp_path):
    (folder := tmp_path / "f").mkdir()
    for kind in ("across", "down"):
        tifffile.imwrite(folder / f"{kind}.tif", micrograph(kind, 0))
    tifffile.imwrite(outside := tmp_path / "outside.tif", micrograph("down", 0))
    with Collection.open(folder, margin=(0, 0, 16, 0), intensity=(0, 255 * 16)) as collection:
        collection.update()
    with Collection.open(folder) as collection:
        expected = texture("down", 0)
        np.testing.assert_allclose(pixels_of(collection, 1), expected, atol=1e-3)
        np.testing.assert_allclose(collection.read(outside, 10**6), expected, atol=1e-3)
        assert collection.read(expected, 10**6).shape == (64, 64)
    with Collection.open(folder, intensity="auto") as collection:
        collection.update()
        np.testing.assert_allclose(pixels_of(collection, 1), expected, atol=1)
    with Collection.open(folder, intensity="stretch") as collection:
        assert collection.update() == 2
        assert np.ptp(pixels_of(collection)) == pytest.approx(255)
    with Collection.open(folder, margin=(40, 0, 40, 0)) as collection:
        collection.update()
        assert "too small (64x80 pixels) for the margin" in collection.problems[0].reason


def test_native_resolution_keeps_every_pixel(tmp_path):
    save(texture("down", 0, (500, 400)), tmp_path / "f/a.png")
    for native, shape in ((False, (354, 283)), (True, (500, 400))):
        with Collection.open(tmp_path / "f", native=native) as collection:
            assert collection.update() == 1
            assert pixels_of(collection).shape == shape


@pytest.mark.parametrize(
    "options",
    [{"margin": (1, 2)}, {"margin": (0, 0, -1, 0)}, {"intensity": (5, 5)}, {"intensity": "max"}],
)
def test_impossible_settings_are_refused_before_anything_is_stored(folder, options):
    with pytest.raises(LookalikeError, match=next(iter(options))):
        Collection.open(folder, **options)
    assert lookalike.collections() == []


def test_flat_and_tiny_images_score_finitely_under_every_method(folder):
    save(np.zeros((8, 8), np.uint8), folder / "black.png")
    save(np.full((30, 9, 3), (255, 0, 0), np.uint8), folder / "red.png")
    switches = [
        {"aspect": "texture"},
        {"aspect": "colour"},
        {"ignore_lighting": True, "scales": True},
    ]
    with Collection.open(folder) as collection:
        collection.update()
        for query in (folder / "black.png", folder / "red.png"):
            for options in [
                *({"method": name} for name in available_methods()),
                *switches,
                {"region": (0, 0, 8, 8)},
            ]:
                hits = collection.search(query, top=None, **options)
                assert np.isfinite([hit.score for hit in hits]).all()
            assert np.isfinite(collection.explain(query, hits[0]).on_hit).all()


@pytest.mark.parametrize(("size", "name"), [((790, 36_000), "a.png"), ((10_000, 10_000), "a.jpg")])
@pytest.mark.slow
def test_very_long_and_very_large_images_are_indexed_in_bounded_memory(collection, size, name):
    Image.linear_gradient("L").resize(size, Image.Resampling.NEAREST).save(
        collection.folder / name, compress_level=1
    )
    tracemalloc.start()
    try:
        assert collection.update() == 1
        assert tracemalloc.get_traced_memory()[1] < 3 * size[0] * size[1]
    finally:
        tracemalloc.stop()
    assert pixels_of(collection).size < 101_000


def test_an_animation_gives_its_first_frame(tmp_path):
    first, second = (Image.fromarray(texture(kind, 0)) for kind in ("down", "across"))
    (tmp_path / "f").mkdir()
    first.save(tmp_path / "f/a.gif", save_all=True, append_images=[second])
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        assert collection.items[0].picture.frames == 2
        assert (pixels_of(collection) == texture("down", 0)).all()


def test_a_folder_that_cannot_be_listed_is_reported_and_its_images_are_kept(
    collection, monkeypatch
):
    def scandir(path, real=os.scandir):
        if str(path).endswith("moss"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    collection.update()
    assert [problem.path for problem in collection.problems] == ["moss"]
    assert len(collection.items) == 24


@pytest.mark.slow
def test_every_public_sample_is_indexed_or_too_small(shared_data):
    pytest.importorskip("pillow_heif")
    with Collection.open(shared_data / "formats") as collection:
        collection.update()
        assert all("too small" in problem.reason for problem in collection.problems)
        files = [
            p for p in collection.folder.rglob("*.*") if p.suffix not in (".md", ".txt", ".csv")
        ]
        assert len(collection.items) + len(collection.problems) == len(files)


def test_a_moved_folder_is_known_by_its_files(collection, folder):
    collection.set_labels({collection.items[0]: "mine"})
    collection.close()
    with Collection.open(folder.rename(folder.with_name("moved"))) as moved:
        assert moved.update() == 0
        assert moved.items[0].label == "mine"
    assert [stored.folder for stored in lookalike.collections()] == [moved.folder]


def test_a_backup_starts_from_an_absent_originals_work_and_never_harms_it(collection, folder):
    collection.set_labels({collection.items[0]: "mine"})
    backup = shutil.copytree(folder, folder.with_name("backup"))
    (backup / "moss").rename(backup / "renamed")
    away = folder.rename(folder.with_name("away"))
    with Collection.open(backup) as copied:
        assert (copied.update(), copied.items[0].label) == (0, "mine")
        copied.set_labels({copied.items[0]: "other"})
    lookalike.forget(backup)
    with Collection.open(away.rename(folder)) as original:
        assert (original.update(), original.items[0].label) == (0, "mine")


def test_an_empty_mount_point_deletes_nothing(collection, folder):
    folder.rename(folder.with_name("away"))
    folder.mkdir()
    (folder / ".DS_Store").touch()
    with pytest.raises(LookalikeError, match="Connect its drive"):
        collection.update()
    with pytest.raises(LookalikeError, match="is away"):
        Collection.open(folder, tiles=(2, 2))
    with Collection.open(folder) as offline:
        assert len(offline.search(offline.items[0], top=None)) == 23


def test_relinking_checks_the_images_and_forgetting_leaves_them_alone(collection, folder, tmp_path):
    collection.close()
    save(texture("down", 90), tmp_path / "other/a.png")
    with pytest.raises(LookalikeError, match="does not hold the images"):
        lookalike.relink(folder, tmp_path / "other")
    (part := tmp_path / "part").mkdir()
    (folder / "moss").rename(part / "moss")
    lookalike.relink(folder, part)
    with Collection.open(part) as relinked:
        assert (relinked.update(), len(relinked.items)) == (0, 6)
    before = fingerprint(part)
    assert lookalike.collections()[0].disk_use > 24 * 4000
    lookalike.forget(part)
    assert (lookalike.collections(), fingerprint(part)) == ([], before)
    assert list((tmp_path / "home/collections").iterdir()) == []


def test_a_region_means_the_same_pixels_on_an_item_and_on_its_file(tmp_path):
    path = save(np.vstack([texture("down", seed) for seed in range(3)]), tmp_path / "f/a.png")
    (mask := np.zeros((192, 64), bool))[128:176, 16:] = True
    with Collection.open(path.parent, margin=(64, 0, 0, 8)) as collection:
        collection.update()
        items, expected = collection.items, texture("down", 2)[:48, 16:]
        for image in (items[0], path):
            for region in ((16, 128, 48, 48), mask):
                pixels, area = lookalike.Query(image, region=region).read(items)
                np.testing.assert_array_equal(area.cut(pixels)[0], expected)
        with pytest.raises(LookalikeError, match="lies in the margin"):
            collection.search(items[0], region=(0, 0, 64, 64))


def test_a_setting_that_skips_every_file_is_named_and_costs_no_model(collection):
    with Collection.open(collection.folder, margin=(200, 0, 0, 0)) as mistaken:
        mistaken.update()
        with pytest.raises(LookalikeError, match="for the margin"):
            mistaken.search(texture("down", 0))
    with Collection.open(collection.folder, margin=(0, 0, 0, 0)) as again:
        assert (again.update(), len(again.items), again.problems) == (0, 24, [])


def test_settings_that_another_program_applied_are_seen_and_kept(collection):
    with Collection.open(collection.folder) as other:
        other.apply(lookalike.SearchSettings(dimension=10))
        collection.update()
        assert collection.settings.dimension == 10
        collection.apply(lookalike.SearchSettings(dimension=20))
        assert other.undo_apply().dimension == 10


def test_a_folder_whose_files_were_renamed_too_is_relinked(collection, tmp_path):
    collection.set_labels({collection.items[0]: "mine", collection.items[1]: float("nan")})
    collection.close()
    moved = collection.folder.rename(tmp_path / "moved")
    for path in list(moved.glob("*/*.png")):
        path.rename(path.with_stem(f"new {path.stem}"))
    lookalike.relink(collection.folder, moved)
    with Collection.open(moved) as again:
        assert again.update() == 0
        assert [item.label for item in again.items[:3]] == ["mine", None, "across"]
