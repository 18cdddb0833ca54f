"""Organise on 10,000 tiles of Corel-1k, and the map's frame rate. It needs a display."""

import shutil
import time

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

import lookalike
from benchmarks.common import parser, peak_memory, scratch_home, timed
from lookalike.organising.item_graph import ItemGraph
from lookalike.organising.maps import mapping
from lookalike_gui.window import Window, prepare_application

TILES, N_FRAMES = (2, 5), 100


def report_jobs(collection):
    progress = lookalike.Progress()
    began, frames = time.perf_counter(), []
    for _ in mapping(collection, ItemGraph.of(collection, progress), progress):
        frames.append(time.perf_counter() - began)
    print(f"  The map: first {frames[0]:.2f} s, settled {frames[-1]:.1f} s")
    (kinds, found), (check, _) = (
        timed(lookalike.kinds, collection),
        timed(lookalike.check, collection),
    )
    print(f"  {len(found)} kinds in {kinds:.1f} s; the check in {check:.1f} s")
    change = collection.set_labels(dict.fromkeys(collection.items[::2]))
    for method in ("neighbours", "best"):
        with peak_memory() as peak:
            seconds, _ = timed(lookalike.suggest_labels, collection, method=method)
        print(
            f"  Suggestions for half by {method}: {seconds:.1f} s, {peak() / 1e9:.2f} GB",
            flush=True,
        )
    collection.undo(change)


def report_panning(folder):
    """For 100,000, each picture stands ten times, a little apart."""
    prepare_application(application := QApplication([]))
    (window := Window()).resize(1280, 720)
    window.show()
    window.start(folder)
    window.show_workspace("Organise")
    view = window.workspace("Organise").currentWidget().map
    while not len(view.places) or window.state.jobs.running:
        application.processEvents()
    for times in (1, 10):
        view.items, view.colours = list(view.items) * times, np.tile(view.colours, times)
        places = np.tile(view.places, (times, 1))
        view.show_places(np.random.default_rng(0).normal(places, 0.05).astype(np.float32))
        for zoom in (1, 8):
            view.zoom, began = zoom, time.perf_counter()
            for frame in range(N_FRAMES):
                view.pan(QPointF(6 if frame % 40 < 20 else -6, 1))
                view.repaint()
                application.processEvents()
            rate = N_FRAMES / (time.perf_counter() - began)
            print(f"Panning {len(view.places):,} at zoom {zoom}: {rate:.0f} frames a second")
    window.close()


def main():
    photographs = sorted((parser(__doc__).parse_args().data / "corel-1k").rglob("*.jpg"))
    with scratch_home() as home:
        for step in (50, 10, 1):  # the first loads the kernels
            folder = home / f"every {step}"
            for path in photographs[::step]:
                (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.parent.name / path.name)
            with lookalike.Collection.open(folder, tiles=TILES) as collection:
                seconds, count = timed(collection.update)
                print(f"{count:,} items, indexed in {seconds:.0f} s")
                report_jobs(collection)
        report_panning(folder)


if __name__ == "__main__":
    main()
