"""Known shifts and warps are recovered, and the kernels agree with naive versions."""

import tracemalloc

import numpy as np
import pytest

from fd_core.preprocessing import ElasticRegistration, ShiftRegistration
from fd_core.preprocessing.registration.resampling import interpolate
from fd_core.preprocessing.registration.shift import _correlations
from fd_core.preprocessing.registration.srvf import STEPS, align

EVEN = np.linspace(0, 1, 101)
grids = pytest.mark.parametrize("t", [EVEN, EVEN**1.4, EVEN[::-1]], ids=["even", "uneven", "down"])
both = pytest.mark.parametrize("method", [ShiftRegistration, ElasticRegistration])


def peaks(t):
    return np.exp(-(((t - 0.35) / 0.08) ** 2)) + 0.6 * np.exp(-(((t - 0.65) / 0.06) ** 2))


def wave(t):
    return np.sin(5 * np.pi * t) + t


def warp(t, bend):
    return t + bend * np.sin(np.pi * t)


def unwarp(t, bend):
    return np.interp(t, warp(EVEN, bend), EVEN)


@grids
def test_known_shifts_are_recovered_whatever_the_level_and_amplitude(t):
    rng, shifts = np.random.default_rng(0), np.linspace(-0.15, 0.15, 20)
    X = peaks(t - shifts[:, None]) * rng.uniform(1, 5, (20, 1)) + rng.normal(0, 9, (20, 1))
    model = ShiftRegistration(argvals=t).fit(X)
    np.testing.assert_allclose(model.shifts_, shifts, atol=1e-3)
    np.testing.assert_allclose(model.warps_, t + shifts[:, None], atol=1e-3)
    new = peaks(t - 0.123)[None]
    np.testing.assert_allclose(model.warps(new)[0], t + 0.123, atol=1e-3)
    np.testing.assert_allclose(model.transform(new)[0], peaks(t), atol=0.02)
    assert np.corrcoef(model.template_, peaks(t))[0, 1] > 0.999


def test_a_wave_is_not_shifted_by_a_whole_period():
    shifts = np.linspace(-0.04, 0.04, 20)
    X = np.sin(12 * np.pi * (EVEN - shifts[:, None]))
    X += np.random.default_rng(0).normal(0, 0.1, X.shape)
    np.testing.assert_allclose(ShiftRegistration(argvals=EVEN).fit(X).shifts_, shifts, atol=3e-3)


def test_periodic_shifts_wrap_round():
    day = peaks(np.arange(48) / 48)
    X = np.array([np.roll(day, lag) for lag in range(0, 48, 5)])
    aligned = ShiftRegistration(periodic=True).fit_transform(X)
    assert np.ptp(aligned, axis=0).max() < 0.01
    assert aligned.max() > 0.97


def test_no_shift_exceeds_the_limit():
    model = ShiftRegistration(max_shift=0.035, argvals=EVEN).fit([peaks(EVEN)] * 2)
    np.testing.assert_allclose(model.warps([peaks(EVEN - 0.06)])[0] - EVEN, 0.035)


def test_correlations_equal_pearsons_on_the_overlap():
    x, y = np.random.default_rng(0).normal(size=(2, 12))
    overlaps = [(x[max(0, d) : 12 + d], y[max(0, -d) : 12 - d]) for d in range(-5, 6)]
    expected = [np.corrcoef(*pair)[0, 1] for pair in overlaps]
    np.testing.assert_allclose(_correlations(x[None, None], y[None], 5, False)[0], expected)


@grids
@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.004), (0.05, 0.008)])
def test_known_warps_are_recovered(t, noise, tolerance):
    rng, bends = np.random.default_rng(0), np.linspace(-0.12, 0.12, 15)
    X = np.array([wave(unwarp(t, bend)) for bend in bends]) * rng.uniform(0.8, 1.2, (15, 1))
    model = ElasticRegistration(argvals=t).fit(X + rng.normal(0, noise, X.shape))
    assert np.abs(model.warps_ - warp(t, bends[:, None])).mean() < tolerance
    assert np.abs(model.template_ - wave(t)).mean() < 0.06
    new = wave(unwarp(t, 0.15))[None]
    assert np.abs(model.warps(new) - warp(t, 0.15)).mean() < tolerance
    assert np.abs(model.transform(new) - wave(t)).mean() < 10 * tolerance


def test_a_penalty_straightens_the_warps():
    X = [wave(unwarp(EVEN, bend)) for bend in (-0.1, 0, 0.1)]
    fits = [ElasticRegistration(penalty=p, argvals=EVEN).fit(X) for p in (0, 30, 1e6)]
    bends = [np.abs(fit.warps_ - EVEN).mean() for fit in fits]
    assert bends[0] > bends[1] > bends[2] == pytest.approx(0)


def naive_step(template, srvf, i, j, down, across, penalty):
    """‖template - q(γ)·√γ'‖² and the penalty along one step, summed over constant pieces."""
    pieces, root = np.arange(down * across), (across / down) ** 0.5
    gaps = template[:, i + pieces // across] - root * srvf[:, j + pieces // down]
    return (gaps**2).sum() / across + penalty * down * (1 - root) ** 2


@pytest.mark.parametrize(("channels", "n", "penalty"), [(1, 2, 0), (2, 11, 0.3), (1, 36, 0)])
def test_warps_equal_naive_dynamic_programming(channels, n, penalty):
    template, *srvfs = np.random.default_rng(0).normal(size=(3, channels, n))
    best = {(0, 0): (0.0, [(0, 0)])}
    for i, j in np.ndindex(n, n):
        for down, across in STEPS:
            if (i, j) in best and max(end := (i + down, j + across)) <= n:
                cost = best[i, j][0] + naive_step(template, srvfs[1], i, j, down, across, penalty)
                if cost < best.get(end, [np.inf])[0]:
                    best[end] = cost, [*best[i, j][1], end]
    warps, costs = align(np.array(srvfs), template, penalty)
    assert costs[1] == pytest.approx(best[n, n][0])
    np.testing.assert_allclose(warps[1], np.interp(range(n + 1), *np.transpose(best[n, n][1])))


def test_interpolation_equals_numpys():
    rng = np.random.default_rng(0)
    X, positions = rng.normal(size=(3, 2, 6)), rng.uniform(-2, 8, (3, 20))
    expected = [[np.interp(positions[i], range(6), x) for x in X[i]] for i in range(3)]
    np.testing.assert_allclose(interpolate(X, positions), expected)


@both
def test_flat_curves_and_straight_lines_stay_in_place(method):
    for X in (np.full((4, 30), 0.1), np.arange(1, 5)[:, None] * np.arange(30.0)):
        np.testing.assert_allclose(method().fit(X).warps_, [range(30)] * 4, atol=1e-6)


@both
def test_channels_share_a_warp_and_units_do_not_matter(method):
    times = EVEN - np.linspace(-0.05, 0.05, 8)[:, None]
    X = np.stack([peaks(times), wave(times), 0 * times], axis=2)
    model = method().fit(X)
    assert model.template_.shape == (101, 3)
    assert model.transform(X)[..., 0].std(axis=0).mean() < X[..., 0].std(axis=0).mean() / 5
    np.testing.assert_allclose(
        method().fit(X * [1e-9, 1e9, 1] + [0, 0, 7]).warps_, model.warps_, atol=0.01
    )


def test_long_curves_take_no_table_of_their_own_size():
    t = np.linspace(0, 1, 20_000)
    tracemalloc.start()
    model = ElasticRegistration(max_iter=1, argvals=t).fit(
        [wave(unwarp(t, b)) for b in (-0.1, 0.1)]
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert np.abs(model.warps_[1] - warp(t, 0.1)).mean() < 0.004
