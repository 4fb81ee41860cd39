"""Whole commands on a year of hours of many meters in Parquet, beside a pandas script.

The word `small` runs 50 meters, and `large` adds 10,000, which need 1 GB of disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import spell

# Each hour against the median of the same hour and weekday in the nine weeks round it, and each
# day's mean error against the meter's robust spread of those. It gives no reasons or episodes.
PANDAS = """
import sys
import pandas as pd

log = pd.read_parquet(sys.argv[1])
wide = log.pivot(index="timestamp", columns="meter", values="value")
slots = wide.groupby([wide.index.day_of_week, wide.index.hour])
expected = slots.transform(lambda slot: slot.rolling(9, center=True, min_periods=3).median())
error = (wide - expected).abs().resample("D").mean()
deviation = error - error.median()
score = (deviation / (1.4826 * deviation.abs().median())).unstack().rename("score").reset_index()
score.assign(outlier=score.score > 4).to_parquet(sys.argv[2])
"""
HOURS = np.arange("2025-01-01", "2026-01-01", dtype="M8[h]")
METERS_AT_ONCE = 50


def write(path: Path, n_meters: int) -> None:
    """Offices of many sizes, with seasons, serial noise and 1% of odd days."""
    rng, n_days = np.random.default_rng(0), len(HOURS) // 24
    working = np.is_busday(HOURS[::24].astype("M8[D]"))
    season = 1 + 0.2 * np.cos(2 * np.pi * np.arange(n_days) / 365)
    schema = pa.schema({"meter": pa.string(), "timestamp": pa.timestamp("s"), "value": "double"})
    with pq.ParquetWriter(path, schema) as file:
        for start in range(0, n_meters, METERS_AT_ONCE):
            busy = working ^ (rng.random((METERS_AT_ONCE, n_days)) < 0.01)
            load = (1 + 2 * busy[:, :, None] * np.hanning(24)) * season[:, None]
            load *= rng.lognormal(3, 1, (METERS_AT_ONCE, 1, 1))
            load *= 1 + 0.03 * rng.standard_normal((METERS_AT_ONCE, n_days, 1))
            load *= 1 + 0.05 * rng.standard_normal(load.shape)
            names = pa.array([f"m{start + at:05}" for at in range(METERS_AT_ONCE)])
            columns = [
                names.take(np.arange(METERS_AT_ONCE).repeat(len(HOURS))),
                np.tile(HOURS.astype("M8[s]"), METERS_AT_ONCE),
                load.ravel().round(2),
            ]
            file.write_table(pa.table(columns, schema=schema))


def measure(words: Sequence[object], repeats: int) -> tuple[float, float]:
    """The least seconds, and the peak bytes, of a fresh Python process."""
    laps = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        laps.append(time.perf_counter() - start)
        if status:
            raise RuntimeError(f"{words} failed.")
    return min(laps), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(words: Sequence[str]) -> None:
    size = 50 if "small" in words else 1000
    print("| Command | Meters | Time | Peak memory | Compared with | Ratio | Goal |")
    print("|---|--:|--:|--:|---|--:|--:|")

    def row(name: str, n: int, cost: tuple[float, float], comparison: str = " | | ") -> None:
        cells = f"{name} | {n:,} | {spell(cost[0])} | {cost[1] / 1e9:.2f} GB | {comparison}"
        print(f"| {cells} |", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log.parquet"), Path(folder, "out.parquet")

        def ours(command: str, repeats: int) -> tuple[float, float]:
            options = ["--period", "day", "--id", "meter", "-o", out]
            return measure(["-m", "fdkit", command, log, *options], repeats)

        write(log, size)
        row("pandas script", size, peer := measure(["-c", PANDAS, log, out], 3))
        audit, daily = ours("detect", 3), ours("monitor", 3)
        row("`detect`", size, audit, f"pandas, over this | {peer[0] / audit[0]:.2f}× | at least 3×")
        row(
            "`monitor`",
            size,
            daily,
            f"this, over `detect` | {daily[0] / audit[0]:.2f}× | at most 1×",
        )
        if "large" in words:
            write(log, 10 * size)
            cost = ours("detect", 1)
            growth = f"this, over {size:,} | {cost[0] / audit[0]:.1f}× | at most 12×"
            row("`detect`", 10 * size, cost, growth)
    print()
