from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lookalike import Collection, LookalikeError, Progress, Query
from lookalike.images.pixels import resize
from lookalike.search import pipeline
from lookalike.settings import Blend
from tests.pictures import save, texture


def labels(collection, query, top=5, **options):
    return {hit.item.label for hit in collection.search(query, top=top, **options)}


def ids(hits):
    return [hit.item.id for hit in hits]


def tinted(kind, seed, tint):
    return (texture(kind, seed)[..., None] * np.array(tint)).astype(np.uint8)


@pytest.fixture
def mosaics(tmp_path):
    """Only `with` holds moss, in its bottom right quarter."""
    for name, last in (("with", "moss"), ("without", "rust"), ("plain", "down")):
        quarters = [
            np.atleast_3d(texture(k, len(name))) * np.ones(3, np.uint8)
            for k in ("down", "across", "rust", last)
        ]
        save(
            np.vstack([np.hstack(quarters[:2]), np.hstack(quarters[2:])]),
            tmp_path / f"m/{name}.png",
        )
    with Collection.open(tmp_path / "m") as collection:
        collection.update()
        yield collection


@pytest.mark.parametrize("shortlist", [2000, 1])
def test_a_box_or_a_painted_part_finds_what_contains_it_and_shows_where(
    mosaics, monkeypatch, shortlist
):
    monkeypatch.setattr("lookalike.search.regions.SHORTLIST", shortlist)
    query = np.hstack([texture("rust", 70), texture("moss", 70)])
    ring = np.abs(np.hypot(*(np.indices((64, 128)) - [[[32]], [[96]]])) - 20) < 9
    for region in ((66, 0, 60, 64), ring):
        first = mosaics.search(query, region=region)[0]
        assert first.item.id == "with.png"
        heat = mosaics.explain(query, first, region=region).on_hit
        assert min(np.unravel_index(heat.argmax(), heat.shape)) > 64
        assert heat[80:, 80:].min() > 0.5 > heat[:48].max()


def test_the_querys_map_shows_what_the_hit_explains_even_when_it_was_turned(collection):
    query = np.hstack([texture("down", 70), np.full((64, 64), 250, np.uint8)])
    for hit, options in ((collection.items[6], {}), (collection.items[0], {"turns": True})):
        heat = collection.explain(query, hit, **options).on_query
        assert heat.shape == (64, 128)
        assert heat[:, :40].min() > 0.5 > heat[:, 90:].max()


def test_texture_and_colour_can_be_asked_for_apart(tmp_path):
    red, blue = (1, 0.6, 0.5), (0.5, 0.7, 1)
    save(tinted("down", 0, red), tmp_path / "f/texture/a.png")
    save(tinted("across", 0, blue), tmp_path / "f/colour/a.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        for aspect in ("texture", "colour"):
            assert labels(collection, tinted("down", 1, blue), 1, aspect=aspect) == {aspect}


def test_turns_and_lighting_change_nothing_under_their_switches(collection):
    query = texture("down", 60) // 2 * 2
    for options, altered in (
        ({"turns": True}, np.rot90(query)[::-1]),
        ({"ignore_lighting": True}, query // 2 + 9),
    ):
        assert ids(collection.search(altered, **options)) == ids(
            collection.search(query, **options)
        )
    assert labels(collection, np.rot90(query)) == {"across"}


def test_other_scales_are_found_when_allowed(tmp_path):
    for seed in range(3):
        fine = texture("moss", seed, (128, 128))
        save(fine, tmp_path / f"f/fine/{seed}.png")
    query = resize(texture("moss", 9, (128, 128)), 256, 256)
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        plain, scaled = (collection.search(query, scales=on)[0].score for on in (False, True))
        direct = replace(collection.settings, blend=Blend(neighbours=0))
        gaps = [
            -collection.search(query, scales=on, settings=direct)[0].score for on in (False, True)
        ]
    assert gaps[1] < gaps[0] / 3
    assert scaled > plain


def test_a_small_query_is_compared_with_reduced_pictures(tmp_path, monkeypatch):
    """Enlarged, it would have no fine detail, and look like the smooth ones."""

    def grains(seed, *, smooth=False):
        fine = np.random.default_rng(seed).integers(0, 256, (128, 128), np.uint8)
        return resize(resize(fine, 64, 64), 128, 128) if smooth else fine

    for seed in range(4):
        save(grains(seed), tmp_path / f"f/sharp/{seed}.png")
        save(grains(seed + 4, smooth=True), tmp_path / f"f/smooth/{seed}.png")
    query = resize(grains(9), 64, 64, Image.Resampling.LANCZOS)
    for most, expected in ((7, "smooth"), (8, "sharp")):
        monkeypatch.setattr(pipeline, "MOST_REDUCED", most)
        with Collection.open(tmp_path / "f") as collection:
            collection.update()
            hits = collection.search(query, scales=True, top=4)
        assert {hit.item.label for hit in hits} == {expected}


@pytest.mark.parametrize("options", [{"quality": 15}, {"quality": 95}, {"format": "WEBP"}])
def test_a_re_encoded_copy_comes_first(collection, tmp_path, options):
    for item in collection.items[::5]:
        original = texture(item.label, int(item.id[-5]))
        copy = save(original, tmp_path / "copy.jpg", **options)
        assert collection.search(copy, top=1)[0].item == item


def test_an_items_copies_come_first_and_far_queries_are_flagged(collection, folder):
    save(texture("down", 2), folder / "copy.jpg", quality=20)
    save(texture("down", 2), folder / "twin.png")
    collection.update()
    item = next(item for item in collection.items if item.id == "down/down2.png")
    assert ids(collection.search(item, top=2)) == ["twin.png", "copy.jpg"]
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    close = [collection.rank(Query(q), Progress()).close for q in (texture("rust", 77), noise)]
    assert close == [True, False]


@pytest.mark.parametrize("method", ["best", "spectral"])
def test_marks_pull_and_push_and_leave_the_results(collection, method):
    query, moss = collection.items[0], collection.items[12:14]
    hits = collection.search(query, top=None, more=moss, less=collection.items[1:3], method=method)
    assert len(hits) == 19
    assert {hit.item.label for hit in hits[:3]} == {"moss"}
    assert labels(collection, [query, moss[0]], 6, method=method) == {"across", "moss"}


def test_a_search_can_keep_within_a_label_or_a_folder(collection, folder):
    save(texture("rust", 40), folder / "rust/deep/one.png")
    save(texture("rust", 41), folder / "rusty/two.png")
    collection.update()
    query = collection.items[0]
    assert labels(collection, query, None, label="rust") == {"rust"}
    assert labels(collection, query, None, folder="rust/") == {"rust", "rust/deep"}
    assert collection.search(collection.items[-1], label="rusty", region=(0, 0, 30, 30)) == []
    assert not collection.rank(Query(query, label="rust"), Progress()).close


def test_a_saved_search_outlives_its_file_and_follows_renames(collection, folder, tmp_path):
    outside = save(np.hstack([texture("rust", 70), texture("moss", 70)]), tmp_path / "outside.png")
    options = {"region": (66, 0, 60, 64), "less": collection.items[12], "turns": True}
    expected = ids(collection.search(outside, **options))
    collection.save_search("mossy", outside, **options)
    outside.unlink()
    (folder / "moss/moss0.png").rename(folder / "moss/renamed.png")
    with Collection.open(folder) as again:
        again.update()
        query = again.saved_search("mossy")
        assert (query.name, query.less[0].id) == ("outside.png", "moss/renamed.png")
        assert ids(again.search(query)) == expected
        again.delete_search("mossy")
        assert again.saved_searches == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aspect": "shape"}, "Choose from both"),
        ({"turns": True, "method": "mpe"}, "work with the method best"),
        ({"region": np.zeros((9, 9))}, "mask is empty"),
        ({"region": np.ones((9, 9)), "method": "mpe"}, "painted region"),
        ({"label": "nothing"}, "No image has that label"),
        ({"region": 5}, "x, y, width, height"),
        ({"more": ["a"] * 201}, "at most 200"),
    ],
)
def test_what_cannot_be_asked_says_why(collection, options, message):
    with pytest.raises(LookalikeError, match=message):
        collection.search(collection.items[0], **options)


def test_an_answer_scored_before_the_graph_arrived_stays_provisional(collection, monkeypatch):
    query, compare = Query(collection.items[0]), pipeline._compare
    collection.indexer.searchers.clear()
    monkeypatch.setattr("lookalike.store.graphs.StoredGraph.load", lambda _: None)
    collection.indexer.searchers.is_indexing = True
    ranker = collection.queries.ranker(query, Progress())

    def link_meanwhile(searcher, listing, *rest):
        searcher.prepare(listing, Progress())
        return compare(searcher, listing, *rest)

    monkeypatch.setattr(pipeline, "_compare", link_meanwhile)
    assert [next(ranker(query)).provisional for _ in range(2)] == [True, False]
