"""`python -m lookalike.warm_up` compiles the loops that indexing and searching need.

Set-up runs it, so that the first start has nothing to wait for.
"""

import os
from contextlib import suppress
from tempfile import TemporaryDirectory

from lookalike import compiling
from lookalike.collection.collection import Collection
from lookalike.collection.demo import make_demo
from lookalike.jobs import Progress


def _search_a_scratch_demo() -> None:
    compiling.STAND_IN_SECONDS = 0
    with TemporaryDirectory() as scratch:
        os.environ["LOOKALIKE_HOME"] = os.environ["LOOKALIKE_MODELS"] = scratch
        with Collection.open(make_demo(Progress())) as demo:
            demo.update()
            demo.search(demo.items[0])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _search_a_scratch_demo()
