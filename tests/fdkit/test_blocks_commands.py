"""Data that is read in blocks gives the rows that it gives in memory."""

import os
import socket

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from fd_core.datasets import make_clusters
from fdkit.blocks.running import running
from fdkit.progress import Progress, progress


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The same curves in a file, in a folder of uneven parts, and as an array."""
    folder = tmp_path_factory.mktemp("blocks")
    X, _ = make_clusters(n_clusters=3, random_state=0)
    X[5, 7] += 40
    X[20, 3] = X[40] = np.nan
    frame = pd.DataFrame(X).rename("c{}".format).rename(columns=str)
    frame.to_parquet(folder / "whole.parquet")
    (folder / "parts").mkdir()
    for number, rows in enumerate([slice(40), slice(40, 41), slice(0), slice(41, None)]):
        frame[rows].to_parquet(folder / f"parts/{number}.parquet", row_group_size=16)
    (folder / "parts/_SUCCESS").touch()
    np.save(folder / "array.npy", X)
    return folder


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("fdkit.io.blocks.VALUES_PER_BLOCK", 2000)


@pytest.fixture
def rows(fdkit, tmp_path):
    def run(*words):
        result = fdkit(*words, "-o", tmp_path / "out.parquet")
        assert result.code == 0, result.err
        return pd.read_parquet(tmp_path / "out.parquet"), result

    return run


def assert_same(one, other):
    pd.testing.assert_frame_equal(one[0], other[0], rtol=1e-6)
    assert one[1] == other[1]


@pytest.mark.parametrize(
    "words",
    [
        "detect",
        "detect --method muod --derivative 1",
        "cluster",
        "cluster -k 3 --method fuzzy-cmeans",
    ],
)
def test_a_folder(rows, data, words):
    blocks = rows(*words.split(), data / "parts")
    assert_same(blocks, rows(*words.split(), data / "whole.parquet"))
    assert (blocks[0].status[40], blocks[0].filled[20]) == ("not judged", 1)


@pytest.mark.parametrize("monitored", [False, True])
def test_a_large_array(rows, data, monkeypatch, monitored):
    words = ["detect", data / "array.npy", "--method", "muod"]
    words += ["--reference", data / "array.npy"] * monitored
    in_memory = rows(*words)
    monkeypatch.setattr("fdkit.api.sources.LARGE_BYTES", 0)
    blocks = rows(*words)
    pd.testing.assert_frame_equal(blocks[0], in_memory[0])
    assert blocks[1].out == in_memory[1].out


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Five meters in one file, and in folders by meter and by month. The last is unreadable."""
    folder, hours = (
        tmp_path_factory.mktemp("fleet"),
        pd.date_range("2025-01-06", periods=1440, freq="h"),
    )
    load = (
        5 + np.sin(hours.hour.to_numpy() / 4) + np.random.default_rng(0).normal(0, 0.1, (5, 1440))
    )
    load[1, 1000:1005] += 9
    log = pd.DataFrame({"meter": np.repeat(list("abcde"), 1440), "at": np.tile(hours, 5)})
    log = log.assign(kW=load.ravel())[:-1439]
    log.to_parquet(folder / "whole.parquet")
    log.to_parquet(folder / "by_meter", partition_cols=["meter"], index=False)
    by_time = log.sort_values("at", kind="stable").assign(month=lambda f: f["at"].dt.month)
    by_time.to_parquet(folder / "by_month", partition_cols=["month"], index=False)
    return folder


FLEET = ["--period", "day", "--id", "meter"]


@pytest.mark.parametrize(("command", "folder"), [("detect", "by_meter"), ("monitor", "by_month")])
def test_a_fleet_in_batches(rows, fleet, monkeypatch, command, folder):
    in_memory = rows(command, fleet / "whole.parquet", *FLEET)
    monkeypatch.setattr("fdkit.api.sources.LARGE_LOG_ROWS", 0)
    monkeypatch.setattr("fdkit.io.fleet_blocks.ROWS_PER_BATCH", 1440)
    monkeypatch.setattr("fdkit.workflow.processes.thread_count", lambda: 2)
    assert_same(rows(command, fleet / folder, *FLEET), in_memory)


def test_on_a_scheduler(rows, data, fleet, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        address = cluster.scheduler_address
        for words in (["detect", "--method", "muod"], ["cluster", "-k", 3]):
            remote = rows(*words, data / "parts", "--scheduler", address)
            assert_same(remote, rows(*words, data / "whole.parquet"))
        remote = rows("detect", fleet / "by_month", *FLEET, "--scheduler", address)
        assert_same(remote, rows("detect", fleet / "whole.parquet", *FLEET))
        assert cluster.scheduler.n_tasks > 0

        def dies_once(mark):
            if not mark.exists():
                mark.touch()
                os._exit(9)
            return mark.name

        with running(address, Progress()) as runner:
            assert list(runner.map(dies_once, [tmp_path / "died"], "")) == ["died"]
        cluster.scheduler.allowed_failures = 0
        with (
            pytest.raises(ValueError, match="killed every"),
            running(address, Progress()) as runner,
        ):
            list(runner.map(dies_once, [tmp_path / "again"], ""))


def test_losing_the_last_worker(monkeypatch):
    monkeypatch.setattr("fdkit.blocks.running.PATIENCE", 1)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}

    def lose_it(cluster):
        with running(cluster.scheduler_address, Progress()) as runner:
            cluster.sync(cluster.workers[0].close)
            list(runner.map(abs, [1], ""))

    with (
        LocalCluster(n_workers=1, processes=False, **options) as cluster,
        pytest.raises(ValueError, match="last worker"),
    ):
        lose_it(cluster)


def test_a_scheduler_without_workers(fdkit, data, monkeypatch):
    monkeypatch.setattr("fdkit.blocks.running.PATIENCE", 2)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        fdkit("detect", data / "parts", "--scheduler", cluster.scheduler_address).refused(
            "no workers"
        )


def test_an_unreachable_scheduler(fdkit, data, monkeypatch):
    monkeypatch.setattr("fdkit.blocks.running.PATIENCE", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        fdkit("detect", data / "parts", "--scheduler", address).refused("Cannot reach", address)


def test_an_interrupted_run_leaves_nothing(fdkit, data, tmp_path, monkeypatch):
    from fdkit.results.digest import Digest

    def add(self, rows, add=Digest.add):
        if self.first:
            raise KeyboardInterrupt
        return add(self, rows)

    monkeypatch.setattr(Digest, "add", add)
    assert fdkit("detect", data / "parts", "-o", tmp_path / "out.parquet").code == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_folder_gives_text_too(fdkit, data, form):
    words = ["detect", "--method", "boxplot", "--format", form]
    assert fdkit(*words, data / "parts").out == fdkit(*words, data / "whole.parquet").out


def test_mistakes(fdkit, data, tmp_path):
    fdkit("detect", data / "parts", "-o", data / "parts/out.parquet").refused("inside")
    fdkit("detect", tmp_path).refused(tmp_path.name)
    frame = pd.read_parquet(data / "whole.parquet")
    frame[:50].to_parquet(tmp_path / "a.parquet")
    frame.iloc[60, 2] = np.inf
    frame[50:].to_parquet(tmp_path / "b.parquet")
    fdkit("detect", tmp_path).refused("b.parquet: Row 61, column '2'")
    frame.iloc[:, 1:].to_parquet(tmp_path / "b.parquet")
    fdkit("detect", tmp_path).refused("b.parquet does not have the columns")


def test_years_as_the_index_name_the_curves(rows, data, tmp_path):
    frame = pd.read_parquet(data / "whole.parquet")
    frame.index = pd.RangeIndex(1800, 1800 + len(frame), name="year")
    (tmp_path / "years").mkdir()
    frame.to_parquet(tmp_path / "years/all.parquet", row_group_size=16)
    found, _ = rows("detect", tmp_path / "years", "--method", "boxplot")
    assert list(found.id) == list(map(str, frame.index))


def test_blocks_honour_the_limit_on_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with progress() as bars, running(None, bars) as runner:
        assert runner.n_threads == dask.config.get("num_workers") == 1
