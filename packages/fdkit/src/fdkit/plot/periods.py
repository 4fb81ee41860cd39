"""A log in context: each period against its own expected curve, and the whole log over time."""

from datetime import date
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Detection, Episode
from fdkit.plot.axes import as_days, compress_beyond, date_ticks, inches, plain_numbers
from fdkit.plot.curves import draw_observed, mark_stretch
from fdkit.plot.labels import write_names
from fdkit.plot.marks import band, line, lines
from fdkit.plot.sample import Sample
from fdkit.plot.style import EPISODE, FLAGGED, INK, INNER_BAND, TYPICAL, short

# With more days to an inch than this, the weekly cycle hides the level, so weeks are averaged.
_DAYS_AN_INCH = 45
_NAMES_AN_INCH, _NAME_INCHES, _TIER_INCHES = 1.6, 0.6, 0.24
MIN_TIMELINE = 3  # periods


def span_name(first: date, last: date) -> str:
    """A short name for some days.

    Examples
    --------
    >>> span_name(date(2015, 1, 26), date(2015, 1, 27)), span_name(*[date(2015, 1, 6)] * 2)
    ('26–27 Jan', '6 Jan')
    """
    start = f"{first.day}–" if f"{first:%Y%m}" == f"{last:%Y%m}" else f"{first.day} {first:%b}–"
    return start * (first != last) + f"{last.day} {last:%b}"


def period_name(findings: Detection, row: int) -> str:
    """The date of a period, with its holiday and whether it is unfinished."""
    table, context = findings.table, findings.expectation
    assert table.dates is not None
    day = table.dates[row].item()
    name = "Week of " * (table.period == "week") + f"{day:%a} {day.day} {day:%b %Y}"
    if context is not None and context.holiday[row]:
        name += f", {context.holiday[row]}"
    return name + " (so far)" * bool(findings.partial is not None and findings.partial[row])


def period_days(findings: Detection) -> int:
    return 7 if findings.table.period == "week" else 1


def largest_first(episodes: tuple[Episode, ...]) -> list[Episode]:
    return sorted(episodes, key=lambda episode: -abs(episode.excess))


def is_one_log(findings: Detection) -> bool:
    """Whether the curves are the periods of one series."""
    dates = findings.table.dates
    return dates is not None and len(np.unique(dates)) == len(dates)


def why_not_judged(findings: Detection) -> str:
    """Of findings without a verdict: what stopped the usable curves, if there were any."""
    usable = findings.problems[findings.table.judged]
    return str((usable if len(usable) else findings.problems)[-1])


def worst_channel(findings: Detection, row: int) -> int:
    return max(0, int(findings.channel[row])) if findings.flagged[row] else 0


def representative_rows(findings: Detection) -> list[int]:
    """The flagged periods, the oddest first, with just the oddest of each episode."""
    assert findings.expectation is not None
    worst = findings.worst_first
    episode = findings.expectation.episode[worst]
    _, firsts = np.unique(np.where(episode < 0, -1 - worst, episode), return_index=True)
    return list(map(int, worst[np.sort(firsts)]))


def draw_period(ax: Axes, findings: Detection, sample: Sample, row: int, channel: int) -> None:
    """One period's readings over its expected curve and band, with the odd stretch shaded."""
    context = findings.expectation
    assert context is not None
    expected, *limits = (
        np.atleast_3d(curves)[row, :, channel]
        for curves in (context.expected, context.lower, context.upper)
    )
    flagged = bool(findings.flagged[row])
    line(ax, sample.grid, expected, color=TYPICAL, lw=1.4, label="Expected", gid="expected")
    band(
        ax,
        sample.grid,
        np.array(limits),
        facecolor=INNER_BAND,
        alpha=0.7,
        label="95% band",
        gid="band",
    )
    label = f"Flagged {findings.table.period}" if flagged else "Observed"
    draw_observed(ax, sample, sample.values[row, :, channel], flagged, label)
    if flagged and channel == findings.channel[row]:
        mark_stretch(ax, sample.grid, findings.first[row], findings.last[row])
    plain_numbers(ax)


def present_mean(values: FloatArray, axis: int) -> FloatArray:
    """The mean of the values that are not NaN; NaN, without a warning, where there is none."""
    counts = np.sum(~np.isnan(values), axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(counts, counts, np.nan))


def observed_and_baseline(findings: Detection, channel: int) -> FloatArray:
    """Two arrays of curves, NaN where there was no reading; the second also without context."""
    observed = np.atleast_3d(findings.analysed)[..., channel]
    context = findings.expectation
    baseline = (
        np.nan * observed if context is None else np.atleast_3d(context.baseline)[..., channel]
    )
    unread = np.isnan(np.atleast_3d(findings.table.observed)[..., channel])
    return np.where(unread | ~findings.judged[:, None], np.nan, [observed, baseline])


def on_calendar(findings: Detection, levels: FloatArray, width: int = 1) -> FloatArray:
    """The rows of `levels` with NaN for absent periods, averaged over each `width` periods.

    A first row is added: the middle of each such bin, in matplotlib's days.
    """
    days, step = as_days(findings.table.dates), period_days(findings)
    slots = ((days - days.min()) // step).astype(np.intp)
    spread = np.full((1 + len(levels), slots.max() + 1), np.nan)
    spread[0] = days.min() + step * np.arange(slots.max() + 1)
    spread[1:, slots] = levels
    return binned(spread, width)


def binned(rows: FloatArray, width: int) -> FloatArray:
    """The mean of each `width` columns."""
    padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % width)], constant_values=np.nan)
    return present_mean(padded.reshape(len(rows), -1, width), axis=2)


def draw_timeline(
    ax: Axes, findings: Detection, channel: int, episode: Episode | None = None
) -> None:
    """The mean of each period against what was expected, with flagged periods and episodes.

    With an `episode`: just its hours, and the time around it.
    """
    assert findings.table.dates is not None
    days, step = as_days(findings.table.dates), period_days(findings)
    curves, (start, end) = observed_and_baseline(findings, channel), (days.min(), days.max())
    if episode is not None:
        curves = curves[..., episode_columns(episode, curves.shape[2])]
        margin = max(14 * step, episode.days // 2)
        start, end = max(start, days[episode.first] - margin), min(end, days[episode.last] + margin)
    levels = present_mean(curves, axis=2)
    levels[:, (days < start) | (days > end)] = np.nan
    weekly = step == 1 and bool(end - start > _DAYS_AN_INCH * inches(ax)[0])
    if weekly:
        x, daily, _ = on_calendar(findings, levels)
        line(ax, x, daily, color=INK, linewidth=0.4, alpha=0.25, label="Each day", gid="daily")
    x, observed, baseline = on_calendar(findings, levels, 7 if weekly else 1)
    by_week = ", by week" * weekly
    label = f"Observed{by_week}"
    lines(ax, x, observed[None], color=INK, linewidth=1.1, zorder=2.2, label=label, gid="observed")
    if findings.expectation is not None:
        look: dict[str, Any] = {
            "color": TYPICAL,
            "linewidth": 1.1,
            "zorder": 2.1,
            "gid": "expected",
        }
        lines(ax, x, baseline[None], label="Expected", **look)
    for shaded in findings.episodes if episode is None else [episode]:
        if shaded.channel == channel:
            ends = days[shaded.first] - step / 2, days[shaded.last] + step / 2
            ax.axvspan(*ends, fc=EPISODE, ec="white", zorder=0.4, label="Episode", gid="episode")
    pad = max(step / 2, 0.01 * (end - start))
    ax.set_xlim(start - pad, end + pad)
    date_ticks(ax)
    plain_numbers(ax)
    sizes = np.nan_to_num(np.abs(levels))
    compress_beyond(ax, max(sizes[1].max(), np.median(sizes[0])), sizes[0].max())
    rows = findings.worst_first
    rows = rows[(findings.channel[rows] == channel) & ~np.isnan(levels[0, rows])]
    _mark_flagged(ax, findings, rows, days, levels, named=episode is None)


def _mark_flagged(
    ax: Axes, findings: Detection, rows: IntArray, x: FloatArray, levels: FloatArray, named: bool
) -> None:
    if not len(rows):
        return
    dates, y = findings.table.dates, levels[0]
    assert dates is not None
    size = 4.5 if len(rows) <= 60 else 3
    look: dict[str, Any] = {
        "color": FLAGGED,
        "markersize": size,
        "zorder": 2.5,
        "markeredgewidth": 0.3,
    }
    ax.plot(x[rows], y[rows], "D", label="Flagged", gid="flagged", **look)
    if named:
        # Neighbouring periods share one name, at the one that lies farthest from its expectation.
        ordered = rows[np.argsort(x[rows])]
        runs = np.split(ordered, np.flatnonzero(np.diff(x[ordered]) > period_days(findings)) + 1)
        runs.sort(key=lambda run: -findings.score[run].max())
        runs = runs[: int(_NAMES_AN_INCH * inches(ax)[0])]
        names = [span_name(dates[run[0]].item(), dates[run[-1]].item()) for run in runs]
        gaps = np.nan_to_num(np.abs(levels[0] - levels[1]))
        _name_days(ax, names, np.array([run[gaps[run].argmax()] for run in runs]), x, levels)


def _name_days(
    ax: Axes, names: list[str], rows: IntArray, x: FloatArray, levels: FloatArray
) -> None:
    """Write each name clear of both lines, with a leader, on the side of its departure."""
    (width, height), (y, expected) = inches(ax), levels
    reach = _NAME_INCHES / 2 / width * np.ptp(ax.get_xlim())
    scale = ax.yaxis.get_transform()
    scaled = scale.transform(levels.ravel()).reshape(levels.shape)
    tiers = np.arange(2) * _TIER_INCHES / height * (np.nanmax(scaled) - np.nanmin(scaled))
    spots = []
    for row in rows:
        near = scaled[:, np.abs(x - x[row]) <= reach]
        over = [(x[row], up, True) for up in scale.inverted().transform(np.nanmax(near) + tiers)]
        under = [(x[row], up, False) for up in scale.inverted().transform(np.nanmin(near) - tiers)]
        pairs = zip(*((under, over) if y[row] < expected[row] else (over, under)), strict=True)
        spots.append([spot for pair in pairs for spot in pair])
    written = write_names(ax, names, spots, avoid=np.empty((0, 2)))
    for index, (across, up, _) in written.items():
        ax.plot([across] * 2, [y[rows[index]], up], color=FLAGGED, linewidth=0.6, zorder=2)


def episode_columns(episode: Episode, n_points: int) -> IntArray:
    """The points of each period that changed; past the last one they go on from the first."""
    length = (episode.last_point - episode.first_point) % n_points + 1
    return (episode.first_point + np.arange(length)) % n_points


def draw_episode(ax: Axes, findings: Detection, sample: Sample, episode: Episode) -> None:
    """The mean period of an episode, against what was expected without it."""
    curves = observed_and_baseline(findings, episode.channel)[:, episode.first : episode.last + 1]
    observed, baseline = present_mean(curves, axis=1)
    line(ax, sample.grid, baseline, color=TYPICAL, lw=1.4, label="Expected", gid="expected")
    draw_observed(ax, sample, observed, True, "Observed")
    mark_stretch(ax, sample.grid, episode.first_point, episode.last_point)
    plain_numbers(ax)


def timeline_title(findings: Detection, channel: str) -> str:
    """What the timeline shows, and of what."""
    table = findings.table
    source = table.source if table.series is None else table.series[0]
    what = "Weekly mean of " if table.period == "week" else "Daily mean of "
    return (
        what + f"{short(channel)} in " * (len(table.channels) > 1) + short(source or "the log", 40)
    )
