"""`fdkit.threshold`."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np

from fdkit.api.run import reading_options, running
from fdkit.io.formats.load import Source
from fdkit.io.layouts.scores import read_scores
from fdkit.io.options import ColumnName, ColumnNames
from fdkit.results.result import Result
from fdkit.results.rows import threshold_rows
from fdkit.results.summary import outlier_summary
from fdkit.results.writing import FilePath, Format
from fdkit.workflow import thresholding
from fdkit.workflow.spec import EstimatorSpec


def threshold(
    source: Source,
    *,
    method: Any = "tail",
    set: Mapping[str, Any] | None = None,
    value: ColumnNames = (),
    output: FilePath | IO[bytes] | None = None,
    format: Format | None = None,
    report: FilePath | None = None,
    id: ColumnName | None = None,
    drop: ColumnNames = (),
    missing: str | float | Iterable[str | float] = (),
    header: bool | None = None,
    names: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Result:
    """Find the cut in a column of outlier scores, or in several.

    Parameters
    ----------
    source : path, list of paths, data frame, Series, array or list of numbers
        The scores, higher for odder observations. Several columns are scaled and combined.
    method : str or thresholder, default="tail"
        A registered thresholder's name, or an instance of one.
    set : mapping, optional
        Parameters of the method.
    value : str, int or a list of them, optional
        The columns of scores; by default every column of numbers but the names.
    output : path or binary file, optional
        Write a row for every score here.
    format : {"csv", "json", "parquet"}, optional
        The form of `output`; by default that of its suffix, or CSV.
    report : path, optional
        Write the page of `Result.to_html` here.
    id, drop : optional
        Which columns hold what, as for `read_curves`.
    missing : optional
        What counts as missing, and how much is filled, as for `read_curves`.
    header, names, skip_rows, sheet, separator, decimal, encoding : optional
        How the file is written, as for `read_curves`.

    Returns
    -------
    Result
        Whether each score lies beyond the cut.

    Examples
    --------
    >>> threshold(np.r_[np.linspace(1, 2, 50), 30]).counts["outlier"]
    1
    """
    with running(arguments := dict(locals())) as run:
        spec = EstimatorSpec.of(method, "thresholder", set)
        options = reading_options({**arguments, "value": ()})
        wanted = np.atleast_1d(np.array(value, dtype=object)).astype(str).tolist()
        found = thresholding.threshold(read_scores(source, options, tuple(wanted)), spec)
        run.deliver([threshold_rows(found)])
        cut = f"cut at {found.cut:.6g}" if np.isfinite(found.cut) and found.flagged.any() else ""
        summary = outlier_summary(run.digest, "score", [spec.name, cut])
        return run.result(Result, found, found.notes, summary)
