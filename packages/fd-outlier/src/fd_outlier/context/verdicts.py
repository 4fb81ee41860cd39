"""From the outcome of each channel to flags, reasons and episodes."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.base.explanation import Explanations
from fd_core.data.curves import Curves
from fd_outlier.context.episodes import lasting_episode, runs, worth_reporting
from fd_outlier.context.model import N_TESTS, Judgement
from fd_outlier.context.modes import Outcome
from fd_outlier.context.result import ContextResult, Episode
from fd_outlier.reasons import diagnose
from fd_outlier.reasons.stretches import Stretches

# A dead meter or a wrong unit scores at least this, whatever the tests say.
_FAULTY_SCORE = 3.0


def combine(
    block: FloatArray,
    periods: IntArray,
    outcomes: Sequence[Outcome],
    alpha: float,
    min_effect: float,
) -> ContextResult:
    """The result for a block whose rows are in order of time; `periods` number them."""
    found = Judgement(*map(_by_channel, zip(*(o.judgement for o in outcomes), strict=True)))
    tests = np.log(N_TESTS * len(outcomes))
    cut = tests - np.log(alpha)
    faulty = _by_channel([outcome.faulty for outcome in outcomes])
    scores = np.where(faulty, found.surprise.clip(_FAULTY_SCORE * cut), found.surprise) / cut
    scores[np.isnan(block).all(axis=2)] = np.nan

    baseline, episodes = found.expected.copy(), []
    for channel, outcome in enumerate(outcomes):
        for change in outcome.changes:
            episode = lasting_episode(block[:, channel], change, channel)
            if worth_reporting(episode, min_effect):
                episodes.append(episode)
                baseline[change.rows, channel] = change.baseline
    news = {}
    for channel, outcome in enumerate(outcomes):
        for row, change in outcome.news.items():
            episode = lasting_episode(block[:, channel], change, channel)
            if worth_reporting(episode, min_effect) and not (scores[row] > 1).any():
                news[row] = episode
                scores[row, channel] = np.nextafter(1, 2)
                baseline[row, channel] = found.expected[row, channel] * (1 - _share(episode))

    score = np.fmax.reduce(scores, axis=1)
    judged, flagged = ~np.isnan(score), score > 1
    worst = np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1)
    why = _explain(block, found, score, worst, flagged)
    for row, episode in news.items():
        _blame(why, row, episode, block[row, episode.channel], baseline[row, episode.channel])
    episode_of = np.full(len(block), -1)
    for episode in episodes:
        episode_of[episode.first : episode.last + 1] = 0
    sensor = (why.kind == "stuck") | (why.kind == "dropout") | faulty.any(axis=1)
    odd = flagged & (sensor | (episode_of < 0))
    episodes += [
        run
        for run in runs(block, found.expected, why, odd, periods)
        if worth_reporting(run, min_effect)
    ]
    episodes.sort(key=lambda episode: episode.first)
    for index, episode in enumerate(episodes):
        episode_of[episode.first : None if episode.ongoing else episode.last + 1] = index
    return ContextResult(
        judged=judged,
        flagged=flagged,
        score=score,
        p_value=np.exp(np.minimum(tests - score * cut, 0)),
        expected=found.expected,
        lower=found.lower,
        upper=found.upper,
        baseline=baseline,
        explanations=why,
        ran_like=np.where(flagged & ~sensor, found.ran_like[np.arange(len(block)), worst], -1),
        episode=episode_of,
        episodes=episodes,
        day_types=outcomes[0].day_types,
    )


def _by_channel(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0][:, None] if len(parts) == 1 else np.stack(parts, axis=1)


def _share(episode: Episode) -> float:
    """The part of the present level that is due to the change."""
    return episode.change / (1 + episode.change) if episode.change > -1 else 0.0


def _explain(
    block: FloatArray, found: Judgement, score: FloatArray, channel: IntArray, flagged: BoolArray
) -> Explanations:
    n = len(block)
    kind, (column, first, last) = np.full(n, "", object), np.full((3, n), -1)
    where, observed, typical, excess = np.full((4, n), np.nan)
    if len(rows := np.flatnonzero(flagged)):
        at = rows, channel[rows]
        kind[rows], first[rows], last[rows], column[rows], excess[rows] = diagnose(
            block[at],
            found.expected[at],
            (found.upper[at] - found.expected[at]) / 2,
            roughness=found.roughness[at],
            repeat_rate=found.repeat_rate[at],
        )
        # Where highs and lows cancel, the sum over the whole period would hide both.
        residuals = np.nan_to_num(block[at] - found.expected[at])
        mixed = (last - first)[rows] == block.shape[2] - 1
        mixed &= 2 * np.abs(excess[rows]) < np.abs(residuals).sum(axis=1)
        like = found.ran_like[at] >= 0
        mixed &= like | (kind[rows] == "amplitude")
        kind[rows[like & (kind[rows] == "timing")]] = "shape"
        if mixed.any():
            stretch, told = Stretches.of_best_offset(residuals[mixed]), rows[mixed]
            inside = residuals[mixed] * stretch.mask(block.shape[2])
            first[told], last[told] = stretch.first, stretch.last
            column[told], excess[told] = np.abs(inside).argmax(axis=1), inside.sum(axis=1)
        point = (*at, column[rows])
        observed[rows], typical[rows] = block[point], found.expected[point]
    return Explanations(kind, score, channel, column, where, observed, typical, first, last, excess)


def _blame(
    why: Explanations, row: int, episode: Episode, observed: FloatArray, baseline: FloatArray
) -> None:
    """Explain a period that is flagged for the change that it brings to light."""
    points = slice(episode.first_point, episode.last_point + 1)
    residuals = np.nan_to_num((observed - baseline)[points])
    column = episode.first_point + np.abs(residuals).argmax()
    why.kind[row], why.first[row], why.last[row] = episode.kind, points.start, episode.last_point
    why.column[row], why.excess[row] = column, residuals.sum()
    why.observed[row], why.typical[row] = observed[column], baseline[column]


def as_given(result: ContextResult, curves: Curves, order: IntArray) -> ContextResult:
    """The result in the user's order of rows and columns. `order` had sorted the rows by date."""
    back, why, grid = np.argsort(order), result.explanations, curves.grid
    told = why.column >= 0
    why = replace(why, where=np.where(told, grid.points[why.column], np.nan))
    episodes = [
        replace(e, first=int(order[e.first]), last=int(order[e.last])) for e in result.episodes
    ]
    if grid.descending:
        end = curves.n_points - 1
        column, first, last = np.where(told, end - np.array([why.column, why.last, why.first]), -1)
        why = replace(why, column=column, first=first, last=last)
        episodes = [
            replace(e, first_point=end - e.last_point, last_point=end - e.first_point)
            for e in episodes
        ]
    changed: dict[str, Any] = {"explanations": why[back], "episodes": episodes}
    for field in fields(result):
        if field.name not in (*changed, "day_types"):
            values = getattr(result, field.name)[back]
            changed[field.name] = curves.as_given(values) if values.ndim == 3 else values
    return replace(result, **changed)
