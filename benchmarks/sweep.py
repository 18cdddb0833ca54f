"""The cost of the Brodatz sweep, beside scoring one dimension and beside refitting for each."""

import statistics
import time

import numba
import numpy as np

from benchmarks.common import SPLITS, indexed, parser, peak_memory, timed
from lookalike import Progress, SearchSettings
from lookalike.images.patches import spread_patches
from lookalike.jobs import serial_blas
from lookalike.mixtures import kernels
from lookalike.mixtures.embedded import EmbeddedMixtures
from lookalike.representations.mixtures import stack_mixtures
from lookalike.transforms import DCT
from lookalike.tuning.feature_design import tuning
from lookalike.tuning.model_selection import likelihood_ranks
from lookalike.tuning.options import TuneOptions
from lookalike.tuning.sweep import SWEEP_PATCHES
from lookalike.validation.splits import split_by_patterns


@numba.njit(fastmath=True)
def full_dimension_alone(whiteners, spans, offsets, constants, samples):
    """The same products with the same factors, but only one log-sum-exp."""
    n_mixtures, _, n_components = constants.shape
    whitened = np.empty((n_components * spans[0, 2], samples.shape[1]), np.float32)
    scores = np.empty(n_mixtures)
    for i in range(n_mixtures):
        joint, at = np.zeros((1, n_components, samples.shape[1]), np.float32), 0
        for first, start, stop in spans:
            size = len(whitened) * (stop - first)
            np.dot(
                whiteners[i, at : at + size].reshape(len(whitened), -1),
                samples[first:stop],
                whitened,
            )
            at += size
            for index in range(len(whitened)):
                d, k = start + index // n_components, index % n_components
                row, product, offset, constant = (
                    joint[0, k],
                    whitened[index],
                    offsets[i, d, k],
                    constants[i, d, k],
                )
                for n in range(len(row)):
                    row[n] += constant - (product[n] - offset) ** 2
        kernels.mean_log_sums(joint, np.empty((2, joint.shape[2]), np.float32), scores[i:])
    return scores


def compare_passes(collection, basis):
    items = collection.items[:784]
    mixtures = stack_mixtures(
        collection.feature_store.get(collection.settings.mixtures, items, Progress()), 1
    )
    mapped = EmbeddedMixtures.from_diagonal(mixtures, basis.matrix_from(DCT, 1, 64))
    pixels = collection.read_query(items[0])
    samples = basis.coordinates(spread_patches(pixels, SWEEP_PATCHES))
    alone = (*vars(mapped).values(), samples)
    with serial_blas():
        last = mapped.mean_log_likelihoods(samples)[:, -1]
        np.testing.assert_allclose(full_dimension_alone(*alone), last, rtol=1e-4)
        pairs = [
            (timed(mapped.mean_log_likelihoods, samples)[0], timed(full_dimension_alone, *alone)[0])
            for _ in range(15)
        ]
    every, one = (statistics.median(times) for times in zip(*pairs, strict=True))
    times = f"{every * 1000:.0f} ms for all 64 dimensions, {one * 1000:.0f} ms for the last alone"
    print(f"One query against 784 full-covariance mixtures: {times}: {every / one:.2f}x")


def whole_sweep(collection, options):
    """Return the run, and the seconds until the five transforms' curves were complete."""
    start, appeared = time.perf_counter(), {}
    with peak_memory() as peak:
        for run in tuning(collection, options, Progress()):
            now = time.perf_counter() - start
            appeared |= dict.fromkeys(run.ranks.keys() - appeared.keys(), now)
            if "spectral" not in run.ranks:  # the first to follow the transforms
                swept = now
    print("Curves appear at: " + ", ".join(f"{name} {at:.1f} s" for name, at in appeared.items()))
    print(f"The transforms' sweep ends at {swept:.0f} s, and the whole run at {now:.0f} s")
    print(f"Peak memory of the process: {peak() / 1e9:.2f} GB")
    return run, swept


def main():
    with indexed(parser(__doc__).parse_args().data, "brodatz") as collection:
        options = TuneOptions(split=SPLITS["brodatz"])
        run, seconds = whole_sweep(collection, options)
        compare_passes(collection, run.bases["pca"])
        (fold,) = split_by_patterns(collection.items, options.split, 1200).folds
        points = (8, 24, 40, 56)
        refits = [
            SearchSettings(transform="pca", dimension=d, basis=run.bases["pca"]).mixtures
            for d in points
        ]
        each = statistics.mean(
            timed(likelihood_ranks, collection, [m], fold, "", Progress())[0] for m in refits
        )
    whole = each * 64 * len(run.bases)
    print(f"Refitting and scoring one point: {each:.1f} s, the mean at dimensions {points}")
    print(f"  scaled to all 320 points: {whole:.0f} s: {whole / seconds:.0f}x the sweep")


if __name__ == "__main__":
    main()
