from importlib import import_module

import numpy as np
import pytest
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from sklearn.base import clone

import fd_thresh
from fd_core import create
from fd_core.datasets import make_outliers

pytestmark = pytest.mark.filterwarnings("ignore:.*does not suit")

POINTS = np.random.default_rng(0).normal(size=(200, 6))
POINTS[:5] += 12 * np.arange(1, 6)[:, None] ** 0.2


def theirs(name):
    return getattr(import_module(f"pythresh.thresholds.{name.lower()}"), name)()


@pytest.mark.parametrize("detector", [KNN, ECOD])
@pytest.mark.parametrize("name", fd_thresh.__all__)
def test_our_rules_in_pyod(detector, name):
    fitted = clone(detector(contamination=create(name))).fit(POINTS)
    alone = create(name).fit(fitted.decision_scores_)
    np.testing.assert_array_equal(fitted.labels_, alone.labels_)
    assert fitted.threshold_ == alone.thresh_
    for new in (POINTS[:20], POINTS[:1]):
        labels, confidence = fitted.predict(new, return_confidence=True)
        np.testing.assert_array_equal(labels, alone.predict(fitted.decision_function(new)))
        assert confidence.shape == (len(new),)


@pytest.mark.parametrize("detector", [KNN, ECOD])
def test_pyod_finds_the_planted_points_by_our_default_rule(detector):
    labels = detector(contamination=fd_thresh.CHAU()).fit(POINTS).labels_
    assert labels[:5].all()
    assert labels.sum() < 15


@pytest.mark.parametrize("name", ["MOLL", "IQR", "CHAU", "MTT", "QMCD", "HIST"])
@pytest.mark.parametrize("shape", [(333,), (333, 4)])
def test_same_cut_as_pythresh(name, shape):
    if name == "CHAU" and np.lib.NumpyVersion(np.__version__) < "2.3.0":
        pytest.skip("PyThresh takes NumPy's automatic bins, whose rule changed in 2.3")
    scores = np.random.default_rng(1).lognormal(size=shape)
    ours, peer = create(name), theirs(name)
    np.testing.assert_array_equal(ours.eval(scores), peer.eval(scores))
    assert ours.thresh_ == pytest.approx(peer.thresh_, abs=1e-9)


@pytest.mark.parametrize("detector", ["muod", "tvdmss"])
@pytest.mark.parametrize("name", ["IQR", "CHAU", "ZSCORE", "KARCH", "FILTER", "YJ"])
def test_pythresh_rules_in_our_detectors(detector, name):
    X, _ = make_outliers(120, 40, model=1, random_state=0)
    fitted = create(detector, contamination=theirs(name))
    labels = fitted.fit_predict(X)
    expected = theirs(name).eval(-fitted.score_samples(X))
    assert 0 < expected.mean() <= 0.5
    np.testing.assert_array_equal(labels == -1, expected)
    assert fitted.predict(X[:1]) == labels[:1]
