"""Write the simulated samples of this folder: python docs/data/simulate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def bump(x, centre, width):
    return np.exp(-0.5 * ((x - centre) / width) ** 2)


def office(rng, start, n_days):
    """Hourly load in kW: high in working hours, low at night and at weekends."""
    stamps = pd.date_range(start, periods=24 * n_days, freq="h", name="timestamp")
    hour = stamps.hour.to_numpy()
    working = 30 * bump(hour, 10, 2) + 26 * bump(hour, 15, 2)
    pattern = np.where(stamps.day_of_week < 5, working, 4 * bump(hour, 13, 4))
    busy, base = rng.normal([[1], [12]], [[0.06], [0.6]], (2, n_days)).repeat(24, axis=1)
    return pd.Series(base + busy * pattern + rng.normal(0, 0.7, len(hour)), stamps, name="kW")


def spectra(rng, n_each=15):
    """Three materials whose narrow peaks are small beside a baseline that drifts."""
    nm = np.arange(850, 1052, 2)
    peaks = np.repeat([900, 940, 1000], n_each)
    baseline = rng.normal(2, 0.4, len(peaks)) + np.outer(nm - 950, rng.normal(0, 0.001, len(peaks)))
    values = baseline + 0.08 * bump(nm[:, None], peaks, 10) + rng.normal(0, 0.001, baseline.shape)
    names = [f"{material}{number + 1:02}" for material in "ABC" for number in range(n_each)]
    return pd.DataFrame(values, pd.Index(nm, name="wavelength"), names)


def save(table, name, decimals=1):
    table.round(decimals).to_csv(HERE / name, date_format="%Y-%m-%d %H:%M")


rng = np.random.default_rng(0)
log = office(rng, "2025-01-06", 112)
log["2025-01-22 03:00"] += 25  # a spike at night
log["2025-02-11 09:00":"2025-02-11 20:00"] = log["2025-02-11 09:00"]  # a stuck meter
log["2025-03-15"] = log["2025-03-13"].to_numpy() + rng.normal(0, 0.7, 24)  # work on a Saturday
lost = [
    *pd.date_range("2025-02-20", periods=36, freq="h"),
    *pd.date_range("2025-04-02 13:00", periods=2, freq="h"),
]
save(log.drop(lost), "office_log.csv")
save(office(rng, "2025-05-05", 140), "office_normal.csv")
today = office(rng, "2025-09-23", 1)
today["2025-09-23 19:00":] += 14  # the lights were left on
save(today, "office_today.csv")
save(spectra(rng), "spectra.csv", 4)
