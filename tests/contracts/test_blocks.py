"""Memory-mapped and Dask arrays give what the same curves give in memory."""

import os
import signal
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

from fd_core import available, create
from fd_core.data import storage
from fd_core.datasets import make_outliers
from fd_core.depth import modified_band_depth

METHODS = [method.name for method in available() if method.kind != "thresholder"]
SAMPLING = [m.name for m in available("detector") if "max_reference" in create(m.name).get_params()]
EXACT = {
    "muod": ["offset_", "shape_train_", "magnitude_train_", "amplitude_train_"],
    "magnitude-shape": ["offset_", "mu_", "var_"],
    "kmeans": ["cluster_centers_", "inertia_", "labels_"],
    "fuzzy-cmeans": ["cluster_centers_", "membership_"],
    "fpca": ["components_", "explained_variance_"],
}
X = make_outliers(60, 16, model=9, contamination=0.1, random_state=0)[0] + 100
CHUNKS = {"uneven": ((1, 17, 2, 40), (5, 11)), "one row": (1, -1), "whole": (-1, -1)}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


def seeded(name, **parameters):
    estimator = create(name, **parameters)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator


def answers(estimator):
    names = ["score_samples", "decision_function", "predict", "predict_proba", "transform"]
    return [getattr(estimator, name) for name in names if hasattr(estimator, name)]


def assert_same_fit(name, stored):
    expected, found = seeded(name).fit(X), seeded(name).fit(stored)
    for attribute in EXACT[name]:
        assert_allclose(getattr(found, attribute), getattr(expected, attribute), 1e-9, 1e-9)


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("name", EXACT)
def test_sums_over_blocks_are_exact_on_a_cluster(client, name, chunks):
    assert_same_fit(name, da.from_array(X, CHUNKS[chunks]))


@pytest.mark.parametrize("name", EXACT)
def test_sums_over_blocks_are_exact_for_a_mapped_file(name, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "VALUES_PER_BLOCK", 7 * 16)
    np.save(tmp_path / "curves.npy", X)
    assert_same_fit(name, np.load(tmp_path / "curves.npy", mmap_mode="r"))


@pytest.mark.parametrize("name", METHODS)
def test_answers_are_lazy_and_blockwise(client, name):
    chunked = da.from_array(X, CHUNKS["uneven"])
    for ours, in_memory in zip(*(answers(seeded(name).fit(x)) for x in (chunked, X)), strict=True):
        lazy = ours(chunked)
        assert isinstance(lazy, da.Array)
        assert_allclose(lazy.compute(), in_memory(X), rtol=1e-7, atol=1e-7)


def test_depths_against_a_reference_are_lazy(client):
    lazy = modified_band_depth(da.from_array(X, 7), X[:20])
    assert_array_equal(lazy.compute(), modified_band_depth(X, X[:20]))


@pytest.mark.parametrize("name", SAMPLING)
def test_a_sampled_reference_depends_on_the_seed_and_not_on_the_chunks(client, name):
    def scores(chunks, seed):
        detector = create(name, max_reference=40, random_state=seed)
        return detector.fit(da.from_array(X, chunks)).score_samples(X)

    assert_array_equal(scores(7, 0), scores(60, 0))
    assert not np.array_equal(scores(7, 0), scores(7, 1))


def test_an_array_in_memory_is_never_sampled():
    assert len(create("tvdmss", max_reference=10).fit(X).tvd_train_) == len(X)


def test_changes_to_a_copy_on_write_mapping_survive(tmp_path):
    np.save(tmp_path / "curves.npy", X)
    mapped = np.load(tmp_path / "curves.npy", mmap_mode="c")
    mapped[5] += 50
    create("muod").fit(mapped)
    assert_array_equal(mapped[5], X[5] + 50)


@pytest.mark.parametrize("name", ["muod", "tvdmss", "kmeans"])
def test_a_nan_is_named_by_its_row_in_the_whole(client, name):
    spoilt = X.copy()
    spoilt[43, 9] = np.nan
    chunked = da.from_array(spoilt, (10, 4))
    with pytest.raises(ValueError, match="NaN at row 43, column 9"):
        seeded(name).fit(chunked)
    with pytest.raises(ValueError, match="NaN at row 43, column 9"):
        seeded(name).fit(X).predict(chunked).compute()


@pytest.mark.parametrize("name", ["muod", "kmeans"])
def test_a_worker_killed_in_mid_run_changes_nothing(client, name, tmp_path):
    marker = tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id[0] == 3 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    chunked = da.from_array(X, (10, -1)).map_blocks(die_once, meta=X[:0, :0])
    assert_array_equal(np.asarray(seeded(name).fit_predict(chunked)), seeded(name).fit_predict(X))
    assert marker.exists()


def test_nothing_imports_dask_unasked():
    program = (
        "import sys, numpy, fd_core\n"
        "X = numpy.random.default_rng(0).normal(size=(40, 12))\n"
        "[fd_core.create(name).fit(X) for name in sys.argv[1:]]\n"
        "assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, *METHODS], check=True)
