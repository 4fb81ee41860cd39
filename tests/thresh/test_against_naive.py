import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fd_core import create
from fd_thresh import DSN
from fd_thresh.sequential import student_point, thompson_tau
from fd_thresh.summaries import quantiles
from thresh import naive_rules

SETTINGS = [
    *(
        (name, {})
        for name in [
            "moll",
            "zscore",
            "iqr",
            "mad",
            "quantile",
            "chau",
            "mtt",
            "gesd",
            "hist",
            "qmcd",
            "tail",
        ]
    ),
    ("zscore", {"factor": 1}),
    ("mad", {"factor": 0.5}),
    ("quantile", {"contamination": 0.37}),
    ("chau", {"method": "classic"}),
    ("mtt", {"alpha": 0.3}),
    ("gesd", {"max_outliers": 1000, "alpha": 0.5}),
    ("gesd", {"max_outliers": 2}),
    ("hist", {"method": "otsu"}),
    ("hist", {"method": "yen"}),
]
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "long right tail": lambda rng, n: rng.lognormal(0, 3, n),
    "counts": lambda rng, n: rng.poisson(3, n),
    "mostly 0": lambda rng, n: rng.integers(1, 9, n) * (rng.random(n) < 0.2),
}


def assert_same_cut(name, parameters, scores):
    rule = create(name, **parameters).fit_quietly(scores)
    expected = getattr(naive_rules, name)(rule.dscores_, **parameters)
    if expected is None:
        assert rule.thresh_ == 1 + 2**-52
    else:
        assert rule.thresh_ == pytest.approx(
            expected, rel=1e-9, abs=1e-14 if name == "moll" else 1e-300
        )


@pytest.mark.parametrize(("name", "parameters"), SETTINGS, ids=str)
@settings(max_examples=40)
@given(shape=st.sampled_from(list(SHAPES)), n=st.integers(2, 70), seed=st.integers(0, 1000))
def test_small_samples(name, parameters, shape, n, seed):
    scores = np.append(SHAPES[shape](np.random.default_rng(seed), n - 1), 10)
    assert_same_cut(name, parameters, scores)


@pytest.mark.parametrize("name", ["iqr", "mad", "quantile", "chau", "mtt", "hist", "tail"])
@pytest.mark.parametrize("shape", ["normal", "heavy tails", "counts"])
def test_samples_long_enough_for_selection(name, shape):
    assert_same_cut(name, {}, SHAPES[shape](np.random.default_rng(0), 20_001))


@pytest.mark.parametrize("name", ["gesd", "mtt"])
def test_hundreds_of_removals(name):
    assert_same_cut(name, {}, SHAPES["long right tail"](np.random.default_rng(0), 3000))


@pytest.mark.parametrize(
    ("shape", "n", "seed"), [("normal", 7, 1), ("counts", 300, 2), ("heavy tails", 3100, 1234)]
)
def test_dsn(shape, n, seed):
    rule = DSN(random_state=seed).fit_quietly(SHAPES[shape](np.random.default_rng(0), n))
    assert rule.thresh_ == pytest.approx(naive_rules.dsn(rule.dscores_, seed), abs=3e-3)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6), st.integers(4000, 30_000), st.booleans())
def test_selected_quantiles(levels, n, tied):
    values = np.random.default_rng(n).random(n).round(1 if tied else 15)
    np.testing.assert_allclose(quantiles(values, levels), np.quantile(values, levels), atol=1e-15)


@pytest.mark.parametrize("alpha", [1e-4, 0.05, 0.5, 0.999])
def test_rosners_critical_values_grow_with_the_sample(alpha):
    """GESD skips steps on the strength of this."""
    sizes = np.unique(np.geomspace(3, 1e8, 500).astype(int)).tolist()
    taus = [thompson_tau(m, student_point(m, alpha / (2 * m))) for m in sizes]
    assert (np.diff(taus * np.sqrt(np.divide(sizes, np.subtract(sizes, 1)))) > 0).all()


@pytest.mark.parametrize(
    ("name", "parameters"), [("mtt", {"alpha": 0.1}), ("gesd", {"max_outliers": 60})]
)
def test_sums_stay_exact_after_most_of_the_sample_is_removed(name, parameters):
    scores = np.concatenate([np.linspace(0, 1, 20), 30.0 ** np.arange(1, 41)])
    assert create(name, **parameters).fit_quietly(scores).labels_[20:].all()
    assert_same_cut(name, parameters, scores)
