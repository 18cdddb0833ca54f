"""The samplers: how near they get, how fast, and whether their samples find their own texture."""

import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import lookalike
from benchmarks.common import TILES, indexed, parser, scratch_home
from benchmarks.errors import histogram_error, likeness, quantile_error, textures
from lookalike import Progress
from lookalike.io.encode import write_png
from lookalike.jobs import final
from lookalike.representations.registry import LEARNED
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.run import advancing
from lookalike.sampling.target import TargetOptions, prepare
from lookalike.search.methods import search_methods

FIGURE_4 = {
    "brodatz": (0.1, 0.4, 0.7),  # places in the collection
    "coil-100": (0.3,),
    "orl": (0.0,),
}


def trace(target, sampler, seed=0):
    """Seconds and picture after each step of one run on one thread, its preparation included."""
    began = time.perf_counter()
    prepared = prepare(target, TargetOptions(sampler=sampler), None, Progress())
    run = begin(prepared, sampler, StartOptions(), seed)
    steps, frames = [(0.0, run.sample.image)], []
    for [sample] in advancing([run], Progress()):
        frames.append(time.perf_counter() - began)
        if sample.n_steps == len(steps):
            steps.append((frames[-1], sample.image))
    return steps, frames


def report_textures(save):
    for name, target in textures():
        for sampler in ("quick", "gibbs"):
            lookalike.sample(target[:16, :16], sampler=sampler, steps=2)  # loads the kernels
            steps, frames = trace(target, sampler)
            (_, noise), (seconds, picture) = steps[0], steps[-1]
            own, other = (
                error(picture, target) / error(noise, target)
                for error in (histogram_error, quantile_error)
            )
            again = trace(target, sampler, 1)[0][-1][1]
            print(
                f"{name:6} {sampler:5} {own:.1%} of the noise's error ({other:.1%} in quantile "
                f"bins) in {seconds:.1f} s; likeness to the target {likeness(picture, target):.2f}"
                f", to another seed {likeness(picture, again):.2f}; first frame {frames[0]:.2f} s,"
                f" {len(frames) / seconds:.0f} a second"
            )
            save(f"{name}-{sampler}", np.hstack([target, picture]))


def report_face(data, save):
    with indexed(data, "orl") as faces:
        target = prepare(faces.items[0], TargetOptions(representation="pca"), faces, Progress())
    for _ in range(2):  # the first loads the kernel
        [drawn] = final(advancing([begin(target, "gibbs", StartOptions(), 0)], Progress()))
    share = drawn.distance / np.linalg.norm(drawn.target.code)
    face, rebuilt = (
        np.sqrt(np.mean(np.square(drawn.image - other.astype(float))))
        for other in (drawn.original, drawn.reconstruction)
    )
    updates = drawn.n_steps * drawn.image.size / drawn.seconds
    print(f"ORL, PCA-50: coefficients within {share:.3%}; {updates:,.0f} pixel updates a second")
    print(f"  RMS grey levels from the face {face:.0f}, from its reconstruction {rebuilt:.0f}")
    save("face-pca", np.hstack([drawn.original, drawn.reconstruction, drawn.image]))


def report_figure_4(data, save):
    for name, places in FIGURE_4.items():
        with indexed(data, name) as collection:
            for place in places:
                item = collection.items[int(place * len(collection.items))]
                drawn = lookalike.sample(item, representation="shpca", collection=collection)
                print(
                    f"SHPCA, {name} {item.id}: {'matched' if drawn.matched else 'NOT matched'}, at "
                    f"{drawn.distance / drawn.neighbour_distance:.2f} of real neighbours' distance,"
                    f" by {drawn.sampler_title}"
                )
                save(f"shpca-{name}-{place}", np.hstack([drawn.original, drawn.image]))


def report_queries(data):
    with indexed(data, "brodatz") as collection:
        chosen = np.random.default_rng(0).choice(112, 20, replace=False)
        tiles = [collection.items[9 * texture + 4] for texture in chosen]
        for name in ("spectral", "mpe", "pca"):
            drawn = [lookalike.sample(t, representation=name, collection=collection) for t in tiles]
            counts = {
                method: sum(
                    collection.search(one.image, top=1, method=method)[0].item.label == tile.label
                    for one, tile in zip(drawn, tiles, strict=True)
                )
                for method in ("mpe", "spectral", "best")
            }
            matched = sum(one.matched for one in drawn)
            print(
                f"Of 20 {name} samples, {matched} matched; own texture first, by search: {counts}"
            )


@contextmanager
def some_kinds(data, name):
    """Ten of a set's kinds, with nine or ten images of each: few enough to embed in seconds."""
    with scratch_home() as home:
        root, part = data / name, home / "part"
        kinds = sorted(path for path in root.iterdir() if path.is_dir() or path.suffix == ".gif")
        for kind in kinds[:: len(kinds) // 10][:10]:
            files = sorted(kind.iterdir()) if kind.is_dir() else [kind]
            for file in files[:: max(1, len(files) // 10)][:10]:
                (copy := part / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        with lookalike.Collection.open(part, tiles=TILES[name]) as collection:
            collection.update()
            collection.feature_store.ensure([LEARNED], collection.items, Progress())
            yield collection


def own_rank(collection, picture, item, method):
    hits = collection.search(picture, top=len(collection.items), method=method)
    return next(rank for rank, hit in enumerate(hits, 1) if hit.item.label == item.label)


def report_learned(data, save):
    """Two samples from each set at the last layer, and one at the middle one."""
    if reason := LEARNED.problem:
        print(reason)
        return
    for name in TILES:
        with some_kinds(data, name) as collection:
            items, rng = collection.items, np.random.default_rng(0)
            for place, layer in zip(rng.choice(len(items), 3, False), (12, 12, 6), strict=True):
                item = items[place]
                drawn = lookalike.sample(
                    item, representation="learned", collection=collection, layer=layer
                )
                ranks = {
                    method: own_rank(collection, drawn.image, item, method)
                    for method in ("best", "learned", "mpe")
                    if method in search_methods()
                }
                print(
                    f"Learned, layer {layer}, {name} {item.id}: "
                    f"{'matched' if drawn.matched else 'NOT matched'} in {drawn.seconds:.1f} s, "
                    f"from {drawn.start_distance / drawn.neighbour_distance:.1f} to "
                    f"{drawn.distance / drawn.neighbour_distance:.2f} of neighbours' distance; "
                    f"rank of its own kind's first among {len(items)}, by search: {ranks}",
                    flush=True,
                )
                save(f"learned-{name}-{place}", np.hstack([drawn.original, drawn.image]))


REPORTS = {
    "textures": lambda _, save: report_textures(save),
    "face": report_face,
    "figure4": report_figure_4,
    "queries": lambda data, _: report_queries(data),
    "learned": report_learned,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=REPORTS, help="the default is all")
    arguments.add_argument("--pictures", type=Path, help="a folder to save the samples in")
    options = arguments.parse_args()

    def save(name, pixels):
        if options.pictures:
            write_png(pixels, options.pictures / f"{name}.png")

    for name in options.only or REPORTS:
        REPORTS[name](options.data, save)


if __name__ == "__main__":
    main()
