import numpy as np
import pytest

from fd_core import Grid
from fd_core.stats.splines import bspline_basis


@pytest.mark.parametrize("n_points", [1, 2, 3, 4, 5, 40])
@pytest.mark.parametrize("nbasis", [1, 2, 5, 12])
def test_basis_has_full_rank_and_sums_to_one_on_a_lopsided_grid(n_points, nbasis):
    basis = bspline_basis(Grid.of(1e9 + np.arange(n_points) ** 3, n_points), nbasis)
    assert basis.shape == (n_points, min(nbasis, n_points))
    assert np.linalg.matrix_rank(basis) == basis.shape[1]
    np.testing.assert_allclose(basis.sum(axis=1), 1)


def test_four_functions_are_the_bernstein_cubics():
    t = np.linspace(0, 1, 9)
    expected = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1)
    np.testing.assert_allclose(bspline_basis(Grid.of(t, 9), 4), expected, atol=1e-15)


@pytest.mark.parametrize("nbasis", [150, 280, 300])
def test_basis_stays_well_conditioned_up_to_one_function_a_point(nbasis):
    assert np.linalg.cond(bspline_basis(Grid.of(None, 300), nbasis)) < 20
