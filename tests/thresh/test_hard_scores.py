import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from fd_core import BaseThresholder, available, create
from fd_thresh import CHAU, IQR, MOLL, QUANTILE, ZSCORE

RULES = [method.name for method in available("thresholder") if method.distribution == "fd-thresh"]
CLEAN = np.random.default_rng(0).uniform(1, 3, 95)
FIVE = np.concatenate([CLEAN, [20, 21, 22, 23, 24]])
MATRIX = np.column_stack([FIVE, 100 * FIVE + np.roll(FIVE, 50), np.sqrt(FIVE)])


def flagged(labels):
    return np.flatnonzero(labels).tolist()


@pytest.mark.parametrize("name", ["iqr", "mad", "gesd"])
@pytest.mark.parametrize(
    ("extra", "last"),
    [(1e9, 100), (1e100, 100), (-1e3, 99), (-1e9, 99), (-1e17, 99), (-1e30, 99), (-1e300, 99)],
    ids=str,
)
def test_one_extreme_score_hides_no_outlier(name, extra, last):
    assert flagged(create(name).eval(np.append(FIVE, extra))) == list(range(95, last + 1))


def test_a_placeholder_leaves_the_cut_in_the_scores_units():
    scores = np.append(FIVE, [-1e30, -1e20])
    rule = IQR().fit(scores)
    low, high = np.percentile(scores, [25, 75], method="midpoint")
    assert rule.threshold_ == pytest.approx(high + 1.5 * (high - low), rel=1e-5)
    assert rule.predict([-1e30, 2, 20]).tolist() == [0, 0, 1]
    assert (rule.dscores_.min(), rule.dscores_.max()) == (0, 1)


@pytest.mark.parametrize("name", ["iqr", "mad"])
@pytest.mark.parametrize("low", [0.3, -5])
def test_a_tied_bulk_is_not_flagged(name, low):
    assert flagged(create(name).eval([low] + [0.3] * 80 + [9, 10])) == [81, 82]


def test_quantile_keeps_its_share_beside_a_huge_score():
    assert QUANTILE().eval(np.append(FIVE[1:], 1e30)).sum() == 10


def test_moll_never_flags_the_minimum():
    assert MOLL().fit_quietly(np.append(np.ones(30_000), 0)).labels_[-1] == 0


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("scores", [FIVE, FIVE.round(), FIVE * 1e-7 + 1e6, FIVE - 21, [0.1] * 4])
def test_threshold_is_the_least_score_flagged(name, scores):
    rule = create(name).fit_quietly(scores)
    assert rule.predict([np.nextafter(rule.threshold_, -np.inf), rule.threshold_]).tolist() == [
        0,
        1,
    ]
    np.testing.assert_array_equal(np.asarray(scores) >= rule.threshold_, rule.labels_)


@pytest.mark.parametrize("value", [0, 1e-9, -4, 1e9])
def test_after_equal_scores_only_a_higher_one_is_flagged(value):
    step = abs(value) * 1e-6 or 1e-12
    rule = CHAU().fit([value] * 5)
    assert rule.thresh_ == 1 + 2**-52
    assert rule.predict([value - step, value, value + step, 1e300]).tolist() == [0, 0, 1, 1]


def test_a_majority_stands_with_a_warning_at_the_callers_line():
    normal = np.random.default_rng(0).normal(size=1000)
    with pytest.warns(UserWarning, match="MOLL flags 9.. of 1000.*TAIL") as caught:
        assert MOLL().eval(normal).mean() > 0.9
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_no_warning_when_quiet_or_when_nothing_is_found():
    assert MOLL().fit_quietly(CLEAN).labels_.mean() > 0.5
    assert not ZSCORE().eval(CLEAN).any()


def test_columns_are_blended_by_their_leading_singular_vector():
    scaled = (MATRIX - MATRIX.min(axis=0)) / np.ptp(MATRIX, axis=0)
    for rows in (slice(None), [0, 99]):  # taller than wide, and wider than tall
        part = (scaled[rows] - scaled[rows].min(axis=0)) / np.ptp(scaled[rows], axis=0)
        blend = part @ np.abs(np.linalg.svd(part)[2][0])
        found = IQR().fit(MATRIX[rows]).dscores_
        np.testing.assert_allclose(found, (blend - blend.min()) / np.ptp(blend), atol=1e-12)


def test_a_constant_column_counts_for_nothing():
    rule = IQR().fit(np.column_stack([FIVE, np.full(100, 7)]))
    assert flagged(rule.labels_) == [95, 96, 97, 98, 99]
    assert rule.predict([[2, 1e6], [22, 7]]).tolist() == [0, 1]


def test_columns_must_be_those_of_the_fit():
    frame = pd.DataFrame(MATRIX)
    rule = IQR().fit(frame)
    with pytest.raises(ValueError, match="in that order"):
        rule.predict(frame[[2, 1, 0]])
    with pytest.raises(ValueError, match="expecting 3"):
        rule.predict(FIVE)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, np.nan, 2], "NaN at row 1"),
        ([[1, 2], [3, -np.inf]], "infinity at row 1, column 1"),
        (np.ma.masked_equal([1, 2, -999], -999), "NaN at row 2"),
        (pd.Series([1, None, 3], dtype="Int64"), "NaN at row 1"),
        ([], "not be empty"),
        (np.ones((2, 2, 2)), "shape"),
        (["a", "b"], "could not convert"),
        (np.array([1j, 2]), "Complex"),
        ([-1e308, 1e308], "rescale"),
    ],
)
def test_bad_scores_are_named(scores, message):
    with pytest.raises(ValueError, match=message):
        IQR().fit(scores)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("zscore", "factor", -1),
        ("mad", "factor", "3"),
        ("chau", "method", "mean"),
        ("quantile", "contamination", 10),
        ("mtt", "alpha", 0.99),
        ("gesd", "max_outliers", 0.1),
        ("gesd", "alpha", 0),
        ("hist", "nbins", 0),
        ("hist", "method", "li"),
        ("dsn", "random_state", -1),
    ],
)
def test_bad_parameters_are_named(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        create(name, **{parameter: value}).fit(FIVE)


def test_predict_needs_a_fit():
    with pytest.raises(NotFittedError):
        IQR().predict([1])


@pytest.mark.parametrize("base", [BaseThresholder, IQR])
@pytest.mark.parametrize(
    ("cut", "n_flagged"), [(1, 1), (np.float32(0.5), 5), (None, 0), (np.inf, 0)]
)
def test_a_subclass_supplies_cut(base, cut, n_flagged):
    rule = type("Fixed", (base,), {"cut": lambda self, scores: cut})()
    assert rule.eval(FIVE).sum() == n_flagged


def test_a_subclass_can_build_on_the_cut_of_a_rule():
    class Wider(IQR):
        def cut(self, scores):
            return 2 * super().cut(scores)

    assert Wider().fit(FIVE).thresh_ == 2 * IQR().fit(FIVE).thresh_


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda self, scores: np.nan, "must return a number"),
        (lambda self, scores: scores > 0.5, "must return a number"),
        (lambda self, scores: scores.sort(), "read-only"),
    ],
)
def test_a_faulty_cut_is_refused(cut, message):
    with pytest.raises(ValueError, match=message):
        type("Faulty", (BaseThresholder,), {"cut": cut})().fit(FIVE)


def test_rules_import_no_code_for_curves():
    code = (
        "import sys; from fd_thresh import *; "
        "heavy = {'fd_core.data.curves', 'fd_core.base.detector', 'sklearn.covariance'}; "
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
