"""A log of many series, each read as if it were alone."""

import re
from collections.abc import Sequence

import numpy as np

from fdkit.io.layouts.log import fold
from fdkit.io.layouts.series import split_series
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.table import CurveTable
from fdkit.wording import listed


def read_series(
    sheet: Sheet, options: Options, like: Sequence[CurveTable] | None = None
) -> list[CurveTable]:
    """Read one table for each series of a log, in order of appearance.

    Parameters
    ----------
    sheet : Sheet
        All rows of each series.
    options : Options
        The keywords of `read_curves`.
    like : sequence of CurveTable, optional
        The tables of a reference. A series takes the grid of the one with its name, if any.

    Returns
    -------
    list of CurveTable
        A series that cannot be read has one curve, with no date and the cause as its problem.
        A log that names no series raises that cause instead.
    """
    references = {None if t.series is None else t.series[0]: t for t in like or () if t.step}
    tables, n_values = [], 0
    for name, read in split_series(sheet, options):
        reference = references.get(name)
        try:
            table = fold([read()], options, reference)
            if reference is not None:
                _check_channels(table, reference, options)
        except InputError as error:
            if name is None:
                raise
            table = _unreadable(name, str(error), options)
        tables.append(table)
        n_values += table.values.size
        check_size(n_values, 1, advice="Store the log as a folder of Parquet files.")
    return tables


def _check_channels(table: CurveTable, like: CurveTable, options: Options) -> None:
    if options.splits_channels and table.channels != like.channels:
        raise InputError(
            f"Its channels are {listed(table.channels)}, but those of the reference are "
            f"{listed(like.channels)}."
        )


def _unreadable(name: str, cause: str, options: Options) -> CurveTable:
    names = np.array([name], dtype=object)
    return CurveTable(
        values=np.full((1, 1), np.nan),
        names=names,
        grid=np.zeros(1),
        grid_labels=np.array([""], dtype=object),
        filled=np.zeros(1, dtype=np.intp),
        # A problem is written to result files, which name no option: the advice goes to the notes.
        problems=np.array([re.split(r"\. [^.]*`|; [^;]*`", cause)[0].rstrip(".")], dtype=object),
        dates=np.array(["NaT"], dtype="M8[D]"),
        period=options.period,
        notes=(cause,),
        series=names,
    )
