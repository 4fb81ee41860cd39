"""Colours, and users' text as it was typed."""

from typing import Any

# Okabe and Ito's palette, whose hues stay apart in every common colour blindness.
FLAGGED = "#D55E00"
TYPICAL = "#0072B2"
ASIDE = "#009E73"
CLUSTER_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288")
_CLUSTER_DASHES = ("solid", "dashed", "dotted")

INNER_BAND, OUTER_BAND = "#B4D2E7", "#DEEBF4"
INK, NOTE, MUTED, FAINT = "#1F2933", "#57636F", "#7B8794", "#E4E7EB"
FLAGGED_INK = "#9C3F00"
STRETCH, EPISODE = "#FFF7DC", "#FBE9DA"
DASHES = (0, (4, 3))
FENCE: dict[str, Any] = {
    "color": INK,
    "linestyle": DASHES,
    "linewidth": 1,
    "zorder": 2.3,
    "label": "Fence",
    "gid": "fence",
}

# Keeps "$5 to $8" from being read as a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def short(text: object, limit: int = 28) -> str:
    """`text` on one line of at most `limit` characters, all of which SVG can hold.

    Examples
    --------
    >>> short("pump\\t7"), short("northern pump 7", 10)
    ('pump 7', 'nort…ump 7')
    """
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    # Names tend to differ at their ends, so the middle goes.
    return line if len(line) <= limit else f"{line[: (limit - 1) // 2]}…{line[-(limit // 2) :]}"


def sentence(text: str) -> str:
    """`text` with a capital first; `str.capitalize` would also lower the rest."""
    return text[:1].upper() + text[1:]


def cluster_look(index: int) -> tuple[str, str]:
    """The colour and the line style of a cluster; past the last colour, dashes tell them apart."""
    lap, position = divmod(index, len(CLUSTER_COLOURS))
    return CLUSTER_COLOURS[position], _CLUSTER_DASHES[lap % len(_CLUSTER_DASHES)]
