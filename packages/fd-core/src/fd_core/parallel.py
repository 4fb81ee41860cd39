"""Threads for the kernels: how many, and a pool that lives for one call.

A pool that outlived the call, OpenMP's included, would hang in a forked child.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

# Work is counted in values streamed through a simple kernel, each about a nanosecond.
_WORTH_THREADS = 1_000_000
_VALUES_PER_RANGE = 1 << 18

_state = threading.local()


@cache
def _cpu_quota() -> int:
    return int(joblib.cpu_count())


@cache
def _libraries(user_api: str) -> ThreadpoolController:
    import sklearn  # noqa: F401  (loads the OpenMP runtime, which is where threadpoolctl's limit lands)

    return ThreadpoolController().select(user_api=user_api)


def thread_count() -> int:
    """The least of the usable CPUs and the limits of OMP_NUM_THREADS, threadpoolctl and joblib."""
    if getattr(_state, "inline", False):
        return 1
    openmp = _libraries("openmp").lib_controllers
    limits = [_cpu_quota(), *(library.num_threads for library in openmp)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    # joblib limits its workers through this variable too.
    if (asked := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()).isdecimal():
        limits.append(int(asked))
    return max(1, min(limits))


@contextmanager
def inline() -> Iterator[None]:
    """Run kernels on the calling thread, which is already one of several."""
    before, _state.inline = getattr(_state, "inline", False), True
    try:
        yield
    finally:
        _state.inline = before


def check_interrupt() -> None:
    """Raise KeyboardInterrupt after Ctrl-C. For kernels in which one range can take long.

    Python handles signals in the main thread, on entering any function; a pool's threads are told.
    """
    if (interrupted := getattr(_state, "interrupted", None)) and interrupted.is_set():
        raise KeyboardInterrupt


class _OneBlasThread:
    """Holds BLAS to one thread while any caller is inside, so that our pool can share its work.

    BLAS's own threads gain little on thin products, and go on spinning after them.
    """

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit.enter_context(_libraries("blas").limit(limits=1))
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.close()

    def after_fork(self) -> None:
        """The callers were other threads, which a child does not have."""
        self._limit.close()
        self._lock, self._callers = threading.Lock(), 0


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)


def result_of(future: Future[T]) -> T:
    """Wait in short spells, since after `import polars` Ctrl-C no longer ends an untimed wait."""
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()


def share_ranges(worker: Callable[[Iterator[slice]], T], n: int, step: int, work: float) -> list[T]:
    """Call `worker` once a thread, with the ranges of `step` items that the thread gets to claim.

    A worker can so keep its buffers from range to range. The caller's thread is one of the pool,
    and Ctrl-C or an error stops all of them after their current range.
    """
    ranges = [slice(start, min(start + step, n)) for start in range(0, n, step)]
    threads = min(thread_count(), len(ranges)) if work >= _WORTH_THREADS else 1
    unclaimed = iter(ranges)
    if threads <= 1:
        return [worker(unclaimed)]

    def run() -> T:
        try:
            with inline():
                return worker(unclaimed)
        except BaseException:
            ranges.clear()
            raise

    interrupted = threading.Event()
    with ThreadPoolExecutor(
        threads - 1, initializer=setattr, initargs=(_state, "interrupted", interrupted)
    ) as pool:
        try:
            others = [pool.submit(run) for _ in range(threads - 1)]
            return [run(), *map(result_of, others)]
        except KeyboardInterrupt:
            interrupted.set()
            raise


def map_ranges(function: Callable[[slice], T], n: int, cost: float, step: int = 0) -> list[T]:
    """`function` of consecutive ranges of `n` items that each cost `cost`, in order.

    The ranges do not depend on the number of threads, so neither does a sum of the results.
    Nor does an error: it is that of the first range which fails.
    """
    step = step or max(1, int(_VALUES_PER_RANGE / cost))
    if n <= step:
        return [function(slice(0, n))]
    results: dict[int, T] = {}
    errors: dict[int, Exception] = {}

    def worker(ranges: Iterator[slice]) -> None:
        for items in ranges:
            try:
                results[items.start] = function(items)
            except Exception as error:
                errors[items.start] = error
            if errors:
                return

    share_ranges(worker, n, step, n * cost)
    if errors:
        raise errors[min(errors)]
    return [results[start] for start in range(0, n, step)]


def map_products(function: Callable[[slice], T], n: int, cost: float, step: int) -> list[T]:
    """`map_ranges` for a function that multiplies matrices."""
    if n <= step:
        return [function(slice(0, n))]
    with one_blas_thread:
        return map_ranges(function, n, cost, step)
