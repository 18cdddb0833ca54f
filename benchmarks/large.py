"""Large collections, made of Corel-1k's photographs cut 10x10."""

import os
import shutil
import time
import zlib

import numpy as np

import lookalike
from benchmarks.common import peak_memory
from lookalike.io.encode import encode_thumbnail
from lookalike.items.sources import digested
from lookalike.search.searchers import indexed_representations
from lookalike.store import extraction, features

TILES = (10, 10)
NETWORK_STEP = 5  # the network sees one tile in so many, which stands for the next ones too


def photographs(data, folder, n_tiles):
    """Copy evenly spaced photographs, enough to be cut into so many tiles."""
    paths = sorted((data / "corel-1k").glob("*/*.jpg"))
    for path in paths[:: len(paths) * 100 // n_tiles]:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.parent.name)


def index(folder, tiles=None):
    """Return the seconds in all and in linking, and the most bytes held."""
    stages, began = {}, time.perf_counter()
    progress = lookalike.Progress(lambda one: stages.setdefault(one.stage, time.perf_counter()))
    with peak_memory() as peak, lookalike.Collection.open(folder, tiles=tiles) as collection:
        collection.update(progress=progress)
    ended = time.perf_counter()
    linking = min((at for stage, at in stages.items() if "link" in stage.lower()), default=ended)
    return ended - began, ended - linking, peak()


def index_without_models(folder):
    os.environ["LOOKALIKE_MODELS"] = str(folder)
    return index(folder, TILES)


def perturbed(kind, real, rng):
    """Move a tile's features about as far as its nearest real neighbours' are."""

    def noise(scale, like):
        return scale * rng.standard_normal(like.shape, np.float32)

    if kind.startswith("mpe"):
        weights, means, variances = np.split(real, [1, real.shape[1] // 2 + 1], axis=1)
        means = means + noise(0.2, means) * np.sqrt(variances)
        return np.hstack([weights, means, variances * np.exp(noise(0.2, variances))])
    if real.dtype == np.int8:
        return np.rint(real + noise(0.25 * real.std(), real)).clip(-127, 127).astype(np.int8)
    return real + noise(2, real) if real.dtype == np.float32 else real


def index_perturbed(real, folder, count):
    """Fill a folder with files, each a tile of the indexed folder `real`, and index it.

    Only the representations are replaced: each file gets its tile's features with noise added.
    """
    with lookalike.Collection.open(real) as collection:
        items, progress = collection.items, lookalike.Progress()
        known = {}
        for one in indexed_representations(collection.settings):
            step = NETWORK_STEP if one.is_slow else 1
            found = collection.feature_store.get(one, items[::step], progress, keep=True)
            known[one.key] = [array for array in found for _ in range(step)]
        files = (
            [] if folder.exists() else [encode_thumbnail(collection.read_query(i)) for i in items]
        )
    for number in range(count if files else 0):
        os.makedirs(part := f"{folder}/{number // 1000:03}", exist_ok=True)  # noqa: PTH103
        with open(f"{part}/{number}.jpg", "wb") as file:  # noqa: PTH123
            file.write(files[number % len(files)] + b"%d" % number)

    def features_of(path, key, kinds):
        number, found = int(path.stem), {}
        for kind in kinds:
            rng = np.random.default_rng([number, zlib.crc32(kind.encode())])
            found[kind, key] = perturbed(kind, known[kind][number % len(items)], rng)
        return found

    def extract_file(request):
        with digested(request.path) as (_, digest):
            layout, real = request.layout.key, items[int(request.path.stem) % len(items)].picture
        picture = real._replace(key=f"{digest}/{layout}/0", digest=digest, layout=layout, tile=0)
        own = features_of(request.path, picture.key, known)
        return extraction.Extraction(request.path, digest, [picture], own)

    with lookalike.Collection.open(folder) as collection:  # it may have been made with no model
        listing, store = collection.listing, collection.feature_store
        for one in indexed_representations(collection.settings):
            for start in range(0, 0 if store.has([one], listing) else len(listing), 50_000):
                some = listing[start : start + 50_000]
                each = (features_of(item.path, item.picture.key, [one.key]) for item in some)
                store.index.put_features([], {k: a for found in each for k, a in found.items()})
    features.extract_file = extract_file
    return index(folder)
