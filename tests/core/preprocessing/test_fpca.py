import dask.array as da
import numpy as np
import pytest

from fd_core import Grid
from fd_core.preprocessing import FPCA


def walks(n, n_points, seed=0):
    return np.random.default_rng(seed).normal(size=(n, n_points)).cumsum(axis=1)


def naive(X, weights, count):
    _, singular, axes = np.linalg.svd((X - X.mean(axis=0)) * np.sqrt(weights), full_matrices=False)
    variances = singular**2 / (len(X) - 1)
    return variances[:count], variances[:count] / variances.sum(), axes[:count] / np.sqrt(weights)


@pytest.mark.parametrize(
    "shape", [(60, 2), (60, 25), (10, 25), (12, 20_000), (700, 610), (1030, 1040)], ids=str
)
def test_equals_the_weighted_singular_value_decomposition(shape):
    X, t = walks(*shape), np.linspace(1, 2, shape[1]) ** 3
    weights = Grid.of(t, len(t)).weights
    fpca = FPCA(n_components=2, argvals=t).fit(X)
    variances, ratios, components = naive(X, weights, 2)
    components *= np.sign((components * fpca.components_).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(fpca.explained_variance_, variances, rtol=1e-9)
    np.testing.assert_allclose(fpca.explained_variance_ratio_, ratios, rtol=1e-9)
    np.testing.assert_allclose(fpca.components_, components, atol=1e-9)
    expected = ((X - X.mean(axis=0)) * weights) @ components.T
    np.testing.assert_allclose(fpca.transform(X), expected, atol=1e-9)


@pytest.mark.parametrize("share", [0.5, 0.95, 0.999])
def test_a_share_keeps_just_enough_components(share):
    explained = FPCA(n_components=share).fit(walks(80, 30)).explained_variance_ratio_
    assert explained[:-1].sum() < share <= explained.sum()


@pytest.mark.parametrize("shape", [(40, 12), (6, 12), (40, 4, 3)], ids=str)
def test_all_components_give_the_curves_back(shape):
    X = walks(shape[0], 12).reshape(shape)
    fpca = FPCA(n_components=min(shape[0], 12), argvals=-(np.arange(shape[1]) ** 2)).fit(X)
    assert fpca.components_.shape[1:] == fpca.mean_.shape == shape[1:]
    np.testing.assert_allclose(fpca.mean_, X.mean(axis=0))
    np.testing.assert_allclose(fpca.inverse_transform(fpca.transform(X)), X, atol=1e-9)


def test_dense_sampling_of_one_stretch_gains_it_no_weight():
    factors = np.random.default_rng(0).normal(size=(50, 2))
    even = np.linspace(0, 1, 400)
    fits = [
        FPCA(n_components=2, argvals=t).fit(factors @ [np.cos(3 * t), t**2])
        for t in (even, even**3)
    ]
    np.testing.assert_allclose(*(fit.explained_variance_ for fit in fits), rtol=0.03)


@pytest.mark.parametrize(("n_components", "scale"), [(3, 1), (0.99, 1e-20)])
def test_a_wide_mapped_file_is_fitted_by_passes_alone(tmp_path, monkeypatch, n_components, scale):
    X = walks(400, 600) * scale
    expected = FPCA(n_components=n_components).fit(X)
    np.save(tmp_path / "X.npy", X)
    monkeypatch.setattr("fd_core.data.storage.VALUES_PER_BLOCK", 70_000)
    monkeypatch.delattr("fd_core.data.curves.Curves.whole")
    found = FPCA(n_components=n_components).fit(np.load(tmp_path / "X.npy", mmap_mode="r"))
    np.testing.assert_allclose(found.components_, expected.components_, atol=1e-9)
    np.testing.assert_allclose(found.explained_variance_, expected.explained_variance_, rtol=1e-9)


def test_iterations_cope_with_fewer_modes_than_they_look_for():
    X = walks(300, 2) @ walks(2, 300)
    found = FPCA(n_components=2).fit(da.from_array(X, chunks=(150, -1)))
    np.testing.assert_allclose(
        found.components_, FPCA(n_components=2).fit(X).components_, atol=1e-9
    )


def test_identical_curves_have_one_component_without_variance():
    X = np.tile(walks(1, 9), (5, 1))
    fpca = FPCA().fit(X)
    assert fpca.explained_variance_ratio_.tolist() == [0]
    assert not fpca.transform(X).any()


@pytest.mark.parametrize(
    ("n_components", "message"),
    [(0, "at least 1"), (1.0, r"\(0, 1\)"), (5, "at least 5 values"), (7, "at least 7 curves")],
)
def test_bad_counts_are_named(n_components, message):
    with pytest.raises(ValueError, match=message):
        FPCA(n_components=n_components).fit(walks(6, 4))


def test_inverse_transform_needs_a_score_for_each_component():
    with pytest.raises(ValueError, match="3 columns, but there are 2"):
        FPCA(n_components=2).fit(walks(6, 4)).inverse_transform(np.ones((1, 3)))


def test_variances_too_close_for_iterations_are_found_all_the_same():
    X = np.random.default_rng(0).normal(size=(700, 610))
    expected = naive(X, np.full(610, 1 / 610), 2)[0]
    np.testing.assert_allclose(FPCA(n_components=2).fit(X).explained_variance_, expected, rtol=1e-9)


@pytest.mark.parametrize("count", [3, 9])
def test_many_curves_far_from_zero_keep_their_digits(count):
    X = walks(9000, 80)
    fpca = FPCA(n_components=count)
    scores = fpca.fit_transform(X + 1e8)
    variances, _, components = naive(X, np.full(80, 1 / 80), count)
    np.testing.assert_allclose(fpca.explained_variance_, variances, rtol=1e-7)
    np.testing.assert_allclose(abs(scores), abs((X - X.mean(0)) @ components.T / 80), atol=1e-6)
