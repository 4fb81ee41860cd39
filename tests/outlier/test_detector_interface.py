"""What the base class gives every classical detector."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fd_outlier
from fd_core import BaseDetector, create
from fd_core.datasets import make_outliers

BATCH = {
    "boxplot": fd_outlier.functional_boxplot,
    "depthgram": fd_outlier.depthgram,
    "lrt": fd_outlier.lrt,
    "magnitude-shape": fd_outlier.magnitude_shape,
    "msplot": fd_outlier.msplot,
    "muod": fd_outlier.muod,
    "outliergram": fd_outlier.outliergram,
    "tvdmss": fd_outlier.tvdmss,
}
CLASSICAL = [*BATCH, "depth"]
X, PLANTED = make_outliers(random_state=0)


class Fixed:
    """A thresholder of another library: flags its `count` highest scores, and has no threshold."""

    def __init__(self, count):
        self.count = count

    def eval(self, scores):
        return (scores.argsort().argsort() >= len(scores) - self.count).astype(int)


@pytest.mark.parametrize("name", BATCH)
def test_a_batch_function_is_its_estimator_at_the_own_fence(name):
    labels = create(name, contamination="auto").fit_predict(X)
    assert_array_equal(BATCH[name](X).outliers, np.flatnonzero(labels == -1))
    assert (labels[PLANTED == 1] == -1).all()


def test_the_detectors_score_differently():
    orders = {tuple(create(name).fit(X).score_samples(X).argsort()) for name in CLASSICAL}
    assert len(orders) == len(CLASSICAL) - 1  # on one channel the depthgram is the outliergram


@pytest.mark.parametrize("name", CLASSICAL)
def test_each_form_of_contamination(name):
    assert (create(name, contamination=0.2).fit_predict(X) == -1).sum() == 20
    for count in 0, 7:
        assert (create(name, contamination=Fixed(count)).fit_predict(X) == -1).sum() == count
    with pytest.warns(UserWarning, match="Fixed flags 60 of 100.*own fence"):
        labels = create(name, contamination=Fixed(60)).fit_predict(X)
    assert_array_equal(labels, create(name, contamination="auto").fit_predict(X))


def test_a_rule_by_name_labels_the_negated_scores():
    detector = create("muod", contamination="moll")
    labels = detector.fit_predict(X)
    assert_array_equal(labels == -1, create("moll").eval(-detector.score_samples(X)) == 1)


@pytest.mark.parametrize("bad", [0, 0.6, -0.1, np.nan, True, None, [0.1]])
def test_a_bad_contamination_is_named(bad):
    with pytest.raises(ValueError, match="contamination must be a share"):
        create("muod", contamination=bad).fit(X)


@pytest.mark.parametrize("name", CLASSICAL)
def test_explain_points_at_a_spike_on_a_descending_grid(name):
    grid = np.linspace(900, 410, 50)
    curve = np.median(X, axis=0)
    typical, curve[7] = curve[7], 40
    found = create(name, argvals=grid).fit(X).explain([curve])[0]
    assert (found.column, found.where, found.observed) == (7, grid[7], 40)
    assert found.typical == pytest.approx(typical)
    assert (found.first, found.last) == (7, 7)
    assert found.excess == pytest.approx(40 - typical)


@pytest.mark.parametrize("argvals", [None, np.linspace(900, 410, 50)])
def test_explain_bounds_the_odd_stretch_and_sums_its_excess(argvals):
    curve = np.median(X, axis=0) - 12 * ((np.arange(50) >= 10) & (np.arange(50) <= 19))
    found = create("boxplot", argvals=argvals).fit(X).explain([curve])[0]
    assert found.first == 10 <= found.column <= found.last == 19
    assert found.excess == pytest.approx(-120)


@pytest.mark.parametrize("name", CLASSICAL)
def test_the_worst_channel_is_scored_and_named(name):
    clean = [make_outliers(contamination=0, random_state=seed)[0] for seed in range(3)]
    curves = np.stack(clean, axis=2)
    curves[3, :, 1] += 30
    detector = create(name, contamination="auto").fit(curves)
    assert detector.predict(curves[3:4]) == -1
    assert detector.explain(curves)[3].channel == 1
    if name != "depthgram":
        alone = [create(name).fit(curves[..., k]).training_.largest for k in range(3)]
        assert_allclose(-detector.score_samples(curves), np.max(alone, axis=0))
    with pytest.raises(ValueError, match=r"2 channels, but .* fitted on 3"):
        detector.predict(curves[..., :2])


@pytest.mark.parametrize("name", ["boxplot", "outliergram", "tvdmss", "lrt", "msplot"])
def test_output_at_night_is_outlying_by_its_size(name):
    solar = X[PLANTED == 0] * (np.arange(50) >= 25)
    new = np.tile(np.median(solar, axis=0), (3, 1))
    new[:, 5] = 1e-17, 0.2, 50
    detector = create(name, contamination="auto").fit(solar)
    assert detector.predict(new).tolist() == [1, -1, -1]
    assert np.all(np.diff(detector.score_samples(new)) < 0)


@pytest.mark.parametrize("name", CLASSICAL)
def test_one_odd_curve_among_copies_is_flagged(name):
    curves = np.tile(X[0], (60, 1))
    curves[17] = X[1] + 5
    labels = create(name, contamination="auto").fit_predict(curves)
    assert np.flatnonzero(labels < 0).tolist() == [17]


def test_a_nan_score_is_an_error_and_never_normal():
    class Broken(BaseDetector):
        def freeze(self, X, grid):
            return None

        def outlyingness(self, reference, X):
            return {"odd": np.full(len(X), np.nan)}

    with pytest.raises(ValueError, match="Broken computed a score that is NaN"):
        Broken().fit(X)


@pytest.mark.parametrize(("factor", "message"), [(1e150, "too large"), (1e-170, "too small")])
def test_values_that_cannot_be_squared_are_refused(factor, message):
    with pytest.raises(ValueError, match=message):
        create("muod").fit(X * factor)


def test_masked_values_are_missing():
    with pytest.raises(ValueError, match="NaN at row 0, column 0"):
        create("muod").fit(np.ma.masked_equal(X, X[0, 0]))


@pytest.mark.parametrize("name", CLASSICAL)
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_the_bulk_of_sparse_counts_is_not_flagged(name, rate):
    counts = np.random.default_rng(0).poisson(rate, (300, 48))
    assert (create(name, contamination="auto").fit_predict(counts) < 0).mean() < 0.2


@pytest.mark.parametrize("name", ["auto", "muod"])
def test_an_arrow_table_is_its_values_and_is_not_kept(name):
    table = pa.table({f"t{point}": column for point, column in enumerate(X.T)})
    detector = create(name).fit(table)
    assert_array_equal(detector.predict(table), create(name).fit_predict(X))
    assert b"pyarrow" not in pickle.dumps(detector)
    with pytest.raises(ValueError, match="same order"):
        detector.predict(table.select(table.column_names[::-1]))
