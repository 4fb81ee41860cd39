import numpy as np
import pytest

from fd_core.datasets import make_outliers
from fd_outlier import AutoDetector
from fd_outlier.auto.mahalanobis import Mahalanobis


def clean(n=100, p=50, seed=0):
    return make_outliers(n, p, contamination=0, random_state=seed)[0]


def linked(n=200, seed=0):
    """Three channels in different units that follow one process."""
    own = clean(3 * n, seed=seed + 100).reshape(n, 3, 50).transpose(0, 2, 1)
    return (clean(n, seed=seed)[..., None] + 0.2 * own) * [1, 1e3, 1e-3]


@pytest.mark.parametrize("X", [clean(1500), linked()], ids=["one channel", "three"])
def test_a_score_has_the_same_bits_in_any_batch(X):
    detector = AutoDetector().fit(X)
    scores = detector.score_samples(X)
    np.testing.assert_array_equal(scores, detector.training_.score)
    np.testing.assert_array_equal(scores[:40], [detector.score_samples([x])[0] for x in X[:40]])


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1e60, 0)])
def test_unit_and_origin_do_not_matter(rounded, scale, offset):
    X = make_outliers(model=2, random_state=1)[0]
    X = X.round() if rounded else X
    plain, moved = (AutoDetector().fit(Y).training_.score for Y in (X, X * scale + offset))
    np.testing.assert_allclose(moved, plain, atol=0.01)


def test_the_order_of_a_small_sample_does_not_matter():
    X = make_outliers(model=6, random_state=1)[0]
    np.testing.assert_array_equal(
        AutoDetector().fit_predict(X), AutoDetector().fit_predict(X[::-1])[::-1]
    )


@pytest.mark.parametrize("shape", [(8, 1), (8, 3), (30, 12), (40, 3000)])
def test_any_shape_finds_a_gross_outlier(shape):
    X = np.random.default_rng(0).normal(size=shape)
    X[3] += 1e6
    scores = AutoDetector().fit(X).training_.score
    assert scores[3] < -2 < np.delete(scores, 3).min()


@pytest.mark.parametrize("height", [-4, 1000])
@pytest.mark.parametrize("p", [24, 300])
def test_a_spike_is_put_at_its_point(height, p):
    columns = np.array([0, 1, 2, p // 2, p - 2, p - 1])
    X, argvals = clean(6, p, seed=1), np.linspace(5, 0, p)
    X[range(6), columns] += height
    why = AutoDetector(argvals=argvals).fit(clean(p=p)).explain(X)
    assert set(why.kind) == {"spike"}
    np.testing.assert_array_equal(why.column, columns)
    np.testing.assert_array_equal(why.where, argvals[columns])
    np.testing.assert_allclose(why.observed - why.typical, height, atol=3)


def test_a_step_and_a_straight_stretch_are_named_and_placed():
    X = clean(2, seed=1)
    X[0, 30:] += 5
    X[1, 10:25] = np.linspace(X[1, 10], X[1, 24], 15)
    step, line = AutoDetector().fit(clean()).explain(X)
    assert (step.kind, step.first, step.last) == ("level", 30, 49)
    assert step.excess == pytest.approx(100, rel=0.3)
    assert line.kind == "smooth"
    assert 8 <= line.first <= line.column <= line.last <= 25


def test_farther_is_worse():
    scores = AutoDetector().fit(clean()).score_samples(clean(1) + np.array([[1e2], [1e3], [1e20]]))
    assert -1 > scores[0] > scores[1] > scores[2]


def test_any_output_at_night_is_flagged():
    sun = np.sin(np.linspace(-np.pi, np.pi, 50)).clip(0).round(6)
    X = sun * (10 + clean(101))
    detector, night = AutoDetector().fit(X[1:]), X[0] + 0.01 * (np.arange(50) == 7)
    assert detector.predict([X[0], night]).tolist() == [1, -1]
    assert detector.explain([night])[0].column == 7


def test_rare_counts_do_not_make_a_night():
    X = np.random.default_rng(0).poisson(0.05, (560, 50))
    assert (AutoDetector().fit(X[:60]).predict(X[60:]) == -1).mean() < 0.05


@pytest.mark.parametrize("copied", [0.0, clean(1, seed=5)], ids=["zeros", "a curve"])
@pytest.mark.parametrize("copies", [30, 60, 97])
def test_copies_are_normal_and_hide_nothing(copies, copied):
    X = clean()
    X[-copies:] = copied
    odd = min(12, 100 - copies)
    X[:odd] += 10
    labels = AutoDetector().fit_predict(X)
    assert (labels[:odd] == -1).all()
    assert (labels[-copies:] == 1).all()
    assert (labels[odd:] == -1).sum() <= 1


@pytest.mark.parametrize("novelty", [False, True])
def test_identical_curves(novelty):
    X = np.tile(clean(1), (100, 1))
    detector = AutoDetector(novelty=novelty).fit(X)
    assert detector.predict([X[0], X[0] + 0.01]).tolist() == [1, -1]


def test_channels_that_do_not_belong_together():
    X = linked()
    X[:4, :, 1] = linked(4, seed=7)[:, :, 1]
    X[4, 20, 2] += 4e-3
    assert (AutoDetector().fit_predict(X[:, :, 1])[:4] == 1).all()
    why = AutoDetector().fit(X).explain(X)
    assert (why.outlyingness[:5] > 1).all()
    assert (why.outlyingness[5:] > 1).sum() <= 2
    assert why.kind[:5].tolist() == ["joint"] * 4 + ["spike"]
    assert why.channel[:5].tolist() == [1, 1, 1, 1, 2]


def test_a_constant_channel_is_watched_too():
    X = linked()
    X[:, :, 0] = 7
    new = X[:2].copy()
    new[1, 5, 0] = 8
    detector = AutoDetector().fit(X)
    assert detector.predict(new).tolist() == [1, -1]
    assert detector.explain(new)[1].channel == 0


@pytest.mark.parametrize("novelty", [False, True])
@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.3])
@pytest.mark.parametrize("make", [clean, linked])
def test_p_values_agree_with_labels_and_are_not_too_small(make, alpha, novelty):
    detector, X = AutoDetector(alpha=alpha, novelty=novelty).fit(make(400)), make(2000, seed=1)
    p = detector.p_values(X)
    np.testing.assert_array_equal(p <= alpha, detector.predict(X) == -1)
    assert 0 < (p <= alpha).mean() <= alpha + 3 * (alpha / 400) ** 0.5


def test_a_short_reference_says_how_many_curves_it_takes():
    with pytest.raises(ValueError, match=r"at least 99 reference curves; got 98"):
        AutoDetector(novelty=True).fit(clean(98))
    assert AutoDetector(novelty=True).fit(clean(99)).p_values(clean(1) + 100) == [0.01]


@pytest.mark.parametrize(("name", "value"), [("alpha", 0), ("alpha", 0.6), ("novelty", "yes")])
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        AutoDetector(**{name: value}).fit(clean())


def test_a_training_row_is_left_out_of_its_own_mahalanobis_distance():
    table = np.random.default_rng(0).normal(size=(20, 4))
    others, gap = table[1:], table[0] - table[1:].mean(axis=0)
    expected = np.sqrt(gap @ np.linalg.solve(np.cov(others.T, bias=True), gap))
    distance = Mahalanobis(table, ridge=-1 / 20)  # which cancels the ridge
    assert distance(distance.rows[:1], np.array([0]))[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_small_degenerate_samples_get_finite_scores_and_a_place(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(8, 30), rng.choice([1, 2, 3, 4, 9, 40]), rng.integers(1, 4)
    X = rng.poisson(rng.choice([0.02, 0.5, 50]), shape) * 10.0 ** rng.integers(-60, 60)
    X[rng.random(len(X)) < rng.choice([0, 0.5])] = X[0]
    X[-1, 0] = rng.choice([X[-1, 0, 0], 1e65])
    detector = AutoDetector(alpha=0.2, novelty=bool(seed % 2)).fit(X)
    why = detector.explain(np.concatenate([X, X[:1] - 1e65]))
    assert np.isfinite([why.outlyingness, why.typical]).all()
    np.testing.assert_array_equal(why.outlyingness[:-1], -detector.training_.score)


def switched(n, p, seed):
    """Long noisy days. A machine runs from one exact second to another, but not at weekends."""
    rng, t = np.random.default_rng(seed), np.linspace(0, 1, p)
    running = (np.arange(n)[:, None] % 7 < 5) & (t > 1 / 3) & (t < 3 / 4)
    X = rng.normal(5, 0.3, (n, 1)) * running + rng.normal(0, 0.05, (n, p)) * (1 + 3 * running)
    return np.where(t < 0.13, 0, X + 1)


@pytest.mark.parametrize("p", [500, 1440, 9000])
def test_small_faults_show_on_long_curves_that_share_sharp_steps(p):
    X, at = switched(140, p, seed=p), p // 5
    X[0, at] += 0.8
    X[1, at : at + 60] += np.random.default_rng(0).normal(0, 0.2, 60)
    X[2, at : at + 30] = np.linspace(X[2, at], X[2, at + 29], 30)
    X[5, at : at + 12] = X[5, at]
    why = AutoDetector().fit(X).explain(X)
    odd = [0, 1, 2, 5]
    assert why.kind[odd].tolist() == ["spike", "rough", "smooth", "stuck"]
    assert (why.outlyingness[odd] > 1).all()
    assert (np.abs(why.column[odd] - at - 29) < 30).all()
    assert (np.delete(why.outlyingness, odd) > 1).sum() <= 2


def test_a_missing_value_is_never_quoted_and_hides_no_fault():
    X = clean()
    X[:30, 20:26] = np.nan
    X[0, 18:30] += 8
    detector = AutoDetector().fit(X)
    why = detector.explain(X)
    assert why[0].outlyingness > 1 >= why.outlyingness[1:30].max()
    assert np.isfinite([why.observed, why.typical, why.excess]).all()
    assert np.isfinite(detector.expected(X)).all()
    np.testing.assert_array_equal(detector.training_.score, detector.score_samples(X))
    np.testing.assert_array_equal(detector.score_samples(X[3:4]), detector.training_.score[3])


def test_gaps_in_the_reference_do_not_hide_a_stuck_stretch():
    X, new = clean(120), clean(1, seed=1)
    X[:12, 10:22] = np.nan
    new[0, 10:22] = new[0, 10]
    why = AutoDetector(novelty=True).fit(X).explain(new)[0]
    assert why.outlyingness > 1
    assert (why.kind, why.first, why.last) == ("stuck", 10, 21)


def test_gaps_in_one_channel_do_not_break_the_bond():
    X = linked()
    X[:60, 10:25, 1] = np.nan
    assert (AutoDetector().fit_predict(X)[:60] == -1).sum() <= 1


@pytest.mark.parametrize("share", [0.5, 1])
def test_a_gap_that_many_curves_share_raises_no_alarms(share):
    X = clean(200)
    X[: int(200 * share), 10:22] = np.nan
    assert (AutoDetector().fit_predict(X) == -1).sum() <= 2


def test_a_faint_band_in_mixtures_of_three_bands_is_found():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 200)
    bands = np.exp(-0.5 * ((t - np.c_[[0.2, 0.5, 0.8, 0.35]]) / 0.04) ** 2)
    amounts = np.c_[rng.normal(1, 0.2, (100, 3)), 0.02 * (np.arange(100) < 3)]
    X = amounts @ bands + rng.normal(0, 0.002, (100, 200))
    assert np.flatnonzero(AutoDetector().fit_predict(X) == -1)[:3].tolist() == [0, 1, 2]


def test_one_curve_among_a_few_copies_is_flagged():
    X = np.tile(clean(1), (8, 1))
    X[3, 7] += 1
    assert np.flatnonzero(AutoDetector().fit_predict(X) == -1).tolist() == [3]


def test_a_curve_without_values_is_named():
    X = clean()
    X[7] = np.nan
    with pytest.raises(ValueError, match=r"Row 7 .* all NaN"):
        AutoDetector().fit(X)


@pytest.mark.parametrize("n", [99, 1200])
def test_an_outage_in_the_reference_is_left_out_and_named(n):
    X = 20 + clean(n)
    X[[5, 60]] = 0
    detector = AutoDetector(novelty=True).fit(X)
    assert detector.screened_.tolist() == [5, 60]
    assert detector.predict(X[5:6]) == -1
    assert detector.explain(X[5:6])[0].kind == "dropout"


def test_a_weekly_closure_stays_in_the_reference():
    X = 20 + clean(140)
    X[::7] = np.random.default_rng(0).normal(1, 0.01, (20, 50))
    detector = AutoDetector(novelty=True).fit(X)
    assert not len(detector.screened_)
    assert (detector.predict(X[::7]) == 1).mean() > 0.9


@pytest.mark.parametrize(("n", "size"), [(30, 6), (14, 3), (200, 48)])
@pytest.mark.parametrize("factor", [0, 0.05, 1000])
def test_a_small_group_that_is_flat_or_in_another_unit_is_flagged(n, size, factor):
    X = 20 + clean(n)
    X[:size] *= factor
    flagged = AutoDetector().fit_predict(X) == -1
    assert flagged[:size].all()
    assert flagged[size:].sum() <= 1


def test_another_distant_group_is_a_separate_pattern():
    X = clean()
    assert AutoDetector().fit(X).patterns(X).max() == 0
    X[:24] += 9 * np.sin(np.linspace(0, 6, 50))
    X[24, 7] += 30
    patterns = AutoDetector().fit(X).patterns(X)
    assert patterns[:25].tolist() == [1] * 24 + [-1]
    assert patterns[25:].max() == 0


def test_a_stale_value_at_night_is_stuck_although_zeros_repeat_there():
    rng = np.random.default_rng(0)
    dawn = rng.uniform(0.2, 0.5, (100, 1))
    X = (np.sin(np.linspace(-1.5, 4.6, 96)) - dawn).clip(0) * rng.uniform(5, 10, (100, 96))
    X[:15, :24] = 0.01 * rng.random((15, 24))  # so that the night is not flat
    X[20, :24] = 0.005
    why = AutoDetector().fit(X).explain(X)[20]
    assert why.outlyingness > 1
    assert (why.kind, why.first, why.last) == ("stuck", 0, 23)


def test_the_expected_curve_has_the_layout_of_the_input():
    X = linked()
    expected = AutoDetector(argvals=np.linspace(5, 0, 50)).fit(X).expected(X)
    assert (np.std(X - expected, axis=(0, 1)) < np.std(X - X.mean(axis=0), axis=(0, 1))).all()
