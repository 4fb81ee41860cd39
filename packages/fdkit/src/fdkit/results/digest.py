"""Counts, and the few rows worth showing, of any number of batches of rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fdkit.findings import MOST_CLOSE_CALLS, NORMAL, NOT_JUDGED, OUTLIER
from fdkit.results.rows import Rows

Record = dict[str, Any]

MOST_OUTLIERS, MOST_NOT_JUDGED, MOST_TYPICAL, FEW = 50, 15, 4, 10
_MOST_OF_AN_EPISODE = 3


@dataclass
class Digest:
    """What is kept of the rows.

    `first` holds the first `FEW` of them, `outliers` and `unflagged` the oddest of each status,
    and `typical` the members nearest to each cluster's centre.
    """

    statuses: Counter[str] = field(default_factory=Counter)
    sizes: Counter[int] = field(default_factory=Counter)
    filled_values: int = 0
    filled_curves: int = 0
    first: list[Record] = field(default_factory=list)
    outliers: list[Record] = field(default_factory=list)
    unflagged: list[Record] = field(default_factory=list)
    not_judged: list[Record] = field(default_factory=list)
    typical: dict[int, list[Record]] = field(default_factory=dict)

    @property
    def n_judged(self) -> int:
        return self.statuses.total() - self.statuses[NOT_JUDGED]

    def add(self, rows: Rows) -> None:
        rows = _told_apart(rows, self.statuses.total())
        self.statuses.update(_counts(rows["status"]))
        if "filled" in rows.column_names:
            filled = rows["filled"].to_numpy()
            self.filled_values += int(filled.sum())
            self.filled_curves += int(np.count_nonzero(filled))
        self.first += rows.slice(0, FEW - len(self.first)).to_pylist()
        left = _where(rows, "status", NOT_JUDGED)[: MOST_NOT_JUDGED - len(self.not_judged)]
        self.not_judged += rows.take(left).to_pylist()
        if "cluster" in rows.column_names:
            sizes = _counts(rows["cluster"].drop_null())
            self.sizes.update(sizes)
            for number in sorted(sizes)[:MOST_OUTLIERS]:
                members, kept = _where(rows, "cluster", number), self.typical.get(number, [])
                self.typical[number] = _least(kept, rows, members, "distance", 1, MOST_TYPICAL)
        else:
            odd, normal = (_where(rows, "status", status) for status in (OUTLIER, NORMAL))
            odd = _few_of_each_episode(rows, odd)
            self.outliers = _least(self.outliers, rows, odd, "score", -1, MOST_OUTLIERS)
            self.unflagged = _least(self.unflagged, rows, normal, "score", -1, MOST_CLOSE_CALLS)


def _told_apart(rows: Rows, before: int) -> Rows:
    """Names that repeat within the batch get their row's number. Those of a log never repeat."""
    if "date" in rows.column_names or pc.count_distinct(rows["id"]).as_py() == len(rows):
        return rows
    names = rows["id"].to_pylist()
    counts = Counter(names)
    shown = [
        f"{name} (row {row})" if counts[name] > 1 else name
        for row, name in enumerate(names, before + 1)
    ]
    return rows.set_column(0, "id", [shown])


def _few_of_each_episode(rows: Rows, odd: Any) -> Any:
    """Without all but the oddest periods of each episode, which would crowd out other findings."""
    if "episode" not in rows.column_names:
        return odd
    odd = odd[np.argsort(-rows["score"].to_numpy()[odd], kind="stable")]
    series, episodes = (rows[name].take(odd).to_pylist() for name in ("series", "episode"))
    seen: Counter[tuple[str, int]] = Counter()
    kept = []
    for row, name, episode in zip(odd, series, episodes, strict=True):
        seen[name, episode] += 1
        if episode is None or seen[name, episode] <= _MOST_OF_AN_EPISODE:
            kept.append(row)
    return np.array(kept, dtype=np.intp)


def _counts(column: Any) -> dict[Any, int]:
    return {item["values"]: item["counts"] for item in pc.value_counts(column).to_pylist()}


def _where(rows: Rows, name: str, value: object) -> Any:
    return np.flatnonzero(pc.equal(rows[name], value).fill_null(False).to_numpy())


def _least(
    kept: list[Record], rows: Rows, among: Any, name: str, sign: int, most: int
) -> list[Record]:
    """The `most` records of `kept` and `rows[among]` that are least in `sign` times a column."""
    keys = np.nan_to_num(sign * rows[name].to_numpy()[among], nan=0.0)
    if len(keys) > most:
        near = keys <= np.partition(keys, most)[most]
        among, keys = among[near], keys[near]
    new = rows.take(among[np.argsort(keys, kind="stable")[:most]]).to_pylist()
    return sorted(kept + new, key=lambda record: sign * (record[name] or 0))[:most]
