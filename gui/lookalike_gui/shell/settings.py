"""How a collection's files are read: margin, tiles, resolution and intensity range."""

from collections.abc import Iterator
from dataclasses import asdict

from PySide6.QtCore import QLineF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.layout import MAX_MARGIN, MAX_TILES, Layout
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import fit_within
from lookalike.jobs import Progress
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import choice, column, frame, heading, labelled, number, row
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.text import Text

_RULES = [
    ("auto", "By the bit depth of each image", "The least of 8 to 16 bits that holds its values"),
    ("stretch", "Stretch each image", "Its darkest pixel becomes black, and its brightest white"),
    ("fixed", "The same values for all", "For 16-bit and float images; values outside are clipped"),
]
_SIDE = 900


class Preview(Picture):
    """One file, with its margin shaded and its tiles ruled."""

    def __init__(self) -> None:
        super().__init__("How a file is cropped and cut")
        self.layout_shown, self.full = Layout(), QSizeF(1, 1)
        self.setMinimumSize(340, 300)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area, (rows, columns) = self.area(), self.layout_shown.tiles
        top, right, bottom, left = (
            n * area.width() / self.full.width() for n in self.layout_shown.margin
        )
        kept, shade = area.adjusted(left, top, -right, -bottom), QPainterPath()
        kept = kept if kept.isValid() else QRectF()
        shade.addRect(area)
        shade.addRect(kept)
        with QPainter(self) as painter:
            painter.fillPath(shade, QColor(200, 40, 40, 150))
            painter.setPen(QColor(255, 215, 70))
            for y in (kept.top() + kept.height() * n / rows for n in range(1, rows)):
                painter.drawLine(QLineF(kept.left(), y, kept.right(), y))
            for x in (kept.left() + kept.width() * n / columns for n in range(1, columns)):
                painter.drawLine(QLineF(x, kept.top(), x, kept.bottom()))


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, state: State, collection: Collection) -> None:
        super().__init__(parent, "Collection settings")
        self._state, self._collection, now = state, collection, collection.layout
        self._loaded: object = None
        self.preview, self.note = Preview(), Text(role="muted")
        sides = ("Top", "Right", "Bottom", "Left")
        self.margin = {
            s: number(n, 0, MAX_MARGIN, 4) for s, n in zip(sides, now.margin, strict=True)
        }
        self.tiles = {
            s: number(n, 1, MAX_TILES) for s, n in zip(("Rows", "Columns"), now.tiles, strict=True)
        }
        self.native = QCheckBox("Native resolution")
        self.native.setChecked(now.native)
        self.native.setToolTip("Otherwise images are reduced to about 100,000 pixels")
        self.rule, self.levels = choice(_RULES), {}
        fixed = None if isinstance(now.intensity, str) else now.intensity
        self.rule.setCurrentIndex(self.rule.findData("fixed" if fixed else now.intensity))
        for name, level in zip(("Black", "White"), fixed or (0, 4095), strict=True):
            self.levels[name] = QDoubleSpinBox(decimals=3, minimum=-1e10, maximum=1e10)
            self.levels[name].setValue(level)
        self._levels = frame(row(*(labelled(*entry) for entry in self.levels.items())))
        controls = column(
            heading("Margin to crop, in pixels"),
            row(*(labelled(*entry) for entry in self.margin.items())),
            6,
            heading("Tiles"),
            row(*(labelled(*entry) for entry in self.tiles.items())),
            6,
            heading("Detail"),
            self.native,
            labelled("Intensity range", self.rule),
            self._levels,
            None,
            self.note,
        )
        self.arrange(row(self.preview, controls, spacing=18), action="Apply")
        for box in (*self.margin.values(), *self.tiles.values()):
            box.setKeyboardTracking(True)
            box.valueChanged.connect(self._follow)
        for level_box in self.levels.values():
            level_box.valueChanged.connect(self._follow)
        self.rule.currentIndexChanged.connect(self._follow)
        self.native.toggled.connect(self._follow)
        self.accepted.connect(self._apply)
        self.finished.connect(lambda: state.jobs.cancel("layout"))
        self._follow()

    def _follow(self) -> None:
        rule = self.rule.currentData()
        self._levels.setVisible(rule == "fixed")
        black, white = (box.value() for box in self.levels.values())
        rows, columns = (box.value() for box in self.tiles.values())
        top, right, bottom, left = (box.value() for box in self.margin.values())
        try:
            intensity = (black, white) if rule == "fixed" else rule
            layout = Layout(
                (rows, columns), self.native.isChecked(), (top, right, bottom, left), intensity
            )
        except LookalikeError as error:
            self.note.setText(str(error))
            self.confirm.setEnabled(False)
            return
        height = int(self.preview.full.height() - top - bottom) // rows
        width = int(self.preview.full.width() - left - right) // columns
        is_known = not self.preview.image.isNull()
        fits = not is_known or min(height, width) >= PATCH_SIDE
        self.confirm.setEnabled(fits and layout != self._collection.layout)
        size = f"{max(width, 0):,} × {max(height, 0):,} pixels{', which is too small' * (not fits)}"
        lines = [f"This file gives {size}."] * is_known
        lines.append("A change indexes the collection again; your files are not touched.")
        if layout.tiles != self._collection.layout.tiles:
            lines.append("Marks, and labels of single tiles, wait until you return to these tiles.")
        self.note.setText(
            " ".join([*lines, f"Lookalike keeps {self._collection.disk_use / 1e6:,.1f} MB for it."])
        )
        self.preview.layout_shown = layout
        self.preview.update()
        self._load(layout)

    def _load(self, layout: Layout) -> None:
        subject, items = self._state.subject, self._state.contents.items
        item = (subject and subject.item) or next(iter(items), None)
        if item is None or layout.intensity == self._loaded:
            return
        self._loaded = layout.intensity

        def work(_: Progress) -> Iterator[tuple[QImage, QSizeF]]:
            image = layout.levelled(layout.whole(item.path, _SIDE**2))
            yield to_qimage(fit_within(image.pixels, _SIDE)), QSizeF(image.width, image.height)

        def show(loaded: tuple[QImage, QSizeF]) -> None:
            self.preview.full = loaded[1]
            self.preview.set_image(loaded[0])
            self._follow()

        self._state.jobs.start("layout", work, show, on_error=self.note.setText)

    def _apply(self) -> None:
        self._state.open_folder(self._collection.folder, **asdict(self.preview.layout_shown))
