"""cluster, threshold and methods; plugins; what a run imports."""

import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

from fd_core import Method, available, create, registry
from fd_core.datasets import make_clusters


@pytest.fixture
def groups(tmp_path):
    X, labels = make_clusters(n_clusters=3, random_state=0)
    frame = pd.DataFrame(X).rename("c{}".format)
    frame.loc["empty"] = np.nan
    frame.to_csv(file := tmp_path / "groups.csv")
    return file, labels


@pytest.mark.parametrize("method", [method.name for method in available("clusterer")])
def test_cluster_chooses_k(fdkit, groups, method):
    file, labels = groups
    run = fdkit("cluster", file, "--method", method, "--format", "csv")
    found = run.frame.drop("empty")
    assert adjusted_rand_score(labels, found.cluster) == 1
    assert found.cluster.value_counts().sort_index().is_monotonic_decreasing
    assert "3 clusters" in run.err
    assert tuple(run.frame.loc["empty", ["status", "reason"]]) == ("not judged", "no data")
    assert np.isnan(run.frame.cluster["empty"])
    assert ("membership" in found) == hasattr(create(method), "predict_proba")
    if "membership" in found:
        assert_allclose(found.membership, found.filter(like="membership_").max(axis=1))
    assert fdkit("cluster", file, "--method", method, "--format", "csv") == run


def test_cluster_names_the_most_typical(fdkit, tmp_path):
    rows = {"low": 0, "mid": 2, "high": 3, "far": 100}
    (file := tmp_path / "c.csv").write_text("".join(f"{k},{v},{v},{v}\n" for k, v in rows.items()))
    run = fdkit("cluster", file, "-k", 2, "--report", tmp_path / "r.html")
    assert run.out.splitlines()[-2].split() == ["1", "3", "mid,", "high,", "low"]
    assert "mid" in (tmp_path / "r.html").read_text(encoding="utf-8")
    fdkit("cluster", file, "-k", 5).refused("more than the 4")
    fdkit("cluster", file, "-k", 0).refused("-k")


SCORES = pd.Series(np.r_[np.random.default_rng(0).normal(size=60).round(3), 9, 12], name="score")
SCORE_FILES = {
    "bare": SCORES.to_csv(header=False, index=False),
    "header": SCORES.to_csv(index=False),
    "title": "Run 4\n\n" + SCORES.to_csv(index=False),
    "decimal commas": SCORES.to_csv(sep=";", decimal=","),
    "index": SCORES.to_csv(),
    "bare index": SCORES.rename(None).to_csv(),
    "names": SCORES.rename("s{}".format).to_csv(),
    "names without header": SCORES.rename("s{}".format).to_csv(header=False),
}


@pytest.mark.parametrize("text", SCORE_FILES.values(), ids=SCORE_FILES)
def test_threshold(fdkit, tmp_path, text):
    (file := tmp_path / "scores.csv").write_text(text)
    frame = fdkit("threshold", file, "--format", "csv").frame
    assert list(frame.score) == list(SCORES)
    assert list(frame.status == "outlier") == list(create("tail").eval(SCORES) == 1)


def test_threshold_of_several_columns_with_a_gap(fdkit, tmp_path):
    both = pd.DataFrame({"knn": SCORES, "lof": SCORES**2})
    (file := tmp_path / "s.csv").write_text(both.rename("s{}".format).to_csv() + "gap,NA,1\n")
    frame = fdkit("threshold", file, "--method", "iqr", "--format", "csv").frame
    assert list(frame.status[:-1] == "outlier") == list(create("iqr").eval(both) == 1)
    assert frame.status["gap"] == "not judged"
    assert fdkit("threshold", file, "--value", "lof", "--format", "csv").frame.score["gap"] == 1


def test_threshold_picks_a_column_of_an_array(fdkit, tmp_path):
    np.save(file := tmp_path / "s.npy", np.c_[-SCORES, SCORES])
    assert list(fdkit("threshold", file, "--value", 2, "--format", "csv").frame.score) == list(
        SCORES
    )
    fdkit("threshold", file, "--value", 3).refused("only the columns '1', '2'")


def test_a_missing_score_is_not_taken_for_a_header(fdkit, tmp_path):
    (file := tmp_path / "s.csv").write_text("name,score\na,1\nb,NA\n3,2\nd,1.5\n")
    assert list(fdkit("threshold", file, "--format", "csv").frame.index) == list("ab3d")


def test_one_column_with_decimal_commas(fdkit, tmp_path):
    SCORES.to_csv(file := tmp_path / "s.csv", index=False, sep=";", decimal=",")
    fdkit("threshold", file).refused("--separator ';'")
    assert list(
        fdkit("threshold", file, "--separator", ";", "--format", "csv").frame.score
    ) == list(SCORES)


def test_methods(fdkit):
    lines = [line.split()[:3] for line in fdkit("methods").out.splitlines()]
    assert all([m.name, m.kind, m.distribution] in lines for m in available())
    assert ["factor", "1.5"] in [
        row.split()[:2] for row in fdkit("methods", "muod").out.split("\n")
    ]
    fdkit("methods", "mould").refused("Did you mean")


@pytest.fixture
def plugins(monkeypatch):
    plain = [
        Method("forest", "detector", "sklearn.ensemble:IsolationForest"),
        Method("lof", "detector", "sklearn.neighbors:LocalOutlierFactor"),
        Method("ward", "clusterer", "sklearn.cluster:AgglomerativeClustering"),
        Method("dbscan", "clusterer", "sklearn.cluster:DBSCAN"),
    ]
    methods = registry._methods() | {method.name: method for method in plain}
    monkeypatch.setattr(registry, "_methods", lambda: methods)


@pytest.mark.parametrize("method", [["forest", "--set", "n_estimators=20"], ["lof"]], ids=str)
def test_plain_scikit_learn_detectors(fdkit, plugins, tmp_path, method):
    X = np.random.default_rng(0).normal(size=(100, 8, 2))
    np.save(clean := tmp_path / "clean.npy", X[1:])
    X[0] += 20
    np.save(file := tmp_path / "x.npy", X)
    words = ["detect", file, "--format", "csv", "--method", *method]
    run = fdkit(*words, "--report", tmp_path / "r.html")
    assert (run.frame.score.idxmax(), run.frame.status["1"]) == ("1", "outlier")
    assert fdkit(*words).out == run.out
    assert (fdkit(*words, "--threshold", 0.05).frame.status == "outlier").sum() == 5
    assert fdkit(*words, "--reference", clean, "--alpha", 0.01).frame.p_value["1"] == 0.01


def test_plain_scikit_learn_clusterers(fdkit, plugins, groups):
    file, labels = groups
    found = fdkit("cluster", file, "--method", "ward", "--format", "csv").frame.cluster
    assert adjusted_rand_score(labels, found[:-1]) == 1
    noise = fdkit("cluster", file, "--method", "dbscan", "--set", "eps=1e-9")
    assert f"{len(labels)} in no cluster" in noise.out
    fdkit("cluster", file, "--method", "dbscan", "-k", 2).refused("n_clusters")


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "sklearn"}),
        (["detect", "--help"], {"numpy", "sklearn"}),
        (["methods"], {"numpy", "sklearn"}),
        (["detect", "elnino.csv"], {"matplotlib", "dask", "distributed", "python_calamine"}),
    ],
)
def test_a_run_imports_only_what_it_needs(data_file, words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "fdkit", *words]
    folder = data_file("elnino.csv").parent
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


@pytest.mark.parametrize(
    "package",
    ["fd_cluster", "fd_outlier", "fd_thresh", "fd_core", "fd_core.preprocessing"],
)
def test_fdkit_offers_every_public_name(package):
    everything, part = import_module("fdkit"), import_module(package)
    for name in part.__all__:
        assert getattr(everything, name) is getattr(part, name)
