"""Findings to report on, and ways to read a report."""

import base64
import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
from sklearn.cluster import DBSCAN

from fdkit import CurveTable, detect
from fdkit.findings import Clustering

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
