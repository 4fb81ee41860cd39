"""The whole command, from file to result, beside what merely starting or loading takes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Race, run
from fdkit import read_curves

ELNINO = Path(__file__).resolve().parents[2] / "docs/data/elnino.csv"
LOG_ROWS = 5_000_000
# Curves and points of wide files of about 11, 15 and 75 MB.
WIDE_SHAPES = ((15_000, 100), (1_000, 2_000), (100_000, 100))

# A process inherits its parent's peak on Linux, so a small one stands between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*words: str | os.PathLike[str]) -> str:
    return subprocess.run(
        [sys.executable, *words], check=True, capture_output=True, text=True
    ).stdout


def peak(*words: str | os.PathLike[str]) -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"peak {int(python('-c', _PEAK, sys.executable, *words)) * unit / 1e9:.2f} GB"


def write_log(path: Path, n_rows: int) -> Path:
    """A reading a minute."""
    stamps = pd.date_range("2015-01-01", periods=n_rows, freq="min", name="timestamp")
    load = 50 + 20 * np.sin(np.arange(n_rows) * 2 * np.pi / 1440)
    load += np.random.default_rng(0).normal(0, 3, n_rows)
    pd.Series(load.round(2), stamps, name="value").to_csv(path)
    return path


def wide_races(folder: Path, shrink: float) -> Iterator[Race]:
    for n_curves, n_points in WIDE_SHAPES:
        n_curves = max(10, int(n_curves * shrink))
        values = np.random.default_rng(0).normal(size=(n_curves, n_points)).round(4)
        path = folder / "wide.csv"
        pd.DataFrame(values).rename(index="c{}".format).to_csv(path, index_label="id")
        yield Race(
            "read_curves, wide file",
            f"{n_curves:,} × {n_points:,}, {path.stat().st_size / 1e6:.0f} MB",
            partial(read_curves, path),
            {"pandas.read_csv": partial(pd.read_csv, path, index_col=0)},
            goal=1.5,
        )


def races(folder: Path, n_rows: int) -> Iterator[Race]:
    yield Race(
        "fdkit detect, small file",
        "61 × 12",
        partial(python, "-m", "fdkit", "detect", ELNINO),
        {"import sklearn.cluster": partial(python, "-c", "import sklearn.cluster")},
        goal=1 / 1.5,
    )
    yield from wide_races(folder, n_rows / LOG_ROWS)
    log = write_log(folder / "log.csv", n_rows)

    command: list[str | Path] = [
        "-m",
        "fdkit",
        "detect",
        log,
        "--period",
        "day",
        "-o",
        folder / "out",
    ]

    def load() -> object:
        return pd.read_csv(log, parse_dates=["timestamp"])

    def load_afresh() -> str:
        code = "import pandas, sys; pandas.read_csv(sys.argv[1], parse_dates=['timestamp'])"
        return python("-c", code, log)

    size = f"{n_rows:,} rows"
    yield Race(
        "fdkit detect, log; both as commands",
        size,
        lambda: python(*command),
        {"pandas.read_csv": load_afresh},
        goal=1 / 2,
        remark=lambda: f"{peak(*command)} (goal: under 1.5)",
    )
    yield Race(
        "fdkit detect, log; pandas already imported",
        size,
        lambda: python(*command),
        {"pandas.read_csv": load},
        goal=1 / 2,
    )


def main(words: Sequence[str], n_rows: int = LOG_ROWS) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(races(Path(folder), n_rows), words)
