"""Panels, with their ticks, titles and legend."""

import math
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import StrMethodFormatter
from numpy.typing import NDArray

from fd_core.arrays import FloatArray
from fdkit.plot.style import FAINT, LITERAL, MUTED, NOTE, short

Panels: TypeAlias = Axes | NDArray[np.object_]
Target: TypeAlias = Panels | Sequence[Axes] | None

_dates: Any = dates  # matplotlib ships no types for this module

MAX_PANELS = 48
_FAR = 10
_LETTER_INCHES, _NOTE_LETTER_INCHES = 0.07, 0.058


def layout(count: int, columns: int | None = None) -> tuple[int, int]:
    """The rows and columns for `count` panels."""
    columns = columns or (2 if count == 4 else min(count, 3))
    return math.ceil(count / columns), columns


def panels(ax: Target, count: int, columns: int | None = None) -> list[Axes]:
    """`count` axes: those given, the parts of a single one, or those of a new figure."""
    if count > MAX_PANELS:
        raise ValueError(f"{count} panels are more than {MAX_PANELS}: pick one with `channel`.")
    rows, columns = layout(count, columns)
    if ax is None:
        size = (7.5, 4.4) if count == 1 else (max(7.5, 4.0 * columns), 3.1 * rows + 0.5)
        found = divide(new_figure(*size), count, columns)
    elif isinstance(ax, Axes):
        found = [ax]
        if count > 1:
            figure, place = area(ax, 0, 0)
            cells = place.subgridspec(rows, columns)
            found = [figure.add_subplot(cells[index]) for index in range(count)]
    else:
        found = list(np.asarray(ax, dtype=object).ravel())
        if len(found) != count:
            raise ValueError(f"This picture has {count} panels, but ax holds {len(found)} axes.")
    for panel in found:
        panel.spines[["top", "right"]].set_visible(False)
        panel.spines[["left", "bottom"]].set_color(MUTED)
        panel.tick_params(color=MUTED, labelsize="small")
        panel.grid(axis="y", color=FAINT, linewidth=0.6)
        panel.set_axisbelow(True)
    return found


def new_figure(width: float, height: float) -> Figure:
    # Imported late, since it picks a back end and a report needs none.
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def area(ax: Axes | None, width: float, height: float) -> tuple[Figure, SubplotSpec]:
    """The place of a subplot that is to be divided, or else a whole new figure of this size."""
    if ax is None:
        figure = new_figure(width, height)
        return figure, figure.add_gridspec()[0]
    if not isinstance(ax, Axes) or (place := ax.get_subplotspec()) is None:
        raise ValueError("This picture has several panels: `ax` must be one subplot to divide.")
    ax.set_axis_off()
    return cast(Figure, ax.figure), place


def divide(figure: Figure, count: int, columns: int) -> list[Axes]:
    cells = figure.add_gridspec(*layout(count, columns))
    return [figure.add_subplot(cells[index]) for index in range(count)]


def inches(ax: Axes) -> tuple[float, float]:
    """The panel's width and height, before any layout engine has run."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def text_inches(text: str) -> float:
    return _LETTER_INCHES * len(text) + 0.12


def label_ticks(ax: Axes, positions: NDArray[Any], labels: NDArray[np.object_]) -> None:
    """Write as many evenly spaced `labels` along the x axis as fit."""
    n = len(labels)
    # Sevenths, twelfths and so on fall on the round marks of a week, a year and a day.
    strides = [n // parts for parts in (7, 12, 8, 6, 4) if n % parts == 0]
    strides = [1] * (n <= 12) + strides + [math.ceil(n / parts) for parts in (8, 6, 4, 3, 2)]
    for stride in strides:
        words = [short(label, 18) for label in labels[::stride]]
        if all(word.endswith(" 00:00") for word in words):
            words = [word.removesuffix(" 00:00") for word in words]
        if len(words) * max(map(text_inches, words)) <= 1.1 * inches(ax)[0]:
            break
    ax.set_xticks(positions[::stride], words, **LITERAL)


def as_days(when: Any) -> FloatArray:
    """Dates as positions on a date axis."""
    return np.asarray(_dates.date2num(when), dtype=np.float64)


def date_ticks(ax: Axes) -> None:
    """Label the x axis, whose limits are set, with as many dates as fit."""
    days = np.ptp(ax.get_xlim())
    most = max(4, int(inches(ax)[0] * 1.3))
    locator = _dates.AutoDateLocator(minticks=3, maxticks=most) if days > 5 else _dates.DayLocator()
    ax.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", *["%d %b"] * 4]
    firsts = ["", "%b %Y", *formats[2:]]
    ax.xaxis.set_major_formatter(
        _dates.ConciseDateFormatter(locator, None, formats, None, firsts, False)
    )


def compress_beyond(ax: Axes, bulk: float, largest: float) -> None:
    """Make the y axis logarithmic past about `bulk`, if the `largest` value would flatten that."""
    if largest > _FAR * bulk > 0:
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(bulk)), linscale=2)
        plain_numbers(ax)


def plain_numbers(ax: Axes) -> None:
    """Write the y ticks in full, with thousands separated."""
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))


def title(ax: Axes, text: str, note: str = "") -> None:
    """A title on the left, over a `note` in small grey type."""
    lines = textwrap.wrap(short(note, 400), max(30, int(inches(ax)[0] / _NOTE_LETTER_INCHES)))
    pad = 6 + 11 * len(lines)
    ax.set_title(short(text, 90), loc="left", fontsize="medium", pad=pad, **LITERAL)
    if lines:
        look = {"fontsize": "small", "color": NOTE, "va": "bottom", **LITERAL}
        ax.annotate("\n".join(lines), (0, 1), (0, 3), "axes fraction", "offset points", **look)


def _columns(labels: Collection[str], width: float) -> int:
    column = sum(text_inches(label) + 0.4 for label in labels) / len(labels)
    lines = math.ceil(len(labels) / max(1, width // column))
    return math.ceil(len(labels) / lines)


def finish(found: Sequence[Axes]) -> Panels:
    """Put one legend for all panels under them, and return what the public functions return."""
    entries: dict[str, Any] = {}
    for ax in found:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    figure = found[0].figure
    look: dict[str, Any] = {"frameon": False, "fontsize": "small", "columnspacing": 1.4}
    if not entries:
        legend = None
    elif isinstance(figure, Figure) and figure.get_constrained_layout() and figure.axes == found:
        look |= {"loc": "outside lower center", "ncols": _columns(entries, figure.get_figwidth())}
        legend = figure.legend(entries.values(), entries, **look)
    else:
        look["loc"] = "best"
        # Only a layout engine makes room under a panel; without one the legend stays inside.
        if figure.figure.get_layout_engine():
            columns = _columns(entries, inches(found[-1])[0])
            look |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": columns}
            look["borderaxespad"] = 3.8 if found[-1].get_xlabel() else 2.2
        legend = found[-1].legend(entries.values(), entries, **look)
    for line in legend.get_lines() if legend else []:
        line.set_alpha(1)
    return found[0] if len(found) == 1 else np.array(found, dtype=object)
