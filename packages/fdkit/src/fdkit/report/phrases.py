"""Plain words for readers who know no statistics."""

import math
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray


def percent(share: float) -> str:
    """A share that never rounds to none or to all, unless it is.

    Examples
    --------
    >>> percent(0.25), percent(0.0004), percent(0.9999)
    ('25%', '0.04%', 'over 99%')
    """
    if 0.99 < share < 1:
        return "over 99%"
    return f"{100 * share:.2g}%" if 0 < share < 0.1 else f"{share:.0%}"


def standing(value: float, usual: FloatArray, above: bool, others: str) -> str:
    """How many of the `usual` values at its point a value lies beyond, if that is most.

    Examples
    --------
    >>> standing(3.5, np.array([1.0, 2, 3, 4]), True, "ordinary days")
    'higher than 75% of the ordinary days'
    """
    word, passed = ("higher", usual < value) if above else ("lower", usual > value)
    if len(usual) < 2 or passed.mean() < 0.75:
        return ""
    if passed.all():
        return f"{word} than all {len(usual):,} {others}"
    return f"{word} than {100 * passed.sum() // len(usual)}% of the {others}"


def rarity(p_value: float, noun: str) -> str:
    """A p-value as odds, rounded so as not to overstate them.

    Examples
    --------
    >>> rarity(0.0031, "day")
    'At most about 1 ordinary day in 300 looks this odd.'
    """
    if not p_value <= 0.5:
        return ""
    odds = 1 / max(p_value, 1e-6) + 1e-6
    unit = 10 ** int(math.log10(odds))
    return f"At most about 1 ordinary {noun} in {int(odds / unit) * unit:,} looks this odd."


def trend(centres: FloatArray, number: int) -> str:
    """How the centre of cluster `number`, counted from 1, lies among the other `centres`.

    Examples
    --------
    >>> trend(np.array([[2.0, 2], [1, 1], [3, 3]]), 1)
    'Mostly higher than cluster 2, lower than cluster 3'
    """
    if len(centres) < 2:
        return ""
    gaps = centres[number - 1] - centres
    sides = []
    for word, side in ("higher", gaps > 0), ("lower", gaps < 0):
        passed = np.flatnonzero(side.mean(axis=1) >= 0.8) + 1
        if len(passed) == len(centres) - 1:
            extent = "throughout" if side[passed - 1].all() else "for the most part"
            return f"{word.title()} than the others {extent}"
        if len(passed):
            which = f"cluster {passed[0]}" if len(passed) == 1 else f"{len(passed)} clusters"
            sides.append(f"{word} than {which}")
    return f"Mostly {', '.join(sides)}" if sides else "Higher in places, lower in others"


def caveat(detector: Any, noun: str) -> str:
    """What a reader must know of how the line was drawn."""
    rule = getattr(detector, "contamination", None)
    if isinstance(rule, float):
        return (
            f"The run was told to draw the line at the oddest {percent(rule)}, so it flags some "
            f"{noun}s even if nothing is wrong."
        )
    if rule == "auto" and hasattr(detector, "p_values") and hasattr(detector, "alpha"):
        return f"Up to about {percent(detector.alpha)} of ordinary {noun}s get flagged by chance."
    return ""
