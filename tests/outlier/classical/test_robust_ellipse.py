from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import chi2

from fd_core.datasets import make_outliers
from fd_outlier import msplot
from fd_outlier.classical import robust_ellipse as mcd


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


def test_a_far_group_does_not_widen_the_ellipse():
    rng = np.random.default_rng(0)
    mixing = np.array([[3, 0], [1, 0.1]])
    points = mixing @ rng.normal(size=(2, 20_000))
    points[:, :4000] += 50
    ellipse = mcd.RobustEllipse.of(points, 0.993, rng)
    # The half's consistency factor in the plane is 1 / (1 − ln 2).
    expected = mixing @ mixing.T * chi2.ppf(0.993, 2) / (1 - np.log(2))
    assert np.linalg.inv(ellipse.precision) == pytest.approx(expected, rel=0.08)
    assert (ellipse.distance(points[:, :4000]) > 1).all()


@pytest.mark.parametrize(("n", "least_f1"), [(10, 0.6), (20, 0.72), (100, 0.83)])
def test_msplot_on_the_nine_models(n, least_f1):
    f1, alarms = [], []
    for model, seed in product(range(1, 10), range(12)):
        X, odd = make_outliers(n, model=model, contamination=max(0.05, 1 / n), random_state=seed)
        flagged = np.isin(np.arange(n), msplot(X).outliers)
        f1.append(2 * flagged[odd == 1].sum() / (flagged.sum() + odd.sum()))
        alarms.append(flagged[odd == 0].mean())
    assert np.mean(f1) >= least_f1
    assert np.mean(alarms) <= 0.025
