"""Remake the pictures in the README and the docs, from the demo alone.

Set LOOKALIKE_MODELS to a folder that holds the vision model, as the pictures show it.
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import lookalike
from lookalike.images.encode import write_animation
from lookalike_gui.window import Window, prepare_application

IMAGES = Path(__file__).parent / "images"
THEMES = {
    "Search": "dark",
    "Organise": "dark",
    "Tune": "light",
    "Sample": "dark",
    "Recognise": "light",
    "Papers": "dark",
}


def settle(window):
    quiet = 0
    while quiet < 3:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        quiet = 0 if window.state.jobs.running else quiet + 1


def main():
    application = QApplication([])
    prepare_application(application)
    window = Window()
    window.resize(1280, 720)
    window.show()
    window.start()
    settle(window)
    window.tour.dismiss.click()
    for name, theme in THEMES.items():
        window.set_theme(theme)
        window.show_workspace(name)
        if name in ("Tune", "Recognise"):
            window.workspace(name).currentWidget().button.click()
        if name == "Papers":
            for _ in range(2):  # to Vasconcelos's Fig. 4
                window.workspace(name).index.step(1)
        settle(window)
        window.grab().save(str(IMAGES / f"{name.lower()}.png"))
    gravel = window.state.contents.items.with_id("gravel/gravel-06.png")
    drawn = lookalike.sample(gravel, sampler="gibbs")
    write_animation(drawn.original, drawn.pictures, IMAGES / "sampler.gif")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["LOOKALIKE_HOME"]:
        main()
