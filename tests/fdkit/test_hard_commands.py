"""Awkward curves, scores and files, through each command."""

import numpy as np
import pandas as pd
import pytest

from fd_core import available

RANDOM = np.random.default_rng(0)
GRID = np.linspace(0, 1, 24)
CURVES = np.sin(6 * GRID) + RANDOM.normal(0, 0.3, (60, 1)) + RANDOM.normal(0, 0.2, (60, 24))
CURVES[7] += 9
SCORES = np.r_[np.linspace(1, 2, 100), 9:14]


def names(kind):
    return [method.name for method in available(kind)]


def changed(X, where, value):
    X = X.copy()
    X[where] = value
    return X


@pytest.fixture
def run(fdkit, tmp_path):
    def run(command, content, *words):
        if not isinstance(content, str | bytes):
            content = pd.DataFrame(content).to_csv(index_label="id")
        file = tmp_path / "in.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return fdkit(command, file, "--format", "csv", *words)

    return run


def outliers(result):
    assert result.code == 0, result.err
    return list(np.flatnonzero(result.frame.status == "outlier"))


ODD_CURVE_7 = {
    "whole numbers": (10 * CURVES).astype(int),
    "tiny": CURVES * 1e-9,
    "huge": CURVES * 1e9,
    "offset": CURVES + 1e9,
    "rounded": CURVES.round(),
    "mostly 0": changed(RANDOM.poisson(0.2, CURVES.shape), 7, 9),
    "0 at night": changed(CURVES, np.s_[:, :12], 0),
    "equal at a point": changed(CURVES, np.s_[:, 3], 1),
    "a flat curve": changed(CURVES, 8, 0),
    "60% copies": changed(CURVES, np.s_[24:], CURVES[0]),
    "empty cells": changed(CURVES, np.s_[::9, 5], np.nan),
    "uneven grid": pd.DataFrame(CURVES, columns=1000 + np.arange(24) ** 2),
    "descending grid": pd.DataFrame(CURVES, columns=np.arange(24, 0, -1)),
}


@pytest.mark.parametrize("X", ODD_CURVE_7.values(), ids=ODD_CURVE_7)
def test_awkward_curves(run, X):
    for method in names("detector"):
        result = run("detect", X, "--method", method)
        assert len(outliers(result)) < 30, method
        assert np.isfinite(result.frame.score).all(), method
        assert 7 in outliers(result) or method not in ("auto", "boxplot"), method
    for method in names("clusterer"):
        frame = run("cluster", X, "--method", method, "-k", 2).frame
        assert np.isfinite(frame.distance).all(), method
        # Curve 7 differs in level, which these two set aside.
        apart = (frame.cluster == frame.cluster["7"]).sum() < 30
        assert apart or method in ("kshape", "shape"), method


def test_identical_curves(run, tmp_path):
    same = np.tile(CURVES[0], (120, 1))
    pd.DataFrame(same).to_csv(clean := tmp_path / "clean.csv")
    for method in names("detector"):
        assert outliers(run("detect", same, "--method", method)) == [], method
        new = run("detect", CURVES[[0, 7]], "--method", method, "--reference", clean)
        assert outliers(new) == [1], method
    for method in names("clusterer"):
        assert "distinct curve" in run("cluster", same, "--method", method, "-k", 2).err
        assert set(run("cluster", same, "--method", method).frame.cluster) == {1}


def test_a_new_curve_is_judged_alone(run, tmp_path):
    pd.DataFrame(CURVES[8:]).to_csv(clean := tmp_path / "clean.csv")
    for method in names("detector"):
        words = ["--method", method, "--reference", clean, "--alpha", 0.05]
        alone = run("detect", CURVES[:1] + 100, *words)
        crowd = run("detect", CURVES[0] + np.r_[[100] * 100, 1000][:, None], *words)
        assert len(outliers(crowd)) == 101, method
        assert alone.frame.score["0"] == pytest.approx(crowd.frame.score["0"]), method
        assert crowd.frame.score["100"] > crowd.frame.score["0"] or method == "depth", method


def on_grid(*grid):
    return pd.DataFrame(CURVES[:, : len(grid)], columns=grid)


@pytest.mark.parametrize("command", ["detect", "cluster"])
@pytest.mark.parametrize(
    ("X", "phrase"),
    [
        (CURVES[:, :2], "2 columns of values"),
        (CURVES * 1e150, "too large"),
        (CURVES * np.nan, "no curve is complete"),
        (on_grid(1, 2, 2, 3), "'2' follows '2'"),
        (on_grid(1, 3, 2, 4), "'2' follows '3'"),
        (on_grid(1, 2, np.nan, 4, 5, 6), "not a position"),
        (changed(CURVES, np.s_[3, 4], -999), "--missing -999"),
    ],
)
def test_curves_that_are_refused(run, command, X, phrase):
    run(command, X).refused(phrase)


def test_too_few_curves(run):
    run("detect", CURVES[:1]).refused("has 1 complete curve, and auto needs")
    run("cluster", CURVES[:1], "-k", 2).refused("more than the 1")
    assert list(run("cluster", CURVES[:1]).frame.cluster) == [1]


@pytest.mark.parametrize("method", names("thresholder"))
def test_awkward_scores(run, method):
    def flagged(scores):
        return outliers(run("threshold", {"score": scores}, "--method", method))

    assert flagged([3.5]) == flagged([3.5] * 40) == []
    order = RANDOM.permutation(len(SCORES))
    assert sorted(order[flagged(SCORES[order])]) == flagged(SCORES)
    if method in ("iqr", "mad", "gesd"):
        assert flagged(np.r_[SCORES, 1e9]) == list(range(100, 106))
        assert flagged(np.r_[SCORES, -9999]) == list(range(100, 105))
    if method in ("iqr", "mad"):
        assert flagged(changed(SCORES, np.s_[:100], 1)) == list(range(100, 105))


COMMANDS = {
    "detect": ["--method", "boxplot"],
    "cluster": ["-k", 2],
    "threshold": [],
}
TEXT = pd.DataFrame(CURVES[:24, :6].round(2)).rename("Köln {}".format).to_csv(index_label="id")
SAVED_AS = {
    "German": TEXT.replace(",", ";").replace(".", ",").encode("cp1252"),
    "Unicode text": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "typed": ("Results\n\n" + TEXT.replace(",", " , ").replace("\n", "\n\n")).encode("utf-8-sig"),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_files(run, fdkit, tmp_path, command):
    words = [*COMMANDS[command], "--header"]
    clean = run(command, TEXT, *words)
    assert len(clean.frame) == 24
    for name, content in SAVED_AS.items():
        assert run(command, content, *words).out == clean.out, name
    odd = run(command, TEXT.replace("Köln 0", "007").replace("Köln 1,", "=1+1,"), *words).frame
    assert list(odd.index[:2]) == ["007", "'=1+1"]
    assert run(command, TEXT + "x,,,,,,\n", *words).frame.status["x"] == "not judged"
    for cell, phrase in {"oops": "'oops' is not a number", "inf": "infinite"}.items():
        run(command, f"{TEXT}x,1,2,{cell},4,5,6\n", *words).refused("Row 26, column '2'", phrase)
    run(command, "").refused("empty")
    run(command, TEXT, "-o", tmp_path / "in.csv").refused("the input")
    (tmp_path / "folder").mkdir()
    fdkit(command, tmp_path / "folder").refused("folder")
