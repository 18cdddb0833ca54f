"""One hull on dtd-10 for three networks and the papers' features, and what its choice gains.

It needs `vision` and the torch extra, and adds two models from Hugging Face unless they are there.
"""

import os
import statistics
from pathlib import Path

import numpy as np

import lookalike
from benchmarks.common import parser, scratch_home

MODELS = {"resnet18.a1_in1k": "timm/resnet18.a1_in1k", "dinov2-base": "facebook/dinov2-base"}


def gain(collection, seed, supervised):
    """Print a run, and return its gain in points of Best match's mAP on the held-out queries."""
    best = lookalike.tune(collection, seed=seed, supervised=supervised)
    print(f"Seed {seed}{', with labels' if supervised else ''}: {best.summary}")
    for name, curve in best.curves.items():
        print(f"  {name:26} {max(curve):.1%} at {np.argmax(curve) + 1:2}; {curve[-1]:.1%} at 64")
    print(f"  {best.title}: {best.held_out_map:.1%} mAP, default {best.default_map:.1%}")
    print(f"  {best.verdict}", flush=True)
    return 100 * (best.held_out_map - best.default_map)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--home", type=Path, help="a data folder that keeps the vectors")
    options = arguments.parse_args()
    with scratch_home() as scratch:
        os.environ["LOOKALIKE_HOME"] = str(options.home or scratch)
        for name in MODELS.keys() - {one.name for one in lookalike.models()}:
            lookalike.add_model(name, MODELS[name])
        with lookalike.Collection.open(options.data / "dtd-10") as collection:
            collection.update()
            for supervised in (False, True):
                gains = [gain(collection, seed, supervised) for seed in range(options.seeds)]
                print(f"Mean gain {statistics.mean(gains):+.1f}", np.round(gains, 1), flush=True)


if __name__ == "__main__":
    main()
