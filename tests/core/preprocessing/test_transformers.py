"""The imputer, and what holds for all four transformers."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import estimator_checks

from fd_core import create
from fd_core.preprocessing import FPCA, BSplineSmoother, CurveImputer, Derivative

ON_THE_GRID = [BSplineSmoother, Derivative, CurveImputer]
ALL = [*ON_THE_GRID, FPCA]


def curves_for(transformer, shape=(30, 16)):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape).cumsum(axis=1) + rng.normal(size=shape)
    if transformer is CurveImputer:
        X[rng.random(shape) < 0.2] = np.nan
    return X


@given(st.integers(1, 12), st.floats(0, 1), st.integers(0, 1000), st.sampled_from([1, -1]))
def test_imputer_equals_interpolating_each_curve(n_points, share, seed, direction):
    rng = np.random.default_rng(seed)
    t, X = rng.random(n_points).cumsum(), rng.normal(size=(8, n_points))
    known = rng.random(X.shape) >= share
    known[np.arange(8), rng.integers(n_points, size=8)] = True
    expected = np.array([np.interp(t, t[k], x[k]) for x, k in zip(X, known, strict=True)])
    X[~known] = np.nan
    found = CurveImputer(argvals=t[::direction]).fit_transform(X[:, ::direction])
    np.testing.assert_allclose(found[:, ::direction], expected, atol=1e-12)


def test_imputer_names_a_curve_without_values():
    X = curves_for(CurveImputer, (30, 16, 2))
    fitted = CurveImputer().fit(X)
    X[17, :, 1] = np.nan
    for call, data in [(fitted.transform, X), (CurveImputer().fit, da.from_array(X, chunks=7))]:
        with pytest.raises(ValueError, match="all NaN in row 17, channel 1"):
            call(data)
    with pytest.raises(ValueError, match="all NaN"):
        fitted.transform(da.from_array(X, chunks=7)).compute()


def test_imputer_returns_a_copy_even_without_gaps():
    X = np.ones((3, 4))
    assert not np.shares_memory(CurveImputer().fit_transform(X), X)


@pytest.mark.parametrize("transformer", ON_THE_GRID)
@pytest.mark.parametrize(
    "columns",
    [
        pd.Index(list("abcdefghijklmnop")),
        pd.Index(np.arange(850, 866)),
        pd.Index(np.linspace(0, 1, 16)),
        pd.date_range("2020-01-01", periods=16),
    ],
    ids=lambda columns: str(columns.dtype),
)
def test_set_output_keeps_the_labels(transformer, columns):
    frame = pd.DataFrame(curves_for(transformer), index=np.arange(30) * 2, columns=columns)
    found = make_pipeline(transformer(), BSplineSmoother()).set_output(transform="pandas")
    result = found.fit_transform(frame)
    assert (list(result.columns), result.columns.dtype) == (list(columns), columns.dtype)
    pd.testing.assert_index_equal(result.index, frame.index)


@pytest.mark.filterwarnings("ignore:X .*feature names")
@pytest.mark.parametrize("transformer", ALL)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learns_checks_of_names_and_frames(transformer, check):
    check(transformer.__name__, transformer())


@pytest.mark.parametrize("transformer", ALL)
@pytest.mark.parametrize("chunks", [1, ((3, 0, 20, 7), 5), 30], ids=str)
@pytest.mark.parametrize("shape", [(30, 16), (30, 40)], ids=str)
def test_dask_arrays_give_the_same_lazily(transformer, chunks, shape):
    X, grid = curves_for(transformer, shape), -(np.arange(shape[1]) ** 1.5)
    blocks = da.from_array(X, chunks=(chunks, -1) if isinstance(chunks, int) else chunks)
    fitted = transformer(argvals=grid).fit(blocks)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("transform computed")):
        lazy = fitted.transform(blocks)
    np.testing.assert_allclose(
        lazy.compute(), transformer(argvals=grid).fit_transform(X), atol=1e-9
    )


@pytest.mark.parametrize("transformer", ALL)
def test_mapped_files_with_channels_give_the_same(transformer, tmp_path, monkeypatch):
    X = curves_for(transformer, (30, 16, 2))
    np.save(tmp_path / "X.npy", X)
    monkeypatch.setattr("fd_core.data.storage.VALUES_PER_BLOCK", 250)
    found = transformer().fit_transform(np.load(tmp_path / "X.npy", mmap_mode="r"))
    np.testing.assert_allclose(found, transformer().fit_transform(X), atol=1e-9)


def test_a_pipeline_with_a_clusterer_needs_no_scorer():
    groups = np.arange(60) % 3
    X = np.sin(np.linspace(0, 6, 40) + 2 * groups[:, None])
    X += np.random.default_rng(0).normal(0, 0.5, X.shape)
    clusterer = create("kmeans", n_clusters=3, random_state=0)
    pipeline = Pipeline([("smoother", BSplineSmoother()), ("clusterer", clusterer)])
    assert len(set(zip(pipeline.fit_predict(X), groups, strict=True))) == 3
    assert np.isfinite(cross_val_score(pipeline, X, cv=3)).all()
    search = GridSearchCV(pipeline, {"smoother__nbasis": [6, 20]}, cv=3).fit(X)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
