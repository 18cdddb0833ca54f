"""A card that shows the current image, in whichever workspace needs one."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from lookalike_gui.contents import Subject
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import column
from lookalike_gui.widgets.pictures import Picture, load_picture
from lookalike_gui.widgets.text import Line, Text

_INVITATION_HEIGHT = 204
_SIDE = 1024


class SubjectCard(QWidget):
    """The current image, with its name and label. It loads only while it can be seen."""

    def __init__(
        self,
        state: State,
        invitation: str = "Drop or paste an image here.",
        picture: Picture | None = None,
    ) -> None:
        super().__init__()
        self._state, self._kind = state, f"subject {id(self)}"
        self._loaded: tuple[Subject, float] | None = None
        self.picture = picture or Picture("Current image")
        self._invitation = Text(invitation, "drop")
        self._invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._invitation.setFixedHeight(_INVITATION_HEIGHT)
        self.picture.fill_width()
        self.name, self._origin = Line(role="strong"), Line(role="muted")
        self.setLayout(
            column(self._invitation, self.picture, 4, self.name, self._origin, spacing=3)
        )
        for signal in (state.subject_changed, state.contents_changed, state.contrast_changed):
            signal.connect(self._follow)
        self._follow()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        subject, collection = self._state.subject, self._state.collection
        self._invitation.setVisible(subject is None)
        self.picture.setVisible(subject is not None)
        self.name.setText(subject.name if subject else "No image chosen")
        if subject is None:
            self._origin.setText("")
            return
        item = subject.item and self._state.as_it_is_now(subject.item)
        self._origin.setText((item.label or "No label") if item else "Outside image")
        if self.isVisible() and (subject, contrast := self._state.contrast) != self._loaded:
            self._loaded = (subject, contrast)
            self._state.jobs.start(
                self._kind,
                lambda _: load_picture(subject.source, collection, _SIDE, contrast),
                self.picture.set_image,
                on_error=lambda _: self.picture.set_image(None),  # the workspace says why
            )
