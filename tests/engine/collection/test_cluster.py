"""Dask, on a local cluster of real processes."""

import json
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.search.methods import available_methods
from tests.engine.collection.test_faults import end, everything_computed, importable, python  # noqa: F401
from tests.pictures import write_textures


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and three workers."""
    distributed = pytest.importorskip("distributed")
    local, found = ["--host", "127.0.0.1", "--no-dashboard"], tmp_path / "scheduler.json"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:

        def start(role, *arguments):
            shared = ["--scheduler-file", found, "--dashboard-address", "127.0.0.1:0"]
            process = python("-m", "dask", role, *local, *shared, *arguments, **quiet)
            stack.callback(end, process)
            return process

        start("scheduler", "--port", 0)
        workers = [start("worker", "--nthreads", 1, "--no-nanny") for _ in range(3)]
        options = {"timeout": 120, "set_as_default": False}
        with distributed.Client(scheduler_file=str(found), **options) as client:
            client.wait_for_workers(3, timeout=120)
            address = client.scheduler.address
        yield address, workers


@pytest.mark.slow
def test_every_job_gives_the_same_though_workers_are_killed(cluster, tmp_path, monkeypatch, capsys):
    (address, workers), folder = cluster, write_textures(tmp_path / "many", each=12)
    strokes = np.zeros((2, 64, 64), np.uint8)
    strokes[0, 20:24], strokes[1, 30:34] = 1, 2

    def run_everything(collection, progress):
        collection.update(progress=progress)
        for method in available_methods():
            collection.search(collection.items[0], method=method)
        painted = dict(zip(collection.items[::24], strokes, strict=True))
        found = lookalike.segment(collection, painted, progress=progress)
        return everything_computed(folder), [image.shares for image in found.images]

    with Collection.open(folder) as collection:
        expected = run_everything(collection, Progress())

    def kill(report):
        if report.done == 10 and report.stage in ("Indexing", "Segmenting"):
            end(workers[report.stage == "Segmenting"])

    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "second"))
    # The workers have modules of their own, so whatever ran here instead would fail.
    monkeypatch.setattr("lookalike.store.extraction.Extraction.describe", None)
    monkeypatch.setattr("lookalike.segmentation.applying.measure_mask", None)
    with Collection.open(folder) as collection, collection.on_cluster(address):
        assert run_everything(collection, Progress(kill)) == expected
    assert [worker.poll() is None for worker in workers] == [False, False, True]
    command = ["recognise", str(folder), "--method", "best", "--scheduler", address, "--json"]
    assert cli.main(command) == 0
    assert json.loads(capsys.readouterr().out)

    monkeypatch.setattr("lookalike.dask_cluster._RESTART_SECONDS", 1)
    last = Progress(lambda report: report.stage == "Indexing" and end(workers[2]))
    write_textures(folder, each=13)
    with Collection.open(folder) as collection, pytest.raises(LookalikeError, match="no worker"):
        collection.update(scheduler=address, progress=last)


def test_an_address_that_is_none_is_a_message(collection):
    pytest.importorskip("distributed")
    with pytest.raises(LookalikeError, match="Cannot reach a scheduler"):
        collection.update(scheduler="nonsense://")
