"""How a whole collection is read: one range, stacks, channels, data bars and pixel sizes."""

import json

import numpy as np
import pytest
import tifffile

from lookalike import Collection, LookalikeError, Query, cli, read_image
from lookalike.io.bars import find_bars
from lookalike.io.decode import decode
from lookalike.items.sources import read_item
from tests.pictures import item, label, save, save_sized, texture, with_bar, write_textures


def seen(collection, name):
    return read_item(item(collection, name)).pixels


def exposure(path, seed, gain):
    """A gain of 3 stays within 10 bits, and one of 6 passes them."""
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, samples := texture("down", seed).astype(np.uint16) * gain)
    return samples


@pytest.mark.parametrize("n_others", [0, 12])
def test_one_range_serves_later_files_and_queries(tmp_path, n_others):
    folder = tmp_path / "f"
    dim, bright = exposure(folder / "1a.tif", 0, 3), exposure(folder / "1b.tif", 1, 6)
    for number in range(n_others):  # so many that a first look misses the deep ones
        save(texture("across", number), folder / f"{number}.png")
    with Collection.open(folder) as collection:
        assert collection.update() == 2 + n_others
        for name, samples in (("1a.tif", dim), ("1b.tif", bright)):
            np.testing.assert_allclose(seen(collection, name), samples * (255 / 4095), atol=0.01)
        [(_, thumbnail)] = collection.thumbnails([item(collection, "1a.tif")])
        assert thumbnail.mean() == pytest.approx(dim.mean() * 255 / 4095, abs=1)
        assert "share one range, 0 to 4,095: 2" in collection.notes[0]
    assert read_image(folder / "1a.tif").mean() == pytest.approx(dim.mean() * 255 / 1023, abs=0.1)
    later, outside = exposure(folder / "c.tif", 2, 3), exposure(tmp_path / "q.tif", 3, 3)
    with Collection.open(folder, intensity="auto") as collection:
        assert collection.update() == 1
        np.testing.assert_allclose(seen(collection, "c.tif"), later * (255 / 4095), atol=0.01)
        query = collection.read_query(tmp_path / "q.tif")
        np.testing.assert_allclose(query, outside * (255 / 4095), atol=0.01)
    with Collection.open(folder, intensity=(0, 2000)) as collection:
        collection.update()
        np.testing.assert_allclose(seen(collection, "c.tif"), later * (255 / 2000), atol=0.01)


def test_the_range_follows_the_files_that_are_there(tmp_path):
    dim = exposure((folder := tmp_path / "f") / "dim.tif", 0, 3)
    with Collection.open(folder) as collection:
        collection.update()
        label(collection, {"dim.tif": "mine"})
        bright = exposure(folder / "bright.tif", 1, 15)
        exposure(folder / "dim.tif", 0, 2)  # an edit, which is known though the range changes
        collection.update()
        np.testing.assert_allclose(seen(collection, "bright.tif"), bright * (255 / 4095), atol=0.01)
        assert item(collection, "dim.tif").label == "mine"
        exposure(folder / "dim.tif", 0, 3)
        (folder / "bright.tif").unlink()
        collection.update()
        np.testing.assert_allclose(seen(collection, "dim.tif"), dim * (255 / 1023), atol=0.01)
        assert len(collection.feature_store.index.described("thumbnail/1")) == 1


def test_one_more_float_image_among_many_is_indexed_alone(tmp_path):
    (folder := tmp_path / "f").mkdir()
    with Collection.open(folder) as collection:
        for seeds in (range(70), [70]):
            for seed in seeds:
                samples = np.linspace(0, 1000 + seed, 256, dtype=np.float32).reshape(16, 16)
                tifffile.imwrite(folder / f"{seed}.tif", samples)
            assert collection.update() == len(seeds)
        assert 200 < seen(collection, "70.tif").max() < 255


@pytest.fixture
def mixed(tmp_path):
    """A time series, two channels, a cut-out and a plain grey picture."""
    folder = save(texture("down", 9), tmp_path / "f/plain.png").parent
    planes = np.array([texture("across", seed) for seed in range(3)])
    tifffile.imwrite(folder / "stack.tif", planes, imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite(folder / "dyes.tif", planes[1:], imagej=True, metadata={"axes": "CYX"})
    alpha = np.repeat([[0, 255]], 32, axis=1).repeat(64, axis=0).astype(np.uint8)
    save(np.dstack([texture("down", 8), alpha]), folder / "cut.png")
    with Collection.open(folder) as collection:
        assert collection.update() == 4
    return folder, planes


def test_a_choice_indexes_again_only_the_files_that_it_bears_on(mixed):
    folder, planes = mixed
    for choice, name, expected in (
        ({"plane": "max"}, "stack.tif", planes.max(axis=0)),
        ({"alpha": "ignore"}, "cut.png", texture("down", 8)),
    ):
        with Collection.open(folder, **choice) as collection:
            assert collection.update() == 1
            np.testing.assert_array_equal(seen(collection, name), expected)
            np.testing.assert_array_equal(collection.read_query(folder / name), expected)
            assert collection.search(expected)[0].item.id == name
    with Collection.open(folder, channel=2) as collection:
        collection.update()
        np.testing.assert_array_equal(seen(collection, "dyes.tif"), planes[2])
        assert "alone, of 2 channels" in item(collection, "dyes.tif").how_read[0]
    with Collection.open(folder, plane="auto", alpha="auto", channel="all") as collection:
        assert (collection.update(), len(collection.items)) == (0, 4)
        assert item(collection, "plain.png").how_read == ()


def test_every_page_can_be_an_item_with_its_own_label(mixed, tmp_path):
    folder, planes = mixed
    with Collection.open(folder, plane="each") as collection:
        assert collection.update() == 3
        assert [one.id for one in collection.items][2:4] == ["plain.png", "stack.tif#page1"]
        assert collection.search(planes[2], method="mrsar")[0].item.id == "stack.tif#page3"
        assert item(collection, "stack.tif#page3").path.name == "stack.tif"
        change = label(collection, {"stack.tif#page2": "mine"})
        assert change.edits[0].id == "stack.tif#page2"
        (table := tmp_path / "labels.csv").write_text("file,label\nstack.tif#page3,last\n")
        collection.load_labels(table)
    with Collection.open(folder, tiles=(1, 2)) as collection:
        collection.update()
        np.testing.assert_array_equal(seen(collection, "stack.tif#page2,0,1"), planes[1][:, 32:])
    with Collection.open(folder, tiles=(1, 1)) as collection:
        assert [one.label for one in collection.items[3:]] == ["stack", "mine", "last"]


@pytest.mark.parametrize(
    "choice",
    [{"plane": "top"}, {"channel": 0}, {"channel": "red"}, {"alpha": "no"}, {"pixel_size": "5"}],
)
def test_an_impossible_choice_is_refused(folder, choice):
    with pytest.raises(LookalikeError, match=f"(?i){next(iter(choice))[:5]}"):
        Collection.open(folder, **choice)


def test_a_stated_bar_is_cropped_unless_the_user_gives_a_margin(tmp_path):
    (folder := tmp_path / "f").mkdir()
    picture = texture("down", 0, (96, 128))
    header = "[Image]\r\nResolutionX=128\r\nResolutionY=96\r\n[Scan]\r\nPixelWidth=2.5e-009\r\n"
    header += "[PrivateFei]\r\nDatabarHeight=20\r\n"
    path = folder / "a.tif"
    tifffile.imwrite(path, with_bar(picture, 20), extratags=[(34682, "s", 0, header, True)])
    with Collection.open(folder) as collection:
        collection.update()
        [own] = collection.items
        for image in (own, path):
            np.testing.assert_array_equal(collection.read_query(image), picture)
            pixels, area = Query(image, region=(8, 60, 32, 32)).read([own])
            np.testing.assert_array_equal(area.cut(pixels)[0], picture[60:92, 8:40])
        assert (own.pixel_size, collection.proposed_margin) == (2.5e-9, None)
        assert "Its data bar, 20 rows, is cropped" in own.how_read
    assert read_image(path).shape == (116, 128)
    with Collection.open(folder, margin=(0, 0, 4, 0)) as collection:
        collection.update()
        assert seen(collection, "a.tif").shape == (112, 128)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("ground", [0, 90, 255])
def test_a_lettered_band_is_a_bar_and_a_plain_one_is_not(tmp_path, suffix, ground):
    def bars(pixels):
        return find_bars(decode(save(pixels, tmp_path / f"a.{suffix}", quality=90)))

    picture = texture("across", 0, (200, 256))
    assert bars(with_bar(picture, 30, ground)) == pytest.approx((0, 30), abs=1)
    assert bars(with_bar(picture, 30, ground)[::-1]) == pytest.approx((30, 0), abs=1)
    assert bars(with_bar(picture, 30, ground, text="")) == bars(picture) == (0, 0)


def test_a_margin_is_proposed_for_bars_that_no_file_states(tmp_path):
    for seed, (rows, ground) in enumerate([(20, 0), (28, 255), (20, 0)]):
        save(with_bar(texture("down", seed, (128, 192)), rows, ground), tmp_path / f"f/{seed}.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        assert collection.proposed_margin == (0, 0, 28, 0)
        assert "The margin 0,0,28,0 would crop it" in collection.notes[0]
    with Collection.open(tmp_path / "f", margin=(0, 0, 28, 0)) as collection:
        collection.update()
        assert (collection.proposed_margin, collection.notes) == (None, [])


def test_a_typed_size_outranks_the_files_and_that_the_collections(tmp_path, capsys):
    folder = save_sized(texture("down", 0), tmp_path / "f/a.tif", 2e-6).parent
    save(texture("down", 1), folder / "b.png", dpi=(300, 300))

    def sizes():
        assert cli.main(["items", str(folder), "--json"]) == 0
        return [one["pixel_size"] for one in json.loads(capsys.readouterr().out)["items"]]

    assert sizes() == [pytest.approx(2e-6), None]
    with Collection.open(folder, pixel_size="0,5 µm") as collection:
        assert collection.update() == 0
        change = collection.set_pixel_size(collection.items[0], "200 nm = 50 px")
        assert change.summary == "a.tif: pixel size from not set to 4 nm"
        (folder / "a.tif").rename(folder / "a2.tif")
        assert sizes() == [4e-9, 5e-7]
        collection.undo()
    Collection.open(folder, pixel_size="none").close()
    assert sizes() == [pytest.approx(2e-6), None]


def test_a_late_choice_of_range_drops_no_other_file(tmp_path):
    """The one deep file is not among those that are probed, so it is read twice."""
    folder = write_textures(tmp_path / "mixed", kinds=["across"])
    save_sized(texture("down", 1), folder / "sized.tif", 1e-6)
    save_sized(texture("down", 2).astype(np.uint16) * 4, folder / "z-deep.tif", 1e-6)
    with Collection.open(folder) as collection:
        collection.update()
        assert len(collection.items) == 8
        assert collection.update() == 0
