"""Dask in place of the thread pool."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lookalike.errors import LookalikeError
from lookalike.jobs import Cluster, Progress

_CONNECT_SECONDS = 10
_LEAST_THREADS = 8  # tasks are queued for this many, so that workers who join later have some


@contextmanager
def connected(address: str | None, root: Path, progress: Progress) -> Iterator[Cluster | None]:
    """Connect to a scheduler, if there is an address. It gives a lost worker's tasks to others."""
    if not address:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise LookalikeError(
            'A scheduler needs the "cluster" extra: pip install "dask[distributed]"'
        ) from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise LookalikeError(
            f"Cannot reach a scheduler at {address}. Start one with 'dask scheduler'."
        ) from error
    with client:
        executor = client.get_executor(pure=False)
        seen = executor.submit(_sees, root)
        while not wait([seen], 0.2).done:
            progress.report("Waiting for a worker", 0, 1)
        if seen.exception() or not seen.result():
            raise LookalikeError(
                f"The workers cannot work on {root}. Each needs Lookalike, and that folder."
            )
        try:
            yield Cluster(executor, max(sum(client.nthreads().values()), _LEAST_THREADS))
        except (KilledWorker, CancelledError, ConnectionError) as error:
            raise LookalikeError(
                f"The cluster at {address} failed. What was finished is kept: run it again."
            ) from error


def _sees(root: Path) -> bool:
    return root.is_dir()
