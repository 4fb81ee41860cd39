"""`fdkit.monitor`."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import IO, Any

from fdkit.api import judging
from fdkit.io.formats.load import Source
from fdkit.io.options import ColumnName, ColumnNames, DateStyle, Period, StampEdge
from fdkit.results.result import DetectionResult
from fdkit.results.writing import FilePath, Format
from fdkit.workflow.holidays import HolidaySource


def monitor(
    source: Source,
    *,
    since: str | date | None = None,
    method: Any = "auto",
    set: Mapping[str, Any] | None = None,
    threshold: Any = None,
    alpha: float | None = None,
    context: bool = True,
    holidays: HolidaySource | None = None,
    min_effect: float | None = None,
    episodes: FilePath | None = None,
    transform: Any = (),
    smooth: bool = False,
    derivative: int = 0,
    output: FilePath | IO[bytes] | None = None,
    format: Format | None = None,
    report: FilePath | None = None,
    scheduler: str | None = None,
    id: ColumnName | None = None,
    time: ColumnName | None = None,
    value: ColumnNames = (),
    channel: ColumnName | None = None,
    covariate: ColumnNames = (),
    drop: ColumnNames = (),
    each_column: bool = False,
    period: Period | None = None,
    step: str | None = None,
    timezone: str | None = None,
    stamps: StampEdge | None = None,
    cumulative: bool | None = None,
    group_by: ColumnNames | None = None,
    max_missing: float = 0.2,
    max_gap: int | None = None,
    missing: str | float | Iterable[str | float] = (),
    header: bool | None = None,
    names: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: DateStyle | None = None,
) -> DetectionResult:
    """Judge the latest period of a log by the periods before it alone.

    The log is the only state. An unfinished period is judged on the readings that it has, and
    marked as partial. The period in which a lasting change is first seen is an outlier.

    Parameters
    ----------
    source : path, list of paths, data frame, Series, array or CurveTable
        The log, as for `read_curves`. Frames may be of pandas, polars or Arrow.
    since : str or date, optional
        Judge each period from this day on, such as "2025-03-01". By default only the latest.
    method : str or estimator, default="auto"
        A registered detector's name, or a scikit-learn outlier detector.
    set : mapping, optional
        Parameters of the method. "threshold.NAME" is one of the `threshold` rule, "smooth.NAME" one
        of the smoother, and "STEP.NAME" one of a `transform` step.
    threshold : float, str or thresholder, optional
        Flag this share of the curves, or cut by this rule. By default the method's own fence.
    alpha : float, optional
        The false-alarm rate; 0.01 for "auto".
    context : bool, default=True
        With "auto", judge each period of a log by the curve that was to be expected of it. If
        False, the periods are compared as plain curves.
    holidays : str, path, dates, or a mapping of dates to names, optional
        A code such as "US" or "AU-VIC", or a file with a date on each line. These days are judged
        as holidays.
    min_effect : float, optional
        The least change that makes an episode, as a share of the expected values; 0.1 by default.
    episodes : path, optional
        Write the episodes here, as CSV, JSON or Parquet.
    transform : str, transformer or a list of them, optional
        Steps that prepare the curves, in order. They are fitted on the periods before `since`.
    smooth : bool, default=False
        Smooth the curves, after `transform`.
    derivative : int, default=0
        Use this derivative of the smoothed curves.
    output : path or binary file, optional
        Write a row for every judged period here.
    format : {"csv", "json", "parquet"}, optional
        The form of `output`; by default that of its suffix, or CSV.
    report : path, optional
        Write the page of `Result.to_html` here.
    scheduler : str, optional
        The address of a Dask scheduler, on which a Parquet or ``.npy`` source is read in blocks.
    id, time, value, channel, covariate, drop, each_column, group_by : optional
        Which columns hold what, as for `read_curves`.
    period, step, timezone, stamps, cumulative, dates : optional
        How times are read, as for `read_curves`.
    max_missing, max_gap, missing : optional
        What counts as missing, and how much is filled, as for `read_curves`.
    header, names, skip_rows, sheet, separator, decimal, encoding : optional
        How the file is written, as for `read_curves`.

    Returns
    -------
    DetectionResult
        The verdict on each period from `since`, in every series.

    Examples
    --------
    >>> import pandas as pd
    >>> hours = pd.date_range("2025-03-03", "2025-04-14 11:00", freq="h")
    >>> load = pd.Series(np.random.default_rng(0).normal(10, 1, len(hours)), hours)
    >>> load["2025-04-14 02:00":] *= 3
    >>> monitor(load, period="day").to_frame()[["id", "status", "partial"]].values.tolist()
    [['2025-04-14', 'outlier', True]]
    """
    return judging.monitor(locals())
