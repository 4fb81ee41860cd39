import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from fd_outlier import ContextDetector
from simulated_logs import office

TUESDAY = 92


def judged(X, dates, period="day", **context):
    return ContextDetector(period=period).fit(X, dates=dates, **context).result_


def flags(result, rows):
    """Whether `rows` are flagged, and no more of the others than `alpha` allows."""
    others = np.delete(result.flagged, list(rows))
    return result.flagged[list(rows)].all() and others.sum() <= max(1, 0.01 * len(others))


def test_scikit_learns_checks():
    excused = ContextDetector.expected_failed_checks
    results = check_estimator(
        ContextDetector(), expected_failed_checks=excused, on_fail=None, on_skip=None
    )
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed


@pytest.mark.parametrize(("n_days", "n_points"), [(14, 24), (28, 96), (365, 24), (120, 3)])
def test_clean_logs_stay_within_alpha(n_days, n_points):
    results = [judged(*office(n_days, n_points, seed=seed)) for seed in range(1500 // n_days)]
    assert np.mean([result.flagged for result in results]) <= 0.01
    assert sum(len(result.episodes) for result in results) <= 1


@pytest.mark.parametrize("kind", ["rounded", "counts", "clipped", "dry"])
def test_coarse_and_sparse_logs_stay_within_alpha(kind):
    rng, (X, dates) = np.random.default_rng(0), office(1000)
    X = {
        "rounded": X.round(),
        "counts": rng.poisson(X / 4),
        "clipped": X.clip(max=24.5),
        "dry": (rng.random((1000, 1)) < 0.15) * rng.exponential(size=X.shape).round(),
    }[kind]
    assert judged(X, dates).flagged.mean() <= 0.01


@pytest.mark.parametrize("weekmask", ["1111100", "1111001", "0111111"])
def test_a_working_day_that_ran_like_a_day_of_rest(weekmask):
    X, dates = office(weekmask=weekmask)
    rest = weekmask.index("0")
    X[TUESDAY] = X[TUESDAY - 1 + rest]
    result = judged(X, dates)
    assert flags(result, [TUESDAY])
    assert weekmask[result.ran_like[TUESDAY]] == "0"
    assert [t == result.day_types[rest] for t in result.day_types] == [d == "0" for d in weekmask]


def test_a_day_has_no_part_in_its_own_expected_curve():
    X, dates = office()
    before = judged(X, dates).expected[TUESDAY]
    X[TUESDAY] *= 3
    assert np.allclose(judged(X, dates).expected[TUESDAY], before, rtol=0.005)


def test_the_band_holds_most_readings():
    X, dates = office(365)
    result = judged(X, dates)
    assert 0.92 < np.mean((result.lower <= X) & (result.upper >= X)) < 0.98


FAULTS = {
    "stuck": (lambda x: np.r_[x[:9], [x[9]] * 6, x[15:]], (9, 14)),
    "dropout": (lambda x: np.r_[x[:10], [0] * 3, x[13:]], (10, 12)),
    "spike": (lambda x: x + 6 * (np.arange(24) == 20), (20, 20)),
    "level": (lambda x: x + 4 * (np.arange(24) < 5), (0, 4)),
    "amplitude": (lambda x: x * 1.5, (0, 23)),
    "timing": (lambda x: np.roll(x, 2), (0, 23)),
    "rough": (lambda x: x + np.random.default_rng(1).normal(size=24), (0, 23)),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_found_and_named(kind):
    (X, dates), (plant, stretch) = office(), FAULTS[kind]
    X[TUESDAY] = plant(X[TUESDAY])
    result = judged(X, dates)
    why = result.explanations[TUESDAY]
    assert flags(result, [TUESDAY])
    assert (why.kind, why.first, why.last) == (kind, *stretch)
    assert why.excess == pytest.approx(
        (X - result.expected)[TUESDAY, why.first : why.last + 1].sum()
    )
    assert result.p_value[TUESDAY] < 0.01


@pytest.mark.parametrize(
    ("factor", "n_bad"), [(0, 36), (0, 120), (1000, 40), (1000, 120), (0.001, 40)]
)
def test_a_dead_meter_or_another_unit_never_becomes_the_norm(factor, n_bad):
    X, dates = office()
    X[50 : 50 + n_bad] *= factor
    result = judged(X, dates)
    assert flags(result, list(range(50, 50 + n_bad)))
    assert [(e.first, e.last) for e in result.episodes] == [(50, 49 + n_bad)]


def test_a_shop_that_is_shut_on_sundays():
    X, dates = office()
    X[6::7] = 0
    X[97], X[100] = X[96], 0
    assert flags(judged(X, dates), [97, 100])


def test_a_covariate_explains_a_heat_wave():
    rng, (X, dates) = np.random.default_rng(0), office(365)
    temperature = 15 + rng.normal(0, 4, 365)
    temperature[200:203] = 33
    X += 0.5 * (temperature[:, None] - 18).clip(0)
    X[100] += 6
    hourly = np.repeat(temperature[:, None, None], 24, axis=1)
    hourly[rng.random(hourly.shape) < 0.2] = np.nan
    assert judged(X, dates).flagged[200:203].all()
    result = judged(X, dates, covariates=hourly)
    assert flags(result, [100])
    assert not result.flagged[200:203].any()


def test_a_building_that_ran_as_usual_on_a_holiday():
    X, dates = office(365)
    holidays = np.isin(np.arange(365), np.arange(15, 365, 42))
    shut = np.flatnonzero(holidays)[1:]
    X[shut] = X[shut - 2]
    assert flags(judged(X, dates), shut.tolist())
    assert flags(judged(X, dates, holidays=holidays), [15])


def test_gaps_are_no_evidence():
    rng, (X, dates) = np.random.default_rng(0), office(365)
    for row in range(0, 365, 3):
        start = rng.integers(-3, 23)
        X[row, max(start, 0) : start + 4] = np.nan
    X[40] = np.nan
    X[TUESDAY + 1, :5] += 4
    kept = np.r_[:200, 230:365]
    result = judged(X[kept], dates[kept])
    assert flags(result, [TUESDAY + 1])
    assert np.flatnonzero(~result.judged).tolist() == [40]


def test_weeks_as_periods():
    X, dates = office(7 * 60)
    X[7 * 30 + 2] = X[7 * 30 - 1]
    result = judged(X.reshape(60, -1), dates[::7], "week")
    assert flags(result, [30])
    assert 48 <= result.explanations[30].column < 72


def test_channels():
    (X, dates), other = office(), 1000 * office(seed=1)[0]
    other[TUESDAY, 3] *= 2
    result = judged(np.stack([X, other], axis=2), dates)
    assert flags(result, [TUESDAY])
    assert result.explanations[TUESDAY].channel == 1
    assert result.expected.shape == (182, 24, 2)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_and_the_order_of_rows_and_columns_do_not_matter(unit):
    X, dates = office()
    X[TUESDAY, :5] += 4
    plain, order = judged(X, dates), np.random.default_rng(0).permutation(len(X))
    detector = ContextDetector(argvals=np.arange(24)[::-1])
    other = detector.fit(unit * X[order, ::-1], dates=pd.DatetimeIndex(dates[order])).result_
    assert np.allclose(other.score, plain.score[order], atol=1e-6)
    assert np.allclose(other.expected, unit * plain.expected[order, ::-1])
    why = other.explanations[int(np.flatnonzero(order == TUESDAY)[0])]
    assert (why.first, why.last, why.where < 5) == (19, 23, True)


@pytest.mark.parametrize("curve", [np.zeros(24), np.full(24, 5.0), np.arange(24.0)])
def test_identical_days(curve):
    X = np.tile(curve, (60, 1))
    assert not judged(X, None).flagged.any()
    X[30, 4:8] += 3
    result = judged(X, None)
    assert flags(result, [30])
    assert np.isfinite(result.score).all()


def test_a_reference_judges_the_same_season_of_another_year():
    X, dates = office(730)
    X[600:610] *= 0.7
    detector = pickle.loads(pickle.dumps(ContextDetector().fit(X[:365], dates=dates[:365])))
    labels = detector.predict(X[365:], dates=dates[365:])
    assert (labels[235:245] == -1).all()
    assert np.count_nonzero(labels == -1) <= 13
    alone = detector.score_samples(X[[500]], dates=dates[[500]])
    assert alone == pytest.approx(detector.score_samples(X[365:], dates=dates[365:])[135], abs=0.02)


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ({"dates": ["2024-01-01"] * 20}, "2024-01-01 overlaps"),
        ({"dates": np.arange(20)}, "one date for each"),
        ({"dates": np.array(["NaT"] * 20, "M8[D]")}, "position 0"),
        ({"covariates": np.ones(19)}, "covariates has 19 rows"),
        ({"holidays": ["2024-01-01"]}, "True or False"),
    ],
)
def test_faulty_context_is_named(context, message):
    with pytest.raises(ValueError, match=message):
        ContextDetector().fit(office(20)[0], **context)


def test_heating_that_fades_out_for_the_summer_is_no_dead_meter():
    rng, (X, dates) = np.random.default_rng(0), office(730, season=0)
    cold = np.cos(2 * np.pi * np.arange(730) / 365) + 0.4 + rng.normal(0, 0.05, 730)
    X *= cold.clip(0)[:, None]
    X[380:385] = 0
    result = judged(X, dates)
    assert result.flagged[380:385].all()
    assert result.flagged.mean() < 0.03
    assert [(e.first, e.last) for e in result.episodes if e.last - e.first > 3] == [(380, 384)]


def test_clean_weeks_stay_within_alpha():
    logs = [office(364, seed=seed) for seed in range(20)]
    assert np.mean([judged(X.reshape(52, -1), d[::7], "week").flagged for X, d in logs]) <= 0.01
