"""Dask in place of the thread pool."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lookalike.errors import LookalikeError
from lookalike.jobs import Cluster, Progress

_CONNECT_SECONDS = 10
_RESTART_SECONDS = 20  # that a cluster may be without any worker, as while they are restarted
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
        done, deserted = threading.Event(), threading.Event()
        watched = client, executor, done, deserted
        threading.Thread(target=_watch_workers, args=watched, daemon=True).start()
        try:
            yield Cluster(executor, max(sum(client.nthreads().values()), _LEAST_THREADS))
        except (KilledWorker, CancelledError, ConnectionError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not deserted.is_set():
                raise
            cause = "has no worker left" if deserted.is_set() else "failed"
            raise LookalikeError(
                f"The cluster at {address} {cause}. What was finished is kept: run it again."
            ) from error
        finally:
            done.set()


def _watch_workers(
    client: Any, executor: Executor, done: threading.Event, deserted: threading.Event
) -> None:
    """Cancel every task once all workers have gone, since the scheduler would wait for ever."""
    last_seen = time.monotonic()
    with suppress(OSError, RuntimeError, CancelledError):  # the client has been closed
        while not done.wait(_RESTART_SECONDS / 20):
            if client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _RESTART_SECONDS:
                deserted.set()
                executor.shutdown(wait=False)


def _sees(root: Path) -> bool:
    return root.is_dir()
