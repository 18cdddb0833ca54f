"""Kills, full disks and lost drives, of which the first two are tried on real processes."""

import json
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.collection.stored_collections import store_of
from tests.pictures import write_textures

FULL_DISK = """
import resource, sys
from lookalike import cli
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(cli.main(sys.argv[2:]))
"""


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen(command, **options)


def command(*arguments):
    return python("-m", "lookalike.cli", *arguments)


def everything_computed(folder):
    with closing(sqlite3.connect(store_of(folder.resolve()) / "index.sqlite")) as index:
        assert index.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return index.execute("SELECT * FROM features ORDER BY kind, key").fetchall()


@pytest.fixture
def many(tmp_path):
    return write_textures(tmp_path / "many", each=60)


@pytest.fixture
def undisturbed(many, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("LOOKALIKE_HOME", str(tmp_path / "undisturbed"))
        with Collection.open(many) as collection:
            collection.update()
        return everything_computed(many)


@pytest.mark.slow
def test_twenty_kills_lose_no_finished_work_and_change_no_model(many, undisturbed, home):
    from tests.engine.collection import indexer

    processes = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    processes.set_forkserver_preload([indexer.__name__])
    rng, kept = np.random.default_rng(0), 0
    for _ in range(20):
        ours, theirs = processes.Pipe()
        process = processes.Process(target=indexer.index, args=(many, home, theirs, 11))
        process.start()
        theirs.close()
        finished = [ours.recv() for _ in range(rng.integers(2, 6))]
        time.sleep(rng.uniform(0, 0.015))
        process.kill()
        process.join()
        ours.close()
        with Collection.open(many) as collection:
            assert len(collection.items) >= kept + int(finished[-1])
            kept = len(collection.items)
    with Collection.open(many) as collection:
        assert collection.update() <= 240 - kept
    assert everything_computed(many) == undisturbed


@pytest.mark.slow
def test_two_programs_index_one_collection_at_once(many, undisturbed):
    for process in [command("index", many, "--json") for _ in range(2)]:
        out, error = process.communicate()
        assert process.returncode == 0, error
        assert json.loads(out)["items"] == 240
    assert everything_computed(many) == undisturbed


@pytest.fixture
def labelled(collection):
    collection.set_labels({collection.items[0]: "mine"})
    collection.save_search("kept", collection.items[1], less=collection.items[2])
    collection.close()
    yield collection.folder
    with Collection.open(collection.folder) as again:
        again.update()
        assert again.items[0].label == "mine"
        assert again.search(again.saved_search("kept"))[0].item.id.startswith("across")


def one_line(process):
    out, error = process.communicate()
    assert (process.returncode, out, "Traceback" in error) == (1, "", False), error
    return error.splitlines()[-1]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on file sizes to stand in")
@pytest.mark.slow
def test_a_full_disk_is_a_message(labelled):
    write_textures(labelled, each=30)
    assert "disk has room" in one_line(python("-c", FULL_DISK, 200_000, "index", labelled))


def test_a_newer_store_is_a_message(labelled, capsys):
    with closing(sqlite3.connect(store_of(labelled) / "user.sqlite")) as user:
        user.execute("PRAGMA user_version = 99")
        assert cli.main(["index", str(labelled)]) == 1
        assert "newer Lookalike" in capsys.readouterr().err
        user.execute("PRAGMA user_version = 3")


@pytest.mark.skipif(os.name == "nt", reason="Windows does not rename a folder that is being read")
@pytest.mark.slow
def test_a_folder_that_vanishes_midway_is_a_message(labelled, monkeypatch):
    write_textures(labelled, each=40)
    monkeypatch.setattr("lookalike.store.features._COMMIT_SECONDS", -1)
    away = labelled.with_name("away")

    def unplug(report):
        if report.stage == "Indexing" and report.done > 20 and not away.exists():
            labelled.rename(away)

    with Collection.open(labelled) as own, pytest.raises(LookalikeError, match="went away during"):
        own.update(progress=Progress(unplug))
    with Collection.open(labelled) as offline:
        assert (len(offline.items) > 24, offline.problems) == (True, [])
    away.rename(labelled)


def end(process):
    with suppress(psutil.NoSuchProcess):
        for one in [*psutil.Process(process.pid).children(recursive=True), process]:
            one.kill()
    process.wait()
