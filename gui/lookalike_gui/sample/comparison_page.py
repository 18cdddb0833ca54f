"""Representations compared by their samples: a table of ranks, and the paper's two axes."""

from collections.abc import Iterator

import pyqtgraph as pg
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableView, QWidget

from lookalike.exporting import (
    COLLECTION,
    Call,
)
from lookalike.images import Pixels
from lookalike.items import Source
from lookalike.jobs import Progress
from lookalike.representations import representations_for
from lookalike.sampling import (
    MAX_SIDE,
    MIN_SIDE,
    USUAL_REPRESENTATIONS,
    CrossJudgement,
    Sample,
    comparable_options,
    cross_judging,
)
from lookalike.wording import counted
from lookalike_gui.contents import Subject
from lookalike_gui.sample import captions
from lookalike_gui.state import State
from lookalike_gui.widgets.layout import (
    Collapsible,
    Workspace,
    button,
    column,
    frame,
    heading,
    labelled,
    number,
    panel,
    row,
)
from lookalike_gui.widgets.pictures import Picture, to_qimage
from lookalike_gui.widgets.placeholder import Placeholder, RunButton
from lookalike_gui.widgets.plot import Plot, Series
from lookalike_gui.widgets.table import TableView
from lookalike_gui.widgets.text import Line, Text, menu_text

_KIND = "sample's comparison"
_ABOUT = (
    "Samples are drawn under each representation, and every other one searches with them. A good "
    "code's samples resemble the original, and yet differ from each other."
)
_SYMBOLS = ("o", "s", "t1", "d", "p", "star", "t")
_PICTURE_SIDE = 96


class AxesPlot(Plot):
    """A point for each representation, at the end of a trail of its smaller codes."""

    def __init__(self, state: State) -> None:
        labels = "Difference between samples (grey levels)", "Resemblance"
        super().__init__(state, "Resemblance to the original, against variety", *labels)
        self._result: CrossJudgement | None = None
        self.marks = pg.ScatterPlotItem(pen=None, hoverable=True, tip=lambda data, **_: data)
        self.marks.setZValue(2)
        self._names: list[pg.TextItem] = []
        self.item.getViewBox().addItem(self.marks)
        self.item.setRange(xRange=(-10, 125), yRange=(-0.1, 1.06), padding=0.02)
        state.theme.changed.connect(self._draw)

    def show_result(self, result: CrossJudgement) -> None:
        self._result = result
        self._draw()

    def _draw(self) -> None:
        series, spots, entries = [], [], representations_for("sample")
        trails = self._result.points.items() if self._result else ()
        for style, (name, trail) in enumerate(trails):
            x, y = [one.diversity for one in trail], [one.resemblance for one in trail]
            series.append(line := Series(entries[name].title, x, y, style))
            spots += [
                {
                    "pos": (point.diversity, point.resemblance),
                    "size": 14 if point is trail[-1] else 7,
                    "symbol": _SYMBOLS[style % len(_SYMBOLS)],
                    "brush": self.pen(line, 1).color(),
                    "data": ", ".join(filter(None, [line.name, point.size])),
                }
                for point in trail
            ]
        self.set_series([one for one in series if len(one.x)])
        self.marks.setData(spots)
        box = self.item.getViewBox()
        while self._names:
            box.removeItem(self._names.pop())
        for line in self.series:
            self._names.append(
                label := pg.TextItem(line.name, self.pen(line, 1).color(), anchor=(0.5, -0.3))
            )
            label.setFont(self.state.theme.font())
            label.setPos(line.x[-1], line.y[-1])
            box.addItem(label, ignoreBounds=True)


class CellSamples(QWidget):
    """The samples behind one cell of the table, each beside its original."""

    def __init__(self) -> None:
        super().__init__()
        self.title = Text("Click a cell to see its samples.", "strong")
        self.captions: list[Text] = []
        self._body = frame(column())
        self._layout = column(self.title, self._body)
        self.setLayout(self._layout)

    def show_samples(self, title: str, samples: list[Sample], ranks: list[int]) -> None:
        self.title.setText(title)
        body, self.captions = column(spacing=4), []
        for sample, rank in zip(samples, ranks, strict=True):
            verdict, _ = captions.verdict(sample)
            self.captions.append(Text(f"{verdict}. The original ranks {rank:,}.", "muted"))
            body.addLayout(
                row(_picture("Original", sample.original), _picture("Sample", sample.image), None)
            )
            body.addWidget(self.captions[-1])
        old, self._body = self._body, frame(body)
        self._layout.replaceWidget(old, self._body)
        old.hide()
        old.deleteLater()


def _picture(name: str, pixels: Pixels) -> Picture:
    picture = Picture(name)
    picture.setFixedSize(_PICTURE_SIDE, _PICTURE_SIDE)
    picture.set_image(to_qimage(pixels))
    return picture


class ComparisonPage(Workspace):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.result: CrossJudgement | None = None
        self._call: Call | None = None
        self._entries = representations_for("sample")
        self.boxes = {name: QCheckBox(entry.title) for name, entry in self._entries.items()}
        for name in USUAL_REPRESENTATIONS:
            self.boxes[name].setChecked(True)
        self.n_images, self.side = number(1, 1, 10), number(0, 0, MAX_SIDE, 32)
        self.side.setSpecialValueText("As in Search")
        self.trails = QCheckBox("Also draw smaller codes")
        self.trails.setChecked(True)
        self.trails.setToolTip("Fewer components, or fewer scales of filters: the plot's trails")

        self.title, self.table = (
            Line(role="heading"),
            TableView(state, "Cross-judging", ["Drawn under"]),
        )
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.plot, self.cell = AxesPlot(state), CellSamples()
        export = button("Export CSV…", self.table.export, "quiet")
        middle = column(row(self.title, None, export), self.table, self.plot, margin=12)
        middle.setStretchFactor(self.plot, 1)
        self.view = Placeholder(frame(middle))
        self.button = RunButton(state, _KIND, "Compare", self._start, self.view)
        self.button.invite("Which code keeps what matters, and forgets the rest?", _ABOUT)

        others = [box for name, box in self.boxes.items() if name not in USUAL_REPRESENTATIONS]
        self._others = column(*others)
        left = panel(
            heading("Representations"),
            *(self.boxes[name] for name in USUAL_REPRESENTATIONS),
            Collapsible("More representations", self._others),
            labelled(
                "Images", self.n_images, "The current image, and others from across the collection"
            ),
            labelled(
                "Working size", self.side, "Smaller is quicker, but makes each code a variant"
            ),
            self.trails,
            self.button,
            None,
        )
        self.arrange(left, self.view, panel(self.cell, None))
        self.table.selectionModel().currentChanged.connect(self._open_cell)
        state.settings_changed.connect(self._forget)
        state.models_changed.connect(self._follow_models)
        self._follow_models()

    def _follow_models(self) -> None:
        self._entries = representations_for("sample")
        for name in self.boxes.keys() - self._entries.keys():
            self.boxes.pop(name).deleteLater()
            self._forget()
        for name, entry in self._entries.items():
            if name not in self.boxes:
                self.boxes[name] = QCheckBox(menu_text(entry.title))
                self._others.addWidget(self.boxes[name])
            box = self.boxes[name]
            box.setEnabled(entry.problem is None)
            box.setChecked(box.isChecked() and box.isEnabled())
            box.setToolTip(entry.problem or entry.summary)

    def _forget(self) -> None:
        self._state.jobs.cancel(_KIND)
        self.result = None
        self.cell.show_samples("Click a cell to see its samples.", [], [])
        self.button.set_empty(True)

    def _subjects(self) -> list[Subject]:
        items, count, current = (
            self._state.contents.items,
            self.n_images.value(),
            self._state.subject,
        )
        places = dict.fromkeys((2 * n + 1) * len(items) // (2 * count) for n in range(count))
        spread = [Subject.of(items[place]) for place in places] if items else []
        others = [one for one in spread if not one.same_as(current)]
        return [*filter(None, [current]), *others][:count]

    def _start(self) -> None:
        collection, subjects = self._state.collection, self._subjects()
        assert collection is not None
        order = dict.fromkeys([*USUAL_REPRESENTATIONS, *self.boxes])
        names = [name for name in order if self.boxes[name].isChecked()]
        side = max(self.side.value(), MIN_SIDE) if self.side.value() else None
        images: list[Source] = [one.source for one in subjects]
        trails = self.trails.isChecked()

        def work(progress: Progress) -> Iterator[CrossJudgement]:
            codes = comparable_options(names, side)
            return cross_judging(collection, images, codes, range(2), progress, trails)

        self._forget()
        whose = subjects[0].name if len(subjects) == 1 else counted(len(subjects), "image")
        size = f", at {side} pixels" if side else ""
        self.title.setText(f"The original's median rank under each judge: {whose}{size}")
        options = {"trails": trails, "size": side, "seed": 0}
        self._call = Call("lookalike.cross_judge", COLLECTION, images, names, **options)
        self.button.run(work, self._show)

    def _show(self, result: CrossJudgement) -> None:
        self.result, names = result, result.representations
        table, rows = result.table, []
        for name, samples in result.samples.items():
            ranks = (f"{table[name][judge]:,g}" if samples else "…" for judge in names)
            matched = f"{sum(one.matched for one in samples)} of {len(samples)}"
            rows.append([self._entries[name].title, *ranks, matched])
        self.table.set_rows(rows, ["Drawn under", *names, "Matched"])
        self.table.fit_rows(len(rows), 3)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.plot.show_result(result)
        self.button.set_empty(False)
        self._open_cell(self.table.currentIndex())

    def _open_cell(self, index: QModelIndex) -> None:
        if self.result is None:
            return
        names = self.result.representations
        name = names[max(index.row(), 0)]
        judge = names[index.column() - 1] if 0 < index.column() <= len(names) else name
        title = (
            f"Drawn under {self._entries[name].title}, and judged by {self._entries[judge].title}"
        )
        self.cell.show_samples(title, self.result.samples[name], self.result.ranks[name][judge])

    def as_python(self) -> object:
        return self.result and self._call
