"""Where the blocks are worked on, and how their results come back."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from dask.base import compute
from dask.delayed import delayed
from dask.system import CPU_COUNT
from rich.progress import Progress

from fd_core.parallel import inline
from fdkit.io.blocks import Block

T = TypeVar("T")

PATIENCE = 5  # seconds


@dataclass(frozen=True)
class Runner:
    n_threads: int
    bars: Progress

    def map(self, task: Callable[[Block], T], blocks: Sequence[Block], doing: str) -> Iterator[T]:
        """Each block's result in order, with only a few in memory at a time."""
        bar, step = self.bars.add_task(doing, total=len(blocks)), 8 * self.n_threads
        # One node of the graph, so that a worker receives the fitted model once for a batch.
        shared, run = delayed(task, pure=False, traverse=False), delayed(_run, pure=False)
        for start in range(0, len(blocks), step):
            results = compute(*(run(shared, block) for block in blocks[start : start + step]))
            yield from results
            self.bars.advance(bar, len(results))


def _run(task: Callable[[Block], T], block: Block) -> T:
    with inline():  # Dask already runs a task on every core
        return task(block)


@contextmanager
def running(scheduler: str | None, bars: Progress) -> Iterator[Runner]:
    """On local threads, or on the scheduler at that address."""
    if scheduler is None:
        yield Runner(CPU_COUNT, bars)
        return
    from distributed import Client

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
        yield Runner(sum(client.nthreads().values()), bars)
