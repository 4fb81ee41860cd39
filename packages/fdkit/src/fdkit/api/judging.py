"""The course of `detect` and `monitor`, for one table or a fleet, in memory or in blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fdkit.api.routes import block_path, is_fleet
from fdkit.api.run import Run, reading_options, running
from fdkit.findings import Detection, Fleet
from fdkit.io.formats.load import source_name
from fdkit.io.options import InputError, Options
from fdkit.io.read import read_fleet, read_table
from fdkit.io.table import CurveTable
from fdkit.results.result import DetectionResult
from fdkit.results.rows import Rows, detection_rows, episode_rows
from fdkit.results.summary import fleet_summary, outlier_summary
from fdkit.wording import quoted
from fdkit.workflow import context, monitoring
from fdkit.workflow.detection import DetectionJob
from fdkit.workflow.fitting import DetectorSetup, threshold_rule
from fdkit.workflow.fleet import (
    Analysis,
    SeriesTally,
    fleet_notes,
    judge_each,
    name_of,
    rank,
    split_by_series,
)
from fdkit.workflow.holidays import Holidays
from fdkit.workflow.preparation import Preparation, TooFewCurves
from fdkit.workflow.spec import EstimatorSpec, split_settings


def detect(arguments: Mapping[str, Any]) -> DetectionResult:
    """`arguments` are those of `fdkit.detect`."""
    source, reference = arguments["source"], arguments["reference"]
    if isinstance(source, str) and isinstance(reference, str) and source == reference == "-":
        raise ValueError("Only one of the source and `reference` can be standard input.")
    with running(arguments) as run:
        options, scheduler = reading_options(arguments), arguments["scheduler"]
        job = _job(arguments, options)
        path = block_path(source, options, scheduler, run.report)
        how = [] if reference is None else [f"against {_name(reference)}"]
        if is_fleet(options) or _holds_series(source):
            known = [] if reference is None else read_tables(reference, options)
            by_name = None if reference is None else {name_of(table): table for table in known}
            analysis = partial(_detect_series, job, by_name)
            fleet = _FleetRun(run, job, options, source, path, scheduler, known)
            return fleet.result(analysis, how)
        with run.progress.stage("Reading"):
            clean = None if reference is None else read_table(reference, options)
            table = read_table(source, options, clean) if path is None else None
        if table is not None:
            with run.progress.stage("Judging"):
                return _result(run, context.detect(table, job, clean), how)
        assert path is not None
        from fdkit.blocks import analyses

        with analyses.opened(path, options, scheduler, run.progress) as blocks:
            run.deliver(blocks.detect(job, clean), in_blocks=True)
        summary = outlier_summary(
            run.digest, "curve", [job.setup.spec.name, job.preparation.description, *how]
        )
        return run.result(DetectionResult, None, blocks.notes(run.digest), summary)


def monitor(arguments: Mapping[str, Any]) -> DetectionResult:
    """`arguments` are those of `fdkit.monitor`."""
    source, since = arguments["source"], _day(arguments["since"])
    with running(arguments) as run:
        options, scheduler = reading_options(arguments), arguments["scheduler"]
        if _period(source, options) is None:
            raise ValueError('Only a log can be monitored: add `period="day"` or week.')
        job = _job(arguments, options)
        if job.context and job.setup.threshold is not None:
            raise ValueError("`threshold` needs `context=False` here; or set the cut by `alpha`.")
        how = [f"each by the {_period(source, options)}s before it"]
        if is_fleet(options) or _holds_series(source):
            path = block_path(source, options, scheduler, run.report)
            fleet = _FleetRun(run, job, options, source, path, scheduler, monitoring=True)
            start = fleet.latest() if since is None else since
            return fleet.result(partial(monitoring.monitor, job=job, since=start), how)
        if scheduler is not None:
            raise ValueError("`scheduler` is for a log of many series, named by `id`.")
        with run.progress.stage("Reading"):
            table = read_table(source, options)
        with run.progress.stage("Judging"):
            found = monitoring.monitor(table, job, _latest([table]) if since is None else since)
        return _result(run, found, how)


def _job(arguments: Mapping[str, Any], options: Options) -> DetectionJob:
    settings, alpha = split_settings(arguments["set"]), arguments["alpha"]
    if alpha is not None and not 0 < alpha <= 0.5:
        raise ValueError(f"`alpha` must be above 0 and at most 0.5; got {alpha:g}.")
    spec = EstimatorSpec.of(arguments["method"], "detector", settings.pop(""))
    rule = threshold_rule(arguments["threshold"], settings.pop("threshold", {}))
    if rule is not None and alpha is not None:
        raise ValueError("`threshold` and `alpha` both set the cut: pass one of them.")
    smooth, derivative = arguments["smooth"], arguments["derivative"]
    preparation = Preparation.of(arguments["transform"], smooth, derivative, settings)
    # Any other setting is a parameter of AutoDetector, and so asks for the plain comparison.
    obstacles = {
        'a log: add `period="day"` or week': _period(arguments["source"], options) is None,
        '`method="auto"` with no setting but alpha': spec.name != "auto"
        or not set(spec.settings) <= {"alpha"},
        "the context, which `context=False` turns off": not arguments["context"],
    }
    obstacle = next((text for text, applies in obstacles.items() if applies), None)
    for name in ("covariate", "holidays", "episodes", "min_effect"):
        given = (options.covariate or None) if name == "covariate" else arguments[name]
        if obstacle and given is not None:
            raise ValueError(f"`{name}` needs {obstacle}.")
    holidays = None if arguments["holidays"] is None else Holidays.of(arguments["holidays"])
    setup = DetectorSetup(spec, rule, alpha)
    return DetectionJob(setup, preparation, not obstacle, holidays, arguments["min_effect"])


def _tables_in(source: object) -> Sequence[CurveTable]:
    items = source if isinstance(source, list | tuple) else [source]
    return items if all(isinstance(item, CurveTable) for item in items) else []


def _period(source: object, options: Options) -> str | None:
    return tables[0].period if (tables := _tables_in(source)) else options.period


def _holds_series(source: object) -> bool:
    return any(table.series is not None for table in _tables_in(source))


def _name(source: object) -> str:
    return tables[0].source if (tables := _tables_in(source)) else source_name(source)


def read_tables(
    source: Any, options: Options, like: Sequence[CurveTable] | None = None
) -> list[CurveTable]:
    """A table for each series of a log."""
    if given := _tables_in(source):
        return [part for table in given for part in split_by_series(table)]
    tables = read_fleet(source, like=like or None, **vars(options))
    if all(table.step is None for table in tables):
        raise InputError(f"{source_name(source)}: {tables[0].notes[0]}")
    return tables


def _detect_series(
    job: DetectionJob, references: Mapping[str, CurveTable] | None, table: CurveTable
) -> Detection:
    reference = None if references is None else references.get(name_of(table))
    if references is not None and (reference is None or reference.step is None):
        raise TooFewCurves("", f"the reference has no series {quoted(name_of(table))}")
    return context.detect(table, job, reference)


def _day(given: object) -> np.datetime64 | None:
    if given is None:
        return None
    try:
        return np.datetime64(date.fromisoformat(str(given)[:10]))
    except ValueError:
        raise ValueError(
            f"`since` must be a date such as 2025-03-01; got {quoted(given)}."
        ) from None


def _latest(tables: Sequence[CurveTable]) -> np.datetime64:
    ends = (t.dates[-1] for t in tables if t.dates is not None and t.step is not None)
    return max(ends, default=np.datetime64(date.min))


def _result(run: Run, found: Detection, how: list[str]) -> DetectionResult:
    run.deliver([detection_rows([found])])
    episodes = sorted(found.episodes, key=lambda episode: -abs(episode.excess))
    run.write_episodes(rows := episode_rows(episodes))
    how = [found.method, found.preparation, *how]
    summary = outlier_summary(run.digest, found.table.period or "curve", how, episodes)
    series = [] if found.table.dates is None else rank([SeriesTally.of(found)]).series
    return run.result(DetectionResult, found, found.notes, summary, _episodes=rows, _series=series)


@dataclass(frozen=True)
class _Batch:
    """What comes back from some series of a fleet."""

    rows: Rows
    tallies: list[SeriesTally]
    members: list[Detection]


def _judge_batch(
    analysis: Analysis, method: str, columns: frozenset[str], keep: bool, tables: list[CurveTable]
) -> _Batch:
    found = judge_each(tables, analysis, method)
    return _Batch(detection_rows(found, columns), list(map(SeriesTally.of, found)), found * keep)


class _FleetRun:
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
        self.run, self.job, self.name, self.blocks = run, job, _name(source), None
        self.noun, self.tables = str(_period(source, options)), []
        if path is None:
            with run.progress.stage("Reading"):
                self.tables = read_tables(source, options, like)
        else:
            from fdkit.blocks.fleets import opened

            self.blocks = run.resources.enter_context(
                opened(path, options, like, scheduler, run.progress)
            )
        # Every batch must have the same columns, even one whose series are all unreadable.
        optional = {
            "p_value": bool(like) or monitoring or hasattr(job.setup.spec.type, "p_values"),
            "channel": len(options.value) > 1 or options.splits_channels,
            "group": bool(options.group_by),
            "episode": job.context,
            "partial": monitoring,
        }
        self.columns = frozenset(name for name, present in optional.items() if present)

    def latest(self) -> np.datetime64:
        if self.blocks is None:
            return _latest(self.tables)
        return max(self.blocks.map(_latest, "Finding the latest period"))

    def result(self, analysis: Analysis, how: list[str]) -> DetectionResult:
        run, method, in_blocks = self.run, self.job.setup.spec.name, self.blocks is not None
        keep = not in_blocks or run.report is not None
        task: Callable[[list[CurveTable]], _Batch]
        task = partial(_judge_batch, analysis, method, self.columns, keep)
        tallies: list[SeriesTally] = []
        members: dict[str, Detection] = {}

        def rows(batches: Iterable[_Batch]) -> Iterator[Rows]:
            for batch in batches:
                tallies.extend(batch.tallies)
                members.update((name_of(found.table), found) for found in batch.members)
                yield batch.rows

        if self.blocks is None:
            with run.progress.stage("Judging"):
                run.deliver(rows([task(self.tables)]))
        else:
            run.deliver(rows(self.blocks.map(task, "Judging")), in_blocks=True)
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
