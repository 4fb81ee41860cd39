"""Small pieces of the sentences that users read."""

import re
import textwrap
from collections.abc import Iterable, Sequence, Sized
from datetime import date
from itertools import islice

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

# Control characters, and those that reorder the text round them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    Examples
    --------
    >>> counted(1, "curve"), counted(1200, "curve")
    ('1 curve', '1,200 curves')
    """
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"


def quoted(cell: object) -> str:
    """A user's text for a message: short, and with control characters spelt out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(cells: Iterable[object], most: int = 6) -> str:
    """The first few of a user's texts.

    Examples
    --------
    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    rest = len(cells) - most if isinstance(cells, Sized) else 0
    return ", ".join(map(quoted, islice(cells, most))) + (f" and {rest:,} more" if rest > 0 else "")


def inert(text: object) -> str:
    r"""Text with its control characters spelt out.

    Examples
    --------
    >>> print(inert("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def amount(value: float, sign: str = "") -> str:
    """Three significant digits, or all the whole ones.

    Examples
    --------
    >>> amount(0.31374), amount(41210.7), amount(16.0, "+")
    ('0.314', '41,211', '+16')
    """
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e12 else f"{value + 0.0:{sign}.3g}"


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def date_span(start: date, end: date) -> str:
    """Two dates, without what they share.

    Examples
    --------
    >>> date_span(date(2025, 3, 1), date(2025, 3, 14))
    '1–14 March 2025'
    """
    if start == end:
        return long_date(start)
    if start.year != end.year:
        return f"{long_date(start)} to {long_date(end)}"
    if start.month != end.month:
        return f"{start.day} {start:%B} to {long_date(end)}"
    return f"{start.day}–{long_date(end)}"


def aligned(rows: Iterable[Sequence[str]], width: int | None = None) -> str:
    """Inert text in columns, the last of which wraps at `width`.

    Examples
    --------
    >>> print(aligned([["id", "score"], ["1997", "3.1"]]))
    id    score
    1997  3.1
    """
    table = [[inert(cell) for cell in row] for row in rows]
    sizes = [max(map(len, column)) + 2 for column in zip(*table, strict=True)][:-1]
    lines = []
    for *cells, last in table:
        pieces = textwrap.wrap(last, max(30, width - sum(sizes))) if width else [last]
        start = "".join(map(str.ljust, cells, sizes))
        lines.append((start + f"\n{' ' * sum(sizes)}".join(pieces)).rstrip())
    return "\n".join(lines)
