"""Vasconcelos's Figs. 1, 3 and 4: what the dimension costs, and what a mixture holds."""

from collections.abc import Iterator

import numpy as np

from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.mixtures.mixture import log_likelihoods
from lookalike.papers.published import Published
from lookalike.papers.results import Curve, Curves, Density, Pictures, Result, Strip, Tile
from lookalike.papers.setup import Setup
from lookalike.settings import MAX_DIMENSION, SearchSettings
from lookalike.tuning.bias_variance import N_TRIALS, tradeoff
from lookalike.tuning.inspection import inspect

DIMENSIONS = np.arange(1, MAX_DIMENSION + 1)
DIMENSION_LABEL = "Features kept (dimension)"

_SIDE = 360
_WHOLE_DCT = SearchSettings(dimension=MAX_DIMENSION)
_LEVELS = ("Grey level", "Share of pixels (%)")
_LEAST_GAP = 0.01  # of log-likelihood, so that it has a place on a logarithmic axis


def error_bounds(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 1: the Bayes error, the actual error and its bound, with few samples and with many."""
    panels = []
    for n_samples in (20, 500):
        errors = tradeoff(n_samples)
        best = errors.best_dimension
        curves = [
            Curve("Upper bound", DIMENSIONS, 100 * errors.bound),
            Curve("Bayes error", DIMENSIONS, 100 * errors.bayes),
            Curve("Actual error", DIMENSIONS, 100 * errors.actual, "subject"),
            Curve("Least", [best], [100 * errors.actual[best - 1]], "mark"),
        ]
        title, labels = f"{n_samples} samples: best at {best}", (DIMENSION_LABEL, "Error (%)")
        panels.append(Curves(title, labels, curves, y_limits=(10, 60)))
    yield Result(
        [panels],
        "Two made-up Gaussian classes in 64 dimensions, whose means are learned from samples. "
        f"The errors are exact, and averaged over {N_TRIALS} training sets.",
    )


def embedded_mixture(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 3: an image, its histogram, and its mixture over one and over two DCT coefficients."""
    pixels = setup.read(setup.image, _SIDE)
    grey = to_bytes(with_channels(pixels, 1))
    model = inspect(grey, _WHOLE_DCT)
    first = model.marginal(0)
    curves = [
        Curve("Patches", *_steps(first.edges, first.histogram), "area"),
        *(
            Curve(f"Gaussian {k}", first.grid, y, "guide")
            for k, y in enumerate(first.components, 1)
        ),
        Curve("Mixture", first.grid, first.density, "subject"),
    ]
    labels = ("First coefficient (DC)", "Second coefficient")
    yield Result(
        [
            [
                Pictures([Strip("The image", [Tile(pixels, item=setup.item)])]),
                Curves("Its histogram", _LEVELS, [Curve("Pixels", *_histogram(grey), "area")]),
            ],
            [
                Curves("The mixture in one dimension", (labels[0], "Density"), curves),
                Density("The mixture in two dimensions", labels, *model.joint(0, 1)),
            ],
        ],
        f"{len(first.components)} Gaussians were fitted to the 64 DCT coefficients of the image's "
        "8×8 patches, in grey. The density in two dimensions is shaded by its logarithm.",
    )


def one_histogram(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 4: an image's own pixels, rearranged, which only a model of patches can tell from it."""
    pixels = setup.read(setup.image, _SIDE)
    shape = pixels.shape[0], pixels.shape[1]
    others = [resize(setup.read(i, _SIDE), *shape) for i in setup.varied(12, unlike=setup.item)]
    ramp = np.add.outer(np.arange(shape[0]), np.arange(shape[1])).astype(np.float32)
    layouts = {
        "Rearranged": max(others, key=_coarse_contrast, default=ramp),
        "Shuffled": np.random.default_rng(0).random(shape, np.float32),
    }
    pictures = {name: laid_out_like(pixels, layout) for name, layout in layouts.items()}
    own = inspect(pixels, _WHOLE_DCT)

    def scores(picture: Pixels) -> Array:
        setup.progress.check()
        mixture = inspect(picture, _WHOLE_DCT).mixture
        each = (log_likelihoods(own.samples[:n], mixture.marginal(slice(n))) for n in DIMENSIONS)
        return np.array([found.mean() for found in each])

    best = scores(pixels)
    gaps = [Curve(n, DIMENSIONS, (best - scores(p)).clip(_LEAST_GAP)) for n, p in pictures.items()]
    histograms = [Curve("The image", *_histogram(pixels), "area")]
    histograms += [Curve(name, *_histogram(picture)) for name, picture in pictures.items()]
    tiles = [Tile(pixels, "The image", item=setup.item), *(Tile(p, n) for n, p in pictures.items())]
    labels = (DIMENSION_LABEL, "Log-likelihood lost")
    yield Result(
        [
            [Pictures([Strip("", tiles)])],
            [
                Curves("Their histograms are the same", _LEVELS, histograms),
                Curves("Their mixtures are not", labels, gaps, is_log=True),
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
    return _steps(edges, 100 * counts / counts.sum())


def _steps(edges: Array, heights: Array) -> tuple[Array, Array]:
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)
