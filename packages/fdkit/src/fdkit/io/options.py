"""What a user may say about a file, and the limits on its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, get_args

Period: TypeAlias = Literal["day", "week"]
StampEdge: TypeAlias = Literal["start", "end"]
DateStyle: TypeAlias = Literal["dmy", "mdy", "ymd", "unix", "unix-ms", "excel"]
# A column by its heading, or by its number from 1.
ColumnName: TypeAlias = str | int
ColumnNames: TypeAlias = ColumnName | Iterable[ColumnName]

MAX_FILE_BYTES = 2 * 10**9
MAX_POINTS = 200_000
MAX_VALUES = 250_000_000
MAX_SILENT_YEARS = 5
MIN_POINTS = 3


class InputError(ValueError):
    """A file cannot be read as it is, or can be read in more than one way."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_curves`, which documents them."""

    transpose: bool = False
    id: str | None = None
    time: str | None = None
    value: tuple[str, ...] = ()
    channel: str | None = None
    covariate: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    each_column: bool = False
    period: Period | None = None
    step: str | None = None
    timezone: str | None = None
    stamps: StampEdge | None = None
    cumulative: bool | None = None
    rescale_time: bool = False
    group_by: tuple[str, ...] = ()
    max_missing: float = 0.2
    max_gap: int | None = None
    missing: tuple[str, ...] = ()
    header: bool | None = None
    names: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: DateStyle | None = None

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Build from keywords as users give them: columns by number, one item for a list."""
        for name in ("id", "time", "channel", "sheet"):
            if keywords.get(name) is not None:
                keywords[name] = str(keywords[name])
        for name in ("value", "covariate", "drop", "group_by", "missing"):
            given = keywords.get(name)
            several = isinstance(given, Iterable) and not isinstance(given, str)
            items: Any = given if several else [given]
            keywords[name] = tuple(str(item) for item in items if item is not None)
        return cls(**keywords)

    def __post_init__(self) -> None:
        choices = {
            "period": get_args(Period),
            "dates": get_args(DateStyle),
            "stamps": get_args(StampEdge),
            "decimal": (".", ","),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"`{name}` must be one of {', '.join(map(repr, allowed))}.")
        if not 0 <= self.max_missing < 1:
            raise InputError("`max_missing` must be a share from 0 to below 1, such as 0.2.")
        for name in ("max_gap", "skip_rows"):
            if (getattr(self, name) or 0) < 0:
                raise InputError(f"`{name}` cannot be negative.")
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError("`separator` must be one ASCII character.")
        for name in ("step", "timezone", "stamps", "cumulative", "covariate", "each_column"):
            if self.period is None and getattr(self, name):
                raise InputError(f'`{name}` is for logs: add `period="day"` or `period="week"`.')
        if self.period is None and (self.time or self.value or self.channel) and not self.is_long:
            raise InputError(
                "A long file needs all of `id`, `time` and `value`; a log needs `period`."
            )
        if self.rescale_time and not self.is_long:
            raise InputError("`rescale_time` is for long files: add `id`, `time` and `value`.")
        if self.transpose and (self.period or self.is_long):
            raise InputError("`transpose` is for wide files, not for long files or logs.")

    def longest_gap(self, n_points: int) -> int:
        """The most values in a row to fill. A week may lack no longer a stretch than a day may."""
        if self.max_gap is not None:
            return self.max_gap
        span = n_points / 7 if self.period == "week" else n_points
        return max(2, math.ceil(round(span * self.max_missing / 2, 6)))

    @property
    def named_columns(self) -> set[str]:
        """The columns to which a keyword gives a role, in lower case."""
        several = (*self.value, *self.covariate, *self.group_by, *self.drop)
        return {name.casefold() for name in (self.id, self.time, self.channel, *several) if name}

    @property
    def splits_channels(self) -> bool:
        return (self.channel or "none").lower() != "none"

    @property
    def is_long(self) -> bool:
        return bool(self.id and self.time and self.value) and self.period is None


def check_size(n_curves: int, n_points: int, n_channels: int = 1, advice: str = "") -> None:
    """Refuse curves past the limits before memory is set aside for them."""
    if n_points > MAX_POINTS:
        raise InputError(
            f"A curve would have {n_points:,} points, and the limit is {MAX_POINTS:,}. {advice}"
        )
    if n_curves * n_points * n_channels > MAX_VALUES:
        size = f"{n_curves:,} " + (f"curves of {n_points:,} points" if n_points > 1 else "cells")
        raise InputError(f"{size} are past the limit of {MAX_VALUES:,} values in memory. {advice}")
