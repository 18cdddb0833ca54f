"""One hull on dtd-10 for three networks and the papers' features, and what its choice gains.

It needs `vision` and the torch extra, and adds two models from Hugging Face unless they are there.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np

import lookalike
from benchmarks.common import parser, scratch_home
from lookalike import Progress
from lookalike.tuning import Contender, kept_runs
from lookalike.tuning.evaluation import search_ranks
from lookalike.validation.metrics import Gain
from lookalike.validation.splits import split_at_random

MODELS = {"resnet18.a1_in1k": "timm/resnet18.a1_in1k", "dinov2-base": "facebook/dinov2-base"}


def report(collection, seed, supervised):
    """Print a run's curves, and Best match's mAP on the queries that it held out."""
    best = lookalike.tune(collection, seed=seed, supervised=supervised)
    print(f"{'With' if supervised else 'Without'} learning from labels: {best.summary}")
    for name, curve in best.curves.items():
        print(f"  {name:26} {max(curve):.1%} at {np.argmax(curve) + 1:2}; {curve[-1]:.1%} at 64")
    print(f"  {best.verdict}")
    run = kept_runs(collection)[-1]
    rivals = {
        "default": run.default,
        "peak": run.settings_at(*run.chart().best.place),
        "choice": run.choice,
    }
    test = split_at_random(
        collection.listing, n_folds=None, max_items=run.options.item_limit, seed=seed
    ).test

    @cache
    def held_out(settings, rerank):
        contender = Contender("best", "", settings, rerank)
        return search_ranks(collection, contender, test, Progress()).average_precisions

    for role, settings in rivals.items():
        nearest, reranked = held_out(settings, False), held_out(settings, True)
        gain = Gain.of(reranked - held_out(run.default, True))
        print(
            f"  The {role}, {settings.title}: {nearest.mean():.1%} nearest first,"
            f" {reranked.mean():.1%} re-ranked ({gain.mean:+.1%} ± {gain.error:.1%})",
            flush=True,
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--home", type=Path, help="a data folder that keeps the vectors")
    options = arguments.parse_args()
    with scratch_home() as scratch:
        os.environ["LOOKALIKE_HOME"] = str(options.home or scratch)
        for name in MODELS.keys() - {one.name for one in lookalike.models()}:
            lookalike.add_model(name, MODELS[name])
        with lookalike.Collection.open(options.data / "dtd-10") as collection:
            collection.update()
            for supervised in (False, True):
                report(collection, options.seed, supervised)


if __name__ == "__main__":
    main()
