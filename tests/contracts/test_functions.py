"""The hard inputs, over the functions that take curves: batch detectors, depths, cluster_optim."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fd_outlier
from fd_cluster import cluster_optim
from fd_core import BaseDetector, depth
from fd_core.testing import samples
from fd_core.testing.table import forms_of

BATCH = [name for name in fd_outlier.__all__ if name.islower()]
X = samples.planted(samples.ordinary())
EVEN = np.arange(samples.N_POINTS, dtype=float)


def run(name, curves, **options):
    """A number for each curve."""
    if name in BATCH:
        found = getattr(fd_outlier, name)(curves, **options)
        assert all(np.isfinite(values).all() for values in found.statistics.values())
        return np.isin(np.arange(len(curves)), found.outliers)
    if name == "cluster_optim":
        return cluster_optim(curves, [2, 3], **options).estimator.labels_
    return getattr(depth, name)(curves, **options)


@pytest.fixture(params=[*BATCH, *depth.__all__, "cluster_optim"])
def name(request):
    return request.param


@pytest.fixture
def curves(name):
    return samples.three_groups() if name == "cluster_optim" else X.copy()


def test_input_forms(name, curves):
    whole = np.round(1000 * curves)
    expected = run(name, whole.copy())
    for form in [*forms_of(whole).values(), pd.DataFrame(whole)]:
        assert_array_equal(run(name, form), expected)
        assert_array_equal(form, whole)


def test_scale_and_offset(name, curves):
    expected = run(name, curves)
    if name != "magnitude_shape":
        assert_array_equal(run(name, curves * 1e-9), expected)
        assert_array_equal(run(name, curves * 1e9), expected)
    if name != "muod":
        assert_array_equal(run(name, curves + 1e9), expected)


def test_huge_values(name, curves):
    with pytest.raises(ValueError, match="too large"):
        run(name, curves * 1e150)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_missing_values(name, curves, value):
    curves[[7, 9], [5, 2]] = value
    with pytest.raises(ValueError, match=r"row 7, column 5.*CurveImputer"):
        run(name, curves)
    if name in depth.__all__:
        for new, reference in (curves, X), (X, curves):
            with pytest.raises(ValueError, match=r"row 7, column 5.*CurveImputer"):
                run(name, new, reference=reference)


def test_zero_spread(name):
    for tied in samples.degenerate().values():
        found = run(name, tied)
        assert np.isfinite(found).all()
        if name in BATCH:
            assert found[: samples.N_PLANTED].all()
            assert found.mean() < 0.25
    assert np.isfinite(run(name, samples.with_flat_curve())).all()
    copies = run(name, samples.copies_of(1))
    assert (copies == (copies[0] if name in depth.__all__ else 0)).all()


@pytest.mark.parametrize("part", [np.s_[:1], np.s_[:2], np.s_[:4], np.s_[:, :1]], ids=str)
def test_too_little_data(name, curves, part):
    try:
        assert np.isfinite(run(name, curves[part])).all()
    except ValueError as error:
        assert "at least" in str(error)  # noqa: PT017  (a result is as right as an error)


def test_a_descending_grid_equals_the_ascending(name, curves):
    grid = 4000 + 10 * EVEN**1.5
    assert_allclose(run(name, curves[:, ::-1], argvals=grid[::-1]), run(name, curves, argvals=grid))


@pytest.mark.parametrize(
    ("fault", "grid"),
    [
        ("repeats", EVEN.clip(1)),
        ("NaN", np.where(EVEN == 3, np.nan, EVEN)),
        ("order", np.roll(EVEN, 3)),
        ("length", EVEN[1:]),
    ],
)
def test_faulty_grids(name, curves, fault, grid):
    with pytest.raises(ValueError, match=fault):
        run(name, curves, argvals=grid)


@pytest.mark.parametrize("name", depth.__all__)
def test_a_depth_is_the_same_alone_and_among_copies(name):
    new = samples.ordinary(seed=5)
    for copies in 1, 100:
        assert (run(name, new[[3] * copies], reference=X) == run(name, new, reference=X)[3]).all()


@pytest.mark.parametrize("name", BATCH)
def test_a_batch_function_passes_on_every_parameter(name, monkeypatch):
    function, given = getattr(fd_outlier, name), {}

    def note(detector, X):
        given.update(detector.get_params())
        raise StopIteration

    monkeypatch.setattr(BaseDetector, "fit_assess", note)
    options = {parameter: object() for parameter in function.__kwdefaults__}
    with pytest.raises(StopIteration):
        function(X, **options)
    assert options.items() <= given.items()
