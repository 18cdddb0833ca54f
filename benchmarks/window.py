"""Click-to-results time, and the longest stalls of the GUI thread, in a real window on Corel-1k."""

import statistics
import time
from itertools import pairwise

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.common import milliseconds, parser, scratch_home, timed
from lookalike_gui.window import Window, prepare_application


def run_until(done):
    """Run the event loop, and return the gaps between the ticks of a 2 ms timer."""
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)

    def tick():
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return [later - earlier for earlier, later in pairwise(ticks)]


def pause(seconds):
    end = time.perf_counter() + seconds
    return run_until(lambda: time.perf_counter() > end)


def click(widget, *position):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, *position)


class Paints(QObject):
    """When the grid finished each painting of a ranking."""

    def __init__(self, search):
        super().__init__()
        self._search, self.times = search, []
        search.grid.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self._search.ranking is not None:
            QTimer.singleShot(0, lambda: self.times.append(time.perf_counter()))
        return False


def measure_clicks(window):
    grid, paints = window.search.grid, Paints(window.search)
    first, whole, engine = [], [], []
    for row in range(5, 1000, 25):
        window.state.show(None)
        index = grid.model().index(row)
        grid.scrollTo(index)
        pause(0.2)
        engine.append(timed(window.state.collection.search, grid.cells[row].item)[0])
        paints.times.clear()
        start = time.perf_counter()
        click(grid.viewport(), grid.visualRect(index).center())
        pause(0.5)
        first.append(paints.times[0] - start)
        whole.append(paints.times[-1] - start)
    ratio = statistics.median(first) / statistics.median(engine)
    print(f"Click to painted results: {milliseconds(first)}; {ratio:.1f}x the search alone")
    print(f"  to the last thumbnail: {milliseconds(whole)}")


def main():
    folder = parser(__doc__).parse_args().data / "corel-1k"
    application = QApplication([])
    prepare_application(application)
    with scratch_home():
        window = Window()
        window.resize(1280, 720)
        window.show()
        jobs = window.state.jobs
        pause(1)
        idle = max(pause(5))
        print(f"Longest stall when idle: {idle * 1000:.0f} ms")

        def stalls(name, action):
            seconds, _ = timed(action)
            gaps = [seconds, *run_until(lambda: not jobs.running), *pause(0.2)]
            over = sum(gap > 0.05 for gap in gaps)
            longest = f"{max(gaps) * 1000:.0f} ms ({max(gaps) / idle:.0f}x idle)"
            print(f"Longest stall, {name}: {longest}; {over} over 50 ms in {sum(gaps):.0f} s")

        stalls("indexing", lambda: window.start(folder))
        measure_clicks(window)
        for name in ("Tune", "Sample", "Recognise"):
            print(f"Building {name}, on its first visit: {timed(window.workspace, name)[0]:.2f} s")
        window.show_workspace("Tune")
        pause(0.5)
        stalls("a sweep", lambda: click(window.workspace("Tune").curves.button))
        stalls("sampling", lambda: click(window.rail.buttons["Sample"]))
        window.close()


if __name__ == "__main__":
    main()
