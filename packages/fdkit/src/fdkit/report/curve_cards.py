"""A card for each of the worst curves: what, where, how far, and which other methods agree."""

from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from fd_outlier import PCADetector
from fdkit.findings import Detection, told_apart
from fdkit.plot.curves import Departure, draw_one, expected_curve, farthest_from_median, sparse_fit
from fdkit.plot.kinds import plain_kind
from fdkit.plot.peers import Peers
from fdkit.plot.sample import Sample
from fdkit.plot.spectra import STATISTICS, draw_contributions
from fdkit.report.agreement import opinions
from fdkit.report.images import CARD_BUDGET, NARROW, canvas, image, stacked
from fdkit.report.page import noun_of
from fdkit.report.phrases import standing


@dataclass(frozen=True)
class OddCurve:
    """What is odd about a curve, and the point at which it shows most."""

    row: int
    peers: Peers
    what: str
    at: Departure
    observed: float

    @property
    def values(self) -> tuple[str, str]:
        return told_apart(self.observed, self.at.typical)

    @property
    def gap(self) -> str:
        """The difference of the two values as they are printed."""
        gap = float(Decimal(self.values[0]) - Decimal(self.values[1]))
        return f"{abs(gap):.12g} {'above' if gap > 0 else 'below'}" if gap else ""


def odd_curve(findings: Detection, sample: Sample, peers: dict[str, Peers], row: int) -> OddCurve:
    """The method's own explanation or, without one, the reading farthest from the median."""
    groups = findings.table.groups
    own = peers["" if groups is None else groups[row]]
    if findings.column[row] < 0:
        at = farthest_from_median(sample.values[row], own.bands)
    else:
        parts = findings.column, findings.channel, findings.typical, findings.first, findings.last
        at = Departure(*(part[row].item() for part in parts))
    observed = sample.values[row, at.column, at.channel]
    return OddCurve(row, own, plain_kind(findings.kind[row], observed >= at.typical), at, observed)


@dataclass(frozen=True)
class Card:
    odd: OddCurve
    picture: str
    standing: str
    votes: dict[str, bool] = field(default_factory=dict)
    sampled: bool = False


def curve_cards(findings: Detection, sample: Sample, worst: list[OddCurve]) -> list[Card]:
    others = f"{'ordinary' if findings.reference is None else 'reference'} {noun_of(findings)}s"
    made = {}
    for peers in {odd.peers.name: odd.peers for odd in worst}.values():
        own = [odd for odd in worst if odd.peers is peers]
        curves = findings.analysed[[odd.row for odd in own]]
        said = opinions(curves, peers.analysed, peers.training, sample.grid, findings.method)
        for odd, votes in zip(own, said.votes, strict=True):
            usual = peers.pool[peers.usual, odd.at.column, odd.at.channel]
            above = odd.observed >= odd.at.typical
            place = standing(odd.observed, usual[~np.isnan(usual)], above, others)
            picture = curve_picture(findings, sample, odd)
            made[odd.row] = Card(odd, picture, place, votes, said.sampled)
    return [made[odd.row] for odd in worst]


def curve_picture(findings: Detection, sample: Sample, odd: OddCurve) -> str:
    """The curve over its peers' band; of a spectrum that PCA flags, with its contributions."""
    row, peers, channel = odd.row, odd.peers, odd.at.channel
    statistic = isinstance(peers.estimator, PCADetector) and STATISTICS.get(findings.kind[row])
    found = stacked(NARROW, [2.2, 1.1]) if statistic else canvas(NARROW, 2.3)
    expected = expected_curve(peers.estimator, sample.values[row : row + 1])
    fit = sparse_fit(sample, peers.pool[peers.usual], row, channel) if sample.sparse else None
    # The method explains only what it flags, so a close call gets no ring.
    flagged = bool(findings.flagged[row])
    at = odd.at if flagged else odd.at._replace(typical=np.nan)
    draw_one(found[0], sample, row, at, peers.bands, flagged, expected, fit)
    if statistic:
        parts = peers.estimator.contributions(findings.analysed[row : row + 1])[statistic]
        draw_contributions(found[1], sample, np.atleast_3d(parts)[0, :, channel], statistic)
    return image(found, CARD_BUDGET, legend=False)
