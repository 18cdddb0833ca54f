"""The side panel of the Measure page."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from lookalike.jobs import Progress
from lookalike.segmentation import (
    Objects,
    Segmentation,
    Segmented,
    image_in_words,
    overlay,
)
from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    button,
    column,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.text import Line, Text

_SIDE = 560


class ImageDetails(QWidget):
    """One segmented image under its outlines, with its measurements."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self.picture = state, Picture("The selected image, under its outlines")
        self._image: Segmented | None = None
        self.picture.fill_width()
        self.name, self.measures = Line(role="strong"), Text()
        self.paint = button("Paint on this image", self._paint)
        self.setLayout(column(self.picture, self.name, self.measures, self.paint, None))

    def show_image(
        self, found: Segmentation, image: Segmented, marked: Objects | None = None
    ) -> None:
        def work(_: Progress) -> Iterator[tuple[QImage, str]]:
            picture = np.asarray(overlay(found, image, _SIDE, contrast, marked))
            yield to_qimage(picture), "\n\n".join(image_in_words(found, image))

        self._image, contrast = image, self._state.contrast
        self.name.setText(image.id)
        self._state.jobs.start("overlay", work, self._take, on_error=self._refuse)

    def _take(self, result: tuple[QImage | None, str]) -> None:
        self.picture.set_image(result[0])
        self.measures.setText(result[1])

    def _refuse(self, message: str) -> None:
        self._take((None, message))

    def _paint(self) -> None:
        if self._image is not None:
            self._state.show(Subject.of(self._image.item))
            self._state.requests.show_workspace.emit("Segment/Paint")
