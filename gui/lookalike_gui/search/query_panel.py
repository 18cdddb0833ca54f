"""Search's left panel: the query, its region and marks, and how to rank."""

from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLineEdit, QWidget

from lookalike.networks import Model, is_installed
from lookalike.search import (
    ASPECTS,
    DEFAULT_METHOD,
    Capability,
    Invariances,
    Query,
    Ranking,
    find_method,
)
from lookalike.settings import Blend
from lookalike.wording import counted
from lookalike_gui.search.feedback import FeedbackMarks
from lookalike_gui.search.query_editor import QueryEditor
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import format_size
from lookalike_gui.widgets.layout import (
    button,
    choice,
    column,
    frame,
    heading,
    icon_button,
    labelled,
    panel,
    row,
)
from lookalike_gui.widgets.length import PixelSizeBox
from lookalike_gui.widgets.methods import MethodChoice, bins_control, missing_model
from lookalike_gui.widgets.pictures import load_picture
from lookalike_gui.widgets.region import RegionPicture
from lookalike_gui.widgets.subject import SubjectCard
from lookalike_gui.widgets.text import Line, Text

_SWITCHES = {
    "ignore_lighting": ("Ignore lighting", "Ignore brightness and contrast"),
    "turns": ("Allow turns and mirrors", "Also try the query's quarter turns and mirror images"),
    "scales": ("Allow other scales", "Also find it at half to twice its size"),
}
_SIDE = 88


class QueryPanel(QObject):
    """The controls of a query, in its `widget`."""

    changed = Signal()
    enlarged = Signal()
    """The user wants the query in the viewer."""

    def __init__(self, state: State, editor: QueryEditor, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._editor = state, editor
        self.picture = RegionPicture("Query. Arrow keys move a box on it, and with Shift resize it")
        self.picture.setToolTip("Drag to search for a part. Space shows it large, to draw on")
        self.picture.zoomable = False
        self.picture.take_tool("box")
        invitation = "Click any image to find its look-alikes, or drop or paste one here."
        self.card = SubjectCard(state, invitation, self.picture)
        self.marks = FeedbackMarks(state, editor)
        self.box = icon_button("selection-drag", "Draw a box on the query")
        self.brush = icon_button("brush-outline", "Paint on the query; the right button erases")
        self.whole = button("Whole image", lambda: editor.set_area(None), "quiet")
        self.hint = Text("Drag for a part", "muted")
        tools = QButtonGroup(self)
        for tool in (self.box, self.brush):
            tool.setCheckable(True)
            tools.addButton(tool)
        self.box.setChecked(True)
        self.enlarge = icon_button("arrow-expand", "Draw on it large (Space)", self.enlarged.emit)
        space = QShortcut(QKeySequence("Space"), self.picture, self.enlarged.emit)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        self._tools = frame(
            row(self.box, self.brush, self.enlarge, None, self.hint, self.whole, spacing=2)
        )
        self.hint.setWordWrap(False)
        self.method, self.bins = MethodChoice(DEFAULT_METHOD), bins_control(state)
        self.aspect = choice((name, title, "") for name, title in ASPECTS.items())
        self.aspect.setAccessibleName("What counts")
        self.switches = {name: QCheckBox(title) for name, (title, _) in _SWITCHES.items()}
        self.same_scale = QCheckBox("Same physical scale")
        self.pixel_size = PixelSizeBox("The query's pixel size")
        self.same_scale.setChecked(True)
        self.same_scale.setToolTip("Where pixel sizes are known, allow for the magnification")
        self.pixel_size.line.setToolTip("Leave it empty to use the size that its file states")
        physical = self.same_scale, self.pixel_size
        self._switches = frame(column(self.aspect, *self.switches.values(), *physical, spacing=6))
        self.rerank = QCheckBox("Re-rank by diffusion")
        self.rerank.setToolTip(
            "Also follow the links between each image and its nearest neighbours"
        )
        self.rerank.setChecked(True)
        self.status = Text(role="muted")
        self.words = QLineEdit(placeholderText="Words, such as a red bus", clearButtonEnabled=True)
        self.words.setAccessibleName("Search by words")
        self.words.returnPressed.connect(lambda: editor.set_words(self.words.text().strip()))
        self.words.textChanged.connect(lambda text: None if text else editor.set_words(""))
        self.offer = button("", self._install, "quiet")
        self._missing: Model | None = None
        self.to_class = button("Segment this region…", self._start_class, "quiet")
        self.to_class.setToolTip("Start a class with it, and measure that stuff in every image")
        other = icon_button(
            "image-plus-outline", "Use another image…", state.requests.choose_image.emit
        )
        self.widget = panel(
            row(heading("Query"), None, other),
            *(self.card, self._tools, self.to_class, self.words),
            labelled("Rank by", self.method),
            *(self._switches, self.bins, self.rerank, self.marks, self.status, self.offer, None),
        )
        # A bar that came with a region's controls would shrink the picture in mid-drag.
        self.widget.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._connect()
        self._show_method()
        self._show_region()
        self._offer_physical_scale()

    def _connect(self) -> None:
        state, editor = self._state, self._editor
        for name, box in self.switches.items():
            box.setToolTip(_SWITCHES[name][1])
            box.toggled.connect(self.changed)
        self.same_scale.toggled.connect(self.changed)
        self.pixel_size.entered.connect(editor.set_pixel_size)
        for signal in (self.same_scale.toggled, state.contents_changed, state.subject_changed):
            signal.connect(self._offer_physical_scale)
        self.aspect.currentIndexChanged.connect(self.changed)
        self.method.currentIndexChanged.connect(self._follow_method)
        self.rerank.toggled.connect(self.changed)
        self.brush.toggled.connect(self._take_tool)
        self.picture.changed.connect(editor.set_area)
        for signal in (self.changed, state.settings_changed):
            signal.connect(self._show_method)
        for signal in (editor.changed, state.subject_changed):
            signal.connect(self._show_region)
        state.models_changed.connect(self._show_region)

    def options(self) -> dict[str, Any]:
        """Return the fields of a `Query` that this panel sets."""
        now, method = self._editor.now, self.method.currentData()
        options = {
            "method": method,
            "region": now.area,
            "more": now.more,
            "less": now.less,
            "words": now.words,
            "same_scale": self.same_scale.isChecked(),
            "pixel_size": now.pixel_size,
        }
        if self.rerank.isChecked() != find_method(method).reranks:
            options["rerank"] = self.rerank.isChecked()
        capabilities = find_method(method).capabilities
        if Capability.BINS in capabilities:
            options["bins"] = self._state.settings.now.histogram_bins
        if Capability.ASPECT in capabilities:
            options["aspect"] = self.aspect.currentData()
        if Capability.INVARIANCES in capabilities:
            options |= {name: box.isChecked() for name, box in self.switches.items()}
        return options

    def in_words(self) -> str:
        """Say what is in force, for when the panel is folded away."""
        options = self.options()
        n_marks = len(options["more"]) + len(options["less"])
        in_force = {
            self.method.currentText(): True,
            "Re-ranked" if self.rerank.isChecked() else "Not re-ranked": "rerank" in options,
            self.aspect.currentText(): options.get("aspect", "both") != "both",
            **{title: options.get(name) for name, (title, _) in _SWITCHES.items()},
            "Any physical scale": not options["same_scale"],
            counted(options.get("bins", 0), "bin"): "bins" in options,
            "A part of the image": options["region"],
            counted(n_marks, "mark"): n_marks,
            f"“{options['words']}”": options["words"],
        }
        return " · ".join(text for text, applies in in_force.items() if applies)

    def take(self, query: Query) -> None:
        """Set the controls to a query's method and options."""
        if query.bins is not None:
            self._state.settings.set_histogram_bins(query.bins)
        with QSignalBlocker(self):
            self.method.choose(query.method)
            self.rerank.setChecked(query.is_reranked)
            self.aspect.setCurrentIndex(self.aspect.findData(query.aspect))
            for name, box in (*self.switches.items(), ("same_scale", self.same_scale)):
                box.setChecked(getattr(query, name))
        self._show_method()

    def _offer_physical_scale(self) -> None:
        subject, is_sized = self._state.subject, self._state.contents.has_pixel_sizes
        self.same_scale.setVisible(is_sized)
        is_outside = subject is not None and subject.item is None
        self.pixel_size.setVisible(is_sized and is_outside and self.same_scale.isChecked())

    def _take_tool(self, painting: bool) -> None:
        self.picture.take_tool("brush" if painting else "box")

    def _show_region(self) -> None:
        """Show the current image's region, words and pixel size."""
        area = self._editor.now.area
        self.picture.show_area(area)
        self.pixel_size.show_size(self._editor.now.pixel_size)
        with QSignalBlocker(self.words):
            self.words.setText(self._editor.now.words)
        self.words.setVisible(bool(self.words.text()) or is_installed("words"))
        self._tools.setEnabled(self._state.subject is not None)
        self.hint.setVisible(area is None)
        self.whole.setVisible(area is not None)
        self.to_class.setVisible(bool(area and self._state.subject and self._state.subject.item))

    def _start_class(self) -> None:
        if (subject := self._state.subject) and subject.item and (area := self._editor.now.area):
            self._state.requests.show_workspace.emit("Segment/Paint")
            self._state.requests.start_class.emit(subject.item, area)

    def _install(self) -> None:
        if self._missing is not None:
            self._state.models.install(self._missing.name)

    def _follow_method(self) -> None:
        with QSignalBlocker(self.rerank):
            self.rerank.setChecked(find_method(self.method.currentData()).reranks)
        self.changed.emit()

    def _show_method(self) -> None:
        """Show only the controls that the chosen method has a use for."""
        name, can_rerank = self.method.currentData(), self._state.settings.now.blend.neighbours > 0
        capabilities, is_usual = find_method(name).capabilities, name == DEFAULT_METHOD
        self.bins.setVisible(Capability.BINS in capabilities)
        self._switches.setVisible(Capability.INVARIANCES in capabilities)
        self.aspect.setVisible(Capability.ASPECT in capabilities)
        self.rerank.setVisible(can_rerank and not (is_usual and self.rerank.isChecked()))
        self._missing = model = missing_model()
        self.offer.setVisible(model is not None)
        if model is not None:
            self.offer.setText(f"Add the {model.name} model")
            size = format_size(model.download_size)
            self.offer.setToolTip(f"Downloads {model.title} ({size}). It adds {model.adds}")
        self.show_status(None)

    def show_status(self, ranking: Ranking | None) -> None:
        """Say what the results are ranked by. Only a ranking can tell that a network took part."""
        method, settings = find_method(self.method.currentData()), self._state.settings.now
        distance = method.distance(
            settings, Invariances(aspect=self.aspect.currentData()), rerank=True
        )
        text = ""
        if Capability.FEATURES in method.capabilities and (ranking is None or ranking.cues):
            text = f"Gauss mixtures (minimum probability of error) of {settings.mixtures_title}."
            if Capability.BLEND in method.capabilities and settings.blend != Blend():
                text += f" Ranking options: {settings.blend.title}."
            if ranking is not None and distance.summed and (fused := distance.multiplied):
                if fused.key in {cue.key for cue in ranking.cues}:
                    text += f" Fused with {fused.title}."
                else:
                    text += f" {fused.title} joins in once it has seen every image."
        self.status.setText(text)
        self.status.setVisible(bool(text))


class QuerySummary(QWidget):
    """The query and its settings in brief, while their panel is folded away."""

    def __init__(self, state: State, panel: QueryPanel) -> None:
        super().__init__()
        self._state, self._panel = state, panel
        self.picture = RegionPicture("Query")
        self.picture.setEnabled(False)
        self.picture.setFixedSize(_SIDE, _SIDE)
        self.name, self.settings = Line(role="title"), Line(role="muted")
        self.setLayout(row(6, self.picture, 6, column(None, self.name, self.settings, None), None))
        self.setFixedHeight(_SIDE + 8)
        self.hide()

    def describe(self, name: str) -> None:
        state, subject = self._state, self._state.subject
        self.name.setText(name)
        self.settings.setText(self._panel.in_words())
        self.picture.setVisible(subject is not None)
        self.picture.show_area(self._panel.options()["region"])
        if subject is not None:
            collection, contrast = state.collection, state.contrast
            state.jobs.start(
                "summary",
                lambda _: load_picture(subject.source, collection, 4 * _SIDE, contrast),
                self.picture.set_image,
                on_error=lambda _: self.picture.set_image(None),  # the workspace says why
            )
