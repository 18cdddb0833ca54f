"""The choices in reading a collection's files. One that bears on none of them is not shown."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from lookalike.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images import PATCH_SIDE
from lookalike.items import MAX_MARGIN, MAX_TILES, Layout
from lookalike_gui.contents import file_name
from lookalike_gui.shell.reading_preview import ReadingPreview, telling_files
from lookalike_gui.state import State
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import choice, column, frame, heading, labelled, number, row
from lookalike_gui.widgets.length import PixelSizeBox
from lookalike_gui.widgets.text import Text, displayable

_RULES = [
    ("auto", "One range, chosen for all", "The bulk of the values sets it, and not a few extremes"),
    ("stretch", "Stretch each image", "Its darkest pixel becomes black, and its brightest white"),
    ("fixed", "The same values for all", "For 16-bit and float images; values outside are clipped"),
]
_PLANES = [
    ("auto", "Automatic", "The sharpest plane of a focus stack, and the first of any other"),
    ("first", "The first plane", ""),
    ("sharpest", "The sharpest plane", ""),
    ("max", "Maximum projection", "Each pixel's brightest value in any plane"),
    ("mean", "Mean projection", ""),
    ("each", "Every page as an item", ""),
]
_ALPHAS = [
    ("auto", "Automatic", "Transparency, unless it is empty or nowhere opaque"),
    ("ignore", "Ignore it", "For a gloss or height map"),
    ("transparency", "Always transparency", ""),
]


class SettingsDialog(Dialog):
    """Edits a `Layout` beside a preview, and opens the collection again with it."""

    def __init__(self, parent: QWidget, state: State, collection: Collection) -> None:
        super().__init__(parent, "Collection settings")
        self._state, self._collection, self._chosen = state, collection, collection.layout
        current = state.subject.item if state.subject else None
        self._files = telling_files(state.contents.items, current)
        self._proposed = collection.proposed_margin
        self._make_controls(
            replace(collection.layout, margin=self._proposed or self._chosen.margin)
        )
        self.preview, self.steps = ReadingPreview(state), Text(role="muted")
        self.note = Text(role="muted")
        names = {file_name(item): kind for kind, item in reversed(self._files.items())}
        self.file = choice(
            (kind, displayable(f"{kind}: {file_name(item)}"), "")
            for kind, item in self._files.items()
            if names[file_name(item)] == kind
        )
        self.file.setAccessibleName("File to preview")
        self._arrange()
        for box in (*self.margin.values(), *self.tiles.values()):
            box.setKeyboardTracking(True)
            box.valueChanged.connect(self._follow)
        for level in self.levels.values():
            level.valueChanged.connect(self._follow)
        for menu in (self.rule, self.plane, self.channel, self.alpha, self.file):
            menu.currentIndexChanged.connect(self._follow)
        for menu, kind in (
            (self.plane, "A stack"),
            (self.channel, "Channels"),
            (self.alpha, "Alpha"),
        ):
            menu.activated.connect(lambda _, kind=kind: self._preview_kind(kind))
        for signal in (
            self.native.toggled,
            self.folder_labels.toggled,
            self.pixel_size.edited,
            self.preview.loaded,
        ):
            signal.connect(self._follow)
        self.accepted.connect(self._apply)
        self.finished.connect(lambda: state.jobs.cancel("layout"))
        self._follow()

    def _make_controls(self, now: Layout) -> None:
        sides = zip(("Top", "Right", "Bottom", "Left"), now.margin, strict=True)
        self.margin = {side: number(n, 0, MAX_MARGIN, 4) for side, n in sides}
        counts = zip(("Rows", "Columns"), now.tiles, strict=True)
        self.tiles = {name: number(n, 1, MAX_TILES) for name, n in counts}
        self.native = QCheckBox("Native resolution")
        self.native.setChecked(now.native)
        self.native.setToolTip("Otherwise images are reduced to about 100,000 pixels")
        self.folder_labels = QCheckBox("Sub-folders are labels")
        self.folder_labels.setChecked(now.folder_labels)
        fixed = None if isinstance(now.intensity, str) else now.intensity
        self.rule, self.levels = _set(choice(_RULES), "fixed" if fixed else now.intensity), {}
        chosen = next(filter(None, now.common), (0, 4095))
        for name, level in zip(("Black", "White"), fixed or chosen, strict=True):
            self.levels[name] = QDoubleSpinBox(decimals=3, minimum=-1e10, maximum=1e10)
            self.levels[name].setValue(level)
        self.plane, self.alpha = _set(choice(_PLANES), now.plane), _set(choice(_ALPHAS), now.alpha)
        named = self._files.get("Channels")
        names = list(named.picture.reading.channels if named else ("Red", "Green", "Blue"))
        names += [""] * (0 if isinstance(now.channel, str) else now.channel - len(names))
        channels = [(str(n), displayable(f"{n}  {name}"), "") for n, name in enumerate(names, 1)]
        self.channel = _set(choice([("all", "All together", ""), *channels]), str(now.channel))
        self.pixel_size = PixelSizeBox("Pixel size, where a file states none")
        self.pixel_size.show_size(now.pixel_size)

    def _arrange(self) -> None:
        now, kinds = self._collection.layout, self._files.keys()
        optional = {
            "Stacks": (self.plane, "A stack" in kinds or now.plane != "auto"),
            "Channels": (self.channel, kinds & {"Channels", "Colour"} or now.channel != "all"),
            "Alpha": (self.alpha, "Alpha" in kinds or now.alpha != "auto"),
            "Intensity range": (self.rule, True),
        }
        reading = QGridLayout()
        shown = [labelled(title, box) for title, (box, applies) in optional.items() if applies]
        for place, part in enumerate(shown):
            reading.addLayout(part, *divmod(place, 2))
        self._levels = frame(row(*(labelled(*entry) for entry in self.levels.items())))
        controls = column(
            heading(
                "Proposed margin, in pixels" if self._proposed else "Margin to crop, in pixels"
            ),
            row(*(labelled(*entry) for entry in self.margin.items())),
            heading("Tiles"),
            row(*(labelled(*entry) for entry in self.tiles.items())),
            heading("Reading"),
            *(reading, self._levels, self.pixel_size, row(self.native, self.folder_labels), None),
            spacing=6,
        )
        (left := column(self.file, self.preview, self.steps)).setStretch(1, 1)
        self.arrange(halves := row(left, controls, spacing=18), self.note, action="Apply")
        halves.setStretch(0, 1)
        self.resize(860, 500)

    def _preview_kind(self, kind: str) -> None:
        if item := self._files.get(kind):
            kinds = (self.file.itemData(n) for n in range(self.file.count()))
            _set(self.file, next(k for k in kinds if file_name(self._files[k]) == file_name(item)))

    def _layout(self) -> Layout:
        """Make the layout that the controls describe."""
        black, white = (box.value() for box in self.levels.values())
        rows, columns = (box.value() for box in self.tiles.values())
        top, right, bottom, left = (box.value() for box in self.margin.values())
        rule, channel = self.rule.currentData(), self.channel.currentData()
        return replace(
            self._collection.layout,
            tiles=(rows, columns),
            native=self.native.isChecked(),
            margin=(top, right, bottom, left),
            intensity=(black, white) if rule == "fixed" else rule,
            plane=self.plane.currentData(),
            channel=channel if channel == "all" else int(channel),
            alpha=self.alpha.currentData(),
            pixel_size=self.pixel_size.metres,
            folder_labels=self.folder_labels.isChecked(),
        )

    def _follow(self) -> None:
        """Preview the chosen layout, and say what applying it would do."""
        self._levels.setVisible(self.rule.currentData() == "fixed")
        try:
            layout = self._chosen = self._layout()
        except LookalikeError as error:
            self.note.setText(str(error))
            self.confirm.setEnabled(False)
            return
        if item := self._files.get(self.file.currentData()):
            self.preview.show_file(item, layout)
        steps, fits = [self.preview.problem], True
        if file := self.preview.file:
            height, width = (
                max(side // count, 0)
                for side, count in zip(layout.inner_shape(file), layout.tiles, strict=True)
            )
            fits = min(height, width) >= PATCH_SIDE
            size = f"It gives {width:,} × {height:,} pixels"
            size += "." if fits else ", which is too small."
            steps = [*(f"{step}." for step in file.reading.steps), size]
        self.steps.setText(" ".join(steps))
        now = self._collection.layout
        self.confirm.setEnabled(fits and self.pixel_size.is_valid and layout != now)
        lines = ["The files that a change bears on are indexed again; they are never touched."]
        if layout.tiles != now.tiles:
            lines.append("Marks, and labels of single tiles, wait until you return to these tiles.")
        elif (layout.margin, layout.plane) != (now.margin, now.plane):
            lines.append("Work on pixels that this no longer shows waits until you return.")
        lines.append(f"Lookalike keeps {self._collection.disk_use / 1e6:,.1f} MB for this folder.")
        self.note.setText(" ".join(lines))

    def _apply(self) -> None:
        self._state.open_folder(self._collection.folder, **self._chosen.settings)


def _set(box: QComboBox, value: object) -> QComboBox:
    box.setCurrentIndex(box.findData(value))
    return box
