"""Numbers that stand for a missing value, such as -999."""

import re
from collections.abc import Sequence

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.numbers import label_number, numbers
from fdkit.io.parsing.sheet import Sheet

# The end of a range of decimal digits, or of 16 bits.
_FULL_SCALE = re.compile(r"-9{2,}\.9+|(-\d?|\d)9{3,}(\.9+)?|-?3276[78]|65535")
# Any other number is suspect if it recurs in this many places, this many times beyond the rest.
_PLACES, _FACTOR = 3, 10
# A small or round positive number is mostly a real level, such as a heater's 2000 W or 100%.
_LEVEL, _LEVEL_FACTOR = re.compile(r"(?!99$)\d\d?(\.\d+)?|\d0+"), 10_000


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
        if _stands_apart(values, value := float(extreme.reduce(values, axis=None))):
            code = f"{value:.7g}"
            if value not in (float(code), float(np.float32(code))):
                code = repr(value).removesuffix(".0")
            raise InputError(
                f"{code} lies far from all other values, and may stand for a missing one. "
                f'Pass `missing={code}` if it does, else `missing="none"`.'
            )
    return values


def _stands_apart(values: FloatArray, value: float) -> bool:
    full_scale = _FULL_SCALE.fullmatch(f"{value:.7g}")
    factor = _LEVEL_FACTOR if _LEVEL.fullmatch(f"{value:.7g}") else _FACTOR
    if not full_scale:
        sample = np.abs(values.flat[:: values.size // 61 + 1])
        if not abs(value) > factor * np.fmax.reduce(sample[sample != abs(value)], initial=0):
            return False
    is_code = np.abs(values) == abs(value)  # a logger writes either sign
    rest = values[~is_code & ~np.isnan(values)]
    if not len(rest):
        return False
    low, high = rest.min(), rest.max()
    if full_scale:
        return bool(max(low - value, value - high) > (high - low) / 2)
    places = np.count_nonzero(np.diff(is_code.ravel(), prepend=False, append=False)) // 2
    return bool(places >= _PLACES and high > low and abs(value) > factor * max(-low, high))
