import errno
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fdkit.cli import main

NAMES = ["007", "NA", "=1+1", "@SUM(A1)", "a;=1+1", "-5", "\x1b[2J[red]x", "two\rlines"]


@pytest.fixture
def curves(tmp_path):
    """Those with `NAMES` are outliers."""
    X = np.random.default_rng(0).normal(size=(100, 10))
    X[: len(NAMES)] += 50
    names = NAMES + [f"c{number}" for number in range(len(NAMES), 100)]
    pd.DataFrame(X, names).to_csv(file := tmp_path / "in.csv", lineterminator="\r\n")
    return file


@pytest.fixture
def detect(fdkit, curves):
    return lambda *words: fdkit("detect", curves, "--method", "boxplot", *words)


def test_names_are_as_typed_in_data_and_inert_in_a_spreadsheet(detect, tmp_path):
    for suffix in ("json", "parquet", "csv"):
        assert detect("-o", tmp_path / f"out.{suffix}").code == 0
    assert [row["id"] for row in json.loads((tmp_path / "out.json").read_text())[:8]] == NAMES
    assert list(pd.read_parquet(tmp_path / "out.parquet").id[:8]) == NAMES
    sheet = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert list(sheet.id[:8]) == ["007", "NA", "'=1+1", "'@SUM(A1)", "a;'=1+1", *NAMES[5:]]


def test_names_are_inert_in_a_terminal(detect):
    out = detect().out
    assert "\\x1b[2J[red]x" in out
    assert not {"\x1b", "\r"} & set(out)


def test_the_input_is_never_overwritten(detect, curves, tmp_path):
    before = curves.read_bytes()
    (tmp_path / "soft.csv").symlink_to(curves)
    (tmp_path / "hard.csv").hardlink_to(curves)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        detect("-o", tmp_path / name).refused("the input")
    detect("--report", curves).refused("the input")
    with curves.open() as redirected:
        command = [sys.executable, "-m", "fdkit", "detect", "-", "-o", curves]
        assert subprocess.run(command, stdin=redirected, capture_output=True).returncode == 2
    assert curves.read_bytes() == before


def test_targets_are_checked_first(detect, tmp_path):
    detect("-o", tmp_path / "absent/out.csv").refused("no folder")
    detect("-o", tmp_path / "out.xlsx").refused(".csv, .json or .parquet")
    detect("-o", tmp_path / "x", "--report", tmp_path / "x").refused("different files")


def test_a_full_disk_damages_nothing(detect, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (out := tmp_path / "out.csv").write_text("yesterday")
    monkeypatch.setattr(os, "fsync", full)
    detect("-o", out).refused("out.csv: not written (No space left")
    assert out.read_text() == "yesterday"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_a_private_file_stays_private(detect, tmp_path):
    (out := tmp_path / "out.csv").touch(0o600)
    detect("-o", out)
    assert (out.stat().st_mode & 0o777, out.read_text()[:9]) == (0o600, "id,status")


def test_a_read_only_file_is_not_replaced(detect, tmp_path):
    (out := tmp_path / "out.csv").write_text("yesterday")
    out.chmod(0o444)
    detect("-o", out).refused("read-only")
    assert out.read_text() == "yesterday"


@pytest.mark.skipif(os.name != "posix", reason="descriptors and signals")
def test_a_command_in_an_unusual_shell(curves, tmp_path):
    """Standard output is appended to, the other streams are closed, and a notebook ran before."""
    (log := tmp_path / "log.txt").write_text("yesterday\n")
    line = '"$0" -m fdkit detect "$1" -o /dev/stdout --report "$2" >> "$3" <&- 2>&-'
    words = ["sh", "-c", line, sys.executable, curves, tmp_path / "r.html", log]
    assert not subprocess.run(words, env=os.environ | {"MPLBACKEND": "absent"}).returncode
    lines = log.read_text().split("\n")
    assert (lines[0], lines[1][:9], lines[-2][:4]) == ("yesterday", "id,status", "c99,")


def test_closed_streams(detect, fdkit, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stdin", None)
    assert detect("-o", tmp_path / "out.csv").code == 0
    detect("--format", "csv").refused("output is closed")
    fdkit("detect", "-").refused("input is closed")


@pytest.mark.skipif(os.name != "posix", reason="signals")
def test_sigterm_leaves_no_draft(curves, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    monkeypatch.setattr("sys.argv", ["fdkit", "detect", str(curves), "-o", str(tmp_path / "o.csv")])
    monkeypatch.setattr("gc.set_threshold", id)
    before = signal.getsignal(signal.SIGTERM)
    try:
        with pytest.raises(SystemExit, match="143"):
            main()
    finally:
        signal.signal(signal.SIGTERM, before)
    assert list(tmp_path.iterdir()) == [curves]
