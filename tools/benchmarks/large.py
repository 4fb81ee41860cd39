"""Ten million curves from a file, beside a tenth of them in memory. Needs 9 GB of disk.

Words pick methods and routes: `tools/bench large muod mapped`.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from fd_core import create
from fd_core.datasets import make_clusters

N_CURVES, N_POINTS, ROWS = 10_000_000, 96, 40_000
METHODS: dict[str, dict[str, int]] = {
    "muod": {},
    "auto": {},
    "kmeans": {"n_clusters": 8, "random_state": 0},
}


def write(path: Path, n_curves: int) -> None:
    """Eight overlapping groups, and fresh noise on every curve."""
    groups, _ = make_clusters(ROWS, N_POINTS, n_clusters=8, separation=2, random_state=0)
    rng = np.random.default_rng(0)
    header = {"descr": "<f8", "fortran_order": False, "shape": (n_curves, N_POINTS)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(n_curves // ROWS):
            (groups + 0.3 * rng.standard_normal(groups.shape, np.float32)).tofile(file)


def _block(path: Path, block_id: tuple[int, int]) -> Any:
    return np.load(path, mmap_mode="r")[block_id[0] * ROWS :][:ROWS]


def as_dask(path: Path) -> Any:
    import dask.array as da

    chunks = ((ROWS,) * (len(np.load(path, mmap_mode="r")) // ROWS), (N_POINTS,))
    return da.map_blocks(_block, path, chunks=chunks, meta=np.empty((0, 0)))


OPENERS: dict[str, Callable[[Path], Any]] = {
    "memory": np.load,
    "mapped": lambda path: np.load(path, mmap_mode="r"),
    "dask": as_dask,
}


def _measure(name: str, route: str, path: Path) -> tuple[float, float]:
    estimator = create(name, **METHODS[name])
    if route == "command":
        from fdkit.cli import commands

        verb = ["cluster", "-k", "8"] if name == "kmeans" else ["detect"]
        words = [*verb, str(path), "--method", name, "-o", str(path.with_name("out.parquet"))]
        sys.stdout = sys.stderr = path.with_name("log").open("w")
        start = time.perf_counter()
        commands.main(words, standalone_mode=False, obj=words)
    else:
        X = OPENERS[route](path)
        start = time.perf_counter()
        np.asarray(estimator.fit_predict(X))
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(name: str, route: str, path: Path) -> tuple[float, float]:
    """Seconds and peak bytes of a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, name, route, path).result()


def main(words: Sequence[str]) -> None:
    routes = ["mapped", "dask", "command"]
    print("| Method | Route | 10 million | Peak memory | Over 1 million | Throughput |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = Path(folder, "tenth.npy"), Path(folder, "whole.npy")
        write(tenth, N_CURVES // 10)
        write(whole, N_CURVES)
        os.sync()
        measure("muod", "mapped", whole)  # so that every row finds the file in the page cache
        for name in [name for name in METHODS if name in words] or METHODS:
            in_memory = min(measure(name, "memory", tenth)[0] for _ in range(2))
            for route in [route for route in routes if route in words] or routes:
                short, (long, peak) = measure(name, route, tenth)[0], measure(name, route, whole)
                # The command reads the smaller file whole, and also names and writes every row.
                baseline = short if route == "command" else in_memory
                cells = f"{long:.1f} s | {peak / 1e9:.2f} GB | {long / short:.1f}×"
                print(f"| `{name}` | {route} | {cells} | {10 * baseline / long:.0%} |", flush=True)
