"""Vasconcelos's experiments on his splits: the curves of Fig. 5 and the rivals of Figs. 6 and 8."""

from dataclasses import replace

import numpy as np

import lookalike
from benchmarks.common import RECALL, SPLITS, indexed, parser, timed
from lookalike.tuning.run_storage import kept_runs

BINS = {"brodatz": 192, "coil-100": 1728, "corel-1k": 512}  # the paper's


def report_tuning(collection, name, **options):
    asked = {"transforms": ["mpe"], "split": SPLITS[name], "recall": RECALL[name]}
    seconds, best = timed(lookalike.tune, collection, **asked, **options)
    print(f"{name}, {options}, precision at {RECALL[name]:.0%} recall ({seconds:.0f} s)")
    print(f"  {best.summary}")
    for transform, curve in best.curves.items():
        print(
            f"  {transform:8} {max(curve):.2%} at {np.argmax(curve) + 1:2}; {curve[-1]:.2%} at 64"
        )
    # The paper takes the hull's peak, where `tune` asks for evidence first.
    run = kept_runs(collection)[-1]
    peak = run.settings_at(run.best_point.curve, run.best_point.dimension)
    found = lookalike.evaluate(collection, methods="mpe", split=SPLITS[name], settings=peak)["mpe"]
    precision = found.precision[found.recall.index(RECALL[name])]
    print(f"  Held out: the peak, {peak.title}, {precision:.2%}", end="; ")
    print(f"the choice, {best.title}, {best.held_out_precision:.2%}", end="; ")
    print(f"the default {best.default_precision:.2%}", flush=True)
    return peak


def report_rivals(collection, name, peak):
    settings = replace(peak, histogram_bins=BINS[name])
    methods = ["mpe", "histogram", "correlogram", "mrsar"]
    results = lookalike.evaluate(collection, methods=methods, split=SPLITS[name], settings=settings)
    for method, result in results.items():
        precision = result.precision[result.recall.index(RECALL[name])]
        print(
            f"  query set, {method:12} mAP {result.map:.2%}, precision {precision:.2%}", flush=True
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--set", action="append", choices=SPLITS, help="the default is all")
    arguments.add_argument("--preset", default="default", help="default or paper")
    arguments.add_argument(
        "--patches", type=int, help="for each image; the default is the preset's"
    )
    options = arguments.parse_args()
    for name in options.set or SPLITS:
        with indexed(options.data, name) as collection:
            peak = report_tuning(collection, name, preset=options.preset, patches=options.patches)
            if options.preset == "default" and options.patches is None:
                report_rivals(collection, name, peak)


if __name__ == "__main__":
    main()
