"""Findings to report on, and ways to read a report."""

import base64
import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from sklearn.cluster import DBSCAN

from fdkit import CurveTable, detect, read_curves
from fdkit.findings import Clustering, Fleet, Ranking

HOSTILE = [
    "<script>",
    "<script>document.title='ran'</script>",
    '"><img src=x.png onerror="document.title=\'ran\'">',
    "{{ 7 * 191 }}",
    r"$\nope$ 東京",
]


def texts(values):
    return np.array(list(values), dtype=object)


def table_of(X, names=(), start=None, period="day", **fields):
    n, p = X.shape[:2]
    names = [*names, *(f"c{k}" for k in range(len(names), n))]
    if start:
        dates = np.datetime64(start) + np.arange(n) * (7 if period == "week" else 1)
        fields |= {"dates": dates, "period": period}
        names = dates.astype(str).tolist()
    holes = np.isnan(X.reshape(n, -1)).any(axis=1)
    fields = {"grid_labels": texts(f"t{k}" for k in range(p)), "source": "data.csv"} | fields
    return CurveTable(
        values=X,
        names=texts(names),
        grid=np.arange(p, dtype=float),
        filled=np.zeros(n, int),
        problems=texts("too many gaps" * hole for hole in holes.tolist()),
        **fields,
    )


def detection(table, method="muod", reference=None, contamination=None):
    found = detect(
        table, method=method, threshold=contamination, reference=reference, context=False
    )
    return replace(found.findings, command="fdkit detect data.csv")


def clustering(table, labels, **fields):
    """`labels` count from 1."""
    X, k = table.values, labels.max()
    centres = np.array([X[labels == j + 1].mean(axis=0) for j in range(k)]).reshape(k, *X.shape[1:])
    distance = np.full(len(X), np.nan)
    gaps = X[labels > 0] - centres[labels[labels > 0] - 1]
    distance[labels > 0] = np.sqrt((gaps**2).mean(axis=tuple(range(1, X.ndim))))
    return Clustering(
        table=table,
        analysed=X,
        problems=table.problems,
        method="kmeans",
        cluster=labels,
        centres=centres,
        distance=distance,
        estimator=DBSCAN(),
        **fields,
    )


def ladder(n=20):
    """Parallel curves at 0, 1, 2 and so on."""
    return np.arange(n)[:, None] + np.array([0.0, 1, 3, 2, 1, 0])


def office(n_days=140, seed=0):
    """An hourly log from Monday 6 January 2025, busy by day on weekdays."""
    stamps = pd.date_range("2025-01-06", periods=24 * n_days, freq="h", name="time")
    busy = (stamps.day_of_week < 5) * np.tile(np.hanning(24), n_days)
    noise = np.random.default_rng(seed).normal(0, 0.2, len(stamps))
    return pd.Series(10 + 20 * busy + noise, stamps, name="load")


def faulty_office():
    """Two episodes, the later the larger; a night left on, with a gap; an absent day."""
    log = office()
    log["2025-02-03":"2025-02-05"] *= 1.3
    log["2025-04-07":"2025-04-20"] *= 1.4
    log["2025-03-12 01:00":"2025-03-12 04:00"] += 9
    log["2025-03-12 15:00":"2025-03-12 16:00"] = np.nan
    return log.drop(log["2025-01-22":"2025-01-22"].index)


def small_fleet(names=()):
    """Eight meters, all shut on 19 February. The first is short; the last rises from 17 March."""
    names = [*names, *(f"m{k}" for k in range(len(names), 8))]
    logs = pd.DataFrame({name: office(98, seed) for seed, name in enumerate(names)})
    logs.loc["2025-02-19":"2025-02-19"] = logs.loc["2025-02-16":"2025-02-16"].to_numpy()
    logs.loc["2025-03-17":, names[-1]] *= 1.5
    logs.loc["2025-01-09":, names[0]] = np.nan
    return logs.reset_index()


def copies(findings, count):
    """A fleet of `count` series, each a copy of this log's findings."""
    names = [f"building {k}, main meter" for k in range(count)]
    episodes = [replace(e, series=name) for name in names for e in findings.episodes]
    record = {"episodes": len(findings.episodes), "outliers": findings.flagged.sum(), "shared": 0}
    ranking = Ranking([{"series": name, **record} for name in names], episodes, [])
    members = dict.fromkeys(names, findings)
    return Fleet(members=members, ranking=ranking, source="fleet.parquet", method="auto")


def sparse_table(n=80):
    """Falling curves with five readings each; "p0" rises."""
    rng = np.random.default_rng(0)
    times = np.sort(rng.permuted(np.tile(np.arange(40), (n, 1)), axis=1)[:, :5])
    values = rng.normal(0, 2, (n, 1)) - times + rng.normal(0, 0.5, times.shape)
    values[0] = times[0] - 40
    ids = np.repeat([f"p{k}" for k in range(n)], 5)
    long = pd.DataFrame({"id": ids, "t": times.ravel(), "y": values.ravel()})
    return read_curves(long, id="id", time="t", value="y")


def artists(ax, gid):
    return [a for a in (*ax.lines, *ax.collections, *ax.patches) if a.get_gid() == gid]


def marks(ax, *gids):
    found = [line.get_xydata() for gid in gids for line in artists(ax, gid)]
    return np.concatenate([np.empty((0, 2)), *found])


def part(page, opening):
    """From an opening tag, such as 'section id="run"', to its end."""
    return re.search(f"<{opening}.*?</{opening.split()[0]}>", page, re.DOTALL)[0]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def pictures(page):
    found = re.findall('src="data:image/svg\\+xml;base64,([^"]*)"', page)
    return [ElementTree.fromstring(base64.b64decode(svg)) for svg in found]


def written(picture):
    return [text.text for text in picture.iterfind(".//{*}text")]


def hostile_findings():
    """Markup in every place where a user's text can reach the page."""
    X = np.stack([ladder(40)] * 2, axis=-1)
    X[:5] += np.arange(900, 400, -100)[:, None, None]
    X[-1] = np.nan
    table = replace(
        table_of(X, start="2024-01-01"),
        names=texts(HOSTILE * 8),
        grid_labels=texts([*HOSTILE, "bell\a"]),
        channels=tuple(HOSTILE[1:3]),
        groups=texts(HOSTILE[1:3] * 20),
        source="</title>" + HOSTILE[1],
        problems=texts([""] * 39 + HOSTILE[2:3]),
    )
    more = {"command": HOSTILE[1], "notes": tuple(HOSTILE), "preparation": HOSTILE[2]}
    labels = np.array([2] * 5 + [1] * 34 + [0])
    return replace(detection(table, "boxplot"), **more), clustering(table, labels, **more)
