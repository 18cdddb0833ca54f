"""How soon Tune draws its first curves on the demo, from the click that opens it."""

import time

from PySide6.QtWidgets import QApplication

from benchmarks.common import scratch_home
from benchmarks.window import click, pause, run_until
from lookalike_gui.window import Window, prepare_application


def main():
    prepare_application(QApplication([]))
    with scratch_home():
        window = Window()
        window.show()
        window.start()
        run_until(lambda: window.state.contents.items and not window.state.jobs.running)
        pause(1)
        run_until(lambda: not window.state.jobs.running)
        start, processor = time.perf_counter(), time.process_time()
        click(window.rail.buttons["Tune"])
        page = window.workspace("Tune").curves
        for what, is_there in {
            "The first curve": lambda: page.plot.series,
            "The DCT's curve": lambda: "dct" in page.plot.chart.curves,
            "The end of the run": lambda: not page.button.running,
        }.items():
            run_until(is_there)
            waited, worked = time.perf_counter() - start, time.process_time() - processor
            print(f"{what}: {waited:.2f} s, and {worked:.2f} processor seconds", flush=True)
        window.close()


if __name__ == "__main__":
    main()
