"""Leave-one-out mean average precision, with default settings."""

import lookalike
from benchmarks.common import TILES, indexed, parser


def main():
    arguments = parser(__doc__)
    arguments.add_argument(
        "--method", action="append", help="repeatable; the default is mpe and best"
    )
    options = arguments.parse_args()
    for name in TILES:
        with indexed(options.data, name) as collection:
            results = lookalike.evaluate(collection, methods=options.method or ["mpe", "best"])
        for method, result in results.items():
            rates = f"mAP {result.map:.2%}, top-1 {result.top1:.2%}"
            print(f"{name:9} {method:12} {rates} ({result.n_queries} queries)", flush=True)


if __name__ == "__main__":
    main()
