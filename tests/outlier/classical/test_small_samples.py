"""Too few curves for a method's own fence."""

import numpy as np
import pytest

from fd_core import create
from fd_core.datasets import make_outliers
from fd_core.testing import check_method

LEAST = [
    *((name, {}, 13) for name in ["boxplot", "tvdmss"]),
    ("depthgram", {}, 15),
    ("outliergram", {}, 17),
    *((name, {}, 5) for name in ["muod", "lrt", "magnitude-shape", "msplot"]),
    ("depth", {}, 9),
    *(("depth", {"depth": depth}, 5) for depth in ["fm", "tvd", "hmodal"]),
    ("depth", {"depth": "extremal"}, 13),
    ("pca", {}, 8),
]


@pytest.mark.parametrize(("name", "options", "least"), LEAST)
def test_the_own_fence_names_its_least_and_works_from_there(name, options, least):
    detector = create(name, contamination="auto", **options)
    samples = [make_outliers(least, contamination=0, random_state=seed)[0] for seed in range(20)]
    for count in 3, least - 1:
        with pytest.raises(ValueError, match=f"at least {least} curves"):
            detector.fit(samples[0][:count])
    assert np.mean([detector.fit_predict(X) == -1 for X in samples]) < 0.2
    far = 20 * (np.arange(least) == 0)[:, None]
    assert np.mean([detector.fit_predict(X + far)[0] == -1 for X in samples]) > 0.7


def test_a_share_needs_no_fence():
    X, _ = make_outliers(5, contamination=0.2, random_state=0)
    assert (create("boxplot", contamination=0.2).fit_predict(X) == -1).sum() == 1
    with pytest.raises(ValueError, match="a share as `contamination` needs 3"):
        create("boxplot", contamination="auto").fit(X)


@pytest.mark.parametrize("depth", ["hmodal", "extremal"])
def test_depths_of_whole_curves_keep_the_contract(depth):
    assert "own_fence" in check_method(create("depth", depth=depth)).passed
