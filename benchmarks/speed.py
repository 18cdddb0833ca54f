"""Indexing and querying Corel-1k, beside scikit-learn's GaussianMixture on the same cores."""

import statistics
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import lookalike
from benchmarks.common import milliseconds, parser, scratch_home, timed
from lookalike.jobs import WORKERS, Progress
from lookalike.transforms.dct import dct_filters

# scikit-learn's own limit is 100 steps. With 15 it is about three times quicker, so a harder rival.
BASELINES = {"15 EM steps": 15, "its default stopping rule": 100}


def fit_with_sklearn(max_iter, path):
    """The paper's recipe: 240x360, YBR, every second patch, 64 features, 8 diagonal Gaussians."""
    image = Image.open(path).convert("YCbCr")
    image = image.resize((360, 240) if image.width >= image.height else (240, 360))
    patches = sliding_window_view(np.asarray(image, float), (8, 8), axis=(0, 1))[::2, ::2]
    features = patches.reshape(-1, 64) @ dct_filters()[:22].T
    samples = features.reshape(-1, 3, 22).swapaxes(1, 2).reshape(-1, 66)[:, :64]
    model = GaussianMixture(8, covariance_type="diag", max_iter=max_iter, random_state=0)
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return model.fit(np.ascontiguousarray(samples)).n_iter_


def index_afresh(folder):
    with scratch_home(), lookalike.Collection.open(folder) as collection:
        collection.update()
        collection.search(collection.items[0])
        return [item.path for item in collection.items]


def compare_indexing(folder, every):
    paths = index_afresh(folder)  # fills the file cache and loads the kernels, for both sides
    ours, chosen = [], paths[::every]
    # Processes, so that the interpreter lock does not hold the baseline back.
    with ProcessPoolExecutor(WORKERS, get_context("spawn")) as pool:
        list(pool.map(partial(fit_with_sklearn, 1), paths[: 4 * WORKERS]))
        theirs = {}
        for name, max_iter in BASELINES.items():
            ours.append(timed(index_afresh, folder)[0])
            seconds, _ = timed(
                lambda n: list(pool.map(partial(fit_with_sklearn, n), chosen)), max_iter
            )
            theirs[name] = seconds * len(paths) / len(chosen)
    ours.append(timed(index_afresh, folder)[0])
    median = statistics.median(ours)
    runs = ", ".join(f"{seconds:.1f}" for seconds in ours)
    print(f"Indexing {len(paths)} images on {WORKERS} threads: median {median:.1f} s ({runs})")
    for name, seconds in theirs.items():
        basis = f"scaled from {len(chosen)} images" if every > 1 else "all images"
        print(f"  scikit-learn, {name}: {seconds:.0f} s ({basis}): {seconds / median:.0f}x")


def as_sklearn(weights, means, variances):
    model = GaussianMixture(len(weights), covariance_type="diag")
    model.weights_, model.means_, model.covariances_ = weights, means, variances
    model.precisions_cholesky_ = variances**-0.5
    return model


def compare_queries(folder):
    with scratch_home(), lookalike.Collection.open(folder) as collection:
        collection.update()
        items, mixtures = collection.items, collection.settings.mixtures
        stack = mixtures.leading(collection.feature_store.get(mixtures, items, Progress()), 3)
        parts = zip(stack.weights, stack.means, stack.variances, strict=True)
        models = [as_sklearn(*(np.array(array, float) for array in part)) for part in parts]
        collection.search(items[0], method="mpe")
        collection.search(items[0].path)
        ours, theirs, bests, agreed = [], [], [], 0
        for query in items[::25]:
            seconds, hits = timed(collection.search, query.path, method="mpe")
            ours.append(seconds)
            bests.append(timed(collection.search, query.path)[0])
            pixels = collection.read_query(query)
            patches = np.array(mixtures.query_samples(pixels, 3).T, float, order="C")
            with threadpool_limits(1):
                seconds, scores = timed(lambda x: [model.score(x) for model in models], patches)
            theirs.append(seconds)
            agreed += [hit.item for hit in hits] == [items[i] for i in np.argsort(scores)[:-21:-1]]
        collection.close()
        print(f"Disk: {collection.disk_use / len(items) / 1000:.1f} KB a photograph")
    ratio = statistics.median(theirs) / statistics.median(ours)
    print(f"A query, from its file to the top 20: {milliseconds(ours)}")
    print(f"  GaussianMixture.score per image: {milliseconds(theirs)}: {ratio:.0f}x")
    times_mpe = statistics.median(bests) / statistics.median(ours)
    print(f"  best: {milliseconds(bests)}: {times_mpe:.1f}x mpe")
    print(f"  the same top 20 in the same order for {agreed} of {len(ours)} queries")


def main():
    arguments = parser(__doc__)
    arguments.add_argument(
        "--every", type=int, default=10, help="the baseline fits every nth image"
    )
    options = arguments.parse_args()
    compare_indexing(options.data / "corel-1k", options.every)
    compare_queries(options.data / "corel-1k")


if __name__ == "__main__":
    main()
