"""Findings in the user's terms. These texts go to result files, so they name no option."""

from datetime import date

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.findings import Detection, Episode, told_apart
from fdkit.io.table import CurveTable
from fdkit.wording import WEEKDAYS, amount, counted, date_span, long_date
from fdkit.workflow.calendars import weekday_of

_WEEKS, _CONTRAST = 8, 0.7
_FAULTS = {
    "dropout": "dropout",
    "rough": "noisy",
    "smooth": "too smooth",
    "stuck": "stuck",
    "timing": "out of step",
}


def curve_reason(found: Detection, row: int) -> str:
    """Such as "level: 27.08 at Dec, typically 22.5 (Apr–Dec: +31.2 in all)"."""
    labels, first, last = found.table.grid_labels, found.first[row], found.last[row]
    observed, typical = told_apart(found.observed[row], found.typical[row])
    kind = found.kind[row] + _in_channel(found.table, found.channel[row])
    text = f"{kind}: {observed} at {labels[found.column[row]]}, typically {typical}"
    if last == first or not np.isfinite(found.excess[row]):
        return text
    to = " to " if "-" in labels[first] + labels[last] else "–"
    return f"{text} ({labels[first]}{to}{labels[last]}: {amount(found.excess[row], '+')} in all)"


def period_reason(found: Detection, row: int, readings: FloatArray, monitoring: bool) -> str:
    """Such as "a Thursday that ran like a Sunday, 07:00–24:00: 9 against 14 expected, -85 in all".

    `readings` are the period's, with NaN where there is none.
    """
    table, context = found.table, found.expectation
    assert context is not None
    assert table.dates is not None
    first, last, channel = int(found.first[row]), int(found.last[row]), found.channel[row]
    observed = readings.reshape(len(readings), -1)[:, channel]
    expected = context.expected[row].reshape(len(readings), -1)[:, channel]
    kind, excess, holiday = found.kind[row], float(found.excess[row]), context.holiday[row]
    stretch = slice(first, last + 1)
    seen = ~np.isnan(observed[stretch])
    total, usual = observed[stretch][seen].sum(), expected[stretch][seen].sum()
    if (like := context.ran_like[row]) >= 0 and _is_other_kind_of_day(found, row, like):
        own = WEEKDAYS[table.dates[row].item().weekday()]
        what = f"{holiday}, which ran like a" if holiday else f"a {own} that ran like a"
        what = f"{what} {WEEKDAYS[like]}"
    else:
        what = _fault(kind, excess, observed, expected, table)
        what = f"{holiday}, {what}" if holiday else what
    count = max(1, int(seen.sum()))
    # On the day that a lasting change is first seen, `expected` has already begun to follow it.
    if monitoring and abs(total - usual - excess) > 0.1 * abs(excess):
        what, usual = f"a lasting change, {what}", total - excess
    when = f"{',' * (first < last)} {clock_span(table, first, last)}"
    text = f"{what}{_in_channel(table, channel)}{when}: {against(total / count, usual / count)}"
    return text if first == last else f"{text}, {amount(excess, '+')} in all"


def _is_other_kind_of_day(found: Detection, row: int, like: int) -> bool:
    """Whether that weekday is among those least like the day's own, in the last eight weeks.

    "A Friday that ran like a Monday" would tell the reader nothing.
    """
    assert found.table.dates is not None
    start = max(0, row - 7 * _WEEKS)
    recent = slice(start, max(row, 14))
    curves = found.analysed[recent, :].reshape(len(found.table.dates[recent]), -1)
    weekdays, whole = weekday_of(found.table.dates[recent]), ~np.isnan(curves).any(axis=1)
    members = (weekdays == np.arange(7)[:, None]) & whole
    if not members.any(axis=1).all():
        return True
    means = members @ np.nan_to_num(curves) / members.sum(axis=1, keepdims=True)
    gaps = np.linalg.norm(means - means[weekday_of(found.table.dates[row])], axis=1)
    return bool(gaps[like] >= _CONTRAST * gaps.max())


def _fault(
    kind: str, excess: float, observed: FloatArray, expected: FloatArray, table: CurveTable
) -> str:
    if kind == "timing" and table.step and (lag := _lag(observed, expected)):
        minutes = abs(lag) * table.step / 60
        length = f"{minutes / 60:.2g} h" if minutes >= 60 else f"{minutes:.2g} min"
        return f"about {length} {'late' if lag > 0 else 'early'}"
    if kind == "spike":
        return "a spike" if excess > 0 else "a dip"
    if kind == "shape":
        return "an unusual shape"
    return _FAULTS.get(kind, "high" if excess > 0 else "low")


def _lag(observed: FloatArray, expected: FloatArray) -> int:
    """The circular shift of the expected curve that correlates best with the observed one."""
    centred = np.nan_to_num(observed - np.nanmean(observed))
    spectrum = np.fft.rfft(centred) * np.fft.rfft(np.nan_to_num(expected)).conj()
    n = len(observed)
    return (int(np.fft.irfft(spectrum, n).argmax()) + n // 2) % n - n // 2


def against(observed: float, expected: float) -> str:
    """Two values with as many digits as it takes to see the gap.

    Examples
    --------
    >>> against(2.3014, 0.3), against(15012.0, 15110.0)
    ('2.3 against 0.3 expected', '15,012 against 15,110 expected')
    """
    texts = amount(observed), amount(expected)
    if abs(observed - expected) < 0.01 * abs(expected) and texts[0] == texts[1]:
        texts = told_apart(observed, expected)
    return f"{texts[0]} against {texts[1]} expected"


def clock_span(table: CurveTable, first: int, last: int) -> str:
    """From the start of one point's interval to the end of another's."""
    labels = table.grid_labels
    if first == last:
        return f"at {labels[first]}"
    if first == 0 and last == len(labels) - 1:
        return f"all {table.period}"
    minutes = round(table.grid[last] * 60 + (table.step or 0) / 60)
    day = (minutes - 1) // 1440
    end = "{:02}:{:02}".format(*divmod(minutes - 1440 * day, 60))
    if table.period == "week" and day != table.grid[first] // 24:
        end = f"{WEEKDAYS[day % 7][:3]} {end}"
    return f"{labels[first]}–{end}"


def episode_reason(table: CurveTable, episode: Episode) -> str:
    """Such as "since 1 September 2024, all day: +30%, 41,000 more than expected"."""
    days = date_span(episode.start, episode.end)
    if episode.ongoing:
        days = f"since {long_date(episode.start)}"
    hours = clock_span(table, episode.first_point, episode.last_point)
    parts = [_FAULTS.get(episode.kind, "")]
    if np.isfinite(change := episode.change):
        parts.append(f"{change:+,.0%}" if abs(change) >= 0.095 else f"{change:+.1%}")
    side = "more" if episode.excess > 0 else "less"
    parts.append(f"{amount(abs(episode.excess))} {side} than expected")
    return f"{days}, {hours}{_in_channel(table, episode.channel)}: {', '.join(filter(None, parts))}"


def basis_of(table: CurveTable, day_types: list[int], holidays: bool, whose: str) -> str:
    """What the expected curves of a log rest on. `whose` names the periods learnt from."""
    parts = ["the season", f"the nearby {table.period}s"]
    if table.period == "day" and len(set(day_types)) > 1:
        alike = (
            "/".join(WEEKDAYS[day][:3] for day in range(7) if day_types[day] == kind)
            for kind in dict.fromkeys(day_types)
        )
        parts.insert(0, f"the weekday ({', '.join(alike)})")
    parts += [*table.covariate_names, *["the holidays"] * holidays]
    return f"Learnt from {whose}, by {', '.join(parts[:-1])} and {parts[-1]}."


def too_little_history(period: str, have: int, need: int, which: str = "earlier") -> str:
    return f"too little history: {counted(have, f'{which} {period}')}, and {need} are needed"


def shared_reason(day: date, n_series: int, excess: FloatArray) -> str:
    """`excess` is that of each series in the event, or NaN if it lacks its readings."""
    counts = {"low": excess < 0, "high": excess >= 0, "with readings missing": np.isnan(excess)}
    parts = [f"{rows.sum():,} {word}" for word, rows in counts.items() if rows.any()]
    when = f"{WEEKDAYS[day.weekday()]} {long_date(day)}"
    return f"{when}, {len(excess):,} of {n_series:,} series: {', '.join(parts)}"


def _in_channel(table: CurveTable, channel: int) -> str:
    return f" in {table.channels[channel]}" if len(table.channels) > 1 else ""
