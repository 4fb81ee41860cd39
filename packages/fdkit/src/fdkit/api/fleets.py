"""Take a fleet through an analysis, a batch of whole series at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from fdkit.api.run import Caller, Run, caller
from fdkit.api.sources import name_of_source, period_of, read_tables
from fdkit.findings import Detection, Fleet
from fdkit.io.options import Options
from fdkit.io.table import CurveTable
from fdkit.results.result import DetectionResult
from fdkit.results.rows import Rows, detection_rows, episode_rows
from fdkit.results.summary import fleet_summary
from fdkit.workflow.detection import DetectionJob
from fdkit.workflow.fleet import Analysis, SeriesTally, fleet_notes, judge_alone, name_of, rank
from fdkit.workflow.processes import map_in_processes

T = TypeVar("T")

# Of a fleet in memory. A smaller one is not worth starting processes for.
SERIES_PER_BATCH = 25


@dataclass(frozen=True)
class _Judged:
    """What comes back from a batch."""

    rows: Rows
    tallies: list[SeriesTally]
    members: list[Detection]


def _judge(
    analysis: Analysis, method: str, columns: frozenset[str], keep: bool, tables: list[CurveTable]
) -> _Judged:
    found = [judge_alone(table, analysis, method) for table in tables]
    return _Judged(detection_rows(found, columns), list(map(SeriesTally.of, found)), found * keep)


def _read_and_do(
    read: Callable[[Any], list[CurveTable]], task: Callable[[list[CurveTable]], T], batch: Any
) -> T:
    return task(read(batch))


def latest_period(tables: Sequence[CurveTable]) -> np.datetime64:
    ends = (t.dates[-1] for t in tables if t.dates is not None and t.step is not None)
    return max(ends, default=np.datetime64(date.min))


class FleetRun:
    """A fleet whose series are all read at once or, from a `path`, a batch at a time."""

    def __init__(
        self,
        run: Run,
        job: DetectionJob,
        options: Options,
        source: Any,
        path: Path | None,
        scheduler: str | None,
        like: Sequence[CurveTable] = (),
        monitoring: bool = False,
    ) -> None:
        self.run, self.job, self.in_blocks = run, job, path is not None
        self.name, self.noun = name_of_source(source), str(period_of(source, options))
        self.read: Callable[[Any], list[CurveTable]] = list
        self.batches: Sequence[Any]
        self.runner = None
        if scheduler is not None:
            from fdkit.blocks.running import running

            self.runner = run.resources.enter_context(running(scheduler, run.progress))
        with run.progress.stage("Reading"):
            if path is None:
                tables, step = read_tables(source, options, like), SERIES_PER_BATCH
                self.batches = [tables[at : at + step] for at in range(0, len(tables), step)]
            else:
                from fdkit.io import fleet_blocks

                # Local workers can share a folder where a log stored by time is sorted by series.
                scratch = None
                if scheduler is None:
                    scratch = Path(run.resources.enter_context(TemporaryDirectory(prefix="fdkit-")))
                files = fleet_blocks.Fleet.open(path, options, scratch)
                self.batches, self.read = files.batches, partial(files.read, like=like or None)
        # Every batch must have the same columns, even one whose series are all unreadable.
        optional = {
            "p_value": bool(like) or monitoring or hasattr(job.setup.spec.type, "p_values"),
            "channel": (len(options.value) > 1 and not options.each_column)
            or options.splits_channels,
            "group": bool(options.group_by),
            "episode": job.context,
            "partial": monitoring,
        }
        self.columns = frozenset(name for name, present in optional.items() if present)

    def _map(self, task: Callable[[list[CurveTable]], T], doing: str) -> Iterable[T]:
        work = partial(_read_and_do, self.read, task)
        if self.runner is not None:
            return self.runner.map(work, self.batches, doing, ahead=4)
        results = map_in_processes(work, self.batches)
        return self.run.progress.track(results, len(self.batches), doing)

    def latest(self) -> np.datetime64:
        if self.in_blocks:
            return max(self._map(latest_period, "Finding the latest period"))
        return max(map(latest_period, self.batches))

    def result(self, analysis: Analysis, how: list[str]) -> DetectionResult:
        run, method = self.run, self.job.setup.spec.name
        # A command has no use for the curves once it has its rows, unless it draws them.
        keep = run.report is not None or not (self.in_blocks or caller.get(Caller()).command)
        tallies: list[SeriesTally] = []
        members: dict[str, Detection] = {}

        def rows() -> Iterator[Rows]:
            task = partial(_judge, analysis, method, self.columns, keep)
            for batch in self._map(task, "Judging"):
                tallies.extend(batch.tallies)
                members.update((name_of(found.table), found) for found in batch.members)
                yield batch.rows

        run.deliver(rows(), self.in_blocks)
        ranking = rank(tallies)
        run.write_episodes(episodes := episode_rows(ranking.episodes, ranking.shared))
        fleet = None
        if keep:
            ranked = {record["series"]: members[record["series"]] for record in ranking.series}
            fleet = Fleet(members=ranked, ranking=ranking, source=self.name, method=method)
        how = [method, self.job.preparation.description, *how]
        return run.result(
            DetectionResult,
            fleet,
            fleet_notes({tally.name: tally.notes for tally in tallies}),
            fleet_summary(run.digest, self.noun, how, ranking),
            _episodes=episodes,
            _series=ranking.series,
        )
