"""Names from the calendar for clusters of days or weeks."""

import calendar
from collections import Counter
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, IntArray
from fdkit.findings import Clustering
from fdkit.wording import WEEKDAYS

# A name must hold for this share of a cluster's members, and for this much less of the log.
_COVERS, _CONTRAST = 0.75, 0.22
# A cluster is flat if its median curve spans at most this share of the widest one's range, or
# this share of its own level.
_FLAT, _STEADY = 0.15, 0.05


def weekday_of(dates: Any) -> Any:
    """0 for a Monday."""
    return (dates.astype(np.intp) + 3) % 7  # 1 January 1970 was a Thursday


def cluster_names(found: Clustering) -> tuple[str, ...]:
    """Such as "weekdays, November–March, peak at 18:00". Months suit either hemisphere."""
    table = found.table
    if table.dates is None or table.step is None:
        return ()
    weekday = weekday_of(table.dates)
    month = table.dates.astype("M8[M]").astype(np.intp) % 12
    curves, names = np.atleast_3d(table.values)[..., 0], []
    medians = [np.nanmedian(curves[found.cluster == n + 1], 0) for n in range(found.n_clusters)]
    widest = max(map(np.ptp, medians), default=0)
    for number, median in enumerate(medians, 1):
        own = found.cluster == number
        days = _run(weekday, own, found.judged, 7) if table.period == "day" else None
        months = _run(month, own, found.judged, 12)
        parts = [_days(*days) if days else f"{table.period}s" if months else "any day"]
        if months:
            parts[0] += " in " + "–".join(dict.fromkeys(calendar.month_name[m + 1] for m in months))
        elif table.period == "week":
            parts = ["any week"]
        if table.series is not None and table.series[0] != table.series[-1]:
            ((series, count),) = Counter(table.series[own]).most_common(1)
            parts += [f"mostly of {series}"] * bool(count >= _COVERS * own.sum())
        flat = np.ptp(median) <= max(_FLAT * widest, _STEADY * np.abs(median).mean())
        parts.append("flat" if flat else f"peak at {table.grid_labels[median.argmax()]}")
        names.append(", ".join(parts))
    return tuple(names)


def _run(unit: IntArray, own: BoolArray, known: BoolArray, n: int) -> tuple[int, int] | None:
    """The shortest cyclic run of weekdays or months with most members, if it says anything."""
    inside, everyone = (np.bincount(unit[rows], minlength=n) / rows.sum() for rows in (own, known))
    for length in range(1, n):
        runs = (np.arange(n)[:, None] + np.arange(length)) % n
        run = runs[inside[runs].sum(axis=1).argmax()]
        if inside[run].sum() >= _COVERS:
            # The run is widened over neighbours where the cluster is as common as on average.
            while len(run) < n and inside[(run[-1] + 1) % n] > everyone[(run[-1] + 1) % n]:
                run = np.append(run, (run[-1] + 1) % n)
            while len(run) < n and inside[run[0] - 1] > everyone[run[0] - 1]:
                run = np.insert(run, 0, (run[0] - 1) % n)
            telling = inside[run].sum() - everyone[run].sum() >= _CONTRAST
            return (int(run[0]), int(run[-1])) if telling else None
    return None


def _days(first: int, last: int) -> str:
    usual = {(0, 4): "weekdays", (5, 6): "weekends"}
    if first == last:
        return f"{WEEKDAYS[first]}s"
    return usual.get((first, last), f"{WEEKDAYS[first]}s to {WEEKDAYS[last]}s")
