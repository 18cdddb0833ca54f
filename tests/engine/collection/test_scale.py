"""What a large collection does differently, tried on a small one."""

import os
import shutil

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import Blend, Collection, Progress, SearchSettings
from lookalike.collection import current_items
from lookalike.collection.stored_collections import store_of
from lookalike.items.item import Annotation
from lookalike.items.listing import NO_ITEMS
from lookalike.neighbours import graph
from lookalike.neighbours.diffusion import Diffusion
from lookalike.paged import Page, PagedMatrix, write_page
from lookalike.store import graphs, labels, matrices
from lookalike.store.array_files import keep_newest, load_arrays, save_arrays
from lookalike.store.features import FeatureStore
from lookalike.store.known_files import KnownFiles
from tests.pictures import save, texture, write_textures


def ids(hits):
    return [hit.item.id for hit in hits]


@pytest.mark.parametrize("method", ["best", "mpe", "histogram"])
def test_a_shortlist_gives_the_same_top_and_still_ranks_all(collection, request, method):
    queries = texture("moss", 33), texture("down", 33), collection.items[0]
    expected = [ids(collection.search(query, top=5, method=method)) for query in queries]
    request.getfixturevalue("as_if_large")
    with Collection.open(collection.folder) as large:
        for query, top in zip(queries, expected, strict=True):
            hits = large.search(query, top=None, method=method)
            assert (len(hits) >= 23, ids(hits[:5])) == (True, top)
            assert np.isfinite([hit.score for hit in hits]).all()
            assert ids(large.search(query, top=5, method=method)) == top


def test_no_file_stays_mapped_or_open_but_the_databases(as_if_large, collection, home):
    collection.search(collection.items[0], method="mpe")
    held = [one.path for one in psutil.Process().open_files()]
    held += [one.path for one in getattr(psutil.Process(), "memory_maps", list)()]
    assert {path.rpartition(".")[2] for path in held if str(home) in path} <= {"sqlite", "log"}


@pytest.mark.parametrize("harm", ["zeroed", "cut short", "deleted"])
def test_pages_that_are_harmed_while_in_use_are_packed_again(as_if_large, collection, harm):
    expected = collection.search(collection.items[0])
    for path in (store_of(collection.folder) / "cache").glob("*.rows"):
        data = path.read_bytes()[:-900]
        path.write_bytes(data + bytes(900 * (harm == "zeroed")))
        if harm == "deleted":
            path.unlink()
    assert collection.search(collection.items[0]) == expected


@given(st.integers(0, 999), st.lists(st.integers(0, 29), max_size=40), st.booleans())
def test_a_paged_matrix_gives_the_rows_of_the_whole(seed, rows, is_held):
    rng = np.random.default_rng(seed)
    whole, order = rng.random((30, 2, 3), np.float32), rng.permutation(30)
    pages = [Page.in_memory(part.astype(np.uint64), whole[part]) for part in np.split(order, 3)]
    paged, rows = (
        PagedMatrix(pages, np.array(np.divmod(order.argsort(), 10)), None),
        np.array(rows, int),
    )
    np.testing.assert_array_equal((paged.held() if is_held else paged)[rows], whole[rows])


def test_a_few_rows_of_a_huge_matrix_are_fetched_ahead_up_to_its_last(tmp_path, monkeypatch):
    monkeypatch.setattr("lookalike.paged._MOST_READ_AHEAD", 0)
    whole, rows = np.random.default_rng(0).random((100, 333), np.float32), np.array([99, 0, 41])
    write_page(tmp_path / "a.rows", np.arange(100, dtype=np.uint64), whole)
    paged = PagedMatrix([Page.read(tmp_path / "a.rows")], np.array([[0] * 100, range(100)]), None)
    np.testing.assert_array_equal(paged[rows], whole[rows])


@pytest.mark.slow
def test_a_few_changes_cost_in_proportion_to_them(tmp_path, monkeypatch):
    for module in (graph, graphs):
        monkeypatch.setattr(module, "EXACT_SIZE", 10)
    monkeypatch.setattr(graphs, "_MOST_CHANGED", 0.5)
    monkeypatch.setattr(current_items, "_MOST_UNSAVED", 0)
    folder, packed, reports = write_textures(tmp_path / "f", each=40), [], []
    with Collection.open(folder) as collection:
        collection.update()
    cache = store_of(folder) / "cache"
    before = {p: p.stat().st_mtime_ns for p in cache.iterdir() if p.name != current_items.INVENTORY}
    save(texture("moss", 99), folder / "new.png")
    (folder / "rust/rust3.png").unlink()
    pack = FeatureStore._pack
    monkeypatch.setattr(FeatureStore, "_pack", lambda *a: packed.append(len(a[3])) or pack(*a))
    monkeypatch.setattr(KnownFiles, "all", None)
    with Collection.open(folder) as collection:
        assert collection.update(progress=Progress(reports.append)) == 1
        after = collection.search(texture("moss", 99), top=None)
    assert (set(packed), ids(after)[0], len(after)) == ({1}, "new.png", 160)
    assert max(report.total for report in reports) < 50
    assert {path: path.stat().st_mtime_ns for path in before} == before
    with Collection.open(folder) as collection:
        assert collection.search(texture("moss", 99), top=None) == after


def test_stored_links_serve_only_the_graph_and_the_reach_that_they_came_from(
    collection, folder, monkeypatch
):
    def reopened(**options):
        with Collection.open(folder) as again:
            return again.search(texture("moss", 33), top=None, **options)

    near = SearchSettings(blend=Blend(neighbours=2))
    before, nearer = reopened(), reopened(settings=near)
    monkeypatch.setattr(graphs, "EXACT_SIZE", 10)
    assert reopened(settings=near) == nearer != reopened() == before
    with monkeypatch.context() as patch:
        patch.setattr(Diffusion, "of", None)
        assert reopened() == before
    (folder / "moss/moss1.png").unlink()
    collection.update()
    assert reopened() == collection.search(texture("moss", 33), top=None) != before


def test_links_that_another_release_stored_are_weighed_again(collection, folder, monkeypatch):
    monkeypatch.setattr(graphs, "EXACT_SIZE", 10)
    found = []
    for _ in range(2):
        with Collection.open(folder) as again:
            found.append(again.search(texture("moss", 33)))
        [path] = (store_of(folder) / "cache").glob("*-links.*")
        save_arrays(path, load_arrays(path) | {"crowding": np.zeros(3)})
    assert found[0] == found[1]


def test_one_more_label_reads_only_its_own_file(collection, monkeypatch):
    collection.set_labels(dict.fromkeys(collection.items, "old"))
    collection.exclude(collection.items[-1])
    read, inventory = [], collection.listing.inventory
    monkeypatch.setattr(labels, "Annotation", lambda *row: read.append(row) or Annotation(*row))
    collection.set_labels({collection.listing[0]: "new"})
    assert (len(read), collection.listing.inventory) == (1, inventory)


@pytest.mark.slow
def test_many_small_additions_leave_few_pages(collection, folder):
    for seed in range(2 * matrices._MOST_SMALL_PAGES):
        save(texture("moss", 50 + seed), folder / f"{seed}.png")
        collection.update()
    n_pages = len(list((store_of(folder) / "cache").glob("*.rows")))
    assert n_pages <= 3 * (matrices._MOST_SMALL_PAGES + 1)


def test_a_stored_inventory_follows_another_programs_changes(folder, monkeypatch):
    monkeypatch.setattr(current_items, "_MOST_UNSAVED", 0)
    with Collection.open(folder) as collection:
        collection.update()
        stale = (inventory := store_of(folder) / "cache" / current_items.INVENTORY).read_bytes()
        (folder / "rust/rust3.png").rename(folder / "a.png")
        (folder / "moss/moss1.png").unlink()
        save(texture("moss", 99), folder / "down/down10.png")
        collection.update()
        expected = collection.items
    for data in (stale, stale[:500]):
        inventory.write_bytes(data)
        with Collection.open(folder) as again:
            assert again.items == expected


def test_a_copied_folder_links_nothing_again(collection, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("lookalike.search.searcher.link_neighbours", None)
    shutil.copytree(folder, tmp_path / "copy")
    shutil.rmtree(folder)
    with Collection.open(tmp_path / "copy") as copy:
        assert (copy.update(), len(copy.search(copy.items[0]))) == (0, 20)


def test_the_oldest_files_go_though_another_program_has_deleted_some(tmp_path):
    for age, name in enumerate(["a-1", "b-1", "b-2", "c-1"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (age, age))
    keep_newest([*tmp_path.iterdir(), tmp_path / "gone-1"], 2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b-1", "b-2", "c-1"]


def test_no_items_make_no_files():
    assert (NO_ITEMS.inventory.starts.tolist(), NO_ITEMS.inventory.folders[0]) == ([0], [])
