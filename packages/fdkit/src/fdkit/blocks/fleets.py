"""A fleet beyond memory, worked on a batch of whole series at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fdkit.blocks.running import Runner, running
from fdkit.io.blocks import Fleet
from fdkit.io.options import Options
from fdkit.io.table import CurveTable
from fdkit.progress import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class FleetBlocks:
    fleet: Fleet
    like: Sequence[CurveTable] | None
    runner: Runner

    def map(self, task: Callable[[list[CurveTable]], T], doing: str) -> Iterator[T]:
        """`task` of the tables of each batch, in order."""
        read_and_do = partial(_read_and_do, self.fleet, self.like, task)
        return self.runner.map(read_and_do, self.fleet.batches, doing, ahead=4)


def _read_and_do(
    fleet: Fleet,
    like: Sequence[CurveTable] | None,
    task: Callable[[list[CurveTable]], T],
    batch: Any,
) -> T:
    return task(fleet.read(batch, like))


@contextmanager
def opened(
    path: Path,
    options: Options,
    like: Sequence[CurveTable],
    scheduler: str | None,
    progress: Progress,
) -> Iterator[FleetBlocks]:
    with running(scheduler, progress) as runner:
        with progress.stage("Finding the series"):
            fleet = Fleet.open(path, options)
        yield FleetBlocks(fleet, like or None, runner)
