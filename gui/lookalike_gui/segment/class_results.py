"""One class's results on the Measure page."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from lookalike.segmentation import (
    ObjectOptions,
    Objects,
    Segmentation,
    Segmented,
    sizes_in_words,
)
from lookalike.wording import counted
from lookalike_gui.segment.classes import swatch
from lookalike_gui.segment.image_details import ImageDetails
from lookalike_gui.segment.shares_plot import SharesPlot
from lookalike_gui.segment.sizes_plot import SizesPlot
from lookalike_gui.state import State
from lookalike_gui.widgets.cells import Cell
from lookalike_gui.widgets.grid import ThumbnailGrid
from lookalike_gui.widgets.layout import (
    choice,
    column,
    row,
)
from lookalike_gui.widgets.text import Line, Text, displayable, group_name

_MOST_LABELS = 6


class ClassResults(QWidget):
    """Plots of a class's shares and sizes, over the images in the order of their shares.

    The page lays out `shown`, `percentiles` and `details` in its side panels.
    """

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._found: Segmentation | None = None
        self._sorted: list[Segmented] = []
        self._marked: dict[str, Objects] = {}
        """By image, the objects of the bar that was clicked."""
        self.shown, self.percentiles, self.details = choice(), Text(), ImageDetails(state)
        self.shares_plot, self.sizes_plot = SharesPlot(state), SizesPlot(state)
        self.title = Line(role="heading")
        self.grid = ThumbnailGrid(state, "Images by share", side=128, searches=False)
        layout = column(plots := row(self.shares_plot, self.sizes_plot), self.title, self.grid)
        layout.setStretchFactor(plots, 2)
        layout.setStretchFactor(self.grid, 3)
        self.setLayout(layout)
        self.shown.currentIndexChanged.connect(self._sort)
        self.grid.selected.connect(self._show_details)
        state.contrast_changed.connect(self._show_details)
        self.shares_plot.chosen.connect(self._select)
        self.sizes_plot.chosen.connect(self._mark)

    def show_results(self, found: Segmentation | None) -> None:
        self._found = found
        self.details.setVisible(found is not None)
        if found is None:
            self.grid.set_cells([])
            return
        with QSignalBlocker(self.shown):
            before = self.shown.currentData()
            self.shown.clear()
            for number, name in found.classes.items():
                self.shown.addItem(swatch(number), displayable(name), number)
            self.shown.setCurrentIndex(max(self.shown.findData(before), 0))
        self._sort()

    def preview(self, options: ObjectOptions) -> None:
        """Draw the selected image's objects by other options, before they are measured."""
        if (found := self._found) is not None:
            self._found = replace(found, source=replace(found.source, objects=options))
            self._show_details()

    def _sort(self) -> None:
        if (found := self._found) is None:
            return
        name = found.classes[number := self.shown.currentData()]
        count = counted(len(found.fields), "image")
        if len(found.images) < len(found.fields):
            count = f"{len(found.images):,} of {count}"
        self.title.setText(f"{count}, with the most “{name}” first")
        self.shares_plot.show_shares(found, number)
        self._marked = {}
        self._list({one.id: (one.shares[name], f"{one.shares[name]:.1%}") for one in found.images})

        def show_sizes(sizes: tuple[dict[str | None, Objects], bool]) -> None:
            self.sizes_plot.show_sizes(*sizes, number)
            words = ((label, sizes_in_words(own, sizes[1])) for label, own in sizes[0].items())
            lines = [f"{group_name(label, len(sizes[0]))}: {text}" for label, text in words if text]
            self.percentiles.setText("\n".join(lines[:_MOST_LABELS]))

        self._state.jobs.start(
            "sizes", lambda _: [found.sizes(name)], show_sizes, on_error=self.percentiles.setText
        )

    def _list(self, amounts: dict[str, tuple[float, str]]) -> None:
        """Show the images that have an amount, each with its caption, the greatest first."""
        images = (one for one in self._found.images if one.id in amounts) if self._found else ()
        self._sorted = sorted(images, key=lambda one: -amounts[one.id][0])
        notes = (
            ("Unfamiliar" if i.unfamiliar else i.item.label or "", amounts[i.id][1])
            for i in self._sorted
        )
        is_at_top = self.grid.currentIndex().row() <= 0
        cells = [Cell(one.item, note=note) for one, note in zip(self._sorted, notes, strict=True)]
        self.grid.set_cells(cells, keep_place=True)
        if is_at_top or self.grid.current is None:
            self.grid.select(0)
        self._show_details()

    def _mark(self, least: float, most: float) -> None:
        """Show the images that have whole objects of these diameters, with a ring around each."""
        if (found := self._found) is None:
            return
        name = found.classes[self.shown.currentData()]

        def show(marked: dict[str, Objects]) -> None:
            if not marked:
                self._sort()
                return
            self._marked, counts = marked, {id: len(own.area) for id, own in marked.items()}
            self.title.setText(f"{counted(sum(counts.values()), 'object')} of that size")
            self._list({id: (count, f"{count:,}") for id, count in counts.items()})

        self._state.jobs.start("marked", lambda _: [found.objects_between(name, least, most)], show)

    def _select(self, image: Segmented) -> None:
        if self._marked:
            self._sort()
        self.grid.select(self._sorted.index(image))

    def _show_details(self) -> None:
        if self._found is not None and self.grid.current is not None:
            image = self._sorted[self.grid.currentIndex().row()]
            self.details.show_image(self._found, image, self._marked.get(image.id))
