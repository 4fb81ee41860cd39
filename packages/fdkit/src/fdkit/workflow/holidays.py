"""The holidays of a country or region, or the user's own dates."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import quoted

HolidaySource: TypeAlias = str | os.PathLike[str] | Iterable[Any] | Mapping[Any, str]

_UNNAMED = "a holiday"
_CODE = re.compile(r"([A-Za-z]{2,3})(?:[-_](.+))?")
_LINE = re.compile(r'"?(\d{4}-\d\d-\d\d)"?(?:[,;\s]+(.*))?')


@dataclass(frozen=True)
class Holidays:
    """Either a `region`, as its country and subdivision, or `named` dates."""

    region: tuple[str, str | None] | None = None
    named: dict[date, str] = field(default_factory=dict)
    _years: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, source: HolidaySource) -> Self:
        """From a code such as "AU-VIC", a file of dates, dates, or a mapping of dates to names."""
        if not isinstance(source, str | os.PathLike):
            if hasattr(source, "country"):  # an object of the holidays package fills itself lazily
                return cls((source.country, getattr(source, "subdiv", None)))
            pairs = source.items() if isinstance(source, Mapping) else ((d, "") for d in source)
            return cls(named={_date(str(day)[:10]): name or _UNNAMED for day, name in pairs})
        if Path(source).is_file():
            return cls(named=_read(Path(source)))
        unknown = ValueError(
            f"`holidays` must be a file of dates, or a code such as US or AU-VIC; "
            f"{quoted(source)} is neither."
        )
        if not (code := _CODE.fullmatch(os.fspath(source))):
            raise unknown
        found = cls((code[1].upper(), code[2] and code[2].upper()))
        try:
            found._of_years(())
        except NotImplementedError:
            raise unknown from None
        return found

    def _of_years(self, years: Iterable[int]) -> Mapping[date, str]:
        if self.region is None:
            return {}
        from holidays import country_holidays

        return country_holidays(*self.region, years=years, language="en_US")

    def names(self, table: CurveTable) -> TextArray:
        """The holiday in each period of a log, or ""."""
        assert table.dates is not None
        length = 7 if table.period == "week" else 1
        first, last = table.dates.min().item(), table.dates.max().item() + timedelta(length)
        if years := set(range(first.year, last.year + 1)) - self._years:
            self.named.update(self._of_years(years))
            self._years.update(years)
        known = sorted(self.named.copy().items())
        days = np.array([day for day, _ in known], dtype="M8[D]")
        start, end = days.searchsorted(table.dates), days.searchsorted(table.dates + length)
        names = np.array([*(name for _, name in known), ""], dtype=object)
        return names.take(np.where(end > start, start, -1))


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"The holiday {quoted(text)} is not a date such as 2025-12-25.") from None


def _read(path: Path) -> dict[date, str]:
    """A date on each line, perhaps followed by a name. A header and comments are passed over."""
    named = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := _LINE.fullmatch(line):
            named[_date(match[1])] = (match[2] or "").strip('"') or _UNNAMED
        elif line and line[0] != "#" and (number > 1 or line[0].isdigit()):
            raise ValueError(
                f"{path.name}: line {number}, {quoted(line)}, does not start with a date such as "
                "2025-12-25."
            )
    if not named:
        raise ValueError(f"{path.name}: there is no date in this file of holidays.")
    return named
