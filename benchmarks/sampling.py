"""The samplers: which samples match, whether faces come back, and how near and fast they get.

With --work, indexes, results and pictures stay in that folder, and a later run carries on.
"""

import json
import os
import statistics
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import lookalike
from benchmarks.common import TILES, parser, scratch_home
from benchmarks.errors import histogram_error, likeness, quantile_error, textures
from lookalike import Progress
from lookalike.io.encode import write_png
from lookalike.jobs import final
from lookalike.representations.registry import representations_for
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.run import advancing
from lookalike.sampling.target import TargetOptions, prepare

SETS = ["brodatz", "orl", "corel-1k"]


@contextmanager
def opened(options, name):
    with lookalike.Collection.open(options.data / name, tiles=TILES.get(name)) as collection:
        collection.update()
        yield collection


def ten_of(collection):
    """One from the middle of each tenth."""
    return collection.items[len(collection.items) // 20 :: len(collection.items) // 10][:10]


def judged(options, collection, item, name, save):
    """Draw a sample, or recall it. Where Search has the representation, Search itself is asked."""
    sampler, place = options.sampler or "default", collection.items.index(item)
    label = f"{collection.folder.name}-{name}-{sampler}-{place}"
    if not (path := options.work / f"{label}.json").exists():
        began = time.process_time()
        asked = TargetOptions(representation=name, sampler=options.sampler)
        run = begin(prepare(item, asked, collection, Progress()), asked.sampler, StartOptions(), 0)
        prepared = time.process_time()
        [drawn] = final(advancing([run], Progress()))
        found = {
            "matched": drawn.matched,
            "rank": drawn.original_rank,
            "share": drawn.distance / drawn.target.tolerance,
            "correlation": np.corrcoef(drawn.image.ravel(), drawn.original.ravel())[0, 1],
            "preparing": prepared - began,
            "seconds": time.process_time() - prepared,
        }
        if name in representations_for("search"):
            [hit] = collection.search(drawn.image, method=name, rerank=False, top=1)
            found["first in Search"] = hit.item.picture.key == item.picture.key
        path.write_text(json.dumps(found))
        save(label, np.hstack([drawn.original, drawn.image]))
    return json.loads(path.read_text())


def report_matches(options, save):
    for data_set in options.sets:
        with opened(options, data_set) as collection:
            for name in options.representations or representations_for("sample"):
                if problem := representations_for("sample")[name].problem:
                    print(f"{name}: {problem}")
                    continue
                items = ten_of(collection)[: options.images]
                found = [judged(options, collection, item, name, save) for item in items]
                seconds = statistics.median(one["seconds"] for one in found)
                matched = [one for one in found if one["matched"]]
                false = sum(
                    one["rank"] != 1 or one.get("first in Search") is False for one in matched
                )
                print(
                    f"{data_set:8} {name:9} {len(matched)} of {len(found)} matched, "
                    f"{false} falsely, in {seconds:.1f} processor s each; ranks "
                    f"{[one['rank'] for one in found]}; shares of the tolerance "
                    f"{[round(one['share'], 2) for one in found]}",
                    flush=True,
                )


def report_framed(options, save):
    with opened(options, "orl") as faces:
        found = [judged(options, faces, item, "framed", save) for item in ten_of(faces)]
    values = sorted(one["correlation"] for one in found)
    print(
        f"Ten ORL faces under framed correlate with their originals by {values[0]:.2f} to "
        f"{values[-1]:.2f}, with a median of {statistics.median(values):.2f}",
        flush=True,
    )


def report_one_code(options, save):
    """A picture that wraps round keeps its histograms when it is shifted."""
    _, picture = next(textures())
    for name in ("spectral", "histogram"):
        first, second = (
            lookalike.sample(one, representation=name).image
            for one in (picture, np.roll(picture, (40, 71), (0, 1)))
        )
        print(f"{name}: two images with one code give {(first != second).sum()} different pixels")


def report_cross_judging(options, save):
    for data_set in options.sets:
        with opened(options, data_set) as collection:
            names = options.representations or ["spectral", "framed", "histogram", "mpe", "pca"]
            print(
                data_set,
                lookalike.cross_judge(collection, ten_of(collection)[: options.images], names),
                sep="\n",
            )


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


def report_textures(options, save):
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


def report_face(options, save):
    with opened(options, "orl") as faces:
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


REPORTS = {
    "matches": report_matches,
    "framed": report_framed,
    "one-code": report_one_code,
    "textures": report_textures,
    "face": report_face,
    "cross-judging": report_cross_judging,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=REPORTS, default=list(REPORTS))
    arguments.add_argument("--sets", nargs="+", choices=[*SETS, "coil-100"], default=SETS)
    arguments.add_argument("--representations", nargs="+", choices=representations_for("sample"))
    arguments.add_argument("--sampler", help="in place of each representation's default")
    arguments.add_argument("--images", type=int, default=10, help="of each set, up to 10")
    arguments.add_argument("--work", type=Path, help="a folder to keep everything in")
    options = arguments.parse_args()
    with scratch_home() as scratch:
        options.work = options.work or scratch
        options.work.mkdir(parents=True, exist_ok=True)
        os.environ["LOOKALIKE_HOME"] = str(options.work / "home")
        for name in options.only:
            REPORTS[name](options, lambda label, p: write_png(p, options.work / f"{label}.png"))


if __name__ == "__main__":
    main()
