"""A fleet as a heat map, with a row for each series and a column for each period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from fdkit.findings import Detection, Fleet
from fdkit.plot.axes import as_days, date_ticks, inches, title
from fdkit.plot.periods import period_days
from fdkit.plot.style import FLAGGED, INK, LITERAL, TYPICAL, sentence, short

# By rising urgency: a cell that stands for several periods shows the last of them.
STATES = {
    "Not judged": "#FFFFFF",
    "Ordinary": "#E9ECEF",
    "Episode, lower": "#9CC8E6",
    "Episode, higher": "#F3BE94",
    "Flagged, lower": TYPICAL,
    "Flagged, higher": FLAGGED,
}
_MAX_COLUMNS = 800
MAX_NAMED = 40


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Indices into `STATES`, in columns of `days` days from `start`."""

    states: NDArray[np.uint8]
    start: np.datetime64
    days: int

    @classmethod
    def of(cls, members: list[Detection]) -> Self | None:
        """None if no series has dates."""
        dates = [member.table.dates for member in members]
        dated = {k: d for k, d in enumerate(dates) if d is not None and not np.isnat(d).any()}
        if not (dated := {k: d for k, d in dated.items() if len(d)}):
            return None
        start, end = min(d.min() for d in dated.values()), max(d.max() for d in dated.values())
        step, span = period_days(members[next(iter(dated))]), int((end - start).astype(int))
        days = step * (span // (step * _MAX_COLUMNS) + 1)
        states = np.zeros((len(members), span // days + 1), np.uint8)
        for k, own in dated.items():
            np.maximum.at(states[k], (own - start).astype(np.intp) // days, _states(members[k]))
        return cls(states, start, days)

    @property
    def n_days(self) -> int:
        return self.days * int(self.states.shape[1])

    @property
    def pixels(self) -> NDArray[np.uint8]:
        colours = np.round(255 * to_rgba_array(list(STATES.values()))).astype(np.uint8)
        return np.asarray(colours[self.states])


def _states(member: Detection) -> NDArray[np.uint8]:
    states = member.judged.astype(np.uint8)
    for episode in member.episodes:
        part = states[episode.first : episode.last + 1]
        part[part > 0] = 2 + (episode.excess > 0)
    states[member.flagged] = 5 - (member.excess[member.flagged] < 0)
    return states


def draw_fleet(ax: Axes, fleet: Fleet) -> None:
    """The series that most need attention, from the top, with a triangle on each shared event."""
    names = list(fleet.members)[: min(MAX_NAMED, max(1, int(inches(ax)[1] / 0.13)))]
    if (heat := HeatMap.of([fleet.members[name] for name in names])) is None:
        raise ValueError("No series could be read, so there is nothing to draw.")
    left = float(as_days(heat.start)) - 0.5
    extent = left, left + heat.n_days, len(names) - 0.5, -0.5
    ax.imshow(heat.pixels, aspect="auto", interpolation="nearest", extent=extent, gid="states")
    ax.hlines(np.arange(len(names)) + 0.5, *extent[:2], color="white", linewidth=1)
    for state, (label, colour) in enumerate(STATES.items()):
        if state and (heat.states == state).any():
            ax.plot([], [], "s", color=colour, label=label)
    if fleet.shared:
        x = as_days([event.date for event in fleet.shared]) + (heat.days - 1) / 2
        ax.plot(x, np.full(len(x), -0.9), "v", color=INK, ms=4, label="Shared event", gid="shared")
    ax.set(xlim=extent[:2], ylim=(extent[2], -1.3))
    ax.set_yticks(range(len(names)), [short(name) for name in names], **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False)
    date_ticks(ax)
    shown = f"the first {len(names)} of " * (len(names) < len(fleet.members))
    title(
        ax, sentence(f"{shown}{len(fleet.members):,} series in {short(fleet.source, 40)}, ranked")
    )
