from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2

from fd_outlier import _robust_ellipse as mcd


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_half_with_the_least_determinant(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(3, size=(2, 12))
    least = min(
        np.linalg.det(np.cov(points[:, half], ddof=0)) for half in combinations(range(12), 7)
    )
    _, _, xx, xy, yy = mcd.least_determinant(points, rng)
    assert xx * yy - xy**2 == pytest.approx(least)


def test_the_cutoff_falls_to_the_chi_square_quantile():
    cutoffs = [mcd.squared_cutoff(n, 0.993) for n in (20, 100, 1000, 10**7)]
    assert cutoffs == sorted(cutoffs, reverse=True)
    assert cutoffs[-1] == pytest.approx(chi2.ppf(0.993, 2), rel=1e-3)


def test_normal_points_cross_at_the_stated_rate_despite_a_far_group():
    rng = np.random.default_rng(0)
    mixing = np.array([[3, 0], [1, 0.1]])
    points = mixing @ rng.normal(size=(2, 20_000))
    points[:, :4000] += 50
    outside = mcd.RobustEllipse.of(points, 0.993, rng).distance(points) > 1
    assert outside[:4000].all()
    assert 0.004 < outside[4000:].mean() < 0.01
