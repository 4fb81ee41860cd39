"""What ten times the curves, or ten times the points, cost in time and in memory.

Words pick rows by any part of their name: `tools/bench scaling muod plot`.
"""

import contextlib
import tempfile
import warnings
from collections.abc import Sequence

import numpy as np

from benchmarks.contests import WORK, ours, warm_up
from benchmarks.inputs import Input, curves
from benchmarks.timing import peak_bytes, seconds

BASE = 10_000, 100
MOST = 15, 11
# Their peers are raced in the suites warping, spectra and clusterers.
ALONE = {
    "fit_predict": ["pca", "shape", "kshape", "dtw-kmeans"],
    "fit_transform": ["snv", "msc", "shift", "elastic"],
}
ROWS = {work: own for work, (own, *_) in WORK.items()} | {
    f"`{name}`": ours(name, call) for call, names in ALONE.items() for name in names
}


def cost(work: str, data: Input) -> tuple[float, int]:
    """The time, and the peak of memory with the curves themselves."""
    call = ROWS[work](data)
    return seconds(call), peak_bytes(call) + data.X.nbytes


def main(words: Sequence[str]) -> None:
    warm_up()
    n, p = BASE
    inputs = [Input(curves(*shape)) for shape in [BASE, (10 * n, p), (n, 10 * p)]]
    print(f"| From {n:,} × {p} | Curves: time | memory | Points: time | memory |")
    print("|---" + "|--:" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        warnings.simplefilter("ignore")
        for work in (work for work in ROWS if any(word in work for word in words or [""])):
            base, *larger = (np.array(cost(work, data)) for data in inputs)
            cells = [
                f"**{ratio:.1f}×**" if ratio > most else f"{ratio:.1f}×"
                for costs in larger
                for ratio, most in zip(costs / base, MOST, strict=True)
            ]
            print(f"| {work} |", " | ".join(cells), "|", flush=True)
