"""The report of a log whose periods were judged in context."""

from typing import Any

import numpy as np

from fdkit.findings import Detection, Episode
from fdkit.plot.axes import title
from fdkit.plot.periods import (
    MIN_TIMELINE,
    draw_episode,
    draw_period,
    draw_timeline,
    is_one_log,
    largest_first,
    representative_rows,
    worst_channel,
)
from fdkit.plot.sample import Sample
from fdkit.plot.style import short
from fdkit.report.images import CARD_BUDGET, NARROW, OVERVIEW_BUDGET, WIDE, canvas, image, stacked
from fdkit.report.page import MAX_CARDS

MAX_EPISODES, MAX_TIMELINES = 6, 4


def log_parts(findings: Detection, sample: Sample, close: list[int]) -> dict[str, Any]:
    """What log.html needs beyond the parts of any detection."""
    worst = findings.worst_first.tolist()
    # A long episode must not take every card from the periods outside it.
    carded = set(list(dict.fromkeys(representative_rows(findings) + worst))[:MAX_CARDS])
    judged = np.flatnonzero(findings.judged).tolist()
    latest = judged[-1:] if findings.partial is not None or len(judged) == 1 else []
    latest = [row for row in latest if row not in carded]
    wide = {*latest, *(carded if len(carded) == 1 else ())}
    episodes = largest_first(findings.episodes)
    return {
        "context": findings.expectation,
        "overview": timelines(findings, sample),
        "max_timelines": MAX_TIMELINES,
        "episodes": episodes,
        "episode_pictures": [_episode(findings, sample, e) for e in episodes[:MAX_EPISODES]],
        "wide": wide,
        "carded": [row for row in worst if row in carded],
        "rest": [row for row in worst if row not in carded],
        "latest": latest,
        "pictures": {
            row: period_picture(findings, sample, row, row in wide)
            for row in {*carded, *close, *latest}
        },
    }


def timelines(findings: Detection, sample: Sample, budget: int = OVERVIEW_BUDGET) -> str:
    """The log over time, for the channels with the most flags; "" if it is too short."""
    if findings.judged.sum() < MIN_TIMELINE or not is_one_log(findings):
        return ""
    counts = np.bincount(findings.channel[findings.flagged].clip(0), minlength=len(sample.channels))
    channels = np.sort(np.argsort(-counts, kind="stable")[:MAX_TIMELINES])
    found = stacked(WIDE, [3.6 if len(channels) == 1 else 2.6] * len(channels))
    for ax, channel in zip(found, channels, strict=True):
        draw_timeline(ax, findings, channel)
        title(ax, short(sample.channels[channel]) * (len(sample.channels) > 1))
    return image(found, budget)


def period_picture(findings: Detection, sample: Sample, row: int, wide: bool = False) -> str:
    (ax,) = canvas(WIDE, 3.2) if wide else canvas(NARROW, 2.3)
    draw_period(ax, findings, sample, row, worst_channel(findings, row))
    return image([ax], CARD_BUDGET, legend=wide)


def _episode(findings: Detection, sample: Sample, episode: Episode) -> str:
    over_time = findings.judged.sum() >= MIN_TIMELINE
    found = canvas(WIDE, 2.6, 1 + over_time, fixed=True)
    noun = findings.table.period
    if over_time:
        draw_timeline(found[0], findings, episode.channel, episode)
        title(found[0], f"Mean of the hours that changed, {noun} by {noun}")
    draw_episode(found[-1], findings, sample, episode)
    title(found[-1], f"The mean {noun} of the episode")
    return image(found, CARD_BUDGET, legend=False)
