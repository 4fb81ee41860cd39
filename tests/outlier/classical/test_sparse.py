import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import naive
from fd_outlier import SparseDetector


def fitted(X, **options):
    return SparseDetector(contamination="auto", **options).fit(X)


@pytest.mark.parametrize("alpha", [0.01, 0.05])
def test_false_alarms_stay_near_alpha_in_and_out_of_sample(alpha):
    samples = [naive.sparse_curves(200, seed)[0] for seed in range(6)]
    detectors = [fitted(X, alpha=alpha) for X in samples]
    for curves in samples, samples[::-1]:
        rate = np.mean([d.predict(X) == -1 for d, X in zip(detectors, curves, strict=True)])
        assert alpha / 4 <= rate <= 2 * alpha


@pytest.mark.parametrize(("rising", "share"), [(10, 0.9), (20, 0.7)])
def test_curves_that_rise_where_the_rest_fall_are_flagged(rising, share):
    samples = [naive.sparse_curves(200, seed, rising)[0] for seed in range(8)]
    flagged = np.array([fitted(X).predict(X) == -1 for X in samples])
    assert flagged[:, :rising].mean() >= share
    assert flagged[:, rising:].mean() <= 0.02
    X, detector = samples[0], fitted(samples[0])
    assert_array_equal(flagged[0], detector.p_values(X) < 0.01)
    assert set(detector.explain(X[:rising]).kind) == {"shape"}


def test_an_explanation_quotes_only_readings():
    X = naive.sparse_curves(100, 0)[0]
    X[0] += 1e6
    why = fitted(X).explain(X)
    assert why[0].kind == "magnitude"
    assert why[0].excess == pytest.approx(1e6 * np.isfinite(X[0]).sum(), rel=1e-3)
    for columns in why.first, why.column, why.last:
        assert np.isfinite(X[np.arange(100), columns]).all()


def test_the_distance_is_that_of_the_readings_alone():
    X = naive.sparse_curves(100, 0)[0]
    detector = fitted(X)
    model = detector.channel_references_[0].model
    parts = model.mean, model.loadings.T, np.ones(model.loadings.shape[1]), model.noise
    assert_allclose(detector.distance_train_, [naive.conditional_scores(x, *parts)[2] for x in X])


def test_a_channel_may_be_unread_but_not_a_curve():
    X = np.stack([naive.sparse_curves(100, seed)[0] for seed in range(2)], axis=2)
    X[:2, :, 0] = np.nan
    X[1, :, 1] += 30
    detector = fitted(X)
    assert detector.predict(X[:2]).tolist() == [1, -1]
    assert detector.explain(X[:2]).channel.tolist() == [1, 1]
    X[5] = np.nan
    for call in detector.predict, fitted:
        with pytest.raises(ValueError, match="all NaN"):
            call(X)


def test_every_cd4_patient_gets_a_p_value(data_file):
    table = pd.read_csv(data_file("cd4_long.csv")).pivot_table("cd4", "id", "month")
    p_values = fitted(table, argvals=table.columns).p_values(table)
    assert len(p_values) == 366
    assert ((p_values > 0) & (p_values <= 1)).all()
    assert (p_values < 0.01).mean() < 0.03
