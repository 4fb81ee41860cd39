import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

import naive
from fd_core.preprocessing import MSC, SNV

X = np.random.default_rng(0).normal(size=(30, 17, 2)).cumsum(axis=1) + np.arange(17)[:, None]


def test_snv_is_the_z_score_of_each_spectrum_and_channel():
    assert_allclose(SNV().fit_transform(X), zscore(X, axis=1, ddof=1), atol=1e-12)


def test_msc_regresses_new_spectra_on_the_training_mean():
    grid = np.arange(17.0)[::-1] ** 2
    found = MSC(argvals=grid).fit(X[:20]).transform(X[20:])
    for row, channel in np.ndindex(10, 2):
        x, mean = X[20 + row, :, channel], X[:20, :, channel].mean(axis=0)
        gain, offset = np.polyfit(mean, x, 1, w=np.sqrt(naive.weights(grid)))
        assert_allclose(found[row, :, channel], (x - offset) / gain, atol=1e-9)


@pytest.mark.parametrize("correction", [SNV, MSC])
def test_offset_and_gain_vanish_and_a_flat_spectrum_stays_flat(correction):
    fitted = correction().fit(X)
    assert_allclose(fitted.transform(3 * X + 1e6), fitted.transform(X), atol=1e-8)
    assert not np.ptp(fitted.transform(np.full((1, 17, 2), 0.1)), axis=1).any()
