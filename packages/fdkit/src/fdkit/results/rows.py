"""Findings as the rows that are written, in Arrow tables."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from fdkit.findings import (
    NORMAL,
    NOT_JUDGED,
    OUTLIER,
    Clustering,
    Detection,
    Episode,
    SharedEvent,
    Thresholding,
)

Rows: TypeAlias = Any  # an Arrow table with a row for each curve

_TYPES = {"O": pa.string(), "f": pa.float64(), "i": pa.int64(), "b": pa.bool_(), "M": pa.date32()}
_EPISODES = pa.schema(
    {
        "series": pa.string(),
        "start": pa.date32(),
        "end": pa.date32(),
        "days": pa.int64(),
        "kind": pa.string(),
        "change": pa.float64(),
        "excess": pa.float64(),
        "reason": pa.string(),
    }
)


def _table(columns: dict[str, Any]) -> Rows:
    """NaN and NaT become nulls, and a column that is None is left out."""
    return pa.table(
        {
            name: pa.array(cells, _TYPES[cells.dtype.kind], from_pandas=True)
            if isinstance(cells, np.ndarray)
            else cells
            for name, cells in columns.items()
            if cells is not None
        }
    )


def _words(words: Sequence[str], indices: Any) -> Any:
    return pa.array(words, pa.string()).take(np.asarray(indices, dtype=np.intp))


def _statuses(judged: Any, flagged: Any) -> Any:
    return _words([NOT_JUDGED, NORMAL, OUTLIER], judged.astype(np.intp) + flagged)


def detection_rows(parts: Sequence[Detection], present: frozenset[str] = frozenset()) -> Rows:
    """The rows of one table, or of some series of a fleet.

    An optional column is there if it is named in `present`, or if any of `parts` has it.
    """

    def joined(get: Any, blank: Any = None, name: str = "") -> Any:
        arrays = [get(part) for part in parts]
        if name not in present and all(array is None for array in arrays):
            return None
        kind = object if isinstance(blank, str) else None
        return np.concatenate(
            [
                np.full(len(part.score), blank, kind) if array is None else array
                for part, array in zip(parts, arrays, strict=True)
            ]
        )

    flagged, problems = joined(lambda p: p.flagged), joined(lambda p: p.problems)
    # Only flagged rows have texts, so each is looked up among few and the rest share a blank.
    odd = [(part, np.flatnonzero(part.flagged)) for part in parts]
    among_odd = np.where(flagged, flagged.cumsum(), 0)

    def of_outliers(get: Any) -> Any:
        return _words(["", *(text for part, rows in odd for text in get(part, rows))], among_odd)

    def labels(name: str) -> Any:
        return of_outliers(lambda p, rows: _labels(p.table.grid_labels, getattr(p, name)[rows]))

    def channels(part: Detection, rows: Any) -> list[str]:
        known = part.column[rows] >= 0 if len(part.table.channels) > 1 else False
        return _labels(part.table.channels, np.where(known, part.channel[rows], -1))

    has_channels = "channel" in present or any(len(p.table.channels) > 1 for p in parts)
    dates = joined(lambda p: p.table.dates)
    episode = joined(lambda p: p.expectation and p.expectation.episode + 1, 0, "episode")
    columns = {
        "id": joined(lambda p: p.table.names),
        "status": _statuses(problems == "", flagged),
        "score": joined(lambda p: p.score),
        "kind": of_outliers(lambda p, rows: p.kind[rows]),
        "where": labels("column"),
        "channel": of_outliers(channels) if has_channels else None,
        "observed": joined(lambda p: p.observed),
        "typical": joined(lambda p: p.typical),
        "from": labels("first"),
        "to": labels("last"),
        "excess": joined(lambda p: p.excess),
        "p_value": joined(lambda p: p.p_value, np.nan, "p_value"),
        "group": joined(lambda p: p.table.groups, "", "group"),
        "series": None if dates is None else joined(lambda p: p.table.series, "", ""),
        "date": dates,
        "episode": None if episode is None else pa.array(episode, mask=episode == 0),
        "partial": joined(lambda p: p.partial, False, "partial"),
        "filled": joined(lambda p: p.table.filled),
        "reason": joined(lambda p: p.reasons),
    }
    if dates is not None and columns["series"] is None:
        columns["series"] = pa.repeat("", len(dates))
    return _table(columns)


def _labels(labels: Any, indices: Any) -> list[str]:
    return [labels[at] if at >= 0 else "" for at in indices.tolist()]


def clustering_rows(found: Clustering) -> Rows:
    number = found.cluster
    columns = {"id": found.table.names, "cluster": pa.array(number, mask=number == 0)}
    if found.membership is not None:
        columns["membership"] = found.membership[np.arange(len(number)), number - 1]
        columns |= {f"membership_{n}": shares for n, shares in enumerate(found.membership.T, 1)}
    status = found.judged.astype(np.intp) + (number > 0)
    rest = {
        "status": _words([NOT_JUDGED, "noise", "clustered"], status),
        "distance": found.distance,
        "name": _words(["", *found.names], number) if found.names else None,
        "series": found.table.series,
        "date": found.table.dates,
        "filled": found.table.filled,
        "reason": found.problems,
    }
    return _table(columns | rest)


def threshold_rows(found: Thresholding) -> Rows:
    columns = {
        "id": found.names,
        "status": _statuses(found.judged, found.flagged),
        "score": found.score,
        "reason": _words(["a score is missing", ""], found.judged),
    }
    return _table(columns)


def episode_rows(episodes: Iterable[Episode], shared: Iterable[SharedEvent] = ()) -> Rows:
    """A row for each episode, and then one of the kind "shared" for each shared event."""
    records = [
        {name: None if value != value else value for name, value in cells}
        for cells in ([(name, getattr(e, name)) for name in _EPISODES.names] for e in episodes)
    ]
    common = {"series": "", "kind": "shared"}
    records += [
        {**common, "start": e.date, "end": e.end, "days": e.days, "reason": e.reason}
        for e in shared
    ]
    return pa.Table.from_pylist(records, _EPISODES)


def to_frame(rows: Rows) -> Any:
    """Whole numbers that may be missing stay whole, and dates become datetime64."""
    frame = rows.to_pandas(date_as_object=False)
    return frame.astype({name: "Int64" for name in ("cluster", "episode") if name in frame})
