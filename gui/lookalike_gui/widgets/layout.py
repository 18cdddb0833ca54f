"""The frame of a workspace, and the small parts that its panels are made of."""

from collections.abc import Callable, Iterable
from itertools import chain

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from lookalike_gui.theme import with_icon
from lookalike_gui.widgets.text import Text, plain_tip

_SIZES, _NARROW, _LEAST_PANEL = [240, 680, 280], 1000, 204

Part = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or None for the space left over."""


def _fill(layout: QBoxLayout, parts: Iterable[Part], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Wrap a layout in a widget. `role` selects its look in the style sheet."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


class _Panel(QScrollArea):
    def minimumSizeHint(self) -> QSize:
        """Ask for the width that the contents need, since it does not scroll sideways."""
        contents = self.widget()
        needed = contents.minimumSizeHint().width() if contents else 0
        needed += self.verticalScrollBar().sizeHint().width()
        return QSize(min(max(needed, _LEAST_PANEL), _SIZES[2]), super().minimumSizeHint().height())


def panel(*parts: Part) -> QScrollArea:
    """Make a side panel, which scrolls if the window is too short for it."""
    area = _Panel()
    area.setWidget(frame(column(*parts, margin=12), "panel"))
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def heading(text: str) -> Text:
    return Text(text, "heading")


def labelled(text: str, control: QWidget, tip: str = "") -> QBoxLayout:
    """Put a control under its name. The tooltip is the place for the papers' terms."""
    label = Text(text, "muted")
    label.setBuddy(control)
    control.setAccessibleName(text)
    for widget in (label, control):
        widget.setToolTip(tip)
    return column(label, control, spacing=3)


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: action())
    return widget


def icon_button(icon: str, name: str, action: Callable[[], object] | None = None) -> QToolButton:
    widget = QToolButton()
    with_icon(widget, icon)
    widget.setIconSize(QSize(20, 20))
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    if action is not None:
        widget.clicked.connect(lambda: action())
    return widget


def icon_menu(icon: str, name: str) -> QToolButton:
    """Make an icon button that opens its own `menu()`."""
    widget = icon_button(icon, name)
    widget.setMenu(QMenu(widget))
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def keyed_action(
    widget: QWidget,
    text: str,
    *keys: str | QKeySequence.StandardKey,
    act: Callable[[], object] | None = None,
    icon: str = "",
    checkable: bool = False,
) -> QAction:
    """Add an action to a widget or a menu. A standard key stands for all of this system's."""
    action = QAction(text, widget, checkable=checkable)
    each = ([QKeySequence(k)] if isinstance(k, str) else QKeySequence.keyBindings(k) for k in keys)
    # A sequence given twice would be ambiguous, and Qt would then ignore it.
    action.setShortcuts(list({one.toString(): one for one in chain(*each)}.values()))
    if icon:
        shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.iconText()} ({shown})")
        action.setProperty("icon_name", icon)
    if act is not None:
        action.triggered.connect(lambda: act())
    widget.addAction(action)
    return action


def action_button(action: QAction) -> QToolButton:
    """Make an icon button that follows an action, whose `icon_name` property names the icon."""
    name = action.text().replace("&", "")
    widget = icon_button(action.property("icon_name"), name, action.trigger)
    widget.setToolTip(action.toolTip())
    widget.setCheckable(action.isCheckable())
    widget.setChecked(action.isChecked())
    widget.setEnabled(action.isEnabled())
    action.toggled.connect(widget.setChecked)
    action.enabledChanged.connect(widget.setEnabled)
    return widget


def menu_button(text: str, menu: QMenu, role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setProperty("opens", True)
    widget.setMenu(menu)
    # The menu takes the event by which the button would learn that the pointer has left.
    menu.aboutToHide.connect(lambda: widget.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    return widget


def slider(name: str, value: int, least: int, most: int, step: int = 1, tip: str = "") -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(least, most)
    widget.setSingleStep(step)
    widget.setPageStep(max(2 * step, (most - least) // 10))
    widget.setValue(value)
    widget.setAccessibleName(name)
    widget.setToolTip(tip)
    return widget


def choice(options: Iterable[tuple[str, str, str]] = ()) -> QComboBox:
    """Make a combo box from (value, title, tooltip) triples. Long titles do not widen it."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    for index, (value, title, tip) in enumerate(options):
        box.addItem(title, value)
        box.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
    return box


def number(value: int, least: int, most: int, step: int = 1) -> QSpinBox:
    """Make a spin box, which signals only once the typing has ended."""
    box = QSpinBox()
    box.setRange(least, most)
    box.setSingleStep(step)
    box.setValue(value)
    box.setKeyboardTracking(False)
    return box


def refill(box: QComboBox, options: Iterable[tuple[str, str, str]]) -> None:
    """Give a combo box other options. It signals only if its value has gone, and so changes."""
    before = box.currentData()
    with QSignalBlocker(box):
        box.clear()
        for index, (value, title, tip) in enumerate(options):
            box.addItem(title, value)
            box.setItemData(index, tip and plain_tip(tip), Qt.ItemDataRole.ToolTipRole)
        box.setCurrentIndex(box.findData(before))
    if box.currentIndex() < 0 and before is not None:
        box.setCurrentIndex(0)


class Collapsible(QWidget):
    """Expert settings, folded away until they are wanted."""

    def __init__(self, title: str, *parts: Part) -> None:
        super().__init__()
        body = frame(column(*parts))
        body.hide()
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setProperty("role", "fold")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(body.setVisible)
        with_icon(self.toggle, "tune-variant")
        self.setLayout(column(self.toggle, body))


class Workspace(QSplitter):
    """Settings on the left, the picture in the middle, details on the right."""

    fold_changed = Signal()
    folded = False
    """Whether the settings are out of sight, so that the middle has to say what they are."""
    keyboard_home: QWidget | None = None
    """What takes the keyboard on arrival, if that is not the first control."""
    _wide_sizes: list[int] | None = None  # to return to, while the window is narrow

    def arrange(self, left: QWidget, middle: QWidget, right: QWidget | None = None) -> None:
        self._left, self.middle, self._right = left, middle, right
        for widget in filter(None, (left, middle, right)):
            self.addWidget(widget)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(1, 1)
        self.setSizes(_SIZES)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a small window the side panels are as narrow as they can be."""
        super().resizeEvent(event)
        if self.count() > 1 and (self.width() < _NARROW) != (self._wide_sizes is not None):
            sizes = self._wide_sizes or [1, 1, 1]
            self._wide_sizes = None if self._wide_sizes else self._ordinary_sizes()
            self.setSizes([sizes[0], self.width() - sizes[0] - sum(sizes[2:]), *sizes[2:]])

    def _ordinary_sizes(self) -> list[int]:
        return [max(pair) for pair in zip(self.sizes(), _SIZES, strict=False)]

    def show_panels(self, left: bool, right: bool) -> None:
        self.folded = not left
        self._left.setVisible(left)
        if self._right is not None:
            self._right.setVisible(right)
        self.fold_changed.emit()

    def as_python(self) -> object:
        """Return the `Call` that gives the result on show, or a dict of them; or None if none is.

        It raises a `LookalikeError` if no call can, as after changes by hand.
        """
        return None
