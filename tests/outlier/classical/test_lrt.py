import numpy as np
import pytest

from fd_core.datasets import make_outliers
from fd_outlier import LRTOutlierDetector, lrt

GAUSSIAN = {
    "process": lambda n, rng: make_outliers(n, 20, contamination=0, random_state=rng)[0],
    "white": lambda n, rng: rng.normal(size=(n, 20)),
    "levels": lambda n, rng: rng.normal(size=(n, 1)) + 0.05 * rng.normal(size=(n, 20)),
}


@pytest.mark.parametrize("family", GAUSSIAN)
@pytest.mark.parametrize("n", [10, 15, 30, 100])
def test_few_clean_samples_get_any_flag(family, n):
    rng = np.random.default_rng(0)
    alarms = [len(lrt(GAUSSIAN[family](n, rng)).outliers) > 0 for _ in range(200)]
    assert np.mean(alarms) <= 2 * 0.05


@pytest.mark.parametrize("family", GAUSSIAN)
@pytest.mark.parametrize("n", [30, 100, 1000])
@pytest.mark.parametrize("shifted", [1, 5])
def test_shifted_curves_are_all_found(family, n, shifted):
    rng = np.random.default_rng(1)
    for deviations in 8, 8, 8, 100:
        X = GAUSSIAN[family](n, rng)
        X[:shifted] += deviations
        assert set(range(shifted)) <= set(lrt(X).outliers)


@pytest.mark.parametrize("family", GAUSSIAN)
def test_one_shifted_curve_among_ten_is_found(family):
    rng = np.random.default_rng(2)
    shift = 8 * (np.arange(10) == 0)[:, None]
    assert np.mean([0 in lrt(GAUSSIAN[family](10, rng) + shift).outliers for _ in range(40)]) >= 0.9


def test_a_larger_alpha_draws_the_fence_in():
    X, _ = make_outliers(contamination=0, random_state=0)
    fences = [
        LRTOutlierDetector(alpha=a).fit(X).channel_references_[0].threshold for a in (0.01, 0.5)
    ]
    assert fences[0] > fences[1]


def test_a_group_that_escapes_the_trimming_hides_itself(load_curves):
    X = load_curves("octane")
    assert not len(lrt(X).outliers)
    assert lrt(X, trim=0.4).outliers.tolist() == [24, 25, 35, 36, 37, 38]
