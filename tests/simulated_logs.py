"""Made-up logs with weekdays, seasons and serial dependence."""

import numpy as np
from scipy.signal import lfilter

MONDAY = np.datetime64("2024-01-01")


def _dependent(rng, size, correlation):
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=size))


def office(n_days=182, n_points=24, *, seed=0, weekmask="1111100", season=0.25):
    """The readings and the dates of a building that is busy on the days of `weekmask`."""
    rng, dates = np.random.default_rng(seed), MONDAY + np.arange(n_days)
    time = np.arange(n_points) / n_points
    busy = np.is_busday(dates, weekmask=weekmask)[:, None] * np.exp(-(((time - 0.55) / 0.18) ** 2))
    seasonal = 1 + season * np.cos(2 * np.pi * np.arange(n_days) / 365 + seed)[:, None]
    noise = _dependent(rng, n_days * n_points, 0.8).reshape(n_days, n_points)
    weather = _dependent(rng, n_days, 0.6)[:, None]
    usual = (8 + 12 * busy + np.sin(2 * np.pi * time)) * seasonal
    return usual + 0.3 * noise + 0.2 * weather, dates
