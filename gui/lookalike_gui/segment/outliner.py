"""Keeps the canvas's picture, paint and outlines in step with the current image and the strokes."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from lookalike.images import more_contrast
from lookalike.items import Field, FieldImage
from lookalike.jobs import Progress
from lookalike.segmentation import MaskPiece, Segmenter, SegmentOptions, Trainer
from lookalike_gui.segment.canvas import Canvas
from lookalike_gui.segment.model import TrainingPhase
from lookalike_gui.segment.sets import StrokeSetEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.pictures import to_qimage
from lookalike_gui.widgets.zoom import pyramid


class Outliner(QObject):
    """After a stroke it outlines with the options that it has, and only then chooses them again."""

    changed = Signal()

    def __init__(self, state: State, sets: StrokeSetEditor, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._state, self._sets, self._canvas = state, sets, canvas
        self.trainer = Trainer()
        self.field: Field | None = None
        self.unreadable = self.problem = ""
        """Why there is no picture, and why there are no outlines."""
        self._read: object = None
        self._outlined: object = None
        canvas.painted.connect(self.rest)
        state.collection_changed.connect(self._forget)

    def _forget(self) -> None:
        self.trainer, self.field, self._canvas.field = Trainer(), None, None
        self._read = self._outlined = None

    def rest(self) -> None:
        """Leave the cores to other work. `follow` takes up what was left."""
        if self._state.jobs.running.keys() & {"outline", "options"}:
            self._outlined = None
            self._state.jobs.cancel("outline", "options")

    def follow(self, field: Field) -> None:
        self.field, contrast = field, self._state.contrast
        if (wanted := (field, field.key, field.item.path, contrast)) == self._read:
            if self._canvas.field == field:
                self._canvas.field = field  # which may have another name or pixel size by now
                self._outline()
            return

        def read(_: Progress) -> Iterator[tuple[FieldImage, list[QImage]]]:
            frame = field.read()
            yield frame, pyramid(to_qimage(more_contrast(frame.pixels, contrast)))

        def show(found: tuple[FieldImage, list[QImage]]) -> None:
            self.trainer.shown, self.unreadable = (field.key, found[0]), ""
            self._canvas.show_field(field, *found)
            self._outlined = None
            self._outline()

        self.rest()
        self._read = wanted
        self._state.jobs.start("field", read, show, on_error=self._refuse)

    def _refuse(self, message: str) -> None:
        self.unreadable, self._read, self._canvas.field = message, None, None
        self.changed.emit()

    def _outline(self) -> None:
        canvas, model, jobs = self._canvas, self._sets.model, self._state.jobs
        if (field := canvas.field) is None:
            return
        strokes, paint = model.strokes, model.strokes.strokes.get(field)
        if not jobs.saving:
            canvas.show_paint(paint.dense(canvas.shape, strokes.classes) if paint else 0)
        if model.phase is TrainingPhase.UNTRAINED:
            self.rest()
            self._outlined, self.problem = None, ""
            canvas.show_piece(None)
        elif (wanted := (field.key, model.version, model.options)) != self._outlined:
            self.rest()
            self._outlined, self.problem = wanted, ""
            centre = canvas.centre.y(), canvas.centre.x()
            pieces = partial(self.trainer.outlining, strokes, model.options, field, centre)

            def work(progress: Progress) -> Iterator[Segmenter | MaskPiece | None]:
                yield from pieces(progress)
                yield None

            jobs.start("outline", work, self._take, on_error=self._fail, every_result=True)
        self.changed.emit()

    def _take(self, found: Segmenter | MaskPiece | None) -> None:
        if isinstance(found, MaskPiece):
            self._canvas.show_piece(found)
        elif found is not None:
            self._sets.model.segmenter = found
            self.changed.emit()
        elif self._sets.model.phase is TrainingPhase.GUESSING:
            self._choose()

    def _choose(self) -> None:
        model = self._sets.model
        choose, version = partial(self.trainer.choose, model.strokes), model.version

        def take(options: SegmentOptions) -> None:
            model.choose(options, version)
            self._outline()

        self._state.jobs.start("options", lambda p: [choose(p)], take, on_error=self._fail)

    def _fail(self, message: str) -> None:
        self.problem = message
        self._canvas.show_piece(None)
        self.changed.emit()
