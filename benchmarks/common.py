"""The data sets, a scratch store, and timing."""

import argparse
import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import psutil

import lookalike

TILES = {"brodatz": (3, 3), "coil-100": None, "corel-1k": None}
SPLITS = {
    "brodatz": lookalike.Split(validation=["*#0,0"], queries=["*#1,1"]),
    "coil-100": lookalike.Split(
        validation=["*_100.*"],
        queries=["*_220.*"],
        retrieval=[f"*_{angle}.*" for angle in range(0, 360, 40)],
    ),
    # Each concept's photographs are numbered consecutively, so a last digit is a tenth of each.
    "corel-1k": lookalike.Split(validation=["*0.jpg"], queries=["*1.jpg"]),
}
RECALL = {"brodatz": 0.3, "coil-100": 0.3, "corel-1k": 0.1}


def parser(description):
    epilog = "Pretrained models are used only if LOOKALIKE_MODELS names their folder."
    arguments = argparse.ArgumentParser(description=description, epilog=epilog)
    arguments.add_argument("data", type=Path, help="the folder that holds " + ", ".join(TILES))
    return arguments


@contextmanager
def scratch_home():
    """An empty store, so that nothing is reused and the user's own is not touched."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["LOOKALIKE_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def indexed(data, name):
    with (
        scratch_home(),
        lookalike.Collection.open(data / name, tiles=TILES.get(name)) as collection,
    ):
        collection.update()
        yield collection


def apart(function, *arguments):
    """Call a function in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(action, *arguments, **options):
    """Seconds taken, and the result."""
    start = time.perf_counter()
    result = action(*arguments, **options)
    return time.perf_counter() - start, result


@contextmanager
def peak_memory():
    """Gives a function that returns the most bytes that this process has held since."""
    process, done = psutil.Process(), threading.Event()
    peak = process.memory_info().rss

    def watch():
        nonlocal peak
        while not done.wait(0.05):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: peak
    finally:
        done.set()


def milliseconds(seconds):
    ordered = sorted(seconds)
    median, high = statistics.median(ordered), ordered[round(0.95 * (len(ordered) - 1))]
    return f"median {median * 1000:.1f} ms, 95th percentile {high * 1000:.1f} ms"
