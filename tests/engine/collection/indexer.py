"""A process that indexes until it is killed.

Where the system can fork, this module is imported once, and its kernels loaded, for all of them.
"""

import os

from lookalike import Collection, Progress, SearchSettings
from lookalike.search.searchers import indexed_representations
from lookalike.store import features
from tests.pictures import texture

for representation in indexed_representations(SearchSettings().without_network):
    for kind in ("down", "moss"):
        representation.encode(texture(kind, 0))


def index(folder, home, pipe, most):
    """Say how far it is, and go no further than `most` files."""

    def say(report):
        if report.stage == "Indexing":
            pipe.send(report.done)
            if report.done == most:
                pipe.recv()

    os.environ["LOOKALIKE_HOME"] = str(home)
    features._COMMIT_SECONDS = -1  # a commit after every file, so that kills land among the writes
    Collection.open(folder).update(progress=Progress(say))
