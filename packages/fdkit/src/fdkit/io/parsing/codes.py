"""Numbers that stand for a missing value, such as -999."""

import re
from collections.abc import Sequence

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.numbers import label_number, numbers
from fdkit.io.parsing.sheet import Sheet

_CODE = re.compile(r"-9{2,}\.9+|-9{3,}|9{4,}(\.9+)?|-32768")


def measured(sheet: Sheet, columns: Sequence[int], options: Options) -> FloatArray:
    """The values in these columns, with NaN for all that are missing."""
    return without_codes(numbers(sheet, columns, options.decimal, options.missing), options)


def without_codes(values: FloatArray, options: Options) -> FloatArray:
    """With NaN for the user's codes. If there are none, a likely code is a doubt to settle."""
    if options.missing:
        codes = np.array([label_number(code) for code in options.missing])
        # A file of float32 holds -99.9 only roughly.
        return np.where(np.isin(values, [codes, codes.astype(np.float32)]), np.nan, values)
    for extreme in (np.fmin, np.fmax) if values.size else ():
        value = extreme.reduce(values, axis=None)
        if _CODE.fullmatch(code := f"{value:.7g}"):
            rest = values[np.isfinite(values) & (values != value)]
            if len(rest) and abs(extreme.reduce(rest) - value) > np.ptp(rest) / 2:
                raise InputError(
                    f"{code} lies far from all other values, and may stand for a missing one. "
                    f"Pass --missing {code} if it does, else --missing none."
                )
    return values
