"""The course of `detect` and `monitor`, for one table or a fleet, in memory or in blocks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from fdkit.api.fleets import FleetRun, latest_period
from fdkit.api.run import Run, reading_options, running
from fdkit.api.sources import (
    block_path,
    is_fleet,
    name_of_reference,
    name_of_source,
    period_of,
    read_tables,
)
from fdkit.findings import Detection
from fdkit.io.options import InputError, Options
from fdkit.io.read import read_table
from fdkit.io.table import CurveTable
from fdkit.results.result import DetectionResult
from fdkit.results.rows import detection_rows, episode_rows
from fdkit.results.summary import outlier_summary
from fdkit.wording import quoted
from fdkit.workflow import context, monitoring
from fdkit.workflow.detection import DetectionJob
from fdkit.workflow.fitting import DetectorSetup, threshold_rule
from fdkit.workflow.fleet import SeriesTally, name_of, rank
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
        how = [] if reference is None else [f"against {name_of_reference(reference)}"]
        if is_fleet(source, options):
            known = _read_reference(reference, partial(read_tables, options=options))
            by_name = None if reference is None else {name_of(table): table for table in known}
            analysis = partial(_detect_series, job, by_name)
            fleet = FleetRun(run, job, options, source, path, scheduler, known)
            return fleet.result(analysis, how)
        with run.progress.stage("Reading"):
            known = _read_reference(reference, lambda given: [read_table(given, options)])
            clean = known[0] if known else None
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
        if period_of(source, options) is None:
            raise ValueError('Only a log can be monitored: add `period="day"` or week.')
        job = _job(arguments, options)
        if job.context and job.setup.threshold is not None:
            raise ValueError("`threshold` needs `context=False` here; or set the cut by `alpha`.")
        how = [f"each by the {period_of(source, options)}s before it"]
        if is_fleet(source, options):
            path = block_path(source, options, scheduler, run.report, twice=since is None)
            fleet = FleetRun(run, job, options, source, path, scheduler, monitoring=True)
            start = fleet.latest() if since is None else since
            return fleet.result(partial(monitoring.monitor, job=job, since=start), how)
        if scheduler is not None:
            raise ValueError("`scheduler` is for a log of many series, named by `id`.")
        with run.progress.stage("Reading"):
            table = read_table(source, options)
        with run.progress.stage("Judging"):
            found = monitoring.monitor(
                table, job, latest_period([table]) if since is None else since
            )
        return _result(run, found, how)


def _read_reference(reference: Any, read: Callable[[Any], list[CurveTable]]) -> list[CurveTable]:
    """Its tables, named so that no message mistakes a frame or an array for the source."""
    if reference is None:
        return []
    name = name_of_reference(reference)
    try:
        return [replace(table, source=name) for table in read(reference)]
    except InputError as error:
        raise InputError(str(error).replace(name_of_source(reference), name, 1)) from None


def _job(arguments: Mapping[str, Any], options: Options) -> DetectionJob:
    settings, alpha = split_settings(arguments["set"]), arguments["alpha"]
    for name in ("alpha", "min_effect"):
        share: Any = arguments[name]
        if share is not None and not (isinstance(share, Real) and 0 <= float(share) < 1):
            raise ValueError(f"`{name}` must be a share, such as 0.05; got {share!r}.")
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
        'a log: add `period="day"` or week': period_of(arguments["source"], options) is None,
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


def _result(run: Run, found: Detection, how: list[str]) -> DetectionResult:
    run.deliver([detection_rows([found])])
    episodes = sorted(found.episodes, key=lambda episode: -abs(episode.excess))
    run.write_episodes(rows := episode_rows(episodes))
    how = [found.method, found.preparation, *how]
    summary = outlier_summary(run.digest, found.table.period or "curve", how, episodes)
    series = [] if found.table.dates is None else rank([SeriesTally.of(found)]).series
    return run.result(DetectionResult, found, found.notes, summary, _episodes=rows, _series=series)
