import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fd_core import available, create
from fd_core.datasets import make_outliers

DETECTORS = [method.name for method in available("detector")]


@pytest.fixture
def elnino(data_file):
    return data_file("elnino.csv")


def outliers(run):
    return list(run.frame.query("status == 'outlier'").index)


def test_the_default_flags_1997(fdkit, elnino):
    run = fdkit("detect", elnino)
    assert run.code == 0
    assert "\n1997 " in run.out


@pytest.mark.parametrize("method", DETECTORS)
def test_a_command_gives_what_its_estimator_gives(fdkit, elnino, load_curves, method):
    frame = fdkit("detect", elnino, "--method", method, "--format", "csv").frame
    detector, X = create(method, contamination="auto"), load_curves("elnino").to_numpy()
    if getattr(detector, "random_state", 0) is None:
        detector.set_params(random_state=0)
    assert list(frame.status == "outlier") == list(detector.fit_predict(X) == -1)
    assert_allclose(frame.score, -detector.score_samples(X))
    assert list(frame.columns[:4]) == ["status", "score", "kind", "where"]


def test_the_reason_names_the_place_and_the_values(fdkit, elnino, load_curves):
    row = fdkit("detect", elnino, "--method", "boxplot", "--format", "csv").frame.loc["1997"]
    month = load_curves("elnino")[row["where"]]
    assert (row.observed, row.typical) == (month[1997], month.median())
    assert f"{month[1997]} at {row['where']}, typically {month.median()}" in row.reason


def test_thresholds_and_settings(fdkit, elnino):
    def count(*words):
        return len(outliers(fdkit("detect", elnino, "--method", "MUOD", "--format", "csv", *words)))

    assert count("--threshold", "10%") == count("--threshold", "0.1") == 6
    assert count("--set", "factor=9") < count() < count("--set", "factor=0.5")
    zscore = ["--threshold", "zscore", "--set"]
    assert count(*zscore, "threshold.factor=3") < count(*zscore, "threshold.factor=0.5")


def test_a_derivative_ignores_the_level(fdkit, tmp_path):
    X, _ = make_outliers(contamination=0, random_state=0)
    X[3] += 50
    np.save(file := tmp_path / "curves.npy", X)
    words = ["detect", file, "--method", "boxplot", "--format", "csv"]
    assert "4" in outliers(fdkit(*words, "--smooth"))
    assert "4" not in outliers(fdkit(*words, "--derivative", 1))


def test_a_log_gives_the_result_of_the_wide_file(fdkit, data_file, load_curves, tmp_path):
    days = load_curves("poblenou_nox")
    stamps = pd.to_datetime(days.index).repeat(24) + pd.to_timedelta(
        np.tile(np.arange(24), len(days)), unit="h"
    )
    log = pd.Series(days.to_numpy().ravel(), stamps.rename("timestamp"), name="value")
    log = pd.concat([log, log[::400]]).sample(frac=1, random_state=0)
    log.to_csv(file := tmp_path / "log.csv")
    wide = fdkit("detect", data_file("poblenou_nox.csv"), "--format", "csv").frame
    folded = fdkit("detect", file, "--period", "day", "--no-context", "--format", "csv").frame
    compared = ["status", "score", "kind", "observed"]
    pd.testing.assert_frame_equal(folded.loc[wide.index, compared], wide[compared])
    assert list(folded.drop(wide.index).status) == ["not judged"] * 12
    log.drop(stamps[30:42]).to_csv(file)
    holed = fdkit("detect", file, "--period", "day", "--no-context", "--format", "csv").frame.loc[
        days.index[1]
    ]
    assert (holed.status, holed.reason) == ("not judged", "12 of 24 values missing")


def test_each_group_is_judged_against_its_own_kind(fdkit, tmp_path):
    X = np.random.default_rng(0).normal(size=(62, 20))
    X[31:60] += 30
    frame = pd.DataFrame(X).assign(site=["a"] * 30 + ["b"] * 30 + ["c"] * 2)
    frame.to_csv(file := tmp_path / "sites.csv")
    words = ["detect", file, "--method", "boxplot", "--format", "csv"]
    assert "30" not in outliers(fdkit(*words))
    grouped = fdkit(*words, "--group-by", "site")
    assert "30" in outliers(grouped)
    assert grouped.frame.status["61"] == "not judged"
    assert "group 'c' of sites.csv has 2 complete curves" in grouped.frame.reason["61"]


def test_the_worst_channel_is_named(fdkit, tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 20, 2))
    X[5, 7, 1] = 40
    np.save(file := tmp_path / "two.npy", X)
    row = fdkit("detect", file, "--method", "boxplot", "--format", "csv").frame.loc["6"]
    assert (row.channel, row["where"], row.observed) == ("channel 2", 8, 40)


@pytest.fixture
def monitor(fdkit, tmp_path):
    """Judge curves against 199 clean ones."""
    rng = np.random.default_rng(0)
    np.save(tmp_path / "normal.npy", rng.normal(size=(199, 12)).cumsum(axis=1))

    def run(X, *words):
        np.save(tmp_path / "new.npy", X)
        files = [tmp_path / "new.npy", "--reference", tmp_path / "normal.npy"]
        return fdkit("detect", *files, "--format", "csv", *words)

    return run


@pytest.mark.parametrize("method", ["auto", "muod", "tvdmss"])
def test_p_values_hold_their_rate(monitor, method):
    fresh = np.random.default_rng(1).normal(size=(2000, 12)).cumsum(axis=1)
    frame = monitor(fresh, "--method", method, "--alpha", 0.1).frame
    assert list(frame.status == "outlier") == list(frame.p_value <= 0.1)
    assert 0.04 < np.mean(frame.p_value <= 0.1) < 0.15


def test_exit_codes_for_one_new_curve(monitor, tmp_path):
    usual = np.load(tmp_path / "normal.npy")[:1]
    runs = [monitor(usual + shift, "--fail-on-outlier") for shift in (0, 100, np.nan)]
    assert [run.code for run in runs] == [0, 3, 4]
    assert runs[1].frame.p_value["1"] == 1 / 200
    assert monitor(usual + 100).code == 0


def test_a_reference_must_suit(monitor):
    monitor(np.ones((1, 12)), "--alpha", 0.001).refused("at least 999", "has 199", "--alpha 0.005")
    monitor(np.ones((1, 13))).refused("13 values", "normal.npy have 12")


def test_standard_input_and_json(fdkit, elnino, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(elnino.read_bytes() + b"x\n")))
    run = fdkit("detect", "-", "--method", "boxplot", "--format", "json")
    records = {record["id"]: record for record in json.loads(run.out)}
    assert records["1997"]["status"] == "outlier"
    assert (records["x"]["status"], records["x"]["score"]) == ("not judged", None)
    assert "1 not judged" in run.err


def test_the_report_says_how_to_repeat_the_run(fdkit, elnino, tmp_path):
    assert fdkit("detect", elnino, "--method", "muod", "--report", tmp_path / "r.html").code == 0
    assert "--method muod" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("--method tvdms", "Did you mean tvdmss"),
        ("--method moll", "is a thresholder"),
        ("--threshold 0.9", "at most 0.5"),
        ("--threshold nope", "Unknown thresholder"),
        ("--threshold iqr --alpha 0.1", "one of them"),
        ("--method muod --alpha 0.1", "--reference"),
        ("--method muod --set facter=3", "It has: 'contamination'"),
        ("--method muod --set factor=big", "factor"),
        ("--set factor", "NAME=VALUE"),
        ("--max-missing 20", "not a share"),
        ("--derivative 9", "order"),
        ("--period year", "'day', 'week'"),
        ("--period day", "--time"),
        ("--time Jan", "--id, --time and --value"),
        ("--group-by site", "no column 'site'"),
        ("--encoding klingon", "--encoding"),
        ("--skip-rows 999", "nothing after"),
        ("--reference absent.csv", "does not exist"),
        ("--nonsense", "No such option"),
    ],
)
def test_mistakes(fdkit, elnino, words, phrase):
    fdkit("detect", elnino, *words.split()).refused(phrase)


def test_too_little_data_is_never_no_outliers(fdkit, tmp_path):
    (file := tmp_path / "few.csv").write_text("id,a,b,c\nx,1,2,3\n")
    fdkit("detect", file).refused("Too few curves", "--reference")
    file.write_text("id,a,b,c\nx,1,,\n")
    fdkit("detect", file).refused("2 of 3 values missing", "--max-missing")
