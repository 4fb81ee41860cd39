import numpy as np
import pytest
from scipy.integrate import simpson
from scipy.interpolate import BSpline

from fd_core import Grid
from fd_core.preprocessing import BSplineSmoother, Derivative
from fd_core.stats.splines import bsplines

EVEN = np.linspace(0, 1, 100)
UNEVEN = np.concatenate([[0], np.sort(np.random.default_rng(0).random(98)), [1]])


def noisy_sines(t, noise=0.3, n=20):
    return np.sin(2 * np.pi * t) + noise * np.random.default_rng(1).normal(size=(n, len(t)))


def rms(values):
    return np.sqrt(np.mean(values**2))


def naive_fit(t, nbasis, order=0):
    """A function from the penalty to the hat matrix and to the matrix that differentiates."""
    knots = bsplines(Grid.of(t, len(t)), nbasis, order + 3).t
    splines = BSpline(knots, np.eye(nbasis), order + 3)
    edges = np.unique(knots)
    fine = np.interp(np.arange(0, len(edges) - 0.9, 0.5), np.arange(len(edges)), edges)
    bends, basis = splines(fine, order + 2), splines(t)
    roughness = simpson(bends[:, :, None] * bends[:, None, :], x=fine, axis=0)

    def matrices(penalty):
        solved = np.linalg.solve(basis.T @ basis + len(t) * penalty * roughness, basis.T)
        return basis @ solved, splines(t, order) @ solved

    return matrices


@pytest.mark.parametrize(
    ("t", "nbasis"),
    [(EVEN, 15), (UNEVEN, 15), (np.linspace(0, 1, 250) ** 1.2, 84)],
    ids=["even", "uneven", "in tiles"],
)
@pytest.mark.parametrize(("order", "penalty"), [(0, 0), (0, 1e-5), (0, 0.1), (1, 1e-7), (2, 1e-10)])
def test_equals_the_normal_equations(t, nbasis, order, penalty):
    penalty *= (15 / nbasis) ** (2 * order + 4)  # or the normal equations lose their digits
    X, settings = noisy_sines(t), {"nbasis": nbasis, "penalty": penalty, "argvals": t}
    ours = (Derivative(order=order, **settings) if order else BSplineSmoother(**settings)).fit(X)
    hat, operator = naive_fit(t, nbasis, order)(penalty)
    np.testing.assert_allclose(ours.transform(X), X @ operator.T, rtol=1e-7, atol=1e-7)
    assert ours.degrees_of_freedom_ == pytest.approx(np.trace(hat))


@pytest.mark.parametrize("t", [EVEN, UNEVEN, np.linspace(0, 1, 24)], ids=["even", "uneven", "few"])
@pytest.mark.parametrize("noise", [0.02, 0.3])
def test_the_penalty_minimises_generalised_cross_validation(t, noise):
    X = noisy_sines(t, noise)
    ours = BSplineSmoother(argvals=t).fit(X)
    matrices = naive_fit(t, ours.nbasis_)

    def error(penalty):
        hat, _ = matrices(penalty)
        return ((X - X @ hat.T) ** 2).sum() / max(
            len(t) - (1 + 0.4 / len(X)) * np.trace(hat), 1e-9
        ) ** 2

    assert error(ours.penalty_) <= 1.002 * min(map(error, np.geomspace(1e-10, 1, 150)))


@pytest.mark.parametrize("n_points", [50, 100, 1000, 20_000])
@pytest.mark.parametrize("n", [1, 20])
def test_the_default_halves_the_error_of_a_noisy_sine(n_points, n):
    t = np.linspace(0, 1, n_points)
    X, truth = noisy_sines(t, n=n), np.sin(2 * np.pi * t)
    assert rms(BSplineSmoother().fit_transform(X) - truth) < rms(X - truth) / 2


def test_a_clean_curve_is_left_alone():
    X = noisy_sines(EVEN, noise=0)
    np.testing.assert_allclose(BSplineSmoother().fit_transform(X), X, atol=1e-4)


@pytest.mark.parametrize("t", [EVEN, UNEVEN, UNEVEN[::-1], np.geomspace(1e-3, 1, 200)])
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_are_in_the_grids_unit(t, order):
    truth = (2 * np.pi / 500) ** order * np.sin(2 * np.pi * t + order * np.pi / 2)
    found = Derivative(order=order, argvals=1e6 + 500 * t).fit_transform(noisy_sines(t, 1e-3))
    assert rms(found - truth) < 0.03 * rms(truth)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("decades", [6, 10])
def test_a_logarithmic_grid_does_not_drown_derivatives_in_rounding(order, decades):
    t = np.logspace(-decades, 0, 400)
    truth = (2 * np.pi) ** order * np.sin(2 * np.pi * t + order * np.pi / 2)
    found = Derivative(order=order, argvals=t).fit_transform(noisy_sines(t, 1e-6))
    assert rms(found - truth) < 0.05 * (2 * np.pi) ** order


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("extra_points", [1, 2, 3, 4, 5, 2000])
def test_polynomials_are_differentiated_exactly(order, extra_points):
    t = np.linspace(0, 2, order + extra_points)
    found = Derivative(order=order, argvals=t, penalty=1).fit_transform([t**order, 0 * t + 7])
    np.testing.assert_allclose(
        found[0], np.prod(np.arange(1, order + 1)), rtol=100.0 ** (order - 5)
    )
    assert not found[1].any()


@pytest.mark.parametrize("transformer", [BSplineSmoother, Derivative])
def test_an_offset_changes_neither_penalty_nor_shape(transformer):
    X = noisy_sines(EVEN)
    plain, raised = transformer().fit(X), transformer().fit(X + 1e9)
    assert raised.penalty_ == plain.penalty_
    level = 1e9 * (transformer is BSplineSmoother)
    np.testing.assert_allclose(raised.transform(X + 1e9) - level, plain.transform(X), atol=1e-5)


def test_each_channel_gets_its_own_penalty():
    channels = [1e6 * noisy_sines(EVEN, 0.01), noisy_sines(EVEN, 0.5)]
    X = np.stack(channels, axis=2)
    smoother = BSplineSmoother().fit(X)
    assert smoother.penalty_[0] < smoother.penalty_[1] / 30
    alone = np.stack([BSplineSmoother().fit_transform(channel) for channel in channels], axis=2)
    np.testing.assert_allclose(smoother.transform(X), alone, atol=1e-7)


@pytest.mark.parametrize(
    ("transformer", "message"),
    [
        (BSplineSmoother(nbasis=0), "nbasis"),
        (BSplineSmoother(penalty=-1), "penalty"),
        (Derivative(order=0), "order"),
        (Derivative(order=5), "at most 4"),
        (Derivative(order=2, nbasis=2), "nbasis.*at least 3"),
        (Derivative(order=3), "at least 4 points"),
    ],
    ids=str,
)
def test_bad_settings_are_named(transformer, message):
    with pytest.raises(ValueError, match=message):
        transformer.fit(np.eye(3))
