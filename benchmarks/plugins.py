"""Whether a plug-in competes on equal terms: the network's own vectors, registered as one.

python -m benchmarks.plugins DATA [SET]...
"""

import hashlib
import sys
from pathlib import Path

import numpy as np

import lookalike

SETS = ["orl", "dtd-10", "corel-1k", "flowers-17"]
METHODS = ["learned", "plug-in"]


def digest(pixels):
    return hashlib.sha256(np.ascontiguousarray(pixels, np.float32)).digest()


def compare(folder):
    with lookalike.Collection.open(folder) as collection:
        collection.update()
        pictures = (digest(collection.read_query(item)) for item in collection.items)
        vectors = dict(zip(pictures, collection.features("learned"), strict=True))
        lookalike.register_features("plug-in", lambda pixels: vectors[digest(pixels)])
        plain, reranked = (
            lookalike.evaluate(collection, methods=METHODS, rerank=rerank)
            for rerank in (False, None)
        )
        rates = lookalike.recognise(collection, methods=METHODS, train=3)
    for name in METHODS:
        print(
            f"{folder.name}, {name}: mAP {plain[name].map:.2%} nearest first and "
            f"{reranked[name].map:.2%} re-ranked; {rates[name].mean:.2%} recognised from 3"
        )


if __name__ == "__main__":
    for name in sys.argv[2:] or SETS:
        compare(Path(sys.argv[1], name))
