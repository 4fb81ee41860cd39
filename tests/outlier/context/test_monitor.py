import numpy as np
import pytest

from fd_outlier import ContextDetector
from simulated_logs import office


def monitored(X, dates, first):
    return ContextDetector().monitor(X, dates=dates, since=dates[first])


def test_later_days_change_no_verdict():
    X, dates = office(110)
    X[92] = X[90]
    X[100:] *= 2
    short, long = monitored(X[:98], dates[:98], 85), monitored(X, dates, 80)
    assert np.flatnonzero(short.flagged).tolist() == [92]
    assert np.array_equal(short.score[85:], long.score[85:98])
    assert np.array_equal(short.expected[85:], long.expected[85:98])


def test_by_default_the_last_day_is_judged_and_history_is_needed():
    X, dates = office(16)
    assert np.flatnonzero(ContextDetector().monitor(X, dates=dates).judged).tolist() == [15]
    assert np.flatnonzero(monitored(X, dates, 0).judged).tolist() == [14, 15]


def test_a_lasting_change_raises_an_alarm_and_becomes_the_norm():
    X, dates = office(140)
    X[100:] *= 1.5
    result = monitored(X, dates, 100)
    assert result.flagged[100]
    assert not result.flagged[116:].any()
    assert [(e.first, e.ongoing) for e in result.episodes] == [(100, True)]


def test_a_change_too_small_for_any_day_raises_one_alarm():
    rng = np.random.default_rng(0)
    X = 10 + rng.normal(0, 0.7, (130, 1)) + rng.normal(0, 0.3, (130, 24))
    X[100:] += 2.2
    result = monitored(X, office(130)[1], 100)
    assert np.count_nonzero(result.flagged) == 1
    assert result.explanations[int(np.flatnonzero(result.flagged)[-1])].excess > 0


@pytest.mark.parametrize("value", [0, 7.5])
def test_a_dead_or_stuck_meter_never_becomes_the_norm(value):
    X, dates = office(600)
    X[40:] = value
    X[-1, 3:] = np.nan
    assert monitored(X, dates, 595).flagged[595:].all()


def test_a_day_so_far():
    X, dates = office(400, seed=3)
    verdicts = []
    for day in range(340, 400):
        so_far = X[: day + 1].copy()
        so_far[-1, day % 23 + 1 :] = np.nan
        verdicts.append(monitored(so_far, dates[: day + 1], day).flagged[-1])
    assert sum(verdicts) <= 1
    X[92], X[92, 12:] = X[90], np.nan
    result = monitored(X[:93], dates[:93], 92)
    assert result.flagged[92]
    assert result.explanations[92].last < 12
