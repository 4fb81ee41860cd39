"""Whatever the log, every mode gives a whole and consistent result."""

import numpy as np
import pytest

from fd_outlier import ContextDetector
from simulated_logs import office


def awkward_log(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([8, 9, 15, 22, 40, 130]), rng.choice([1, 2, 3, 7, 24, 50])
    X, dates = office(2 * n, p, seed=seed)
    rows = np.sort(rng.choice(2 * n, n, replace=False)) if rng.random() < 0.3 else np.arange(n)
    X, dates = X[rows], dates[rows]
    X = [X, X - 12, X.round(), (X - 14).clip(0), X + 1e9, X * 1e-30, X * 1e30, 0 * X][seed % 8]
    X[rng.integers(n) :][: rng.integers(n)] *= rng.choice([0, 1, 1, 2, 1e4, -1])
    X[rng.random(X.shape) < rng.choice([0, 0.05, 0.5])] = np.nan
    X[rng.random(n) < rng.choice([0, 0.3])] = np.nan
    X[:, rng.random(p) < rng.choice([0, 0.3])] = np.nan
    covariates = rng.normal(size=(n, p, 2)).round()
    covariates[rng.random(n) < rng.choice([0, 0.5, 1])] = np.nan
    period = rng.choice(["day", "day", "week"])
    context = {
        "dates": dates[0] + (dates - dates[0]) * (7 if period == "week" else 1),
        "covariates": covariates if rng.random() < 0.4 else None,
        "holidays": rng.random(n) < rng.choice([0, 0.1, 0.9]),
    }
    return X, str(period), context


@pytest.mark.parametrize("seed", range(160))
def test_any_log(seed):
    X, period, context = awkward_log(seed)
    detector = ContextDetector(period=period).fit(X, **context)
    later = context | {"dates": context["dates"] + 364 * (seed % 3)}
    since = context["dates"][-3]
    for result in (
        detector.result_,
        detector.assess(X, **later),
        detector.monitor(X, **context, since=since),
    ):
        judged, flagged, why = result.judged, result.flagged, result.explanations
        assert not judged[np.isnan(X).all(axis=1)].any()
        assert np.isfinite(result.score[judged]).all()
        assert np.array_equal(flagged, result.p_value < 0.01)
        assert np.isfinite(result.expected[judged]).all()
        assert (result.lower <= result.upper)[judged].all()
        assert ((why.first <= why.column) & (why.column <= why.last))[flagged].all()
        assert np.isfinite(why.observed[flagged]).all()
        assert all(e.first < e.last and np.isfinite(e.excess) for e in result.episodes)
    if not np.isnan(X).any() and len(X) > 20 and np.ptp(X, axis=1).all():
        assert detector.result_.judged.all()
