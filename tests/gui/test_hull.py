"""The hull's plot, on made-up curves whose every value is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPen

from lookalike import SearchSettings
from lookalike.transforms import DCT
from lookalike.transforms.basis import Basis
from lookalike.tuning.model_selection import Finalist
from lookalike.tuning.options import TuneOptions
from lookalike.tuning.runs import SplitSizes, TuningRun
from lookalike.tuning.verdicts import verdict
from lookalike.validation.metrics import Gain, Ranks
from lookalike_gui.tune.chart import HULL
from lookalike_gui.tune.legend import Legend
from lookalike_gui.tune.overlay import spread
from tests.gui.test_tune import LEFT, names, position

N_QUERIES = 1000
KNOTS = {  # dimensions, and precisions in per cent
    "dct": ([1, 4, 30, 64], [20, 80, 93, 86]),
    "pca": ([1, 3, 8, 64], [25, 82, 92, 84]),
    "wavelet": ([1, 6, 50, 64], [10, 80, 88, 88]),
}


def ranks(precisions):
    """Each query has one look-alike, which comes first or all but last."""
    is_right = np.arange(N_QUERIES)[:, None] < np.rint(np.multiply(precisions, N_QUERIES / 100))
    return Ranks(np.where(is_right, 1, 60_000).astype(np.uint16)[..., None])


def made_up_run(held_out=90):
    run = TuningRun(
        TuneOptions(),
        SplitSizes(False, True, 24, 24, 16, N_QUERIES, N_QUERIES),
        SearchSettings(),
        {name: DCT if name == "dct" else Basis(DCT.filters[:, ::-1].copy()) for name in KNOTS},
        {name: ranks(np.interp(range(1, 65), *knots)) for name, knots in KNOTS.items()},
        {"chosen": ranks([held_out]), "default": ranks([80])},
        finalists=[
            Finalist("dct", 48, 0.8, Gain(0, 0, 400)),
            Finalist("dct", 30, 0.81, Gain(0.01, 0.01, 400)),
            Finalist("pca", 8, 0.9, Gain(0.1, 0.01, 400), Gain(0.02, 0.01, 400)),
        ],
    )
    return replace(run, number=1, best_match={"chosen": ranks([97]), "default": ranks([95])})


@pytest.fixture
def page(user, window):
    user.click_cell(window.search.grid, 6)
    page = user.open_tab("Tune", "Curves")
    page.runs.put_newest(made_up_run())
    user.settle()
    return page


def labels(plot):
    return {mark.text: area for mark, area in plot.overlay.labels()}


def readings(plot):
    return [plot.legend.place.text(), *(entry.value for entry in plot.legend.entries.values())]


def banded(plot):
    return [series.name for series in plot.series if series.shows_band and series.band]


def assert_names_stand_clear(plot):
    areas, field = list(labels(plot).values()), plot.overlay.field
    assert len(areas) > 1
    assert not any(one.intersects(other) for one, other in combinations(areas, 2))
    assert all(plot.overlay.lane.contains(area) for area in areas)
    box = plot.item.getViewBox()
    for series in plot.series:
        for x, y in zip(series.x, series.y, strict=True):
            at = box.mapFromView(QPointF(x, y))
            assert at.y() >= field.top() if plot.overlay.lane_on_top else at.y() <= field.bottom()


def test_the_hull_is_boldest_its_vertices_are_named_and_the_range_fits(user, page):
    plot = page.plot
    assert max(plot.series, key=lambda series: series.width).name == "Hull"
    assert list(labels(plot)) == ["PCA 3", "Chosen: PCA 8", "★ DCT 30", "Wavelet 64"]
    low, high = plot.item.getViewBox().viewRange()[1]
    assert (78 < low < 84, 93 < high < 98) == (True, True)
    assert_names_stand_clear(plot)
    name = plot.overlay.mapToScene(labels(plot)["★ DCT 30"].center())
    user.click(plot.view.viewport(), plot.view.mapFromScene(name))
    assert (page.point.kind.text(), page.point.title.text()) == (
        "The hull's peak",
        "DCT, 30 features",
    )
    assert "+1.0 on 400 searches, which is within chance" in page.point.note.text()
    user.click(plot.whole)
    assert plot.item.getViewBox().viewRange()[1][0] < 10
    user.choose(page.controls.criterion_box, "Probability of error")
    assert_names_stand_clear(plot)


def test_the_legend_reads_the_crosshair_highlights_and_toggles(user, page):
    plot, entries = page.plot, page.plot.legend.entries
    assert (readings(plot)[0], banded(plot)) == ("At 8", ["PCA"])
    user.qtbot.mouseMove(plot.view.viewport(), position(plot, "dct", 64))
    user.until(lambda: readings(plot)[0] == "At 64")
    assert readings(plot)[1:] == ["86.0", "84.0", "88.0", "88.0"]
    user.qtbot.mouseMove(entries["wavelet"])
    user.until(lambda: banded(plot) == ["Wavelet"])
    assert [series.name for series in plot.series if not series.faded] == ["Wavelet"]
    user.click(entries["dct"])
    assert names(plot) == ["PCA", "Wavelet", "Hull"]
    assert "★ PCA 8" in " ".join(labels(plot))
    for name in ("pca", "wavelet", HULL):
        user.click(entries[name])
    assert names(plot) == ["Wavelet"]  # the last curve stays
    table = page.finalists.table
    user.click(table.viewport(), table.visualRect(table.model().index(0, 0)).center())
    assert (names(plot), page.point.title.text()) == (["DCT", "Wavelet"], "DCT, 48 features")


def test_two_pinned_points_show_their_results_side_by_side(user, window, page):
    plot, (left, right) = page.plot, page.preview.sides
    assert not right.isVisible()
    user.click(page.preview.pins[0])
    user.click(plot.view.viewport(), position(plot, "dct", 48))  # the first half of the next
    user.qtbot.mouseDClick(plot.view.viewport(), LEFT, pos=position(plot, "dct", 48))
    user.click(plot.view.viewport(), position(plot, "dct", 16))
    assert [side.caption.text().partition(":")[0] for side in (left, right)] == [
        "A · PCA 8",
        "B · DCT 48",
    ]
    assert {"A, chosen: PCA 8", "B: DCT 48"} < labels(plot).keys()
    assert left.geometry().right() < right.geometry().left()
    hits = window.state.collection.search(window.state.subject.item, top=None, method="mpe")
    assert [cell.item for cell in right.grid.cells] == [hit.item for hit in hits]
    assert left.grid.cells not in ([], right.grid.cells)
    user.qtbot.keyClick(plot.view, Qt.Key.Key_P)
    assert right.caption.text().startswith("B · DCT 16")
    user.click(page.preview.pins[0])
    assert (left.caption.text()[:10], right.isVisible()) == ("A · DCT 16", False)


def test_a_leading_network_is_what_the_page_shows_and_the_verdict_names(user, page):
    run = made_up_run()
    leading = run.ranks | {"learned": ranks(np.interp(range(1, 65), [1, 12, 64], [50, 97, 95]))}
    page.runs.put_newest(replace(run, ranks=leading, finalists=run.finalists[:2]))
    user.settle()
    assert page.point.evidence.verdict.text().startswith(
        "The highest curve is Learned (DINOv2), and"
    )
    assert page.point.title.text() == "Learned (DINOv2), 12 coordinates"
    assert "Default: DCT 48" in labels(page.plot)
    assert not page.point.buttons.use.isEnabled()


def test_the_network_leads_the_mixtures_even_under_a_higher_model():
    run = made_up_run()
    higher = {"learned": ranks([96] * 64), "mine": ranks([98] * 64)}
    assert not run.network_leads
    run = replace(run, ranks=run.ranks | higher, finalists=run.finalists[:2])
    assert (run.network_leads, run.representation) == (True, "learned")
    assert verdict(run, "precision", 0.3).startswith("The highest curve is mine, but")


def test_against_bytes_the_points_are_picked_read_and_exported_at_their_size(user, page):
    plot = page.plot
    user.choose(page.controls.axis, "Against bytes an image")
    assert readings(plot)[0] == f"At {8 * 17 * 4} B"  # eight Gaussians in eight dimensions
    at = plot.item.getViewBox().mapViewToScene(QPointF(np.log10(8 * 33 * 4), 86))
    user.click(plot.view.viewport(), plot.view.mapFromScene(at))
    assert page.point.title.text() == "DCT, 16 features"
    assert list(plot.table())[1][:3] == ["DCT", pytest.approx(96), pytest.approx(20, abs=0.01)]
    assert_names_stand_clear(plot)
    user.choose(page.controls.axis, "Against time an image")
    assert (plot.title.text(), readings(plot)[0][-3:]) == ("Precision against time an image", " ms")


def test_use_this_is_primary_only_for_a_choice_that_the_evidence_supports(user, page):
    def primary():
        return [
            one
            for one in (page.button, page.point.buttons.use)
            if one.property("role") == "primary"
        ]

    assert primary() == [page.point.buttons.use]
    assert [[cell.text() for cell in row[1:]] for row in page.point.evidence.cells] == [
        ["Choice", "Default"],
        ["90.0%", "80.0%"],
        ["97.0%", "95.0%"],
    ]
    page.runs.put_newest(made_up_run(held_out=80))
    assert "within chance" in page.point.evidence.verdict.text()
    assert primary() == [page.button]
    page.runs.put_newest(made_up_run(held_out=70))
    assert page.point.evidence.verdict.text().startswith("The default is better")
    assert (primary(), page.point.buttons.use.isEnabled()) == ([page.button], True)
    page.runs.put_newest(made_up_run())
    user.click(page.plot.view.viewport(), position(page.plot, "dct", 30))
    assert primary() == [page.button]


@pytest.mark.parametrize("width", [300, 500, 900])
def test_the_legend_never_shortens_two_names_to_the_same(window, width):
    legend = Legend(window.state.theme)
    titles = [f"DINOv2 {size} + labels" for size in ("base", "small", "large", "giant", "tiny")]
    legend.set_entries({title: (title, QPen(), None) for title in titles})
    legend.resize(width, 100)
    legend.grab()  # which lays it out
    assert len({entry.name(entry.name_width) for entry in legend.entries.values()}) == len(titles)


@pytest.mark.slow
def test_it_fits_a_small_window_and_takes_half_the_screen_when_presenting(user, window, page):
    user.click(page.preview.pins[0])
    user.click(page.plot.view.viewport(), position(page.plot, "dct", 48))
    window.resize(960, 540)
    user.settle()
    least = window.workspace("Tune").minimumSizeHint()
    assert least.width() <= 960 - window.rail.width()
    assert least.height() <= 400
    assert_names_stand_clear(page.plot)
    legend = page.plot.legend
    assert all(legend.rect().contains(entry.geometry()) for entry in legend.entries.values())
    user.click(window.view_bar.present)
    window.showNormal()  # the screen that tests have is of another size
    window.resize(1280, 720)
    user.settle()
    assert window.size().toTuple() == (1280, 720)
    between_axes = page.plot.item.getViewBox().size()
    assert between_axes.width() * between_axes.height() >= 1280 * 720 / 2
    assert page.plot.subtitle.text() == "Run 1: 2,000 patches. That is a real gain."
    assert_names_stand_clear(page.plot)


@pytest.mark.parametrize("seed", range(5))
def test_spread_labels_keep_their_order_and_stay_apart_and_inside(seed):
    rng = np.random.default_rng(seed)
    centres, widths = np.sort(rng.uniform(0, 600, 7)), rng.uniform(20, 80, 7)
    lefts = np.array(spread(centres, widths, 600))
    assert (np.append(0, lefts + widths) <= np.append(lefts, 600) + 1e-9).all()
    assert spread([100, 300, 310], [40, 40, 40], 600) == [80, 265, 305]
