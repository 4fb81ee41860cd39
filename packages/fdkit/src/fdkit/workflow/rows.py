"""Findings as the rows that are written, and the digest of them that people are shown."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fdkit.findings import NOT_JUDGED, OUTLIER, Clustering, Detection

Rows: TypeAlias = Any  # a DataFrame with a row for each curve

MOST_OUTLIERS, MOST_NOT_JUDGED, MOST_TYPICAL, FEW = 50, 15, 4, 10


def detection_rows(found: Detection) -> Rows:
    table, reasons = found.table, found.problems.copy()
    reasons[found.flagged] = [found.reason(row) for row in np.flatnonzero(found.flagged).tolist()]
    channel = None
    if len(table.channels) > 1:
        channel = np.array([*table.channels, ""], dtype=object)[
            np.where(found.column < 0, -1, found.channel)
        ]
    columns = {
        "id": table.names,
        "status": found.status,
        "score": found.score,
        "kind": found.kind,
        "where": found.where,
        "channel": channel,
        "observed": found.observed,
        "typical": found.typical,
        "p_value": found.p_value,
        "group": table.groups,
        "filled": table.filled,
        "reason": reasons,
    }
    return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})


def clustering_rows(found: Clustering) -> Rows:
    number = found.cluster
    columns = {"id": found.table.names, "cluster": pd.arrays.IntegerArray(number, number == 0)}
    if found.membership is not None:
        columns["membership"] = found.membership[np.arange(len(number)), number - 1]
        columns |= {f"membership_{n}": shares for n, shares in enumerate(found.membership.T, 1)}
    columns["status"] = np.array([NOT_JUDGED, "noise", "clustered"], dtype=object)[
        found.judged.astype(np.intp) + (number > 0)
    ]
    rest = {"distance": found.distance, "filled": found.table.filled, "reason": found.problems}
    return pd.DataFrame(columns | rest)


@dataclass
class Digest:
    """Counts, and the few rows worth showing, of any number of batches of rows.

    Attributes
    ----------
    first : DataFrame
        The first `FEW` rows.
    notable : DataFrame
        The oddest outliers, or the most typical members of each cluster, in that order.
    """

    statuses: Counter[str] = field(default_factory=Counter)
    sizes: Counter[int] = field(default_factory=Counter)
    filled_values: int = 0
    filled_curves: int = 0
    first: Rows = None
    notable: Rows = None
    not_judged: Rows = None

    @property
    def n_judged(self) -> int:
        return self.statuses.total() - self.statuses[NOT_JUDGED]

    def add(self, rows: Rows) -> "Digest":
        self.statuses.update(rows["status"].value_counts().to_dict())
        if "filled" in rows:
            self.filled_values += int(rows["filled"].sum())
            self.filled_curves += int(np.count_nonzero(rows["filled"]))
        self.first = _joined(self.first, rows.head(FEW)).head(FEW)
        left = rows[rows["status"] == NOT_JUDGED]
        self.not_judged = _joined(self.not_judged, left).head(MOST_NOT_JUDGED)
        if "cluster" in rows:
            self.sizes.update(rows["cluster"].value_counts().to_dict())
            nearest = _joined(self.notable, rows).sort_values("distance", kind="stable")
            self.notable = nearest.groupby("cluster").head(MOST_TYPICAL)
        else:
            odd = _joined(self.notable, rows[rows["status"] == OUTLIER])
            self.notable = oddest_first(odd).head(MOST_OUTLIERS)
        return self


def oddest_first(rows: Rows) -> Rows:
    return rows.sort_values("score", ascending=False, kind="stable")


def _joined(earlier: Rows, rows: Rows) -> Rows:
    if earlier is None or earlier.empty:
        return rows
    return earlier if rows.empty else pd.concat([earlier, rows])
