"""Curves with known answers: clean families, faulty sensors and labelled real sets."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from fd_core.arrays import BoolArray, FloatArray
from fd_core.datasets import make_outliers

Case = tuple[FloatArray, BoolArray]

LABELLED = Path(__file__).resolve().parents[3] / "shared/data/labelled"
ARCHIVE = LABELLED.with_name("ucr")
FAMILIES = ("Gaussian", "gain only", "lognormal", "heavy-tailed", "two patterns")
COARSE = ("dry climate", "rare counts", "coarse rounding", "occasional clipping")
FAULTS = (
    *("stuck", "dropped out", "saturated", "noisy", "burst", "spike"),
    *("out of time", "gain", "offset", "bump", "hum"),
)
# Cases that only one of the views of `auto` is meant to see.
SPECIAL = (
    *("stuck, in whole units", "stuck, in uneven noise", "filled with a line"),
    *("offset, in strong noise", "channel of another day"),
)


def model(number: int, seed: int, n: int = 100, share: float = 0.05) -> Case:
    X, y = make_outliers(n, model=number, contamination=share, random_state=10 * seed + number)
    return X, y == 1


def _process(rng: np.random.Generator, n: int, n_points: int = 50) -> FloatArray:
    """The noise of the standard models."""
    curves = make_outliers(n, n_points, contamination=0, random_state=rng)[0]
    return curves - np.linspace(0, 4, n_points)


def clean(family: str, seed: int, n: int) -> FloatArray:
    rng = np.random.default_rng(seed)
    t, noise = np.linspace(0, 1, 50), _process(rng, n)
    if family == "gain only":
        return rng.normal(5, 1, (n, 1)) * np.sin(6 * t) + rng.normal(0, 0.05, noise.shape)
    second = rng.random((n, 1)) < 0.3
    return {
        "Gaussian": 4 * t + noise,
        "lognormal": np.exp(noise),
        "heavy-tailed": noise / np.sqrt(rng.chisquare(3, (n, 1)) / 3),
        "two patterns": noise + np.where(second, 5 + 6 * np.sin(2 * np.pi * t), 4 * t),
    }[family]


def coarse(family: str, seed: int, n: int) -> FloatArray:
    """Clean curves with many equal values."""
    rng = np.random.default_rng(seed)
    load, hours, start = days(rng, n), np.arange(24), rng.integers(24, size=(n, 1))
    wet = (rng.random((n, 1)) < 0.15) & (hours >= start) & (hours <= start + rng.integers(8))
    return {
        "dry climate": wet * rng.gamma(0.8, 2, (n, 24)).round(1),
        "rare counts": rng.poisson(0.05, (n, 48)).astype(np.float64),
        "coarse rounding": (load / 2).round(),
        "occasional clipping": np.minimum(load, np.quantile(load.max(axis=1), 0.9)),
    }[family]


def days(rng: np.random.Generator, n: int) -> FloatArray:
    """Quarter-hourly load between 2 and 8: two peaks on weekdays, one at weekends."""
    hours = np.arange(96) / 4 - rng.normal(0, 0.15, (n, 1))

    def peak(at: float, width: float) -> FloatArray:
        return np.exp(-0.5 * ((hours - at) / width) ** 2)

    weekend = np.arange(n)[:, None] % 7 >= 5
    load = 2 + np.where(weekend, 3 * peak(14, 3.5), 5 * peak(8, 1.3) + 6 * peak(18.5, 2))
    noise = 0.25 * _process(rng, n, 96) + rng.normal(0, 0.15, load.shape)
    return load * rng.lognormal(0, 0.08, (n, 1)) + noise


def _broken(day: FloatArray, fault: str, rng: np.random.Generator) -> FloatArray:
    t, start, sign = np.arange(96), rng.integers(8, 76), rng.choice([-1, 1])
    three_hours = (t >= start) & (t < start + 12)
    return {
        "stuck": np.where(three_hours, day[start], day),
        "filled with a line": np.interp(t, t[~three_hours], day[~three_hours]),
        "dropped out": np.where(three_hours, 0, day),
        "saturated": np.minimum(day, np.quantile(day, 0.85)),
        "noisy": day + rng.normal(0, 0.35, 96),
        "burst": day + three_hours * rng.normal(0, 0.7, 96),
        "spike": day + 2 * sign * (t == start),
        "out of time": np.roll(day, 6 * sign),
        "gain": day * 1.5**sign,
        "offset": day + 1.5 * sign,
        "bump": day + 1.5 * sign * np.exp(-0.5 * ((t - start) / 2.5) ** 2),
        "hum": day + 0.3 * np.sin(t / 3 + start),
    }[fault]


def sensor(fault: str, seed: int, n: int = 200, share: float = 0.03) -> Case:
    rng = np.random.default_rng(seed)
    X, odd = days(rng, n), rng.permutation(n) < round(share * n)
    if fault == "stuck, in whole units":
        return np.round(3 * sensor("stuck", seed, n, share)[0]), odd
    if fault == "stuck, in uneven noise":
        X += rng.normal(0, 1, X.shape) * rng.lognormal(0, 1, (n, 1))
        X[odd, 40:46] = X[odd, 40:41]
        return X.round(1), odd
    if fault == "offset, in strong noise":
        return X + rng.normal(0, 5, X.shape) + 3 * odd[:, None], odd
    if fault == "channel of another day":
        other = np.where(odd[:, None], days(rng, n), X)
        return np.stack([X, 20 * other + rng.normal(0, 2, X.shape)], axis=-1), odd
    X[odd] = [_broken(day, fault, rng) for day in X[odd]]
    return X, odd


def labelled(path: Path, seed: int, draws: int) -> Iterator[Case]:
    """Each class's first 300 curves, with 5% (at least 3) from other classes, `draws` times."""
    table, rng = pd.read_csv(path), np.random.default_rng(seed)
    classes, X = table.pop("class").to_numpy(), table.to_numpy(np.float64)
    for name in np.unique(classes):
        ordinary, others = X[classes == name][:300], X[classes != name]
        count = max(3, round(0.05 * len(ordinary)))
        for _ in range(draws):
            curves = np.vstack([ordinary, rng.choice(others, count, replace=False)])
            yield curves, np.arange(len(curves)) >= len(ordinary)


def archived(path: Path) -> Iterator[Case]:
    """Up to four classes of 20 curves or more, with 5% (at least 3) from the others, thrice."""
    with np.load(path) as data:
        X, classes = data["X"].astype(np.float64), data["y"]
    for name in [name for name in np.unique(classes) if (classes == name).sum() >= 20][:4]:
        own, others = X[classes == name], X[classes != name]
        count = max(3, round(0.05 * len(own)))
        for seed in range(3):
            drawn = np.random.default_rng(seed).choice(len(others), count, replace=False)
            yield np.vstack([own, others[drawn]]), np.arange(len(own) + count) >= len(own)
