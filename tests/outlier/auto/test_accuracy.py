"""The benchmark's tables in small, on other seeds."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from fd_outlier import AutoDetector

data = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[3] / "tools/benchmarks/accuracy_data.py"))
)
SEEDS = range(500, 520)


def flagged(X):
    return AutoDetector().fit_predict(X) == -1


def f1(cases):
    return np.mean([f1_score(odd, flagged(X)) for X, odd in cases])


@pytest.mark.parametrize(("share", "seeds", "worst"), [(0.05, SEEDS, 0.88), (0.15, SEEDS[:8], 0.8)])
def test_the_nine_models(share, seeds, worst):
    scores = [f1(data.model(m, seed, share=share) for seed in seeds) for m in range(1, 10)]
    assert np.mean(scores) >= 0.95
    assert min(scores) >= worst


@pytest.mark.parametrize("n", [30, 200, 3000])
@pytest.mark.parametrize("family", data.FAMILIES)
def test_clean_curves_are_left_alone(family, n):
    share = np.mean([flagged(data.clean(family, 500 + seed, n)) for seed in range(2 + 1500 // n)])
    assert share <= (0.01 if family == "Gaussian" else 0.03)


@pytest.mark.parametrize("family", data.COARSE)
def test_sparse_and_coarse_curves_stay_within_alpha(family):
    samples = [data.coarse(family, 500 + seed, n) for seed, n in enumerate([60] * 5 + [365] * 3)]
    assert np.concatenate([flagged(X) for X in samples]).mean() <= 0.015


def test_holes_in_real_days_raise_no_alarms(data_file):
    log = pd.read_csv(data_file("logs/nyc_taxi.csv"))
    X, rng = log.value.to_numpy(float).reshape(-1, 48), np.random.default_rng(0)
    whole = flagged(X).sum()
    for length in 1, 6, 12:
        start = rng.integers(1 - length, 48, (len(X), 1))
        holes = (np.arange(48) >= start) & (np.arange(48) < start + length)
        assert flagged(np.where(holes & (rng.random((len(X), 1)) < 0.3), np.nan, X)).sum() <= whole


@pytest.mark.parametrize(
    ("name", "outliers"),
    [("octane", [24, 25, 35, 36, 37, 38]), ("wine_nmr", [36]), ("world_population", [])],
)
def test_the_known_outliers_of_real_sets(data_file, name, outliers):
    X = pd.read_csv(data_file(f"{name}.csv"), index_col=0).to_numpy()
    assert np.flatnonzero(flagged(X)).tolist() == outliers


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("stuck", "stuck"),
        ("dropped out", "dropout"),
        ("saturated", "stuck"),
        ("noisy", "rough"),
        ("burst", "rough"),
        ("spike", "spike"),
        ("out of time", "timing"),
        ("gain", "amplitude"),
        ("offset", "level"),
        ("hum", "shape"),
    ],
)
def test_sensor_faults_are_found_and_named(fault, kind):
    cases = [data.sensor(fault, seed) for seed in SEEDS[:5]]
    found = [AutoDetector().fit(X).explain(X[odd]) for X, odd in cases]
    assert np.mean([why.outlyingness > 1 for why in found]) >= 0.8
    assert np.mean([why.kind == kind for why in found]) >= 0.6


def test_most_stuck_stretches_are_found_even_where_ties_are_common():
    cases = [data.sensor("stuck, in whole units", seed) for seed in SEEDS[:5]]
    assert np.mean([np.diff(X[~odd]) == 0 for X, odd in cases]) > 0.25
    assert f1(cases) >= 0.5


@pytest.mark.parametrize("fault", ["stuck", "dropped out", "noisy", "spike", "out of time"])
def test_many_faults_of_one_kind_do_not_mask_each_other(fault):
    assert f1(data.sensor(fault, seed, share=0.15) for seed in SEEDS[:3]) >= 0.9


@pytest.mark.parametrize("n", [100, 2000])
@pytest.mark.parametrize(("share", "expected"), [(0.15, 1), (0.25, 0)])
def test_a_group_is_outlying_until_it_is_a_pattern(n, share, expected):
    X, group = data.model(4, 500, n, share)
    assert flagged(X)[group].mean() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("n", "alpha"), [(30, 0.05), (200, 0.05), (1500, 0.01)])
@pytest.mark.parametrize("family", ["heavy-tailed", "two patterns"])
def test_novelty_holds_its_rate(family, n, alpha):
    detector = AutoDetector(alpha=alpha, novelty=True)
    samples = (data.clean(family, 500 + seed, n + 1000) for seed in range(6 + 900 // n))
    share = np.mean([detector.fit(X[:n]).predict(X[n:]) == -1 for X in samples])
    assert 0.2 * alpha <= share <= 1.3 * alpha


def test_real_curves_are_ranked_well(data_file):
    paths = sorted(data_file("labelled").glob("*.csv"))
    areas = [
        np.mean(
            [
                roc_auc_score(odd, -AutoDetector().fit(X).training_.score)
                for X, odd in data.labelled(path, 500, 9)
            ]
        )
        for path in paths
    ]
    assert np.mean(areas) >= 0.85
