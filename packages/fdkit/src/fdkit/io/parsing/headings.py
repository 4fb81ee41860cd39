"""The grid that a row of headings spells out: numbers, clock times, months, dates, "850 nm"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from fd_core.arrays import FloatArray
from fdkit.io.options import InputError
from fdkit.io.parsing.numbers import label_number
from fdkit.io.parsing.stamps import DAY, HOUR, clock_times
from fdkit.wording import quoted

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in range(3, len(name) + 1)
}
_AFFIXED = re.compile(r"(\D*?)((?:(?<![^= ])-)?\d+(?:[.,]\d+)?)(\D*|\s*cm\^?-1|\D*[(\[].*[)\]])")
_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
NAME_HEADING = re.compile(
    r"(?i)(.*[ _])?(id|name|label|class|curve|sample|subject|station|country|year|date|day)"
)
AXIS_HEADING = re.compile(r"(?i)(wave ?(length|number)|raman ?shift|frequency|time|nm|cm-1)\b.*")
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?")


@dataclass(frozen=True)
class Headings:
    """The run of headings that are of one sort, and their positions."""

    run: range
    positions: FloatArray


def _months(labels: Sequence[str]) -> FloatArray:
    return np.array([_MONTH_OF.get(label.lower().rstrip("."), np.nan) for label in labels], float)


def _clocks(labels: Sequence[str]) -> FloatArray:
    hours = clock_times(pa.array(labels, pa.string()))[0] / HOUR
    for at in np.flatnonzero(np.isnan(hours)).tolist():
        if duration := _DURATION.fullmatch(labels[at]):
            hours[at] = np.dot(list(map(float, duration.groups("0"))), [24, 1, 1 / 60, 1 / 3600])
    return hours


def _numbers(labels: Sequence[str]) -> FloatArray:
    plain = np.array([float(text) if text.isdecimal() else label_number(text) for text in labels])
    # After 990, "1,000" is a thousand: the reading that keeps the order is the right one.
    others = (np.array([label_number(text, mark) for text in labels]) for mark in ".,")
    known = ~np.isnan(plain)
    return next((found for found in chain([plain], others) if is_ordered(found[known])), plain)


def _dates(labels: Sequence[str]) -> FloatArray:
    try:
        dates = np.array([text if _ISO.fullmatch(text) else "NaT" for text in labels], "M8[us]")
    except ValueError:
        return np.full(len(labels), np.nan)
    return np.where(np.isnat(dates), np.nan, dates.view(np.int64) / DAY)


def _affixed(labels: Sequence[str]) -> FloatArray:
    """Numbers that share the text round them."""
    matches = [_AFFIXED.fullmatch(label) for label in labels]
    common = Counter(match.group(1, 3) for match in matches if match).most_common(1)
    return _numbers([m[2] if m and m.group(1, 3) == common[0][0] else "" for m in matches])


def recognised(labels: Sequence[str], cyclic: bool = True) -> Headings | None:
    """The headings that make a grid: most of the row, side by side. None if they are just words."""
    for read, cycle in ((_numbers, 0), (_clocks, 24), (_months, 12), (_dates, 0), (_affixed, 0)):
        positions = read(labels)
        known = np.flatnonzero(np.isfinite(positions))
        if len(known) > len(labels) / 2 and known[-1] - known[0] + 1 == len(known):
            positions = positions[known]
            if cyclic and cycle and not is_ordered(positions):  # July to June, or a night shift
                positions = positions + cycle * np.cumsum(np.diff(positions, prepend=-1) < 0)
                if positions[-1] - positions[0] > cycle and read is _clocks:
                    positions %= cycle
            return Headings(range(known[0], known[-1] + 1), positions)
        mostly = len(known) > len(labels) / 2 and len(known) >= 0.75 * (np.ptp(known) + 1)
        if mostly and read in (_numbers, _clocks):
            raise odd_heading(labels[known[(np.diff(known) > 1).argmax()] + 1], labels[known[0]])
    return None


def odd_heading(label: str, other: str) -> InputError:
    return InputError(
        f"{quoted(label)} is not a position on the grid, as {quoted(other)} is. Correct it, or "
        "leave its column out with `drop`."
    )


def is_ordered(positions: FloatArray) -> bool:
    steps = np.diff(positions)
    return bool((steps > 0).all() or (steps < 0).all())


def check_grid(positions: FloatArray, labels: Sequence[str]) -> None:
    if is_ordered(positions):
        return
    steps = np.sign(np.diff(positions))
    at = int((steps != (1 if steps.sum() >= 0 else -1)).argmax())
    raise InputError(
        f"The grid must rise or fall throughout, but {quoted(labels[at + 1])} follows "
        f"{quoted(labels[at])}. If these are a curve's values, pass `header=False`; if they name "
        "curves, `transpose`."
    )
