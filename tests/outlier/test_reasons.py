import numpy as np
import pytest

from fd_outlier.reasons import diagnose
from fd_outlier.reasons.stretches import Stretches

HOURS = np.arange(48)
USUAL = 2 + 8 * np.exp(-(((HOURS - 26) / 7) ** 2))
NOISE = 0.15


def during(first, last):
    return (first <= HOURS) & (last >= HOURS)


FAULTS = {
    "dropout": (lambda x, rng: np.where(during(20, 25), 0, x), (20, 25)),
    "stuck": (lambda x, rng: np.where(during(14, 22), x[:, [14]], x), (14, 22)),
    "spike": (lambda x, rng: x + 5 * during(7, 7), (7, 7)),
    "level": (lambda x, rng: x + 3 * during(2, 9), (2, 9)),
    "amplitude": (lambda x, rng: 1.8 * x, (0, 47)),
    "timing": (lambda x, rng: np.roll(x, 4, axis=1), (0, 47)),
    "rough": (lambda x, rng: x + rng.normal(size=x.shape), (0, 47)),
}


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_fault_gets_its_kind_and_stretch(kind, unit):
    rng = np.random.default_rng(0)
    plant, stretch = FAULTS[kind]
    X = plant(USUAL + rng.normal(0, NOISE, (30, 48)), rng) * unit
    X[:, 40] = np.nan
    found = diagnose(X, USUAL * unit, np.array(NOISE * unit))
    assert set(found.kind) == {kind}
    assert set(zip(found.first, found.last, strict=True)) == {stretch}
    assert during(*stretch)[found.column].all()
    assert 40 not in found.column
    assert np.allclose(found.excess, np.nansum((X - USUAL * unit)[:, during(*stretch)], axis=1))


def test_the_largest_sum_is_that_of_a_search():
    terms = np.random.default_rng(1).normal(size=(200, 9))
    found = Stretches.of_largest_sum(terms)
    for row, first, last in zip(terms, found.first, found.last, strict=True):
        spans = [(a, b) for b in range(9) for a in range(b + 1)]
        assert (first, last) == max(spans, key=lambda span: row[span[0] : span[1] + 1].sum())


@pytest.mark.parametrize("n_points", [1, 2, 3])
def test_short_curves_are_explained(n_points):
    X = np.ones((1, n_points))
    X[0, -1] = 9
    assert diagnose(X, np.ones(n_points), np.ones(n_points)).column[0] == n_points - 1
