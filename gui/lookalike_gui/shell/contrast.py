"""The one control that brightens dim pictures, in every workspace."""

from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidgetAction

from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column, frame, icon_button, labelled, slider

_NAME, _TIP = "Display contrast", "Only what is shown changes: not the files, and not the search"


def contrast_control(state: State) -> tuple[QToolButton, QSlider]:
    """Make a button, and the slider that it opens."""
    button, amount = icon_button("contrast-circle", _NAME), slider(_NAME, 0, 0, 100, 10)
    amount.setMinimumWidth(180)
    amount.valueChanged.connect(lambda value: state.set_contrast(value / 100))
    menu, holder = QMenu(button), QWidgetAction(button)
    holder.setDefaultWidget(frame(column(labelled(_NAME, amount, _TIP), margin=8)))
    menu.addAction(holder)
    menu.aboutToShow.connect(amount.setFocus)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button, amount
