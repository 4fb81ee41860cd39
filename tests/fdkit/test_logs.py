"""Logs in context: reasons, holidays, episodes, monitoring and fleets."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdkit as library
from fdkit.workflow.processes import map_in_processes

DAY = {"period": "day"}


def office(seed=0, days=140, shut=()):
    """Hourly load from Monday 6 January 2025: 2 at night and at weekends, up to 8 on weekdays."""
    hours = pd.date_range("2025-01-06", periods=24 * days, freq="h", name="timestamp")
    busy = np.is_busday(hours.to_numpy().astype("M8[D]"), holidays=list(shut))
    load = 2 + 6 * busy * np.hanning(24)[hours.hour]
    noise = np.random.default_rng(seed).normal(0, 0.1, len(hours))
    return pd.Series(load + noise, hours, name="kW").round(3)


def rows(result):
    return result.to_frame().set_index("id")


def test_reasons_are_in_the_terms_of_the_calendar():
    log = office(shut=["2025-03-06"])
    log["2025-04-02 01:00":"2025-04-02 04:00"] += 4
    frame = rows(library.detect(log, **DAY))
    assert frame.reason["2025-03-06"].startswith("a Thursday that ran like a S")
    night = frame.loc["2025-04-02"]
    assert (night["from"], night.to, night.date) == ("01:00", "04:00", pd.Timestamp("2025-04-02"))
    assert night.excess == pytest.approx(16, abs=1)
    assert "01:00–05:00: 6." in night.reason
    assert rows(library.detect(log, context=False, **DAY)).status["2025-03-06"] == "normal"


def test_holidays_are_judged_as_holidays_and_named(tmp_path):
    shut = ["2025-01-20", "2025-02-17", "2025-05-26", "2025-06-19", "2025-07-04", "2025-10-13"]
    log = office(days=300, shut=shut)
    (file := tmp_path / "days.csv").write_text(
        "date,name\n" + "\n".join(shut) + "\n2025-09-01,Labor Day"
    )
    for holidays in ("us", file, dict.fromkeys(shut) | {"2025-09-01": "Labor Day"}):
        frame = rows(library.detect(log, holidays=holidays, **DAY))
        assert set(frame.status[shut]) == {"normal"}
        assert frame.reason["2025-09-01"].startswith("Labor Day, ")
    for wrong in ("XX", "AU-NOWHERE", "absent.csv"):
        with pytest.raises(ValueError, match="such as US or AU-VIC"):
            library.detect(log, holidays=wrong, **DAY)


def test_a_reference_log():
    log = office(shut=["2025-05-22"])
    frame = rows(library.detect(log["2025-05-19":], reference=log[:"2025-05-18"], **DAY))
    assert list(frame.index[frame.status == "outlier"]) == ["2025-05-22"]


def test_a_lasting_change_is_one_episode_and_leads_the_summary(fdkit, tmp_path):
    log = office()
    before = log["2025-04-14":].sum()
    log["2025-04-14":] *= 1.3
    log.to_csv(file := tmp_path / "log.csv")
    run = fdkit("detect", file, "--period", "day", "--episodes", tmp_path / "e.csv")
    assert "since 14 April 2025, all day: +" in run.out.splitlines()[3]
    episode = pd.read_csv(tmp_path / "e.csv").iloc[0]
    assert (episode.start, episode.end, episode.days) == ("2025-04-14", "2025-05-25", 42)
    assert episode.excess == pytest.approx(0.3 * before, rel=0.2)
    assert not (library.detect(log, min_effect=0.6, **DAY).episodes.days > 7).any()


def test_monitor_exit_codes_and_json(fdkit, tmp_path):
    def run(log):
        log.to_csv(file := tmp_path / "log.csv")
        done = fdkit("monitor", file, "--period", "day", "--fail-on-outlier", "--format", "json")
        (record,) = json.loads(done.out)
        return done.code, record

    log = office(shut=["2025-05-22"])
    assert run(log[:"2025-05-21"])[0] == 0
    code, record = run(log[:"2025-05-22 11:00"])
    assert (code, record["date"], record["partial"]) == (3, "2025-05-22", True)
    assert run(log[:"2025-05-21 11:00"])[0] == 0
    code, record = run(log[:"2025-01-10"])
    assert (code, record["reason"]) == (4, "too little history: 4 earlier days, and 14 are needed")


@pytest.mark.parametrize("keywords", [{}, {"method": "muod"}, {"smooth": True}], ids=str)
def test_later_days_change_no_verdict(keywords):
    log, columns = office(days=60, shut=["2025-02-27"]), ["status", "score"]
    early, late = (
        rows(library.monitor(part, since="2025-02-26", **DAY, **keywords))[columns]
        for part in (log[:"2025-03-01"], log)
    )
    pd.testing.assert_frame_equal(early, late[:4])


@pytest.fixture(scope="module")
def fleet():
    """Six offices that all shut on 6 March. One rises for good, one is short and one is broken."""
    logs = {f"m{n}": 10**n * office(n, shut=["2025-03-06"]) for n in range(6)}
    logs["m1"]["2025-04-14":] *= 1.4
    logs |= {"short": office(days=3), "broken": office(days=1)[:1]}
    return pd.concat(logs, names=["meter"]).reset_index()


def test_a_series_has_the_same_verdicts_alone_and_in_a_fleet(fleet):
    together = library.detect(fleet, id="meter", **DAY).to_frame()
    alone = library.detect(fleet.query("meter == 'm1'").drop(columns="meter"), **DAY).to_frame()
    own = together[together.series == "m1"].reset_index(drop=True)
    pd.testing.assert_frame_equal(*(f.drop(columns=["id", "series"]) for f in (own, alone)))
    assert set(together.status[together.series.isin(["short", "broken"])]) == {"not judged"}


def test_a_fleet_is_ranked_and_a_shared_day_is_told_once(fleet):
    result = library.detect(fleet, id="meter", **DAY)
    assert result.series.series[0] == "m1"
    (shared,) = result.episodes.query("kind == 'shared'").reason
    assert shared == "Thursday 6 March 2025, 6 of 6 series: 6 low"
    assert repr(result).count("2025-03-06") == 1
    wide = fleet.pivot(index="timestamp", columns="meter", values="kW").filter(regex=r"m\d")
    assert library.detect(wide, each_column=True, **DAY).episodes.equals(result.episodes)


def test_a_shared_outage(fleet):
    gone = (fleet.timestamp.dt.date.astype(str) == "2025-02-11") & (fleet.meter != "m0")
    reasons = library.detect(fleet[~gone], id="meter", **DAY).episodes.reason
    assert "Tuesday 11 February 2025, 5 of 6 series: 5 with readings missing" in list(reasons)


def test_a_silent_series_is_not_judged_today(fleet):
    frame = library.monitor(fleet, id="meter", **DAY).to_frame().set_index("series")
    assert frame.reason["short"] == "no data since 2025-01-08"
    assert frame.status["m0"] == "normal"


def test_a_week_that_has_not_come():
    row = library.monitor(office(), period="week", since="2025-06-04").to_frame().iloc[0]
    assert (row.id, row.status) == ("2025-06-02", "not judged")


def test_processes_change_no_result(fleet, monkeypatch):
    whole = library.detect(fleet, id="meter", **DAY)
    monkeypatch.setattr("fdkit.api.fleets.SERIES_PER_BATCH", 1)
    monkeypatch.setattr("fdkit.workflow.processes.thread_count", lambda: 2)
    shared = library.detect(fleet, id="meter", **DAY)
    pd.testing.assert_frame_equal(shared.to_frame(), whole.to_frame())
    assert repr(shared) == repr(whole)


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="only Linux forks")
def test_a_killed_process_is_retried(tmp_path, monkeypatch):
    monkeypatch.setattr("fdkit.workflow.processes.thread_count", lambda: 2)

    def dies_once(number):
        if number == 3 and not (mark := tmp_path / "died").exists():
            mark.touch()
            os._exit(9)
        return number

    assert list(map_in_processes(dies_once, range(9))) == list(range(9))
    with pytest.raises(ValueError, match="killed 3 times"):
        list(map_in_processes(os._exit, [9, 9]))


def test_clusters_of_a_fleet_are_of_shapes_and_have_names(fleet):
    frame = library.cluster(
        fleet.query("meter < 'n' and meter > 'c'"), 2, id="meter", **DAY
    ).to_frame()
    assert [name.split(",")[0] for name in frame.groupby("cluster").name.first()] == [
        "weekdays",
        "weekends",
    ]
    assert (frame.groupby("cluster").series.nunique() == 6).all()


def test_a_long_episode_does_not_crowd_out_other_days():
    log = office(shut=["2025-02-06"])
    log["2025-03-20":] = 0
    summary = repr(library.detect(log, **DAY))
    assert "2025-02-06" in summary
    assert summary.count("\n2025-0") < 10


@pytest.mark.parametrize("function", [library.detect, library.monitor])
def test_a_meter_that_never_moved_is_not_normal(function):
    frame = function(0 * office(days=30), **DAY).to_frame()
    assert set(frame.status + ": " + frame.reason) == {"not judged: every reading so far is 0"}


def test_short_and_silent_columns_say_so():
    log = office(days=30)
    wide = pd.DataFrame({"whole": log, "old": log[:72], "hours": log[12:36]})
    reasons = library.detect(wide, each_column=True, **DAY).series.set_index("series").reason
    assert reasons[["old", "hours"]].str.startswith("too little history").all()
    today = library.monitor(wide, each_column=True, **DAY).to_frame().set_index("series")
    assert today.reason["old"] == "no data since 2025-01-08"


def test_a_frame_of_reference_is_not_called_the_data():
    wide = office(days=30).to_frame()
    result = library.detect(wide, reference=wide, each_column=True, **DAY)
    assert result.findings.members["kW"].expectation.basis.startswith("Learnt from the reference")
    with pytest.raises(ValueError, match=r"^the reference: "):
        library.detect(wide, reference=wide.reset_index()[["timestamp"]], **DAY)


@pytest.mark.parametrize("function", [library.detect, library.monitor])
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"min_effect": 20}, "`min_effect` must be a share"),
        ({"alpha": "1%"}, "`alpha` must be a share"),
        ({"holidays": "US", "transform": "fpca"}, "`holidays` needs a `transform` that keeps"),
    ],
)
def test_no_keyword_is_silently_lost(function, keywords, message):
    with pytest.raises(ValueError, match=message):
        function(office(days=30), **keywords, **DAY)


def test_a_cluster_of_outages_is_flat():
    log = office() + 20
    log["2025-03-03 01:00":"2025-03-07 23:00"] = 0
    names = library.cluster(log, 3, **DAY).to_frame().set_index("id").name
    assert names["2025-03-05"].endswith("flat")


@pytest.mark.parametrize("keywords", [{"smooth": True}, {"transform": "fpca", "alpha": 0.05}])
def test_a_prepared_log_is_monitored_from_its_start(keywords):
    log = office(days=22)[12:]
    status = library.monitor(log, since="2025-01-01", **keywords, **DAY).to_frame().status
    assert (status.iloc[1], status.iloc[-1]) == ("not judged", "normal")


def test_reconstructed_curves_are_owned_up_to():
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"who": np.repeat(np.arange(60), 4), "at": rng.uniform(0, 9, 240)})
    visits["y"] = visits["at"] + rng.normal(size=240)
    for method in ("auto", "muod"):
        notes = library.detect(visits, id="who", time="at", value="y", method=method).notes
        assert ("reconstructs" in "".join(notes)) == (method == "muod")
