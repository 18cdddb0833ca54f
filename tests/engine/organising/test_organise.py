"""Kinds, the check, unknowns, the map and reports, on whole collections."""

import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
import skimage.data

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.images.colour import with_channels
from lookalike.images.pixels import rescale
from lookalike.jobs import final
from lookalike.organising.item_graph import ItemGraph
from lookalike.organising.maps import mapping
from tests.pictures import KINDS, fingerprint, item, label, save, texture, write_textures


@pytest.fixture
def ask(capsys):
    def run(*arguments):
        assert cli.main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def opened(folder, **options):
    collection = Collection.open(folder, **options)
    collection.update()
    return collection


def test_kinds_hold_every_item_once(ask, folder):
    shutil.copy(folder / "moss/moss0.png", folder / "moss/twin.png")
    for count in ([], ["--count", 4]):
        found = [kind["ids"] for kind in ask("kinds", folder, *count)["kinds"]]
        assert sorted({name.split("/")[0] for name in ids}.pop() for ids in found) == sorted(KINDS)
        assert (list(map(len, found)), len(set(found[0]))) == ([7, 6, 6, 6], 7)
    assert len(ask("kinds", folder, "--count", 24)["kinds"]) == 24
    with opened(folder) as collection, pytest.raises(LookalikeError, match="24"):
        lookalike.kinds(collection, 25)


def slopes_and_colour(pixels):
    rgb = with_channels(pixels.astype(float), 3)
    slopes = [np.abs(np.diff(rgb, axis=axis)).mean() for axis in (0, 1)]
    return np.array([*np.multiply(slopes, 8), *rgb.mean(axis=(0, 1))])


@pytest.mark.slow
def test_every_method_organises_and_a_plug_ins_scale_changes_nothing(folder):
    for scale in (2.0**-30, 1, 2.0**30):
        lookalike.register_features(f"times {scale}", lambda p, s=scale: s * slopes_and_colour(p))
    lookalike.register_features("angle", slopes_and_colour, metric="cosine")
    (folder / "rust/rust1.png").rename(folder / "moss/rust1.png")
    shutil.copy(folder / "down/down0.png", folder / "down/down00.png")
    usable = [r for r in lookalike.list_representations() if "organise" in r.uses and not r.problem]
    found = {}
    with opened(folder) as collection:
        for name in ["best", *(one.name for one in usable)]:
            groups = lookalike.kinds(collection, 4, method=name)
            assert sorted(i for kind in groups for i in kind.ids) == sorted(collection.listing.ids)
            result = lookalike.check(collection, method=name)
            assert [len(one.items) for one in result.duplicates] == [2]
            found[name] = [k.ids for k in groups], [s.item.id for s in result.suspect_labels]
        with pytest.raises(LookalikeError, match="pca"):
            lookalike.kinds(collection, method="pca")
    assert found[f"times {2.0**-30}"] == found["times 1"] == found[f"times {2.0**30}"]
    for name in ("best", "mpe", "spectral", "times 1", "angle"):
        groups, suspects = found[name]
        assert [len({i.split("/")[1][:4] for i in ids}) for ids in groups] == [1] * 4, name
        assert suspects == ["moss/rust1.png"], name


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_collections(tmp_path, count):
    for seed, kind in zip(range(count), KINDS, strict=False):
        save(texture(kind, seed), tmp_path / f"f/{kind}/{seed}.png")
    with opened(tmp_path / "f") as collection:
        assert sum(len(kind.items) for kind in lookalike.kinds(collection)) == count
        assert lookalike.check(collection).duplicates == []
        places = final(mapping(collection, ItemGraph.of(collection, Progress()), Progress()))
        assert np.isfinite(places).sum() == 2 * count
        if count > 1:
            [found] = lookalike.suggest_labels(
                collection, texture("across", 9), method="neighbours"
            )
            assert found.label == "across"


@pytest.fixture
def faulty(tmp_path):
    folder = write_textures(tmp_path / "faulty", each=12)
    cat = rescale(skimage.data.chelsea(), 0.4)
    save(cat, folder / "cat.png")
    save(cat[10:, 20:][:, ::-1].copy(), folder / "a crop.jpg", quality=60)
    shutil.copy(folder / "rust/rust1.png", folder / "moss/twin.png")
    save(texture("across", 40), folder / "down/wrong.png")
    save(skimage.data.checkerboard(), folder / "down/board.png")
    return folder


def test_the_check_finds_each_fault_and_touches_no_file(ask, faulty, tmp_path):
    before = fingerprint(faulty)
    found = ask("check", faulty, "--report", tmp_path / "out.html")
    assert found["duplicates"] == [["moss/twin.png", "rust/rust1.png"], ["cat.png", "a crop.jpg"]]
    suspects = {one["id"]: (one["label"], one["suggested"]) for one in found["suspect_labels"]}
    assert suspects.pop("down/wrong.png") == ("down", "across")
    assert suspects.pop("moss/twin.png") == ("moss", "rust")
    assert set(suspects) <= {"down/board.png"}
    assert found["outliers"][0]["id"] == "down/board.png"
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "2 copies with different labels" in page
    assert "cropped, mirrored" in page
    assert fingerprint(faulty) == before


def test_a_rare_label_is_suspect_only_where_it_lies_among_another(tmp_path):
    folder = write_textures(tmp_path / "f", each=10, kinds=["across", "down", "moss"])
    save(rescale(skimage.data.chelsea(), 0.25), folder / "cat/only.png")
    save(rescale(skimage.data.coffee(), 0.2), folder / "things/cup.png")
    save(rescale(skimage.data.rocket(), 0.2), folder / "things/rocket.png")
    save(texture("moss", 40), folder / "things/misfiled.png")
    save(texture("across", 40), folder / "down/misfiled.png")
    with opened(folder) as collection:
        found = {one.item.id: one.suggested for one in lookalike.check(collection).suspect_labels}
    assert found == {"things/misfiled.png": "moss", "down/misfiled.png": "across"}


def test_where_all_labels_are_small_a_wrong_one_is_still_suspect(tmp_path):
    folder = write_textures(tmp_path / "f", each=4)
    (folder / "rust/rust1.png").rename(folder / "moss/rust1.png")
    with opened(folder) as collection:
        [found] = lookalike.check(collection).suspect_labels
    assert (found.item.id, found.suggested) == ("moss/rust1.png", "rust")


def test_dismissals_and_exclusions_last_follow_renames_and_are_undone(ask, faulty):
    with opened(faulty) as collection:
        found = lookalike.check(collection)
        collection.dismiss(found.duplicates[1])
        collection.dismiss(next(s for s in found.suspect_labels if s.item.id == "down/wrong.png"))
        collection.exclude(item(collection, "moss/twin.png"))
        with pytest.raises(LookalikeError, match="empty"):
            collection.exclude(collection.items)
    (faulty / "cat.png").rename(faulty / "renamed.png")
    with opened(faulty) as collection:
        found = lookalike.check(collection)
        assert found.duplicates == []
        assert "down/wrong.png" not in [one.item.id for one in found.suspect_labels]
        hits = collection.search(item(collection, "rust/rust1.png"), top=None)
        assert "moss/twin.png" not in [hit.item.id for hit in hits]
        label(collection, {"down/wrong.png": "rust"})  # what was dismissed was another label
        assert lookalike.check(collection).suspect_labels[0].item.id == "down/wrong.png"
        for _ in range(4):
            collection.undo()
        assert (len(lookalike.check(collection).duplicates), collection.excluded) == (2, [])
    assert ask("exclude", faulty, "a crop.jpg") == {"excluded": ["a crop.jpg"]}
    assert ask("index", faulty)["items"] == 52
    assert ask("exclude", faulty, "a crop.jpg", "--back") == {"excluded": []}


@pytest.mark.parametrize("method", ["neighbours", "best"])
def test_an_unseen_kind_is_unknown_and_never_accepted(ask, tmp_path, method):
    folder = write_textures(tmp_path / "f", each=8, kinds=["across", "down", "moss"])
    for seed, kind in enumerate(["rust"] * 6 + ["moss", "down"]):
        save(texture(kind, 50 + seed), folder / f"{kind}{seed}.png")
    found = ask("suggest", folder, "--method", method, "--accept", 0)
    assert {s["id"][:4]: s["unknown"] for s in found["suggestions"]} == {
        "down": False,
        "moss": False,
        "rust": True,
    }
    assert max(s["confidence"] for s in found["suggestions"] if s["unknown"]) < 0.5
    assert found["accepted"] == 2


def test_one_example_of_each_is_enough_to_tell_an_unseen_kind(folder):
    with opened(folder, folder_labels=False) as collection:
        assert {one.label for one in collection.items} == {None}
        label(collection, {"down/down0.png": "d", "moss/moss0.png": "m"})
        found = lookalike.suggest_labels(collection, method="neighbours")
    said = {(s.name.split("/")[0], None if s.unknown else s.label) for s in found}
    assert said == {("across", None), ("down", "d"), ("moss", "m"), ("rust", None)}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_folder_of_arrivals_is_named_and_reported_as_plain_text(ask, folder, tmp_path):
    with opened(folder) as collection:
        collection.set_labels({i: "<script>&" for i in collection.items if i.label == "moss"})
    arrivals = save(texture("moss", 60), tmp_path / "new/a & b.png").parent
    save(skimage.data.checkerboard(), arrivals / "deep/z.png")
    (arrivals / "broken.png").write_bytes(b"no")
    found = ask("suggest", folder, arrivals, "--report", tmp_path / "out.html")
    assert [s["unknown"] for s in found["suggestions"]] == [True, False]
    assert found["suggestions"][1]["label"] == "<script>&"
    assert [one["path"] for one in found["problems"]] == [str(arrivals / "broken.png")]
    page = Page((tmp_path / "out.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert all(words in page.text for words in ("<script>&", "a & b.png", "broken.png"))
    assert [source[:15] for source in page.sources] == ["data:image/jpeg"] * 2


def test_a_stored_map_stays_as_pictures_come_and_go(folder):
    def places(collection):
        linked = ItemGraph.of(collection, Progress())
        found = final(mapping(collection, linked, Progress()))
        return {items[0].id: tuple(at) for items, at in zip(linked.by_row, found, strict=True)}

    with opened(folder) as collection:
        before = places(collection)
    (folder / "rust/rust0.png").unlink()
    save(texture("moss", 70), folder / "new.png")
    with opened(folder) as collection:
        after = places(collection)
        new = after.pop("new.png")
        assert after.items() < before.items()
        assert min(after, key=lambda name: np.hypot(*np.subtract(after[name], new)))[:4] == "moss"
        (collection.user.folder / "map.npz").write_bytes(b"damaged")
        assert len(places(collection)) == 24


def test_origins_follow_the_history_and_are_exported(collection, ask, tmp_path):
    a, b, c, *_ = collection.items
    collection.set_labels({a: "typed", b: None})
    collection.accept_labels({collection.find(b): "accepted"})
    collection.set_labels({b: "retyped"})
    collection.undo()
    (table := tmp_path / "labels.csv").write_text(f"file,label\n{c.id},loaded\n")
    collection.load_labels(table)
    assert list(collection.label_origins().values())[:4] == ["typed", "accepted", "file", "folder"]
    ask("items", collection.folder, "--out", table)
    assert table.read_text("utf-8-sig").splitlines()[2] == f"{b.id},accepted,,accepted"


def test_copying_by_label_stays_inside_its_folder(collection, ask, tmp_path):
    names = ["../out", "CON", "Steel", "steel", None]
    collection.set_labels(dict(zip(collection.items, names, strict=False)))
    assert ask("copy", collection.folder, out := tmp_path / "deep/copy") == {"copied": 24}
    assert sorted(path.name for path in out.iterdir() if path.name not in KINDS) == [
        "Steel",
        "_._out",
        "_CON",
        "across4.png",
        "steel (2)",
    ]
    assert lookalike.copy_by_label(collection, out) == 0
    with pytest.raises(LookalikeError, match="only ever read"):
        lookalike.copy_by_label(collection, collection.folder / "sorted")


def test_a_report_never_replaces_an_image(collection, tmp_path):
    found, before = lookalike.check(collection), fingerprint(collection.folder)
    with pytest.raises(LookalikeError, match="must end in"):
        lookalike.report(collection, found, collection.items[0].path)
    assert fingerprint(collection.folder) == before
    (link := tmp_path / "link.html").hardlink_to(collection.items[0].path)
    with pytest.raises(LookalikeError, match="one of your images"):
        lookalike.report(collection, found, link)


def test_grey_arrivals_are_known_in_a_collection_with_colour(tmp_path):
    with opened(write_textures(tmp_path / "f", each=12)) as collection:
        arrivals = [texture(kind, seed) for kind in ("across", "down") for seed in range(50, 55)]
        found = lookalike.suggest_labels(collection, arrivals, method="neighbours")
    assert [s.label for s in found] == ["across"] * 5 + ["down"] * 5
    assert sum(s.unknown for s in found) <= 1


def test_of_identical_files_the_one_with_the_plainest_name_is_kept(collection, folder):
    shutil.copy(folder / "rust/rust0.png", folder / "rust/rust0 - Copy.png")
    collection.update()
    [copies] = lookalike.check(collection).duplicates
    assert [item.path.name for item in copies.items] == ["rust0.png", "rust0 - Copy.png"]
