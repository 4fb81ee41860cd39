import numpy as np
import pytest

from fd_outlier import ContextDetector
from simulated_logs import office


def episodes(X, dates, **parameters):
    return ContextDetector(**parameters).fit(X, dates=dates).result_.episodes


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("stop", [284, 365])
def test_a_step_is_one_episode_with_its_size(seed, stop):
    X, dates = office(365, seed=seed, season=0.1)
    extra = 0.3 * X[242:stop].sum()
    X[242:stop] *= 1.3
    result = ContextDetector().fit(X, dates=dates).result_
    (found,) = result.episodes
    assert (found.first, found.last) == pytest.approx((242, stop - 1), abs=1)
    assert (found.first_point, found.last_point, found.ongoing) == (0, 23, stop == 365)
    assert found.change == pytest.approx(0.3, abs=0.05)
    assert found.excess == pytest.approx(extra, rel=0.15)
    assert np.count_nonzero(result.flagged) <= 3


def test_raised_nights():
    X, dates = office(365)
    X[100:114, :5] += 1.5
    (found,) = episodes(X, dates)
    assert (found.first, found.last, found.first_point, found.last_point) == (100, 113, 0, 4)
    assert found.excess == pytest.approx(14 * 5 * 1.5, rel=0.2)
    assert not episodes(X, dates, min_effect=0.3)


def test_a_break_does_not_end_a_longer_change():
    X, dates = office(365)
    X[200:] *= 1.3
    X[280:290] *= 0.4
    assert [(e.first, e.last) for e in episodes(X, dates)] == [(200, 364), (280, 289)]


def test_neighbouring_odd_days_are_one_episode():
    X, dates = office()
    X[92:95, 8:14] = X[92:95, [8]]
    (found,) = episodes(X, dates)
    assert (found.first, found.last, found.kind) == (92, 94, "stuck")


@pytest.mark.parametrize("seed", range(4))
def test_seasons_are_no_episodes(seed):
    assert not episodes(*office(730, seed=seed, season=0.6))
