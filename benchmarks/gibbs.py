"""Gibbs alone, from noise: its time to a release's error on textures, and its COIL-100 matches."""

import json
import statistics

import lookalike
from benchmarks.common import indexed, parser
from benchmarks.release import ROOT, checked_out, run_in

# Each release's own Gibbs sampler, through the public API: after each step, the time and the error.
TRACE = """
import json, sys, time
import lookalike
from benchmarks.errors import histogram_error, textures

def trace(target, seed):
    marks, began = {}, time.perf_counter()
    mark = lookalike.Progress(lambda r: marks.setdefault((r.stage, r.done), time.perf_counter()))
    drawn = lookalike.sample(target, sampler="gibbs", seed=seed, progress=mark)
    ended, errors = time.perf_counter(), [histogram_error(p, target) for p in drawn.pictures]
    times = [marks.get(("Sampling", step), ended) - began for step in range(len(errors))]
    return [(seconds, error / errors[0]) for seconds, error in zip(times, errors)]

lookalike.sample(next(textures())[1][:16, :16], sampler="gibbs", steps=2)  # loads the kernels
print(json.dumps({name: trace(target, int(sys.argv[1])) for name, target in textures()}))
"""


def report_textures(revision, n_seeds):
    with checked_out(revision) as release:
        rounds = [
            [json.loads(run_in(one, TRACE, seed)) for one in (release, ROOT)]
            for seed in range(n_seeds)
        ]
    for name in rounds[0][0]:
        found = []
        for then, now in ((pair[0][name], pair[1][name]) for pair in rounds):
            least = max(min(error for _, error in steps) for steps in (then, now))
            old, new = (next(t for t, error in steps if error <= least) for steps in (then, now))
            found.append((old / new, then[-1][1], then[-1][0], now[-1][1], now[-1][0]))
        ratio, old_error, old_time, error, seconds = map(
            statistics.median, zip(*found, strict=True)
        )
        print(
            f"{name:6} {ratio:.1f} times as quick to the same error; it ends at {error:.1%} in "
            f"{seconds:.1f} s (at worst {max(one[3] for one in found):.1%}), against "
            f"{old_error:.1%} in {old_time:.1f} s",
            flush=True,
        )


def report_objects(data):
    with indexed(data, "coil-100") as collection:
        shares = []
        for item in collection.items[:: len(collection.items) // 10]:
            drawn = lookalike.sample(item, sampler="gibbs", collection=collection)
            shares.append(drawn.distance / drawn.target.tolerance)
            print(
                f"{item.id}: {shares[-1]:.2f} of the tolerance in {drawn.seconds:.0f} s", flush=True
            )
    print(f"{sum(share <= 1 for share in shares)} of {len(shares)} objects matched")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--revision", default="bbcce92", help="the release to compare with")
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    report_textures(options.revision, options.seeds)
    report_objects(options.data)


if __name__ == "__main__":
    main()
