"""The statistics and outliers that R's roahd and fdaoutlier compute."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fd_outlier
from fd_core import create

SETS = ["elnino", "tie_free", "poblenou_nox", "spanish_temperature", "tecator", "world_population"]
MUOD = ["shape", "magnitude", "amplitude"]
RANKS = {"mbd": "mbd", "mei": "mei", "distance": "outliergram_distance"}
RANK_LISTS = {"shape": "outliergram_shape_outliers", "magnitude": "boxplot_outliers"}
# Registry name: batch function, our statistics' keys in the file, our kinds' keys in the file.
METHODS = {
    "boxplot": ("functional_boxplot", {"mbd": "mbd"}, {"magnitude": "boxplot_outliers"}),
    "outliergram": ("outliergram", RANKS, RANK_LISTS),
    "depthgram": ("depthgram", RANKS, RANK_LISTS),
    "tvdmss": (
        "tvdmss",
        {"tvd": "tvd", "mss": "mss"},
        {kind: f"tvdmss_{kind}_outliers" for kind in MUOD[:2]},
    ),
    "muod": ("muod", {k: f"muod_{k}" for k in MUOD}, {k: f"muod_{k}_outliers" for k in MUOD}),
    "msplot": ("msplot", {"mo": "dirout_mean", "vo": "dirout_variance"}, {}),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", SETS)
def test_statistics_and_outliers(method, name, load_curves, load_reference):
    X, expected = load_curves(name), load_reference(name)
    function, statistics, kinds = METHODS[method]
    first_step = {"shift": False} if method == "outliergram" else {}
    result, fitted = getattr(fd_outlier, function)(X, **first_step), create(method).fit(X)
    for ours, theirs in statistics.items():
        kept = getattr(fitted, f"{ours}_train_")
        for found in result.statistics[ours], fitted.statistics(X)[ours], kept:
            assert_allclose(found, expected[theirs], rtol=1e-9, atol=1e-9)
    for ours, theirs in kinds.items():
        assert result.by_kind[ours].tolist() == expected[theirs]
    assert set(result.outliers) == set(np.concatenate(list(result.by_kind.values())))


@pytest.mark.parametrize("name", SETS)
def test_msplot_mostly_agrees_with_the_randomised_r_result(name, load_curves, load_reference):
    ours = set(fd_outlier.msplot(load_curves(name)).outliers)
    theirs = set(load_reference(name)["msplot_outliers"])
    assert len(ours ^ theirs) <= 2


def test_three_channel_depthgram(load_curves, load_reference):
    X = np.stack([load_curves(f"three_channel_{k}") for k in range(3)], axis=2)
    expected = load_reference("three_channel")
    fitted = fd_outlier.DepthgramDetector().fit(X)
    panels = [key for key in expected if "_of_" in key]
    assert len(panels) == 6
    for found in fd_outlier.depthgram(X).statistics, fitted.statistics(X):
        for key in panels:
            assert_allclose(found[key], expected[key], atol=1e-9)
    assert fitted.reference_.signs.tolist() == expected["channel_signs"]
    for kind in "shape", "magnitude":
        flagged = [np.flatnonzero(u > 1).tolist() for u in fitted.training_.kinds[kind].T]
        assert flagged == expected[f"{kind}_outliers_by_channel"]
