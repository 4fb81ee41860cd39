"""`fdkit.detect`."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from fdkit.api import judging
from fdkit.io.formats.load import Source
from fdkit.io.options import ColumnName, ColumnNames, DateStyle, Period, StampEdge
from fdkit.results.result import DetectionResult
from fdkit.results.writing import FilePath, Format
from fdkit.workflow.holidays import HolidaySource


def detect(
    source: Source,
    *,
    method: Any = "auto",
    set: Mapping[str, Any] | None = None,
    threshold: Any = None,
    alpha: float | None = None,
    reference: Source | None = None,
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
    transpose: bool = False,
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
    rescale_time: bool = False,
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
    """Find the odd curves, and say why.

    With `period` the source is a log: each day or week is judged by what was to be expected of
    it, and changes that last are reported as episodes. A log with `id` or `each_column` is a
    fleet, in which each series is judged by its own history.

    Parameters
    ----------
    source : path, list of paths, data frame, Series, array or CurveTable
        The curves or the log, as for `read_curves`. Frames may be of pandas, polars or Arrow.
    method : str or estimator, default="auto"
        A registered detector's name, or a scikit-learn outlier detector.
    set : mapping, optional
        Parameters of the method. "threshold.NAME" is one of the `threshold` rule, "smooth.NAME" one
        of the smoother, and "STEP.NAME" one of a `transform` step.
    threshold : float, str or thresholder, optional
        Flag this share of the curves, or cut by this rule. By default the method's own fence.
    alpha : float, optional
        The false-alarm rate; 0.01 for "auto".
    reference : like `source`, optional
        Judge against these clean curves, which are read with the same keywords.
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
        Steps that prepare the curves, in order. They are fitted on the reference, if there is one.
    smooth : bool, default=False
        Smooth the curves, after `transform`.
    derivative : int, default=0
        Use this derivative of the smoothed curves.
    output : path or binary file, optional
        Write a row for every curve here.
    format : {"csv", "json", "parquet"}, optional
        The form of `output`; by default that of its suffix, or CSV.
    report : path, optional
        Write the page of `Result.to_html` here.
    scheduler : str, optional
        The address of a Dask scheduler, on which a Parquet or ``.npy`` source is read in blocks.
    transpose, id, time, value, channel, covariate, drop, each_column, group_by : optional
        Which columns hold what, as for `read_curves`.
    period, step, timezone, stamps, cumulative, rescale_time, dates : optional
        How times are read, as for `read_curves`.
    max_missing, max_gap, missing : optional
        What counts as missing, and how much is filled, as for `read_curves`.
    header, names, skip_rows, sheet, separator, decimal, encoding : optional
        How the file is written, as for `read_curves`.

    Returns
    -------
    DetectionResult
        The verdict on every curve.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(contamination=0, random_state=0)
    >>> X[7, 20] += 5
    >>> detect(X).to_frame().set_index("id").loc["8", ["status", "kind", "where"]].tolist()
    ['outlier', 'spike', '21']
    """
    return judging.detect(locals())
