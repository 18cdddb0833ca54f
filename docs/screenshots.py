"""Remake the pictures in the README and the docs, from the demo alone.

Set LOOKALIKE_MODELS to a folder that holds the vision model, as the pictures show it.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

import lookalike
from lookalike.collection.demo import demo_folder, demo_sample
from lookalike.io.encode import write_animation
from lookalike_gui.contents import Subject
from lookalike_gui.window import Window, prepare_application

IMAGES = Path(__file__).parent / "images"


def settle(window):
    quiet = 0
    while quiet < 3:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        quiet = 0 if window.state.jobs.running else quiet + 1


def visit(window, view, theme, image=None):
    window.set_theme(theme)
    if image:
        window.state.show(Subject.of(window.state.contents.items.with_id(image)))
    window.show_workspace(view)
    settle(window)
    page = window.workspace(view.partition("/")[0])
    return page.currentWidget() if "/" in view else page


def save(window, name, button=None):
    """Save the window, with a button's menu drawn open."""
    settle(window)
    picture = window.grab()
    if button is not None:
        (menu := button.menu()).aboutToShow.emit()
        menu.adjustSize()
        corner = button.mapTo(window, button.rect().bottomRight()) - QPoint(menu.width(), 0)
        with QPainter(picture) as painter:
            painter.drawPixmap(corner, menu.grab())
    picture.save(str(IMAGES / f"{name}.png"))


def micrographs(folder):
    """Make a flat folder of 16-bit grey files from some of the demo's tiles, with one copy."""
    folder.mkdir()
    kinds = ("tissue", "gravel", "grass", "brick")
    paths = [path for kind in kinds for path in sorted((demo_folder() / kind).iterdir())[:9]]
    for number, path in enumerate(np.random.default_rng(0).permutation(paths), 1):
        samples = np.asarray(Image.open(path).convert("L"), np.uint16) * 257
        for ending in ("", " copy") if number == 7 else ("",):
            tifffile.imwrite(folder / f"scan_{number:02}{ending}.tif", samples)
    return folder


def main(home):
    prepare_application(QApplication([]))
    window = Window()
    window.resize(1280, 720)
    window.show()
    window.start()
    settle(window)
    window.tour.dismiss.click()
    visit(window, "Search", "dark")
    save(window, "search")
    visit(window, "Organise/Map", "dark")
    save(window, "organise")
    check = visit(window, "Organise/Check", "light")
    names = [check.list.item(row).text() for row in range(check.list.count())]
    check.list.setCurrentRow(next(row for row, name in enumerate(names) if "coffee" in name))
    save(window, "copies")
    search = visit(window, "Search", "light", "cat/cat-06.png")
    save(window, "copy-out", search.saved.export)
    visit(window, "Segment/Paint", "light", "slide.png")
    save(window, "segment")
    visit(window, "Segment/Measure", "light").start.click()
    save(window, "measure")
    visit(window, "Tune/Curves", "light", "tissue/tissue-01.png")
    save(window, "tune")
    visit(window, "Recognise/Rates", "light").button.click()
    save(window, "recognise")
    papers = visit(window, "Papers", "dark", "tissue/tissue-01.png")
    for _ in range(2):  # to Vasconcelos's Fig. 4
        papers.index.step(1)
    save(window, "papers")
    controls = visit(window, "Sample/Samples", "dark").controls
    save(window, "sample")
    controls.second.representation.setCurrentIndex(0)
    controls.count.setValue(1)
    controls.first.representation.setCurrentText("Learned (DINOv2)")
    visit(window, "Sample/Samples", "dark", demo_sample())
    save(window, "network")
    gravel = window.state.contents.items.with_id("gravel/gravel-06.png")
    drawn = lookalike.sample(gravel, sampler="gibbs")
    write_animation(drawn.original, drawn.pictures, IMAGES / "sampler.gif")
    visit(window, "Search", "light")
    window.state.open_folder(micrographs(home / "Micrographs"))
    settle(window)
    visit(window, "Organise/Kinds", "light")
    save(window, "kinds")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["LOOKALIKE_HOME"]:
        main(Path(os.environ["LOOKALIKE_HOME"]))
