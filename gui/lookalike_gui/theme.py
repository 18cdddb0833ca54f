"""Light and dark themes, from one table of colour roles."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from itertools import count
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

# role: (light, dark). The series follow Okabe and Ito's palette, made for colour-blind readers.
ROLES = {
    "canvas": ("#ffffff", "#15171c"),
    "panel": ("#f5f6f8", "#1c1f26"),
    "rail": ("#ebedf1", "#111317"),
    "control": ("#ffffff", "#272b34"),
    "hover": ("#e4e7ed", "#30353f"),
    "border": ("#d6dae1", "#30343e"),
    "text": ("#1b1f27", "#e7e9ee"),
    "muted": ("#5b6472", "#9aa2b1"),
    "disabled": ("#a3aab6", "#5b6270"),
    "accent": ("#2461d9", "#74a5ff"),
    "on_accent": ("#ffffff", "#0d1526"),
    "tick_ground": ("#2461d9", "#3f7be8"),
    "selected": ("#e1ebfd", "#22304b"),
    "good": ("#08704a", "#4fd1a1"),
    "bad": ("#a8281f", "#ff9d94"),
    "bad_ground": ("#fdeceb", "#3a2022"),
    "series0": ("#0072b2", "#56b4e9"),
    "series1": ("#d55e00", "#f5a623"),
    "series2": ("#009e73", "#35d0a0"),
    "series3": ("#b8548c", "#e58fc0"),
    "series4": ("#8a7500", "#f0e442"),
    "series5": ("#6a55c9", "#b3a5ff"),
}
_CATEGORIES = (
    "#56b4e9",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#0072b2",
    "#d55e00",
    "#d9cd1e",
    "#8a8f99",
)
CHOICES = ("system", "light", "dark")
_PRESENTING_SCALE = 1.35

_PALETTE = {
    "Window": "panel",
    "WindowText": "text",
    "Base": "canvas",
    "AlternateBase": "panel",
    "Text": "text",
    "PlaceholderText": "muted",
    "Button": "control",
    "ButtonText": "text",
    "Highlight": "accent",
    "HighlightedText": "on_accent",
    "Accent": "accent",
    "Link": "accent",
    "ToolTipBase": "control",
    "ToolTipText": "text",
    "Mid": "border",
}


def category_colour(index: int) -> str:
    """Return a colour that stands out on top of a picture, whatever the theme."""
    return QColor(_CATEGORIES[index % 8]).darker(100 + 45 * (index // 8)).name()


def many_colours() -> Iterator[QColor]:
    """Yield colours without end: first those that need no colour vision, then ever new hues."""
    yield from map(QColor, _CATEGORIES[:-1])
    for step in count():
        yield QColor.fromHslF(0.618 * step % 1, 0.6, (0.62, 0.42, 0.75)[step % 3])


def resource(name: str) -> str:
    """Return the path of a file that ships with Lookalike."""
    return str(files("lookalike_resources") / name)


def with_icon(button: QAbstractButton, name: str) -> None:
    """Ask for a Material Design icon, which the theme draws in its own colours."""
    button.setProperty("icon_name", name)


class Theme(QObject):
    """The window's colours, icons and size of text."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choice = "system"
        self.presenting = False
        """Whether text is enlarged for an audience."""
        self._dark = False
        self._export_ratio: float | None = None

    def font(self) -> QFont:
        """Return the font of ordinary text, for what a style sheet does not reach."""
        font = QApplication.font()
        font.setPointSizeF(font.pointSizeF() * (_PRESENTING_SCALE if self.presenting else 1))
        return font

    def pen_ratio(self, widget: QWidget) -> float:
        """Return the device pixels in one of a widget's, in which a plot's pens are measured."""
        return self._export_ratio or widget.devicePixelRatioF()

    def colour(self, role: str, alpha: int = 255) -> QColor:
        """Return a role's colour. A colour that is written out stands for itself."""
        colour = QColor(role if role.startswith("#") else ROLES[role][self._dark])
        colour.setAlpha(alpha)
        return colour

    def icon(self, name: str, role: str = "muted") -> QIcon:
        icon: QIcon = qtawesome.icon(
            f"mdi6.{name}",
            color=self.colour(role),
            color_on=self.colour("accent"),
            color_on_active=self.colour("accent"),
            color_disabled=self.colour("disabled"),
        )
        return icon

    def apply(self, choice: str, window: QWidget) -> None:
        """Colour the window by one of `CHOICES`."""
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.choice, self._dark = choice, system_is_dark if choice == "system" else choice == "dark"
        # An explicit palette on Fusion, because asking Qt for a scheme does nothing on Linux.
        palette = QPalette(self.colour("control"), self.colour("panel"))
        for name, role in _PALETTE.items():
            palette.setColor(QPalette.ColorRole[name], self.colour(role))
        for name in ("WindowText", "Text", "ButtonText"):
            disabled = QPalette.ColorGroup.Disabled
            palette.setColor(disabled, QPalette.ColorRole[name], self.colour("disabled"))
        QApplication.setPalette(palette)
        sheet = Template(files("lookalike_resources").joinpath("style.qss").read_text("utf-8"))
        colours = {role: self.colour(role).name() for role in ROLES}
        folder = resource("").replace("\\", "/")
        points = self.font().pointSizeF()
        sizes = {"title_size": f"{1.4 * points:.1f}pt", "name_size": f"{1.25 * points:.1f}pt"}
        enlarged = f"QWidget {{ font-size: {points:.1f}pt; }}" if self.presenting else ""
        window.setStyleSheet(enlarged + sheet.substitute(colours | sizes, resources=folder))
        self._window = weakref.ref(window)
        self.dress(window)

    @property
    def is_exporting(self) -> bool:
        """Whether a picture of the window is being drawn, in which the pointer has no part."""
        return self._export_ratio is not None

    @contextmanager
    def exporting(self, choice: str, pen_ratio: float) -> Iterator[None]:
        """Take on another look for as long as a picture of the window is being drawn."""
        before, self._export_ratio, window = self.choice, pen_ratio, self._window()
        assert window is not None
        self.apply(choice, window)
        try:
            yield
        finally:
            self._export_ratio = None
            self.apply(before, window)

    def dress(self, widget: QWidget) -> None:
        """Colour a widget's icons and every plot, which a style sheet cannot reach."""
        for button in widget.findChildren(QAbstractButton):
            if name := button.property("icon_name"):
                button.setIcon(self.icon(name))
        self.changed.emit()
