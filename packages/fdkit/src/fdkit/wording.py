"""Small pieces of the sentences that users read."""

from collections.abc import Iterable, Sized
from itertools import islice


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
