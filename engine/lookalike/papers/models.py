"""Vasconcelos's Figs. 1, 3 and 4: what the dimension costs, and what a mixture holds."""

from collections.abc import Iterator

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.mixtures.mixture import log_likelihoods
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.published import Published
from lookalike.papers.results import (
    Density,
    FigureResult,
    LinePlot,
    Pictures,
    PlotLine,
    Strip,
    Tile,
)
from lookalike.settings import MAX_DIMENSION, SearchSettings
from lookalike.tuning.bias_variance import N_TRIALS, tradeoff
from lookalike.tuning.costs import DIMENSIONS
from lookalike.tuning.inspection import histogram_outline, inspect

DIMENSION_LABEL = "Features kept (dimension)"

_SIDE = 360
_WHOLE_DCT = SearchSettings(dimension=MAX_DIMENSION)
_LEVELS = ("Grey level", "Share of pixels (%)")
_LEAST_GAP = 0.01  # of log-likelihood, so that it has a place on a logarithmic axis


def error_bounds(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 1: the Bayes error, the actual error and its bound, with few samples and with many."""
    panels = []
    for n_samples in (20, 500):
        errors = tradeoff(n_samples)
        best = errors.best_dimension
        curves = [
            PlotLine("Upper bound", DIMENSIONS, 100 * errors.bound),
            PlotLine("Bayes error", DIMENSIONS, 100 * errors.bayes),
            PlotLine("Actual error", DIMENSIONS, 100 * errors.actual, "subject"),
            PlotLine("Least", [best], [100 * errors.actual[best - 1]], "mark"),
        ]
        title, labels = f"{n_samples} samples: best at {best}", (DIMENSION_LABEL, "Error (%)")
        panels.append(LinePlot(title, labels, curves, y_limits=(10, 60)))
    yield FigureResult(
        [panels],
        "Two made-up Gaussian classes in 64 dimensions, whose means are learned from samples. "
        f"The errors are exact, and averaged over {N_TRIALS} training sets.",
    )


def embedded_mixture(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 3: an image, its histogram, and its mixture over one and over two DCT coefficients."""
    pixels = inputs.read(inputs.image, _SIDE)
    grey = to_bytes(with_channels(pixels, 1))
    model = inspect(grey, _WHOLE_DCT)
    first = model.marginal(0)
    curves = [
        PlotLine("Patches", *first.histogram, "area"),
        *(
            PlotLine(f"Gaussian {k}", first.grid, y, "guide")
            for k, y in enumerate(first.components, 1)
        ),
        PlotLine("Mixture", first.grid, first.density, "subject"),
    ]
    labels = ("First coefficient (DC)", "Second coefficient")
    yield FigureResult(
        [
            [
                Pictures([Strip("The image", [Tile(pixels, item=inputs.item)])]),
                LinePlot("Its histogram", _LEVELS, [PlotLine("Pixels", *_histogram(grey), "area")]),
            ],
            [
                LinePlot("The mixture in one dimension", (labels[0], "Density"), curves),
                Density("The mixture in two dimensions", labels, *model.joint(0, 1)),
            ],
        ],
        f"{len(first.components)} Gaussians were fitted to the 64 DCT coefficients of the image's "
        "8×8 patches, in grey. The density in two dimensions is shaded by its logarithm.",
    )


def one_histogram(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 4: an image's own pixels, rearranged, which only a model of patches can tell from it."""
    pixels = inputs.read(inputs.image, _SIDE)
    shape = pixels.shape[0], pixels.shape[1]
    others = [resize(inputs.read(i, _SIDE), *shape) for i in inputs.varied(12, unlike=inputs.item)]
    ramp = np.add.outer(np.arange(shape[0]), np.arange(shape[1])).astype(np.float32)
    layouts = {
        "Rearranged": max(others, key=_coarse_contrast, default=ramp),
        "Shuffled": np.random.default_rng(0).random(shape, np.float32),
    }
    pictures = {name: laid_out_like(pixels, layout) for name, layout in layouts.items()}
    own = inspect(pixels, _WHOLE_DCT)

    def scores(picture: Pixels) -> Array:
        inputs.progress.check()
        mixture = inspect(picture, _WHOLE_DCT).mixture
        each = (log_likelihoods(own.samples[:n], mixture.marginal(slice(n))) for n in DIMENSIONS)
        return np.array([found.mean() for found in each])

    best = scores(pixels)
    gaps = [
        PlotLine(n, DIMENSIONS, (best - scores(p)).clip(_LEAST_GAP)) for n, p in pictures.items()
    ]
    histograms = [PlotLine("The image", *_histogram(pixels), "area")]
    histograms += [PlotLine(name, *_histogram(picture)) for name, picture in pictures.items()]
    tiles = [
        Tile(pixels, "The image", item=inputs.item),
        *(Tile(p, n) for n, p in pictures.items()),
    ]
    labels = (DIMENSION_LABEL, "Log-likelihood lost")
    yield FigureResult(
        [
            [Pictures([Strip("", tiles)])],
            [
                LinePlot("Their histograms are the same", _LEVELS, histograms),
                LinePlot("Their mixtures are not", labels, gaps, is_log=True),
            ],
        ],
        "The second picture has the image's own pixels, placed in order of the brightness of "
        f"{'another image' if others else 'a ramp'}. The last plot shows how much less likely each "
        "patch of the image is under another picture's mixture than under its own.",
    )


def laid_out_like(pixels: Pixels, layout: Pixels) -> Pixels:
    """Rearrange a picture's pixels, so that the brightest go where `layout` is brightest."""
    own, places = (np.argsort(with_channels(p, 1).ravel(), kind="stable") for p in (pixels, layout))
    flat = pixels.reshape(len(own), -1)
    moved = np.empty_like(flat)
    moved[places] = flat[own]
    return moved.reshape(pixels.shape)


def _coarse_contrast(pixels: Pixels) -> float:
    """Measure how strong a picture's large shapes are, since those survive a change of colours."""
    return float(resize(with_channels(pixels, 1), 12, 12).std())


def _histogram(pixels: Pixels) -> tuple[Array, Array]:
    counts, edges = np.histogram(with_channels(pixels, 1), 64, (0, 256))
    return histogram_outline(edges, 100 * counts / counts.sum())
