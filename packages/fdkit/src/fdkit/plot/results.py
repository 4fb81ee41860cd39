"""The pictures of what `fdkit.detect`, `cluster`, `monitor` and `threshold` return."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fdkit.adapter import ScoredCurves
from fdkit.findings import AnyFindings, Clustering, Detection, Fleet, Thresholding
from fdkit.plot.axes import Panels, Target, area, finish, inches, panels, title
from fdkit.plot.clustering import cluster_parts, draw_clusters
from fdkit.plot.curves import draw_aside, draw_outliers
from fdkit.plot.fleet import MAX_NAMED, draw_fleet
from fdkit.plot.kinds import headline
from fdkit.plot.marks import Flagged
from fdkit.plot.peers import Peers, peers_of
from fdkit.plot.periods import (
    MIN_TIMELINE,
    draw_period,
    draw_timeline,
    is_one_log,
    period_days,
    period_name,
    representative_rows,
    timeline_title,
    why_not_judged,
    worst_channel,
)
from fdkit.plot.sample import Sample
from fdkit.plot.strips import draw_strip
from fdkit.plot.style import LITERAL, sentence, short
from fdkit.wording import listed

MAX_OVERVIEW = 12  # panels
_EXAMPLES = 4


def summary(result: Any, *, ax: Target = None) -> Panels:
    """Draw the one picture of a result; this is its ``plot()``.

    A log judged in context is drawn over time, above up to four flagged periods against their
    expected curves. Other curves are drawn as by `outliers` or `clusters`, scores as by
    `threshold`, and a fleet as a heat map of the 40 series that most need attention.

    Parameters
    ----------
    result : result or its findings
        What `fdkit.detect`, `cluster`, `monitor` or `threshold` returned.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure. A log in context divides one subplot.

    Returns
    -------
    Axes or ndarray of Axes
        The panels. Of a log in context, the first is the timeline.

    Examples
    --------
    >>> import fdkit, pandas as pd
    >>> hours = pd.date_range("2025-01-06", periods=28 * 24, freq="h")
    >>> log = pd.Series(np.random.default_rng(0).normal(10, 0.1, len(hours)), hours)
    >>> log["2025-01-22 01:00":"2025-01-22 04:00"] += 5
    >>> result = fdkit.detect(log, period="day")
    >>> [text.get_text() for text in summary(result)[0].texts][0]
    '22 Jan'
    """
    findings: AnyFindings = getattr(result, "findings", result)
    if isinstance(findings, Detection):
        if not findings.judged.any():
            raise ValueError(
                f"No curve was judged, so there is nothing to draw: {why_not_judged(findings)}."
            )
        sample = Sample.of_findings(findings)
        if findings.expectation is not None:
            return finish(draw_log(ax, findings, sample))
        groups = list(peers_of(findings, sample).values())
        found = panels(ax, min(MAX_OVERVIEW, len(groups) * len(sample.channels)))
        draw_groups(found, findings, sample, groups)
    elif isinstance(findings, Clustering):
        sample, members, centres, noise = cluster_parts(findings)
        by_channel = sample.channel_panels(None, ax)
        for channel, panel in by_channel.items():
            draw_clusters(panel, sample, channel, members, centres, noise, findings.names)
        found = list(by_channel.values())
    elif isinstance(findings, Fleet):
        if ax is None:
            figure, place = area(None, 10, 1.5 + 0.19 * min(MAX_NAMED, len(findings.members)))
            ax = figure.add_subplot(place)
        found = panels(ax, 1)
        draw_fleet(found[0], findings)
    elif isinstance(findings, Thresholding):
        found = panels(ax, 1)
        draw_cut(found[0], findings)
    else:
        raise TypeError(f"`result` must be a result of fdkit, not {type(result).__name__}.")
    return finish(found)


def timeline(
    result: Any, *, series: str | None = None, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """Draw a log over time: each period's mean, what was expected, the flags and the episodes.

    Parameters
    ----------
    result : result or its findings
        What `fdkit.detect` or `monitor` returned for a log.
    series : str, optional
        Of a fleet, the series to draw; by default the one that most needs attention.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        One for each channel drawn.

    Examples
    --------
    >>> import fdkit, pandas as pd
    >>> hours = pd.date_range("2025-01-06", periods=28 * 24, freq="h")
    >>> log = pd.Series(np.random.default_rng(0).normal(10, 0.1, len(hours)), hours)
    >>> log["2025-01-22 01:00":"2025-01-22 04:00"] += 5
    >>> result = fdkit.detect(log, period="day")
    >>> timeline(result).get_legend_handles_labels()[1]
    ['Observed', 'Expected', 'Flagged']
    """
    findings = _log_of(result, series)
    sample = Sample.of_findings(findings)
    chosen = sample.chosen(channel)
    found = panels(ax, len(chosen), columns=1)
    for panel, index in zip(found, chosen, strict=True):
        draw_timeline(panel, findings, index)
        basis = findings.expectation.basis if findings.expectation and panel is found[0] else ""
        title(panel, timeline_title(findings, sample.channels[index]), basis)
    return finish(found)


def period(
    result: Any,
    date: object = None,
    *,
    series: str | None = None,
    channel: int | str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one day or week of a log against its own expected curve and band.

    Parameters
    ----------
    result : result or its findings
        What `fdkit.detect` or `monitor` returned for a log that was judged in context.
    date : str or date, optional
        Any day of the period; by default the oddest period.
    series : str, optional
        Of a fleet, the series to draw; by default the one that most needs attention.
    channel : int or str, optional
        By default the one in which the period is flagged, or else the first.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes
        The panel.

    Examples
    --------
    >>> import fdkit, pandas as pd
    >>> hours = pd.date_range("2025-01-06", periods=28 * 24, freq="h")
    >>> log = pd.Series(np.random.default_rng(0).normal(10, 0.1, len(hours)), hours)
    >>> log["2025-01-22 01:00":"2025-01-22 04:00"] += 5
    >>> result = fdkit.detect(log, period="day")
    >>> period(result).get_title("left")
    'Wed 22 Jan 2025 – Unusually high'
    """
    findings = _log_of(result, series)
    if findings.expectation is None:
        raise ValueError("This log was not judged in context, so it has no expected curves.")
    dates, row = findings.table.dates, int(np.nanargmax(findings.score))
    assert dates is not None
    if date is not None:
        since = (np.array(date, dtype="M8[D]") - dates).astype(np.intp)
        if not len(rows := np.flatnonzero((since >= 0) & (since < period_days(findings)))):
            raise ValueError(f"The result has no {findings.table.period} that holds {date}.")
        if problem := findings.problems[row := int(rows[0])]:
            raise ValueError(f"{dates[row]} was not judged: {problem}.")
    sample = Sample.of_findings(findings)
    (index,) = [worst_channel(findings, row)] if channel is None else sample.chosen(channel)
    (panel,) = panels(ax, 1)
    _titled_period(panel, findings, sample, row, index, alone=True)
    finish([panel])
    return panel


def _log_of(result: Any, series: str | None) -> Detection:
    findings = getattr(result, "findings", result)
    if isinstance(findings, Fleet):
        if series is not None and series not in findings.members:
            raise ValueError(
                f"There is no series {series!r}; there are {listed(findings.members)}."
            )
        findings = findings.members[next(iter(findings.members)) if series is None else series]
    elif series is not None:
        raise ValueError("`series` is for the result of a fleet.")
    if not isinstance(findings, Detection) or findings.table.dates is None:
        raise ValueError("This picture needs the result of detect or monitor on a log.")
    if not findings.judged.any():
        raise ValueError(f"No period was judged: {why_not_judged(findings)}.")
    if not is_one_log(findings):
        raise ValueError("This picture needs one curve a period, but the series were pooled.")
    return findings


def draw_log(ax: Any, findings: Detection, sample: Sample) -> list[Axes]:
    """The timeline, above the largest and the oddest departures; of `monitor`, the latest too."""
    assert findings.expectation is not None
    worst, oddest = findings.worst_first, representative_rows(findings)
    largest = sorted(oddest, key=lambda row: -abs(findings.excess[row]))[: _EXAMPLES // 2]
    rows = sorted(list(dict.fromkeys(largest + oddest))[:_EXAMPLES])
    if (
        findings.partial is not None
        and (latest := int(np.flatnonzero(findings.judged)[-1])) not in rows
    ):
        rows = [*rows[1 - _EXAMPLES :], latest]
    rows = rows or [int(np.nanargmax(findings.score))]
    over_time = int(findings.judged.sum() >= MIN_TIMELINE)
    figure, place = area(ax, *((10, 5.9) if over_time else (7.5, 4.4)))
    cells = place.subgridspec(1 + over_time, len(rows), height_ratios=[3, 2][: 1 + over_time])
    places = [cells[0, :]] * over_time + [cells[-1, k] for k in range(len(rows))]
    found = panels([figure.add_subplot(cell) for cell in places], len(places))
    if over_time:
        channel = int(np.bincount(findings.channel[worst].clip(0), minlength=1).argmax())
        draw_timeline(found[0], findings, channel)
        title(
            found[0], timeline_title(findings, sample.channels[channel]), findings.expectation.basis
        )
    for panel, row in zip(found[over_time:], rows, strict=True):
        _titled_period(
            panel, findings, sample, row, worst_channel(findings, row), alone=len(found) == 1
        )
    return found


def _titled_period(
    ax: Axes, findings: Detection, sample: Sample, row: int, channel: int, alone: bool
) -> None:
    """A panel that stands `alone` has room for the whole reason, and for the basis."""
    assert findings.expectation is not None
    draw_period(ax, findings, sample, row, channel)
    name, flagged = period_name(findings, row), findings.flagged[row]
    what = headline(findings, row) if flagged else "Not flagged"
    if len(sample.channels) > 1:
        what += f" ({sample.channels[channel]})"
    if alone:
        reason = f"{sentence(findings.reasons[row])}. " if flagged else ""
        title(ax, f"{name} – {what}", reason + findings.expectation.basis)
    else:
        letters = int(inches(ax)[0] * 16)
        text = "\n".join(short(part, letters) for part in (*name.split(", ", 1), what))
        ax.set_title(text, loc="left", fontsize="small", **LITERAL)


def draw_groups(
    found: list[Axes], findings: Detection, sample: Sample, groups: list[Peers]
) -> None:
    """A panel for each group and channel or, of too many, for those with the most outliers."""
    n_channels = len(sample.channels)
    counts = np.array(
        [np.bincount(findings.channel[g.worst_first].clip(0), minlength=n_channels) for g in groups]
    )
    chosen = np.sort(np.argsort(-counts.ravel(), kind="stable")[: len(found)])
    worst = np.where(findings.column < 0, -1, findings.channel)
    for ax, group, channel in zip(found, *np.divmod(chosen, n_channels), strict=True):
        peers = groups[group]
        odd = Flagged(peers.worst_first, worst[peers.worst_first])
        inliers = peers.rows[~findings.flagged[peers.rows]]
        if findings.pattern is not None:
            apart = findings.pattern[inliers] > 0
            draw_aside(ax, sample, sample.values[inliers[apart], :, channel], "Separate pattern")
            inliers = inliers[~apart]
        draw_outliers(ax, sample, channel, inliers, odd, peers.bands.channel(channel))
        title(ax, " · ".join(short(w, 20) for w in (peers.name, sample.channels[channel]) if w))


def draw_cut(ax: Axes, findings: Thresholding) -> None:
    rows = np.flatnonzero(findings.judged)
    scored = ScoredCurves(findings.flagged[rows], findings.score[rows])
    draw_strip(ax, rows + 1, scored.score, findings.names[rows], scored, findings.cut)
    ax.set(xlabel="Position in the file", ylabel="Score")
