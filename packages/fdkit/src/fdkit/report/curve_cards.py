"""A card for each of the worst curves: what, where, how far, and which other methods agree."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from fd_core.arrays import IntArray
from fdkit.findings import Detection, told_apart
from fdkit.plot.curves import draw_one
from fdkit.plot.sample import Sample
from fdkit.report.agreement import opinions
from fdkit.report.images import CARD_BUDGET, NARROW, canvas, image
from fdkit.report.page import noun_of
from fdkit.report.peers import Peers
from fdkit.report.words import plain_kind, rarity, standing


@dataclass(frozen=True)
class Departure:
    """What is odd about a flagged curve, and the point at which it shows most."""

    row: int
    peers: Peers
    what: str
    column: int
    channel: int
    observed: float
    typical: float

    @property
    def values(self) -> tuple[str, str]:
        return told_apart(self.observed, self.typical)

    @property
    def gap(self) -> str:
        """The difference of the two values as they are printed."""
        gap = float(Decimal(self.values[0]) - Decimal(self.values[1]))
        return f"{abs(gap):.12g} {'above' if gap > 0 else 'below'}" if gap else ""


def departure(findings: Detection, peers: dict[str, Peers], row: int) -> Departure:
    """The method's own explanation or, without one, the point farthest from the median."""
    groups = findings.table.groups
    own = peers["" if groups is None else groups[row]]
    curve = findings.analysed[row].reshape(len(findings.table.grid), -1)
    column, channel = int(findings.column[row]), int(findings.channel[row])
    typical = findings.typical[row]
    if column < 0:
        column, channel = own.bands.farthest(curve)
        typical = own.bands.median[column, channel]
    observed = curve[column, channel]
    what = plain_kind(findings.kind[row], observed >= typical)
    return Departure(row, own, what, column, channel, observed, typical)


@dataclass(frozen=True)
class Card:
    odd: Departure
    picture: str
    standing: str
    rarity: str
    votes: dict[str, bool]
    sampled: bool


def curve_cards(findings: Detection, sample: Sample, worst: list[Departure]) -> list[Card]:
    noun = noun_of(findings)
    others = f"{'ordinary' if findings.reference is None else 'reference'} {noun}s"
    made = {}
    for peers in {odd.peers.name: odd.peers for odd in worst}.values():
        own = [odd for odd in worst if odd.peers is peers]
        rows: IntArray = np.array([odd.row for odd in own])
        said = opinions(
            sample.values[rows], peers.pool, peers.training, sample.grid, findings.method
        )
        for odd, votes in zip(own, said.votes, strict=True):
            usual = peers.pool[peers.usual, odd.column, odd.channel]
            rare = "" if findings.p_value is None else rarity(findings.p_value[odd.row], noun)
            place = standing(odd.observed, usual, odd.observed >= odd.typical, others)
            made[odd.row] = Card(odd, _picture(sample, odd), place, rare, votes, said.sampled)
    return [made[odd.row] for odd in worst]


def _picture(sample: Sample, odd: Departure) -> str:
    (ax,) = canvas(NARROW, 2.3)
    bands = odd.peers.bands.channel(odd.channel)
    draw_one(ax, sample, odd.row, odd.column, odd.channel, odd.typical, bands)
    return image([ax], CARD_BUDGET, legend=False)
