"""The model of a log beside statsmodels' MSTL, through the estimator and the function."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.tsa.seasonal import MSTL

import fdkit
from benchmarks.timing import Race, run, seconds, spell
from fd_core.arrays import FloatArray

START = np.datetime64("2015-01-05")


def office(n_days: int, n_points: int = 24) -> FloatArray:
    """A row a day, with seasons, noise and 2% of odd days."""
    rng = np.random.default_rng(0)
    busy = np.is_busday(START + np.arange(n_days)) ^ (rng.random(n_days) < 0.02)
    season = 1 + 0.2 * np.cos(2 * np.pi * np.arange(n_days) / 365)
    load = (1 + 2 * np.outer(busy, np.hanning(n_points))) * season[:, None]
    return np.asarray(load * rng.lognormal(3, 0.05, load.shape))


def fit(X: FloatArray) -> object:
    return fdkit.ContextDetector().fit(X)


def races() -> Iterator[Race]:
    for n_days, goal in (56, 2), (365, 100):
        X = office(n_days)
        log = pd.Series(X.ravel(), pd.date_range(START, periods=X.size, freq="h"))
        peer = {"MSTL": MSTL(X.ravel(), periods=(24, 168)).fit}
        size = f"{n_days} days of hours"
        yield Race("`ContextDetector.fit`", size, partial(fit, X), peer, goal)
        yield Race("`fdkit.detect`", size, partial(fdkit.detect, log, period="day"), peer, goal)
        yield Race("`fdkit.monitor`", size, partial(fdkit.monitor, log, period="day"), peer, goal)


def main(words: Sequence[str]) -> None:
    run(races(), words)
    print("| `ContextDetector.fit` | Time |\n|---|--:|")
    for shape in (365, 24), (3_650, 24), (36_500, 24), (365, 240), (365, 2_400):
        print(f"| {shape[0]:,} × {shape[1]:,} | {spell(seconds(partial(fit, office(*shape))))} |")
    print()
