"""The GUI thread's stalls while Sample runs for 40 s on a Corel-1k photograph."""

import time

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

import lookalike
from benchmarks.common import parser, scratch_home
from lookalike_gui.contents import Subject
from lookalike_gui.window import Window, prepare_application


def gaps_until(done):
    """Return the wall time, and the GUI thread's processor time, between a 2 ms timer's ticks."""
    loop, gaps, last = QEventLoop(), [], [time.perf_counter(), time.thread_time()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)

    def tick():
        now = time.perf_counter(), time.thread_time()
        gaps.append((now[0] - last[0], now[1] - last[1]))
        last[:] = now
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return gaps


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--folder", default="corel-1k/buildings", help="within the data")
    arguments.add_argument("--representation", default="spectral")
    arguments.add_argument("--seconds", type=float, default=40)
    options = arguments.parse_args()
    prepare_application(QApplication([]))
    with scratch_home():
        window = Window()
        window.resize(1280, 720)
        window.show()
        window.start(options.data / options.folder)
        state = window.state
        gaps_until(lambda: state.contents.items and not state.jobs.running)
        item = state.contents.items[0]
        for name in (options.representation, "pca"):  # compiling, which happens once, is left out
            lookalike.sample(
                item, representation=name, collection=state.collection, size=28, steps=2
            )
        state.show(Subject.of(item))
        gaps_until(lambda: not state.jobs.running)
        page = window.workspace("Sample").samples
        chooser = page.controls.first.representation
        chooser.setCurrentIndex(chooser.findData(options.representation))
        window.show_workspace("Sample")
        gaps_until(lambda: page.model.runs)
        end = time.perf_counter() + options.seconds

        def done():
            if not page.model.running and not page.model.preparing:
                page.controls.button.click()
            return time.perf_counter() > end

        for name, gaps in zip(
            ("Wall", "Processor"), zip(*gaps_until(done), strict=True), strict=True
        ):
            over, longest = sum(gap > 0.05 for gap in gaps), sorted(gaps)[:-6:-1]
            milliseconds = [round(gap * 1000) for gap in longest]
            print(f"{name} time: {over} stalls over 50 ms; the longest are {milliseconds} ms")
        window.close()


if __name__ == "__main__":
    main()
