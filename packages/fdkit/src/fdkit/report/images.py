"""Pictures as SVG in data URIs, each within a budget of bytes."""

import base64
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fdkit.plot.axes import divide, finish, layout, panels
from fdkit.plot.style import INK

WIDE, NARROW = 10.0, 4.9  # inches
OVERVIEW_BUDGET, STRIP_BUDGET, CARD_BUDGET = 900_000, 250_000, 100_000  # bytes

_STYLE = {
    # The browser sets the text, so names in any script show, and the same run gives the same page.
    "svg.fonttype": "none",
    "svg.hashsalt": "fdkit",
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 11.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.labelsize": "small",
    "axes.formatter.useoffset": False,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}
_DPI, _LEAST_DPI = 170.0, 30.0
_BYTES_A_VERTEX = 25


@contextmanager
def report_style() -> Iterator[None]:
    """Draw without the user's matplotlib settings, and leave them as they were."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def canvas(width: float, height: float, count: int = 1, fixed: bool = False) -> list[Axes]:
    """The panels of a new figure; unless `fixed`, `height` is that of a figure with one."""
    rows, columns = layout(count)
    if count > 1 and not fixed:
        height = rows * (3.1 if columns == 2 else 2.6) + 0.4
    return panels(divide(Figure((width, height), layout="constrained"), count, columns), count)


def stacked(width: float, heights: list[float]) -> list[Axes]:
    """The panels of a new figure, one above another."""
    figure = Figure((width, sum(heights)), layout="constrained")
    return panels(figure.subplots(len(heights), squeeze=False, height_ratios=heights), len(heights))


def image(found: list[Axes], budget: int, legend: bool = True) -> str:
    """The figure of these panels. Past `budget` bytes its curves become ever coarser pixels."""
    if legend:
        for line in (line for ax in found for line in (*ax.lines, *ax.collections)):
            line.set_label(str(line.get_label()).replace("Flagged", "Unusual"))
        finish(found)
    figure = found[0].figure.figure
    marks: list[Any] = [mark for ax in found for mark in (*ax.collections, *ax.lines)]
    if _BYTES_A_VERTEX * sum(map(_vertices, marks)) > budget / 2:
        for mark in marks:
            mark.set_rasterized(True)
    dpi = _DPI
    while len(svg := _svg(figure, dpi)) > budget and dpi > _LEAST_DPI:
        dpi = max(_LEAST_DPI, dpi * min(0.8, math.sqrt(budget / len(svg))))
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _vertices(mark: Collection | Line2D) -> int:
    paths = mark.get_paths() if isinstance(mark, Collection) else [mark.get_path()]
    # A marker takes about five times the text of a line's vertex.
    weight = 5 if isinstance(mark, Line2D) and mark.get_marker() != "None" else 1
    return weight * sum(map(len, paths))


def _svg(figure: Figure, dpi: float) -> bytes:
    # Laid out once and then frozen, since saving would otherwise draw everything twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=dpi, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
