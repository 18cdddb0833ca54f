"""Gibbs from noise on gravel, grass and brick: its verdict and its time, beside a release's."""

import json
import statistics

from benchmarks.common import parser
from benchmarks.release import ROOT, checked_out, run_in

TRIAL = """
import json, sys, time
import lookalike
from benchmarks.errors import textures

def trial(picture, seed):
    began = time.process_time()
    drawn = lookalike.sample(picture, sampler="gibbs", seed=seed)
    return time.process_time() - began, drawn.distance / drawn.target.tolerance

lookalike.sample(next(textures())[1][:16, :16], sampler="gibbs", steps=2)  # loads the kernels
print(json.dumps({name: trial(picture, int(sys.argv[1])) for name, picture in textures()}))
"""


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--revision", default="1ba4a06", help="the release to compare with")
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    with checked_out(options.revision) as release:
        rounds = [
            [json.loads(run_in(one, TRIAL, seed)) for one in (release, ROOT)]
            for seed in range(options.seeds)
        ]
    for name in rounds[0][0]:
        then, now = (statistics.median(pair[side][name][0] for pair in rounds) for side in (0, 1))
        shares = [round(pair[1][name][1], 2) for pair in rounds]
        print(
            f"{name:6} {now:.1f} processor s, which is {now / then:.2f} times the release's; "
            f"it ends at {shares} of the tolerance"
        )


if __name__ == "__main__":
    main()
