import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fd_core.kernels.convolution import Convolutions


def naive_counts(bank, x):
    counts = []
    for dilation, filters, thresholds in zip(bank.dilations, bank.raised, bank.levels, strict=True):
        padded = np.pad(x, 4 * dilation, "edge")
        for raised, levels in zip(filters, thresholds, strict=True):
            taps = np.zeros(8 * dilation + 1)
            taps[::dilation] = -1
            taps[raised * dilation] = 2
            above = np.correlate(padded, taps)[:, None] / 3 > levels
            counts.append(np.add.reduceat(above, bank.edges[:-1], dtype=int))
    return np.ravel(counts)


@pytest.mark.parametrize(("n_points", "n_windows"), [(1, 1), (2, 4), (9, 1), (61, 3)])
def test_counts_are_those_of_plain_convolutions(n_points, n_windows):
    X = np.random.default_rng(0).normal(size=(11, n_points)).round(1)
    bank = Convolutions.of(X, 3, 20, n_windows)
    assert_array_equal(bank.counts(X), [naive_counts(bank, x) for x in X])


def test_a_row_does_not_depend_on_its_batch():
    X = np.random.default_rng(0).normal(size=(150, 40))
    bank = Convolutions.of(X)
    assert_array_equal(bank.counts(X[77:80]), bank.counts(X)[77:80])
    assert bank.counts(X).mean() / 40 == pytest.approx(0.5, abs=0.02)
