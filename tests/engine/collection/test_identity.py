"""Labels and marks stay on their pictures, whatever happens to the files."""

import os
import shutil

import pytest

from lookalike import Cancelled, Collection, LookalikeError, Progress, SearchSettings
from lookalike.collection.indexing import update
from tests.pictures import item, label, labels, retouch, save, swap, texture, write_textures

A, B, C = (f"down/down{n}.png" for n in range(3))


def test_a_backup_and_its_edited_original_both_keep_the_work(collection, folder):
    label(collection, {A: "mine"})
    collection.save_search("kept", item(collection, A))
    shutil.copy(folder / A, folder / f"{A}.bak")
    retouch(folder / A)
    collection.update()
    assert labels(collection) == {A: "mine", f"{A}.bak": "mine"}
    (folder / f"{A}.bak").unlink()
    collection.update()
    assert labels(collection) == {A: "mine"}
    assert collection.saved_search("kept").image.id == A
    collection.undo(collection.history()[-1])
    assert labels(collection) == {}


def test_another_picture_under_a_moved_files_name_inherits_nothing(collection, folder):
    label(collection, {A: "mine"})
    (folder / A).rename(folder / "moved.png")
    save(texture("down", 90), folder / A)
    collection.update()
    assert (labels(collection), collection.doubts) == ({"moved.png": "mine"}, [])
    (folder / "moved.png").unlink()  # so it may have been the backup of a heavy edit
    collection.update()
    assert (labels(collection), [(d.item.id, d.label) for d in collection.doubts]) == (
        {},
        [(A, "mine")],
    )


@pytest.mark.parametrize("before_updating", ["search", "apply"])
def test_features_are_stored_under_the_bytes_that_were_decoded(
    collection, folder, before_updating, tmp_path, monkeypatch
):
    settings = SearchSettings(dimension=12)
    swap(folder / A, folder / "moss/moss0.png")
    retouch(folder / B)
    if before_updating == "search":
        collection.search(collection.items[0], method="histogram")
    collection.apply(settings)
    collection.update()
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "afresh"))
    with Collection.open(folder) as fresh:
        fresh.update()
        for method in ("histogram", "mpe", "best"):
            found = (
                one.search(texture("moss", 0), top=None, method=method, settings=settings)
                for one in (collection, fresh)
            )
            assert next(found) == next(found)


def test_a_swap_is_seen_though_sizes_and_times_are_equal(tmp_path):
    paths = [save(texture("down", n), tmp_path / f"f/{n}.bmp") for n in range(2)]
    for path in paths:
        os.utime(path, (10**9, 10**9))
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        label(collection, {"0.bmp": "mine"})
        swap(*paths)
        collection.update()
        assert labels(collection) == {"1.bmp": "mine"}


@pytest.mark.parametrize("stop_at", [1, 3, 6])
def test_a_cancelled_update_changes_no_identity(collection, folder, tmp_path, stop_at):
    (tmp_path / "l.csv").write_text(f"file,label,group\n{A},a,G\n{B},b,\n{C},c,\n")
    collection.load_labels(tmp_path / "l.csv")
    collection.save_search("kept", item(collection, A), more=item(collection, C))
    for n in reversed(range(6)):
        (folder / f"down/down{n}.png").rename(folder / f"down/down{n + 1}.png")
    progress = Progress(lambda r: r.stage == "Indexing" and r.done >= stop_at and progress.cancel())
    with pytest.raises(Cancelled):
        collection.update(progress=progress)
    with Collection.open(folder) as again:
        label(again, {B: "changed"})  # it still shows the picture that was labelled b
    collection.update()
    assert labels(collection) == {B: "a", C: "changed", "down/down3.png": "c"}
    query = collection.saved_search("kept")
    assert (query.image.id, query.image.group, query.more[0].id) == (B, "G", "down/down3.png")


@pytest.mark.parametrize("updater", ["this program", "another", "neither"])
def test_an_item_is_labelled_wherever_its_picture_has_gone(collection, folder, updater):
    held = item(collection, A)
    swap(folder / A, folder / B)
    if updater == "this program":
        collection.update()
    elif updater == "another":
        with Collection.open(folder) as other:
            other.update()
    collection.set_labels({held: "mine"})
    collection.update()
    assert labels(collection) == {B: "mine"}


@pytest.mark.parametrize("method", ["best", "mpe", "histogram"])
def test_an_item_from_before_a_rename_does_not_find_itself(collection, folder, method):
    held, expected = item(collection, A), collection.search(item(collection, A), method=method)
    (folder / A).rename(folder / "down/renamed.png")
    collection.update()
    assert collection.search(held, method=method) == expected


def test_an_item_whose_picture_has_left_is_refused_and_nothing_changes(collection, folder):
    held = item(collection, A)
    (folder / A).unlink()
    with Collection.open(folder) as other:
        other.update()
    with pytest.raises(LookalikeError, match=r"down0\.png is not one of"):
        collection.set_labels({item(collection, B): "x", held: "y"})
    assert collection.history() == []


@pytest.mark.parametrize("moment", range(0, 60, 7))
def test_renames_during_an_update_misplace_nothing(collection, folder, moment):
    label(collection, {one.id: f"was {one.id}" for one in collection.items})
    expected = {one.picture.digest: one.label for one in collection.items}
    swap(folder / "across/across0.png", folder / "rust/rust5.png")
    reports = []

    def meddle(report):
        reports.append(report)
        if len(reports) in (moment + 1, moment + 12):
            swap(folder / "across/across1.png", folder / "rust/rust0.png")
            (moving := next(folder.glob("*/moss1.png"))).rename(
                folder / ("across" if moving.parent.name != "across" else "rust") / moving.name
            )

    collection.update(progress=Progress(meddle))
    collection.update()
    assert {one.picture.digest: one.label for one in collection.items} == expected


def test_a_folder_that_never_stands_still_changes_no_identity_and_says_so(
    collection, folder, monkeypatch
):
    label(collection, {A: "mine"})
    scan, n_scans = update.scan, []

    def restless(*arguments):
        n_scans.append(
            save(texture("down", 100 + len(n_scans), (64, 64 + len(n_scans))), folder / B)
        )
        return scan(*arguments)

    (folder / A).rename(folder / "moved.png")
    with monkeypatch.context() as patched:
        patched.setattr(update, "scan", restless)
        collection.update()
    assert (labels(collection), [one.path for one in collection.problems]) == ({A: "mine"}, [B])
    collection.update()
    assert labels(collection) == {"moved.png": "mine"}


@pytest.fixture
def twins(tmp_path):
    for name in "ab":
        save(texture("down", 0), tmp_path / f"f/{name}/x.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        label(collection, {"a/x.png": "first", "b/x.png": "second"})
        yield collection


def move_by_copying(folder, moves):
    """As between drives, so that no inode tells which file is which."""
    for old, new in moves.items():
        shutil.copytree(folder / old, folder / new)
    for old in moves:
        shutil.rmtree(folder / old)


def test_identical_files_keep_their_own_labels_when_both_folders_move(twins):
    for old, new in ("az", "by"):
        (twins.folder / old).rename(twins.folder / new)
    twins.update()
    assert labels(twins) == {"z/x.png": "first", "y/x.png": "second"}
    move_by_copying(twins.folder, {"z": "1/z", "y": "2/y"})
    twins.update()
    assert labels(twins) == {"1/z/x.png": "first", "2/y/x.png": "second"}


def test_identical_files_follow_their_neighbours(twins):
    for seed, name in enumerate("ab", 1):
        save(texture("down", seed), twins.folder / name / "other.png")
    twins.update()
    move_by_copying(twins.folder, {"a": "z", "b": "y"})
    twins.update()
    assert labels(twins) == {"z/x.png": "first", "y/x.png": "second"}


def test_what_nothing_tells_is_listed_and_can_be_settled(twins):
    move_by_copying(twins.folder, {"a": "z", "b": "y"})
    twins.update()
    assert (labels(twins), len(twins.doubts)) == ({}, 4)
    twins.settle(
        [d for d in twins.doubts if (d.was, d.item.id) == ("a/x.png", "z/x.png")], same=True
    )
    [left] = twins.doubts
    assert (left.was, left.label, left.item.id) == ("b/x.png", "second", "y/x.png")
    twins.settle(left, same=False)
    assert (labels(twins), twins.doubts) == ({"z/x.png": "first"}, [])


def test_a_refilled_folder_inherits_nothing_but_a_retouched_one_keeps_all(collection, folder):
    names = {one.id: "mine" for one in collection.items if one.label in ("down", "moss")}
    label(collection, names)
    for n in range(6):
        save(texture("down", 50 + n), folder / f"down/down{n}.png")
        retouch(folder / f"moss/moss{n}.png")
    collection.update()
    assert set(labels(collection)) == {name for name in names if "moss" in name}
    assert [d.was for d in collection.doubts] == [f"down/down{n}.png" for n in range(6)]
    write_textures(folder)
    collection.update()
    assert (labels(collection), collection.doubts) == (names, [])


def test_files_that_are_unreadable_for_a_while_lose_nothing(collection, folder):
    label(collection, {A: "a", B: "b"})
    for name in (A, B):
        (folder / name).write_bytes(b"")
    collection.update()
    assert labels(collection) == {}
    write_textures(folder)
    retouch(folder / B)
    collection.update()
    assert labels(collection) == {A: "a", B: "b"}
