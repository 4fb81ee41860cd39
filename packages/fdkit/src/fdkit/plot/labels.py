"""Names beside curves and points, placed so that they do not cover each other."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from fd_core.arrays import FloatArray
from fdkit.plot.axes import inches, text_inches
from fdkit.plot.style import FLAGGED, FLAGGED_INK, LITERAL, short

MAX_NAMES = 6
_LINE_INCHES = 0.16
_GAP_POINTS = 4.5

Spot = tuple[float, float, bool]  # x, y, and whether the name goes above


def write_names(
    ax: Axes,
    names: Iterable[object],
    spots: Sequence[Sequence[Spot]],
    avoid: FloatArray | None = None,
) -> dict[int, Spot]:
    """Write each name at the first of its spots that is free, or else not at all.

    No name covers a point to `avoid`. Without such points the spots lie on lines, and get a dot.
    Returns the spot of each name that was written, by its position in `names`.
    """
    ax.set_ymargin(0.09)
    ax.autoscale_view()
    size = inches(ax)
    to_fraction = ax.transData + ax.transAxes.inverted()
    taken: list[Bbox] = []
    marked = np.empty((0, 2)) if avoid is None else to_fraction.transform(avoid) * size
    written = {}
    for index, (name, choices) in enumerate(zip(names, spots, strict=True)):
        text = short(name)
        width = text_inches(text)
        for x, y, above in choices:
            across, up = to_fraction.transform((x, y)) * size
            # Near an edge the name leans inwards.
            lean = 0.0 if across < width / 2 else 1.0 if across > size[0] - width / 2 else 0.5
            bottom = up + _GAP_POINTS / 72 if above else up - _GAP_POINTS / 72 - _LINE_INCHES
            box = Bbox.from_bounds(across - lean * width, bottom, width, _LINE_INCHES)
            if box.count_overlaps(taken) or box.padded(0.03).count_contains(marked):
                continue
            taken.append(box)
            written[index] = x, y, above
            label = ax.annotate(
                text,
                (x, y),
                (0, _GAP_POINTS if above else -_GAP_POINTS),
                textcoords="offset points",
                ha={0.0: "left", 0.5: "center", 1.0: "right"}[lean],
                va="bottom" if above else "top",
                color=FLAGGED_INK,
                fontsize="small",
                bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.6},
                **LITERAL,
            )
            label.set_in_layout(False)
            if avoid is None:
                ax.plot(x, y, "o", color=FLAGGED, markersize=3.5, zorder=2.4)
            break
    return written
