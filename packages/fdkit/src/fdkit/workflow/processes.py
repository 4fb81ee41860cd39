"""Share work that holds the GIL among forked processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from fd_core.parallel import inline, one_blas_thread, result_of, thread_count

B = TypeVar("B")
T = TypeVar("T")

_ATTEMPTS = 3

# Set in each worker, which inherits the work and so receives only indices.
_work: tuple[Callable[[Any], Any], Sequence[Any]]


def map_in_processes(task: Callable[[B], T], items: Sequence[B]) -> Iterator[T]:
    """The result of each item in order, with few in memory at a time.

    The work of a killed worker is tried again. Only Linux forks safely; elsewhere, and in a
    process that may have no children, the items take turns.
    """
    n_workers = min(thread_count(), len(items))
    if n_workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from map(task, items)
        return
    done = 0
    for _ in range(_ATTEMPTS):
        pool = ProcessPoolExecutor(
            n_workers, multiprocessing.get_context("fork"), _start, (task, items)
        )
        pending: deque[Future[T]] = deque()
        try:
            while done < len(items):
                ahead = range(done + len(pending), min(done + 2 * n_workers, len(items)))
                pending.extend(pool.submit(_run, index) for index in ahead)
                yield result_of(pending.popleft())
                done += 1
            return
        except BrokenProcessPool:
            continue
        finally:
            pool.shutdown(cancel_futures=True)
    raise ValueError(
        f"A worker was killed {_ATTEMPTS} times, most likely for lack of memory. "
        "OMP_NUM_THREADS sets how many there are."
    )


def _start(task: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _work
    _work = task, items
    # The parent alone answers Ctrl-C, and ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would wait for ever if their parent were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    task, items = _work
    with inline(), one_blas_thread:
        return task(items[index])
