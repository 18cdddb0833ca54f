"""One store of features serves every method, and nothing rebuilds or loses more than it must."""

import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike import Collection, LookalikeError, Progress, Query
from lookalike.collection.stored_collections import store_of
from lookalike.items.inventory import Rows
from lookalike.representations.histograms import ColourHistogram
from lookalike.representations.metrics import EUCLIDEAN
from lookalike.representations.registry import register
from lookalike.search.methods import available_methods
from lookalike.search.searcher import Searcher
from lookalike.store import features
from lookalike.store.extraction import Extraction, FeatureRequest
from lookalike.store.features import FeatureStore
from tests.pictures import label, retouch, save, texture, write_textures


def tamper(folder, statement):
    with closing(sqlite3.connect(store_of(folder) / "index.sqlite")) as index, index:
        return index.execute(statement).fetchall()


def test_a_bad_checksum_costs_one_row(collection, folder):
    expected = collection.search(collection.items[0], method="spectral")
    collection.close()
    shutil.rmtree(store_of(folder) / "cache")
    count = tamper(folder, "SELECT count(*) FROM features")
    tamper(folder, "UPDATE features SET data = zeroblob(length(data)) WHERE rowid % 40 = 0")
    with Collection.open(folder) as again:
        assert again.search(again.items[0], method="spectral") == expected
        assert again.search(again.items[0])
        assert len(again.items) == 24
    assert tamper(folder, "SELECT count(*) FROM features")[0][0] >= count[0][0] - 3


def test_a_damaged_matrix_is_packed_again(collection, folder):
    expected = collection.search(collection.items[0])
    collection.close()
    for path in (store_of(folder) / "cache").iterdir():
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(data[:200] + bytes(len(data) - 200))
    with Collection.open(folder) as again:
        assert again.search(again.items[0]) == expected


def test_an_sql_error_deletes_nothing_and_names_its_remedy(collection, folder):
    collection.close()
    count = tamper(folder, "SELECT count(*) FROM features")
    tamper(folder, "DROP TABLE problems")
    with Collection.open(folder) as again:
        with pytest.raises(LookalikeError, match="--rebuild"):
            again.update()
        assert tamper(folder, "SELECT count(*) FROM features") == count
        assert again.update(rebuild=True) == 24


def test_the_first_colour_image_gets_a_graph_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr("lookalike.neighbours.graph.EXACT_SIZE", 10)
    folder, found = write_textures(tmp_path / "f", 15, ["across", "down"]), []
    with Collection.open(folder) as grey:
        grey.update()
    save(texture("moss", 0), folder / "colour.png")
    for home in ("home", "afresh"):
        monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / home))
        with Collection.open(folder) as collection:
            collection.update()
            found.append(vars(collection.queries.neighbour_graph("best", Progress())[1].graph))
    np.testing.assert_equal(*found)


def test_two_methods_that_share_features_each_rank_their_own_way(collection, monkeypatch):
    register(ColourHistogram(name="other", metric=EUCLIDEAN, is_published=True))
    first, second = (
        collection.search(collection.items[0], method=m) for m in ("histogram", "other")
    )
    assert first[0].score > 0 > second[0].score


@pytest.mark.parametrize("method", ["histogram", "spectral", "mpe"])
def test_each_method_explains_by_its_own_evidence(collection, method):
    hit = np.hstack([texture("rust", 70), texture("moss", 70)])
    heat = collection.explain(texture("moss", 71), hit, method=method).on_hit
    assert heat.shape == (64, 128)
    assert heat[:, 90:].min() > 0.5 > heat[:, :40].max()
    shuffled = (
        np.random.default_rng(0).permutation(texture("moss", 71).reshape(-1, 3)).reshape(64, 64, 3)
    )
    same = np.array_equal(collection.explain(shuffled, hit, method=method).on_hit, heat)
    assert same == (method == "histogram")


def test_a_change_of_labels_or_names_rebuilds_nothing(collection, folder, monkeypatch):
    for method in ("best", "histogram"):
        collection.search(collection.items[0], method=method)
    for rebuilder in ("matrices", "_pack"):
        monkeypatch.setattr(FeatureStore, rebuilder, None)
    monkeypatch.setattr(Searcher, "_load", None)
    with monkeypatch.context() as patched:
        patched.setattr(Rows, "__init__", None)
        label(collection, {"across/across1.png": "mine"})
        for method in ("best", "histogram"):
            hits = collection.search(collection.items[0], method=method, label="mine")
            assert [hit.item.label for hit in hits] == ["mine"]
    (folder / "across/across1.png").rename(folder / "moved.png")
    collection.update()
    assert collection.search(collection.items[0], label="mine")[0].item.id == "moved.png"


def test_a_reopened_collection_packs_nothing_again(collection, folder, monkeypatch):
    monkeypatch.setattr(FeatureStore, "_pack", lambda *_: pytest.fail("it packed"))
    with Collection.open(folder) as again:
        assert again.search(again.items[-1]) == collection.search(collection.items[-1])


def test_a_search_goes_on_for_as_long_as_files_change_under_it(collection, folder, monkeypatch):
    """Each attempt finds that a file has been edited again since the update before it."""
    edits, extract = iter(range(20)), features.extract_file

    def edit_first(request):
        is_for_the_search = isinstance(request, FeatureRequest) and "histogram" in str(request)
        if is_for_the_search and request.path.name == "rust0.png" and next(edits, None) is not None:
            retouch(request.path)
        return extract(request)

    monkeypatch.setattr(features, "extract_file", edit_first)
    assert len(collection.search(collection.items[0], top=None, method="histogram")) == 23
    assert not list(edits)


def test_a_search_stops_if_an_update_finds_no_change(collection, monkeypatch):
    monkeypatch.setattr(features, "extract_file", lambda one: Extraction(one.path, problem="no"))
    with pytest.raises(LookalikeError, match="look for changes"):
        collection.search(collection.items[0], method="histogram")


def test_a_search_survives_updates_on_another_thread(collection, folder):
    def churn():
        """Files appear whole, so a turn has fewer states than an update has scans to agree in."""
        for turn in range(12):
            save(texture("down", 100 + turn), folder / ".png", format="PNG")
            (folder / ".png").replace(folder / f"new{turn % 3}.png")
            (folder / f"new{(turn + 1) % 3}.png").unlink(missing_ok=True)
            retouch(shutil.copy(folder / "rust/rust0.png", folder / ".png"))
            (folder / ".png").replace(folder / "rust/rust0.png")
            collection.update()

    query, methods = collection.items[0], list(available_methods())
    with ThreadPoolExecutor(1) as pool:
        churning, n_searches = pool.submit(churn), 0
        while not churning.done() or n_searches < len(methods):
            hits = collection.search(query, top=5, method=methods[n_searches % len(methods)])
            assert len(hits) == 5
            n_searches += 1
        churning.result()


@pytest.mark.slow
def test_a_query_never_returns_to_an_earlier_folder(vision, collection):
    """The order is that of docs/architecture.md."""
    order = [
        "collection",
        "search",
        "store",
        "neighbours",
        "representations",
        "transforms",
        "mixtures",
        "spectral",
        "networks",
        "items",
        "io",
        "images",
    ]
    root, calls = Path(lookalike.__file__).parent, set()

    def place(frame):
        path = Path(frame.f_code.co_filename)
        return order.index(path.parent.name) if path.parent.parent == root else None

    def note(frame, event, _):
        if event == "call" and place(frame) is not None:
            caller = frame.f_back
            while caller and place(caller) is None:
                caller = caller.f_back
            calls.add((place(caller) if caller else 0, place(frame)))

    collection.search(collection.items[-1].path)
    sys.setprofile(note)
    try:
        for query in (collection.items[-1].path, collection.items[-1]):
            collection.rank(Query(query), Progress())
    finally:
        sys.setprofile(None)
    assert {callee for _, callee in calls} == set(range(len(order)))
    assert [(order[a], order[b]) for a, b in calls if a > b] == []
