import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdkit import InputError

STAMPS = pd.date_range("2024-01-08", periods=24 * 28 + 1, freq="h", name="timestamp")
USE = np.random.default_rng(0).uniform(1, 9, (28, 24)).round(2)
TOTAL = pd.Series(8000 + np.append(0, USE.cumsum()), STAMPS, name="kWh").round(2)


def assert_use(table, unknown=()):
    expected = USE.ravel().copy()
    expected[list(unknown)] = np.nan
    assert_array_equal(table.observed.ravel(), expected)
    assert table.cumulative == (True,)


def changed(where, values):
    total = TOTAL.copy()
    total.iloc[where] = values
    return total.round(2)


CASES = {
    "plain": (TOTAL, []),
    "decimal rollover": ((TOTAL % 10_000).round(2), []),
    "binary rollover": (((TOTAL + 56_000) % 65_536).round(2), []),
    "reset": (changed(slice(100, None), TOTAL[100:] - TOTAL.iloc[100]), [99]),
    "another meter": (changed(slice(100, None), TOTAL[100:] - 2000), [99]),
    "zeros, then on": (changed(slice(100, 103), 0), range(99, 103)),
    "zeros at first": (changed(slice(0, 1), 0), [0]),
    "one wild reading": (changed(100, 12_345), [99, 100]),
    "gap": (TOTAL.drop(STAMPS[100:110]), range(99, 110)),
    "newest first": (TOTAL[::-1], []),
    "twice over": (pd.concat([TOTAL, TOTAL]), []),
    "jitter": (TOTAL.set_axis(STAMPS + pd.to_timedelta(np.arange(len(STAMPS)) % 7 - 3, "s")), []),
}


@pytest.mark.parametrize(("total", "unknown"), CASES.values(), ids=CASES)
def test_a_register_becomes_use(read, total, unknown):
    table = read(total.to_csv(), period="day")
    assert_use(table, unknown)
    assert "running total" in table.notes[0]


def test_a_longer_step_sums_the_use(read):
    assert_allclose(read(TOTAL.to_csv(), period="day", step="3h"), USE.reshape(28, 8, 3).sum(2))


def test_a_rain_gauge_rises_seldom(read):
    rain = USE * (USE > 8.5) * np.arange(1, 25)
    total = pd.Series(np.append(0, rain.cumsum()), STAMPS, name="mm")
    assert_allclose(read(total.to_csv(), period="day").observed, rain)


def test_a_register_read_at_no_steady_step(read):
    hours = np.sort(np.random.default_rng(0).uniform(0, 240, 4000))
    stamps = (STAMPS[0] + pd.to_timedelta(hours, "h")).round("s")
    total = pd.Series(2 * hours + np.sin(hours * np.pi / 12), stamps, name="kWh")
    table = read(total.to_csv(), period="day", step="1h")
    use = 2 + np.diff(np.sin(np.arange(25) * np.pi / 12))
    assert_allclose(table.observed[1:-1], np.tile(use, (8, 1)), atol=2e-3)


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
def test_clock_changes_add_no_use(read, start):
    stamps = pd.date_range(start, periods=48 * 5, freq="30min", tz="Europe/Madrid")
    total = pd.Series(500.0 + np.arange(len(stamps)), stamps, name="kWh")
    observed = read(total.to_csv(), period="day", cumulative=True).observed
    assert set(observed[~np.isnan(observed)]) == {1}


def test_cumulative_settles_it(read):
    assert read(TOTAL.to_csv(), period="day", cumulative=False).values[0, 0] == 8000
    daily = pd.Series((USE.cumsum(axis=1) - USE).ravel(), STAMPS[:-1], name="kWh").round(2)
    assert read(daily.to_csv(), period="day").cumulative == (False,)
    assert_array_equal(read(daily.to_csv(), period="day", cumulative=True), USE[:, :23])


def test_a_dead_day_follows_its_reference(read):
    like = read(TOTAL.to_csv(), period="day")
    table = read((0 * TOTAL[:25] + 9000).to_csv(), period="day", like=like)
    assert_array_equal(table, np.zeros((1, 24)))


def test_each_channel_is_told_by_itself(read):
    log = TOTAL.to_frame().assign(kW=np.append(USE, np.nan))
    table = read(log.to_csv(), period="day", value=["kWh", "kW"])
    assert_array_equal(table.values[:28], np.dstack([USE, USE]))
    assert table.cumulative == (True, False)


HOURS, RNG = np.arange(len(STAMPS)), np.random.default_rng(1)
ORDINARY = {
    "trend with noise": 100 + HOURS + RNG.normal(0, 0.5, len(HOURS)),
    "trend with a daily cycle": 100 + HOURS + 5 * np.sin(HOURS * np.pi / 12),
    "straight line": 100 + 0.1 * HOURS,
    "slow rounded drift": np.round(15 + HOURS / 30),
    "rain": RNG.exponential(size=len(HOURS)) * (RNG.random(len(HOURS)) < 0.05),
    "one shower": 1.0 * (HOURS == 99),
    "zero, then on": 5.0 * (HOURS > 300),
    "a tank filled daily": HOURS % 24 + RNG.uniform(0, 0.5, len(HOURS)),
    "constant": 0 * HOURS + 7,
}


@pytest.mark.parametrize("values", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_logs_are_no_registers(read, values):
    table = read(pd.Series(values, STAMPS, name="v").to_csv(), period="day")
    assert_allclose(table.observed.ravel()[: len(values)], values)


TRENDS = {
    "steep, with noise": 100 + HOURS + RNG.normal(0, 0.1, len(HOURS)),
    "rounded": np.round(100 + 0.37 * HOURS),
    "logistic": np.round(100 / (1 + np.exp((300 - HOURS) / 40)), 3),
    "creep": np.round(np.log1p(HOURS), 3),
}


@pytest.mark.parametrize("values", TRENDS.values(), ids=TRENDS)
def test_a_trend_that_never_falls_is_a_doubt(read, values):
    with pytest.raises(InputError, match="running total or a trend"):
        read(pd.Series(values, STAMPS, name="v").to_csv(), period="day")
