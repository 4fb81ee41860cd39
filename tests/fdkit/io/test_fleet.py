import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fdkit import read_curves
from fdkit.io.read import read_fleet


def meter(start, periods, freq, seed):
    stamps = pd.date_range(start, periods=periods, freq=freq, name="at")
    return pd.Series(np.random.default_rng(seed).uniform(1, 9, periods).round(2), stamps)


METERS = {
    "hourly": meter("2024-01-08", 240, "h", 0),
    "quarters, later": 1000 * meter("2024-02-01 06:00", 500, "15min", 1),
    "register": meter("2024-01-10", 240, "h", 2).cumsum().round(2),
    "gaps": meter("2024-01-08", 240, "h", 3).sample(frac=0.9, random_state=0).sort_index(),
    "hour ending": meter("2024-01-08 01:00", 240, "h", 4),
}
LONG = pd.concat(METERS, names=["meter"]).rename("kW").reset_index()


def fleet(frame, **options):
    return read_fleet(io.StringIO(frame.to_csv(index=False)), period="day", **options)


def assert_as_alone(tables, meters=METERS):
    by_name = {table.series[0]: table for table in tables}
    for name, readings in meters.items():
        table, alone = by_name[name], read_curves(readings.rename("kW"), period="day")
        for field in ("values", "observed", "grid", "dates", "problems", "filled", "notes"):
            assert_array_equal(getattr(table, field), getattr(alone, field))
        assert list(table.names) == [f"{name} {day}" for day in alone.names]


@pytest.mark.parametrize(
    "rows",
    [LONG, LONG.sort_values("at"), LONG.sample(frac=1, random_state=0)],
    ids=["by meter", "by time", "shuffled"],
)
@pytest.mark.parametrize("kind", ["string", "category"])
def test_each_series_is_read_as_if_alone(rows, kind):
    file = rows.astype({"meter": kind}).to_parquet(index=False, row_group_size=300)
    tables = read_fleet(io.BytesIO(file), period="day", id="meter")
    assert [table.series[0] for table in tables] == list(rows.meter.unique())
    assert_as_alone(tables)


def test_every_series_at_every_time():
    meters = {name: meter("2024-01-08", 96, "h", seed) for seed, name in enumerate("cab")}
    rows = pd.DataFrame(meters).rename_axis(columns="meter").stack().rename("kW").reset_index()
    assert_as_alone(fleet(rows[:-1], id="meter"), meters | {"b": meters["b"][:-1]})


def test_a_column_for_each_series():
    wide = pd.DataFrame(METERS).assign(empty=np.nan, bad=1.0).astype({"bad": object})
    wide.iloc[5, -1] = "ERR"
    *tables, empty, bad = fleet(wide.reset_index(), each_column=True)
    assert [table.step for table in tables] == [3600, 900, 3600, 3600, 3600]
    assert_array_equal(tables[0].values[:10].ravel(), METERS["hourly"])
    assert tables[2].cumulative == (True,)
    assert empty.problems[0] == "There are no readings"
    assert "'ERR' is not a number" in bad.problems[0]
    chosen = fleet(wide.reset_index(), each_column=True, value=["gaps", "hourly"])
    assert [table.series[0] for table in chosen] == ["gaps", "hourly"]


@pytest.mark.parametrize(
    ("name", "at", "value", "cause"),
    [
        ("x", ["2024-01-08 00:00:00", "2024-01-08 01:00:00"], ["1", "ERR"], "'ERR' is not a num"),
        ("x", ["2024-01-08 00:00:00", "soon"], [1, 2], "'soon' is not a date"),
        ("x", ["2024-01-08 00:00:00", "1970-01-01 00:00:00"], [1, 2], "54 years from the rest"),
        ("x", ["2024-01-08 00:00:00", "2024-01-09 00:00:00"], [1, 2], "1 reading a day"),
        ("", ["2024-01-08 00:00:00"], [1], "the cell is empty"),
    ],
)
def test_a_broken_series_stops_no_other(name, at, value, cause):
    rows = pd.concat(
        [LONG.astype({"at": str}), pd.DataFrame({"meter": name, "at": at, "kW": value})]
    )
    *tables, broken = fleet(rows, id="meter")
    assert_as_alone(tables)
    assert (broken.series[0], broken.judged.any()) == (name, False)
    assert cause in broken.problems[0]
    assert "`" not in broken.problems[0]


def test_each_series_takes_the_grid_of_its_own_reference():
    like = fleet(LONG, id="meter", step="3h")
    today = fleet(LONG[::-1].replace("gaps", "new"), id="meter", like=like)
    assert {table.series[0]: table.step // 3600 for table in today} == {"new": 1} | dict.fromkeys(
        set(METERS) - {"gaps"}, 3
    )


def test_one_table_takes_a_step_that_all_series_fill():
    table = read_curves(LONG, period="day", id="meter")
    assert table.step == 3600
    assert_array_equal(table.values[table.series == "hourly"].ravel(), METERS["hourly"])
