"""Folders move, and are cloned and refilled. Only `forget` deletes work."""

import os
import secrets
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lookalike
from lookalike import Collection, LookalikeError, cli
from lookalike.collection import stored_collections
from tests.pictures import item, label, labels, save, texture

A, B, C = (f"down/down{n}.png" for n in range(3))


def labels_at(folder):
    with Collection.open(folder) as collection:
        collection.update()
        return labels(collection)


@pytest.fixture
def worked(collection):
    label(collection, {A: "mine"})
    collection.close()
    return collection.folder


def test_a_label_from_a_program_that_missed_the_move_arrives(collection, folder):
    moved = folder.rename(folder.with_name("moved"))
    assert labels_at(moved) == {}
    label(collection, {A: "late"})
    assert labels_at(moved) == {A: "late"}
    save(texture("down", 90), folder / A)
    with pytest.raises(LookalikeError, match="has moved to"):
        collection.update()


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open store be forgotten")
def test_a_label_for_a_forgotten_collection_is_refused(collection, folder):
    lookalike.forget(folder)
    with pytest.raises(LookalikeError, match="forgot this collection"):
        label(collection, {A: "late"})


def test_a_clone_with_the_originals_device_and_inode_costs_it_nothing(worked):
    clone = worked.rename(worked.with_name("clone"))  # which is all that a program can see of one
    assert labels_at(clone) == {A: "mine"}
    shutil.copytree(clone, worked)
    assert labels_at(worked) == {A: "mine"}
    lookalike.forget(clone)
    assert labels_at(worked) == {A: "mine"}


@pytest.mark.parametrize("order", [("2025", "textures"), ("textures", "2025")])
def test_a_renamed_folder_keeps_its_work_and_its_successor_gets_none(worked, order):
    old = worked.rename(worked.with_name("2025"))
    for path in old.glob("*/*.png"):
        save(texture(path.parent.name, 50 + int(path.stem[-1])), worked / path.relative_to(old))
    assert {name: labels_at(old.with_name(name)) for name in order} == {
        "2025": {A: "mine"},
        "textures": {},
    }


def move_to_another_drive(old, new):
    shutil.copytree(old, new)
    old.rename(old.with_name(f".{secrets.token_hex(4)}"))  # so that its inode is not used again
    return new


def test_work_done_elsewhere_is_announced_and_merged(worked, capsys):
    with Collection.open(worked) as here:
        label(here, {C: "early"})
    with Collection.open(move_to_another_drive(worked, worked.with_name("usb"))) as there:
        there.update()
        assert there.other_stores == []
        label(there, {A: "changed", B: "new", C: "there"})
        there.save_search("s", item(there, B))
    with Collection.open(move_to_another_drive(there.folder, worked)) as back:
        back.update()
        label(back, {C: "latest"})
        assert [other.folder for other in back.other_stores] == [there.folder]
    assert not cli.main(["items", str(worked)])
    assert "lookalike merge" in capsys.readouterr().err
    assert not cli.main(["merge", str(worked)])
    with Collection.open(worked) as back:
        assert labels(back) == {A: "changed", B: "new", C: "latest"}
        assert (back.saved_search("s").image.id, back.other_stores) == (B, [])
        assert (back.merge(there.folder), back.saved_searches) == (None, ["s"])
        back.undo()
        assert labels(back) == {A: "mine", C: "latest"}
    assert [one.holds_work for one in lookalike.collections()] == [True, True]


class Killed(BaseException):
    pass


def test_a_killed_relink_leaves_one_store_and_forgetting_leaves_none(worked, home, monkeypatch):
    def kill(*_):
        raise Killed

    new = move_to_another_drive(worked, worked.with_name("usb"))
    with monkeypatch.context() as patched:
        patched.setattr(stored_collections, "set_owner", kill)
        with pytest.raises(Killed):
            lookalike.relink(worked, new)
    lookalike.relink(worked, new)
    assert labels_at(new) == {A: "mine"}
    (home / "collections/tmp1234/store").mkdir(parents=True)  # as format 1 could leave behind
    lookalike.forget(new)
    assert list((home / "collections").iterdir()) == []


@pytest.mark.parametrize("spelling", ["TEXTURES \u00e9", "textures e\u0301"])
def test_two_spellings_of_one_folder_share_a_store(folder, monkeypatch, spelling):
    first, second = folder.rename(folder.with_name("textures \u00e9")), folder.with_name(spelling)
    with Collection.open(first) as collection:
        collection.update()
        label(collection, {A: "mine"})
    if not second.exists():  # as on Linux, which has to be told that they are one
        shutil.copytree(first, second)
        monkeypatch.setattr(Path, "samefile", lambda *_: True)
    assert (labels_at(second), len(lookalike.collections())) == ({A: "mine"}, 1)


def test_a_store_that_cannot_be_removed_stays_whole(worked, monkeypatch):
    def in_use(*_):
        raise PermissionError(13, "It is being used by another process")

    with monkeypatch.context() as patched:
        patched.setattr(Path, "rename", in_use)
        with pytest.raises(LookalikeError, match="Close any program"):
            lookalike.forget(worked)
    with Collection.open(worked) as collection:
        assert (collection.update(), labels(collection)) == (0, {A: "mine"})


def test_no_database_has_a_write_ahead_log(worked):
    for path in stored_collections.store_of(worked).glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)
