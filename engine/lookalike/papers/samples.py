"""Liu, Srivastava and Wang's Figs. 1 to 5: the pictures that a representation cannot tell apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from lookalike.images.colour import MID_GREY
from lookalike.images.pixels import Array, Pixels
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.published import Published
from lookalike.papers.results import FigureResult, LinePlot, Pictures, PlotLine, Strip, Tile
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.examples import example_runs, two_pixels
from lookalike.sampling.history import Sample
from lookalike.sampling.run import advancing
from lookalike.sampling.target import Target, TargetOptions, prepare
from lookalike.subspaces.subspace import DEFAULT_COMPONENTS

_N_INPUTS, _QUICK_SIDE, _FULL_SIDE = 5, 64, 128
_N_SHOWN, _IN_A_ROW = 21, 7
_REBUILT = "Reconstructed from their codes"


def pca_samples(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 1: three samples from noise, and one around another image, all with one PCA code."""
    target = _pca_target(inputs)
    starts = [StartOptions()] * 3
    for other in inputs.varied(3, unlike=inputs.item)[-1:]:
        starts.append(StartOptions(frozen=_middle(target.original), frozen_from=other))
    runs = [begin(target, "gibbs", start, seed) for seed, start in enumerate(starts)]
    for samples in advancing(runs, inputs.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=inputs.item), *map(_judged, samples)],
            target,
            "The Gibbs sampler starts from noise. In the last sample, the middle is held at "
            "another image.",
        )


def one_code(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 2(a): different pictures that have one PCA code."""
    target = _pca_target(inputs)
    runs = example_runs("one code", target, inputs.collection, inputs.progress)
    for samples in advancing(runs, inputs.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=inputs.item), *map(_judged, samples)],
            target,
            "Each sample is another of the collection's images, changed until it has the first "
            "one's code.",
        )


def one_picture(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 2(b): similar pictures that have the PCA codes of different images."""
    target = _pca_target(inputs)
    runs = example_runs("one picture", target, inputs.collection, inputs.progress)
    for samples in advancing(runs, inputs.progress):
        yield _with_reconstructions(
            [Tile(target.original, "The image", item=inputs.item), *map(_judged, samples)],
            target,
            "Each sample is the first image, changed until it has the code of another of the "
            "collection's images.",
        )


def _pca_target(inputs: FigureInputs) -> Target:
    options = TargetOptions(representation="pca")
    return prepare(inputs.image, options, inputs.collection, inputs.progress)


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


def _with_reconstructions(tiles: Sequence[Tile], target: Target, method: str) -> FigureResult:
    rebuilt = [Tile(p) for tile in tiles if (p := target.reconstruct(tile.pixels)) is not None]
    strips = [Strip("The image and its samples", tiles), Strip(_REBUILT, rebuilt)]
    code = f"The code is {len(target.code)} principal components of the collection's images."
    return FigureResult([[Pictures(strips)]], f"{code} {method}")


def sampling_and_reconstruction(
    inputs: FigureInputs, published: Published
) -> Iterator[FigureResult]:
    """Fig. 3: for an image of two pixels, one reconstruction against a line of samples."""
    toy = two_pixels(np.array([130, 215]), degrees=30, temperature=0.5, n_samples=24, seed=0)
    ends = MID_GREY + np.outer(toy.direction, [-1, 1]) * MID_GREY / np.abs(toy.direction).max()
    common = [
        PlotLine("All images", [0, 255, 255, 0, 0], [0, 0, 255, 255, 0], "guide"),
        PlotLine("Subspace", ends[0], ends[1]),
    ]
    image = PlotLine("The image", toy.image[:1], toy.image[1:], "mark")
    found = {
        "Its reconstruction": toy.reconstruction[None],
        "Its samples": toy.samples,
    }
    labels, limits = ("First pixel", "Second pixel"), (0, 255)
    panels = [
        LinePlot(
            name,
            labels,
            [*common, PlotLine(name, points[:, 0], points[:, 1], "points"), image],
            limits,
            limits,
            is_square=True,
        )
        for name, points in found.items()
    ]
    yield FigureResult(
        [panels],
        "The star is an image of two pixels, whose code is one number. The square holds all 65,536 "
        "such images, and the samples are drawn exactly from among them.",
    )


def shpca_samples(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 4(a): several images, each above a sample with its SHPCA code."""
    side = _FULL_SIDE if inputs.in_full else _QUICK_SIDE
    options = TargetOptions(representation="shpca", size=side)
    first = prepare(inputs.image, options, inputs.collection, inputs.progress)
    for strips in _above_samples(inputs, {"Samples": first}, "gibbs"):
        yield FigureResult(
            [[Pictures(strips)]],
            f"The code is {len(first.code)} principal components of the collection's spectral "
            f"histograms, at {side} pixels at most. The Gibbs sampler starts from noise.",
        )


def framed_samples(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 4(b): faces or objects, above samples with their `framed` code and with its PCA."""
    options = TargetOptions(representation="framed", components=DEFAULT_COMPONENTS)
    reduced = prepare(inputs.image, options, inputs.collection, inputs.progress)
    rows: dict[str, Target | TargetOptions] = {
        "Samples of the whole histograms": replace(options, components=None),
        f"Samples of their {len(reduced.code)} principal components": reduced,
    }
    for strips in _above_samples(inputs, rows, "langevin"):
        yield FigureResult(
            [[Pictures(strips)]],
            "The code is spectral histograms of the grey picture within a black border, at five "
            "scales. The Langevin sampler starts from noise, and no pixel is frozen.",
        )


def _above_samples(
    inputs: FigureInputs, rows: Mapping[str, Target | TargetOptions], sampler: str
) -> Iterator[list[Strip]]:
    """Yield a strip of images of different labels, and below it each row's samples as they evolve.

    A row is the first image's target under a subspace, or else the options of every target.
    """
    others = inputs.varied(_N_INPUTS - 1, unlike=inputs.item)

    def targets_of(row: Target | TargetOptions) -> list[Target]:
        if isinstance(row, Target):
            return [row, *(row.for_image(inputs.collection.read_query(one)) for one in others)]
        images = [inputs.image, *others]
        return [prepare(image, row, inputs.collection, inputs.progress) for image in images]

    targets, items = (
        [one for row in rows.values() for one in targets_of(row)],
        [inputs.item, *others],
    )
    originals = [
        Tile(target.original, (item and item.label) or "", item=item)
        for target, item in zip(targets, items, strict=False)
    ]
    runs = [begin(target, sampler, StartOptions(), seed) for seed, target in enumerate(targets)]
    for samples in advancing(runs, inputs.progress):
        tiles = map(_judged, samples)
        yield [
            Strip("Images", originals),
            *(Strip(name, list(islice(tiles, len(items)))) for name in rows),
        ]


def labels_shown(inputs: FigureInputs, published: Published) -> Iterator[FigureResult]:
    """Fig. 5: one image of each of 21 labels."""
    found = inputs.collection.thumbnails(inputs.varied(_N_SHOWN))
    tiles = [Tile(pixels, item.label or "", item=item) for item, pixels in found]
    strips = [Strip("", tiles[at : at + _IN_A_ROW]) for at in range(0, len(tiles), _IN_A_ROW)]
    n_labels = len({item.label for item in inputs.items} - {None})
    among = f"{n_labels:,} labels" if n_labels > 1 else f"{len(inputs.items):,} images"
    yield FigureResult(
        [[Pictures(strips)]], f"This shows {len(tiles)} of the collection's {among}."
    )
