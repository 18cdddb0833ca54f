"""Liu, Srivastava and Wang's Figs. 1 to 5: the pictures that a representation cannot tell apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from lookalike.images.colour import MID_GREY, with_channels
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.papers.published import Published
from lookalike.papers.results import Curve, Curves, Pictures, Result, Strip, Tile
from lookalike.papers.setup import Setup
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.examples import example_runs, two_pixels
from lookalike.sampling.history import Sample
from lookalike.sampling.run import advancing
from lookalike.sampling.target import SMALL_SIDE, Target, TargetOptions, like, prepare

_N_INPUTS, _QUICK_SIDE = 5, 64
_N_SHOWN, _IN_A_ROW = 21, 7
_REBUILT = "Reconstructed from their codes"


def pca_samples(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 1: three samples from noise, and one around another image, all with one PCA code."""
    target = _pca_target(setup)
    starts = [StartOptions()] * 3
    for other in setup.varied(3, unlike=setup.item)[-1:]:
        starts.append(StartOptions(frozen=_middle(target.original), frozen_from=other))
    runs = [begin(target, "gibbs", start, seed) for seed, start in enumerate(starts)]
    for samples in advancing(runs, setup.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=setup.item), *map(_judged, samples)],
            target,
            "The Gibbs sampler starts from noise. In the last sample, the middle is held at "
            "another image.",
        )


def one_code(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 2(a): different pictures that have one PCA code."""
    target = _pca_target(setup)
    runs = example_runs("one code", target, setup.collection, setup.progress)
    for samples in advancing(runs, setup.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=setup.item), *map(_judged, samples)],
            target,
            "Each sample is another of the collection's images, changed until it has the first "
            "one's code.",
        )


def one_picture(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 2(b): similar pictures that have the PCA codes of different images."""
    target = _pca_target(setup)
    runs = example_runs("one picture", target, setup.collection, setup.progress)
    for samples in advancing(runs, setup.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=setup.item), *map(_judged, samples)],
            target,
            "Each sample is the first image, changed until it has the code of another of the "
            "collection's images.",
        )


def _pca_target(setup: Setup) -> Target:
    options = TargetOptions(representation="pca")
    return prepare(setup.image, options, setup.collection, setup.progress)


def _middle(pixels: Pixels) -> Array:
    """Return a mask of an ellipse that spans half of each side."""
    rows, columns = ((np.arange(side) + 0.5) / side - 0.5 for side in pixels.shape[:2])
    return np.asarray(np.hypot(rows[:, None], columns) < 0.25)


def _judged(sample: Sample) -> Tile:
    if not sample.finished:
        return Tile(sample.image, "In progress")
    if sample.matched:
        return Tile(sample.image, "Matched", "good")
    return Tile(sample.image, "Not matched", "bad")


def _with_reconstructions(tiles: Sequence[Tile], target: Target, method: str) -> Result:
    rebuilt = [Tile(p) for tile in tiles if (p := target.reconstruct(tile.pixels)) is not None]
    strips = [Strip("The image and its samples", tiles), Strip(_REBUILT, rebuilt)]
    code = f"The code is {len(target.code)} principal components of the collection's images."
    return Result([[Pictures(strips)]], f"{code} {method}")


def sampling_and_reconstruction(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 3: for an image of two pixels, one reconstruction against a line of samples."""
    toy = two_pixels(np.array([130, 215]), degrees=30, temperature=0.5, n_samples=24, seed=0)
    ends = MID_GREY + np.outer(toy.direction, [-1, 1]) * MID_GREY / np.abs(toy.direction).max()
    common = [
        Curve("All images", [0, 255, 255, 0, 0], [0, 0, 255, 255, 0], "guide"),
        Curve("Subspace", ends[0], ends[1]),
    ]
    image = Curve("The image", toy.image[:1], toy.image[1:], "mark")
    found = {
        "Its reconstruction": toy.reconstruction[None],
        "Its samples": toy.samples,
    }
    labels, limits = ("First pixel", "Second pixel"), (0, 255)
    panels = [
        Curves(
            name,
            labels,
            [*common, Curve(name, points[:, 0], points[:, 1], "points"), image],
            limits,
            limits,
            is_square=True,
        )
        for name, points in found.items()
    ]
    yield Result(
        [panels],
        "The star is an image of two pixels, whose code is one number. The square holds all 65,536 "
        "such images, and the samples are drawn exactly from among them.",
    )


def shpca_samples(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 4: several images, each above a sample with its SHPCA code."""
    side = SMALL_SIDE if setup.in_full else _QUICK_SIDE
    items = [setup.item, *setup.varied(_N_INPUTS - 1, unlike=setup.item)]
    options = TargetOptions(representation="shpca", sampler="gibbs", size=side)
    grey = to_bytes(with_channels(setup.read(setup.image, side), 1))
    first = prepare(grey, options, setup.collection, setup.progress)
    others = (_filling(first.original, setup.read(item, 4 * side)) for item in items[1:] if item)
    targets = [first, *map(first.for_image, others)]
    inputs = [
        Tile(target.original, (item and item.label) or "", item=item)
        for target, item in zip(targets, items, strict=True)
    ]
    runs = [begin(target, "gibbs", StartOptions(), seed) for seed, target in enumerate(targets)]
    for samples in advancing(runs, setup.progress):
        strips = [Strip("Images", inputs), Strip("Samples", list(map(_judged, samples)))]
        yield Result(
            [[Pictures(strips)]],
            f"The code is {len(first.code)} principal components of the collection's spectral "
            f"histograms, in grey, at {side} pixels at most. The Gibbs sampler starts from noise.",
        )


def _filling(model: Pixels, pixels: Pixels) -> Pixels:
    """Bring a picture to another's shape and channels by cropping it, which keeps its texture."""
    factor = max(model.shape[axis] / pixels.shape[axis] for axis in (0, 1))
    height, width = (round(length * factor) for length in pixels.shape[:2])
    top, left = (height - model.shape[0]) // 2, (width - model.shape[1]) // 2
    part = resize(pixels, height, width)[top:, left:][: model.shape[0], : model.shape[1]]
    return to_bytes(like(model, part))


def labels_shown(setup: Setup, published: Published) -> Iterator[Result]:
    """Fig. 5: one image of each of 21 labels."""
    found = setup.collection.thumbnails(setup.varied(_N_SHOWN))
    tiles = [Tile(pixels, item.label or "", item=item) for item, pixels in found]
    strips = [Strip("", tiles[at : at + _IN_A_ROW]) for at in range(0, len(tiles), _IN_A_ROW)]
    n_labels = len({item.label for item in setup.items} - {None})
    among = f"{n_labels:,} labels" if n_labels > 1 else f"{len(setup.items):,} images"
    yield Result([[Pictures(strips)]], f"This shows {len(tiles)} of the collection's {among}.")
