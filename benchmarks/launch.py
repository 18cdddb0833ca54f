"""From launch to a usable window, in a new process each time. It needs a display."""

import json
import os
import statistics
import subprocess
import sys
import time


def watch(began, folder):
    """Run the application as its command does, and print when each stage was first seen."""
    from benchmarks.common import peak_memory
    from lookalike_gui import app
    from lookalike_gui.window import Window  # isort: skip

    from PySide6.QtCore import QTimer

    start, seen = Window.start, {}

    def look(window):
        grid, state = window.search.grid, window.state
        stages = {
            "window": True,
            "images": bool(grid.cells),
            "answer": window.search.ranking is not None or (grid.cells and not state.subject),
            "idle": bool(grid.cells) and not state.jobs.running,
        }
        seen.update(
            {name: time.time() - began for name in stages if stages[name] and name not in seen}
        )
        if "idle" in seen and "answer" in seen and not window.timer.signalsBlocked():
            window.timer.blockSignals(True)
            print(json.dumps(seen | (scroll(window) if folder else {}) | {"GB": peak() / 1e9}))
            window.close()

    def watched(window, folder):
        start(window, folder)
        window.timer = QTimer(window, interval=10)
        window.timer.timeout.connect(lambda: look(window))
        window.timer.start()

    Window.start = watched
    with peak_memory() as peak:
        app.main([folder] if folder else [])


def scroll(window):
    from benchmarks.window import click, pause, run_until

    window.state.show(None)
    grid, gaps = window.search.grid, pause(0.5)
    bar = grid.verticalScrollBar()
    for step in range(200):
        bar.setValue(bar.maximum() // 2 + 60 * step)
        gaps += pause(0.016)
    bar.setValue(0)
    began = time.time()
    click(grid.viewport(), grid.viewport().rect().center())
    run_until(lambda: window.search.ranking is not None)
    return {
        "longest stall in scrolling": max(gaps),
        "click to results": time.time() - began,
    }


def launch(folder=""):
    command = [sys.executable, "-m", "benchmarks.launch", str(time.time()), str(folder)]
    return json.loads(subprocess.check_output(command))


def described(stages):
    return ", ".join(f"{name} {value:.2f}" for name, value in stages.items())


def report_large(folder):
    """The first launch ends with a click, whose search the others return to."""
    launch(folder)
    runs = [launch(folder) for _ in range(3)]
    later = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    print(f"In the window (seconds): {described(later)}", flush=True)


def main():
    from benchmarks.common import scratch_home, timed

    bare = (
        "from PySide6.QtWidgets import *; a = QApplication([]); QWidget().show(); a.processEvents()"
    )
    with scratch_home() as home:
        os.environ["NUMBA_CACHE_DIR"] = str(home / "compiled")
        print(f"First start, with nothing compiled (seconds): {described(launch())}")
    with scratch_home() as home:
        os.environ["NUMBA_CACHE_DIR"] = str(home / "compiled")
        commands = [[sys.executable, "-m", "lookalike.warm_up", p] for p in ("search", "studies")]
        seconds, _ = timed(lambda: [one.wait() for one in list(map(subprocess.Popen, commands))])
        print(f"First start, after set-up has compiled for {seconds:.0f} s: {described(launch())}")
        runs = [launch() for _ in range(5)]
        floor = statistics.median(
            timed(subprocess.run, [sys.executable, "-c", bare])[0] for _ in runs
        )
    later = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    print(f"Later starts: {described(later)}; {later['window'] / floor:.1f}x an empty Qt window")


if __name__ == "__main__":
    watch(float(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main()
