"""Where the blocks are worked on, and how their results come back."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import dask.config
from dask.base import compute
from dask.delayed import delayed

from fd_core.parallel import inline, thread_count
from fdkit.progress import Progress

B = TypeVar("B")
T = TypeVar("T")

PATIENCE = 5  # seconds


@dataclass(frozen=True)
class Runner:
    n_threads: int
    progress: Progress

    def map(
        self, task: Callable[[B], T], blocks: Sequence[B], doing: str, ahead: int = 8
    ) -> Iterator[T]:
        """Each block's result in order, with only `ahead` of them a thread in memory at a time."""
        # One node of the graph, so that a worker receives the fitted model once for a batch.
        shared, run = delayed(task, pure=False, traverse=False), delayed(_run, pure=False)
        step = ahead * self.n_threads

        def results() -> Iterator[T]:
            for start in range(0, len(blocks), step):
                some = (
                    delayed(b, pure=False, traverse=False) for b in blocks[start : start + step]
                )
                yield from compute(*(run(shared, block) for block in some))

        return iter(self.progress.track(results(), len(blocks), doing))


def _run(task: Callable[[B], T], block: B) -> T:
    with inline():  # Dask already runs a task on every core
        return task(block)


@contextmanager
def running(scheduler: str | None, progress: Progress) -> Iterator[Runner]:
    """On local threads, or on the scheduler at that address."""
    if scheduler is None:
        with dask.config.set(num_workers=thread_count()):
            yield Runner(thread_count(), progress)
        return
    from distributed import Client, KilledWorker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client: Any = Client(scheduler, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {scheduler} ({error}).") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise ValueError(
                f"The scheduler has no workers. Start one: dask worker {scheduler}"
            ) from None
        try:
            with _watching(client):
                yield Runner(sum(client.nthreads().values()), progress)
        except KilledWorker:
            raise ValueError(
                "A block killed every worker that tried it, most likely for lack of memory. "
                "Give each worker more memory, or fewer threads."
            ) from None


@contextmanager
def _watching(client: Any) -> Iterator[None]:
    """Dask waits for ever when its last worker has gone, so close the client if none comes back."""
    done, lost = threading.Event(), threading.Event()

    def watch() -> None:
        with suppress(OSError):
            while not done.wait(PATIENCE / 5):
                if not client.nthreads():
                    client.wait_for_workers(1, timeout=2 * PATIENCE)
            return
        lost.set()
        client.close()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception:
        if lost.is_set() or client.status != "running":
            raise ValueError(
                "The last worker, or the scheduler, was lost during the run."
            ) from None
        raise
    finally:
        done.set()
