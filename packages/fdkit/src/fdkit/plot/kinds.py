"""The kinds of outlier, in words for readers who know no statistics."""

import calendar

from fdkit.findings import Detection

_KINDS = {
    "amplitude": "Swings more, or less, than usual",
    "depth": "Keeps to the edge of the others",
    "joint": "Its measurements do not fit each other",
    "magnitude-shape": "Unusual level or shape",
    "rough": "More jagged than usual",
    "shape": "Unusual shape",
    "smooth": "Smoother than usual",
    "stuck": "Stuck at one value",
    "timing": "Early or late",
    "dropout": "Dropped out",
    "leverage": "Far out along the main components",
    "residual": "Has a feature that the others lack",
    "": "Unlike the others",
}
_ABOVE_OR_BELOW = {
    "level": ("Unusually high", "Unusually low"),
    "magnitude": ("Unusually high", "Unusually low"),
    "spike": ("A brief spike", "A brief dip"),
}


def plain_kind(kind: str, above: bool) -> str:
    """What is odd about a curve. A plugin's own kind stays as it is.

    Examples
    --------
    >>> plain_kind("magnitude", above=False), plain_kind("wobble", above=False)
    ('Unusually low', 'wobble')
    """
    return _ABOVE_OR_BELOW[kind][not above] if kind in _ABOVE_OR_BELOW else _KINDS.get(kind, kind)


def headline(findings: Detection, row: int) -> str:
    """What is odd about a flagged curve, in a few words."""
    context = findings.expectation
    if context is not None and context.ran_like[row] >= 0:
        return f"Ran like a {calendar.day_name[context.ran_like[row]]}"
    if context is not None and findings.kind[row] in ("level", "amplitude"):
        return plain_kind("level", findings.excess[row] > 0)
    return plain_kind(findings.kind[row], findings.observed[row] >= findings.typical[row])
