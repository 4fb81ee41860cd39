import os
import signal
import threading
import time

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fd_core import parallel


def test_limits_on_threads_are_honoured(monkeypatch):
    parallel.thread_count()  # loads the OpenMP runtime, as importing any estimator does
    with threadpool_limits(1):
        assert parallel.thread_count() == 1
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        counts = joblib.Parallel(2)(joblib.delayed(parallel.thread_count)() for _ in range(2))
    assert counts == [1, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert parallel.thread_count() == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_only_usable_cpus_count():
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cpus)])
    try:
        assert parallel.thread_count() == 1
    finally:
        os.sched_setaffinity(0, cpus)


def test_ranges_come_back_in_order_from_several_threads(monkeypatch):
    monkeypatch.setattr(parallel, "thread_count", lambda: 3)
    together = threading.Barrier(3, timeout=30)

    def work(items):
        together.wait()
        return items.start, items.stop

    assert parallel.map_ranges(work, 5, cost=1e9, step=2) == [(0, 2), (2, 4), (4, 5)]


def fail():
    raise MemoryError


@pytest.mark.parametrize(
    ("stop", "error"),
    [(fail, MemoryError), (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)],
)
def test_an_error_or_ctrl_c_stops_every_thread(monkeypatch, stop, error):
    monkeypatch.setattr(parallel, "thread_count", lambda: 2)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    done = []

    def work(items):
        if items.start == 3:
            stop()
        time.sleep(0.01)
        done.append(items)

    try:
        with pytest.raises(error):
            parallel.map_ranges(work, 1000, cost=1e9, step=1)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(done) < 500


def test_blas_gets_its_threads_back_when_the_last_caller_leaves():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    parallel.thread_count()
    with threadpool_limits(2, "blas"):
        before = counts()
        with parallel.one_blas_thread:
            with parallel.one_blas_thread:
                pass
            assert counts() == {1}
        assert counts() == before


def test_the_error_is_that_of_the_first_range_which_fails():
    def fail(items):
        time.sleep(0.05 * (items.start == 0))
        raise ValueError(f"range {items.start}")

    with pytest.raises(ValueError, match="range 0"):
        parallel.map_ranges(fail, 8, 1e9, step=1)
