import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdkit import InputError, read_curves

LONG = {"id": "who", "time": "t", "value": "y"}


def test_shuffled_rows_give_the_wide_table(read, load_curves):
    wide = load_curves("elnino")
    rows = wide.rename_axis("who").reset_index().melt("who", var_name="t", value_name="y")
    table = read(rows.sample(frac=1, random_state=0).to_csv(index=False), **LONG)
    assert_array_equal(table, wide.loc[table.names.astype(int)])
    assert list(table.grid_labels) == list(wide.columns)


def own_times(n_curves=12):
    rng = np.random.default_rng(0)
    times = [np.r_[0, np.sort(rng.uniform(0, 10, 38)), 10] for _ in range(n_curves)]
    return pd.concat(
        pd.DataFrame({"who": f"c{i}", "t": t, "y": i + 2 * t}) for i, t in enumerate(times)
    )


def test_own_sampling_times_are_interpolated(read):
    table = read(own_times().to_csv(index=False), **LONG)
    assert_allclose(table.grid, np.linspace(0, 10, 40))
    assert_allclose(table, np.arange(12)[:, None] + 2 * table.grid, atol=0.8)
    assert table.judged.all()


def test_a_hole_or_an_early_end_is_not_interpolated_away(read):
    rows = own_times().query("not (who == 'c1' and 3 < t < 7) and not (who == 'c2' and t > 6)")
    table = read(rows.to_csv(index=False) + "lone,1,1\n", **LONG)
    assert list(table.names[~table.judged]) == ["c1", "c2", "lone"]


def test_channels_groups_and_repeats(read):
    rows = [f"{who},{t},{t},{10 * t},{kind}\n" for who, kind in ("ax", "by") for t in (1, 2, 3)]
    text = "who,t,y,z,kind\n" + "".join(rows) + "a,1,3,10,x\n"
    table = read(text, id="who", time="t", value=["y", "z"], group_by="kind")
    assert table.values[0].tolist() == [[2, 10], [2, 20], [3, 30]]
    assert (table.channels, list(table.groups)) == (("y", "z"), ["x", "y"])
    assert table.notes == ("Averaged 1 reading with another for the same point.",)
    with pytest.raises(InputError, match="'a' is in both"):
        read(text + "a,2,2,2,y\n", **LONG, group_by="kind")


@pytest.mark.parametrize(
    ("times", "grid"),
    [
        (["9:30", "10:00", "13:00"], [9.5, 10, 13]),
        (["1970-01-02", "1970-01-03", "1970-01-13"], [1, 2, 12]),
        (["week 1", "week 2", "week 10"], [1, 2, 10]),
    ],
)
def test_times_of_other_sorts(read, times, grid):
    table = read("who,t,y\n" + "".join(f"a,{times[i]},{i}\n" for i in (2, 0, 1)), **LONG)
    assert (list(table.grid), list(table.grid_labels)) == (grid, times)
    assert table.values.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,early,1\na,late,2\na,noon,3\n", "order of the times"),
        ("a,1,1\n,2,2\n", "Row 3, column 'who': the cell is empty"),
        ("a,1,1\na,2,2\na,x,2\n", "Row 4, column 't': 'x'"),
        ("".join(f"c{t // 5},{t},1\n" for t in range(40)), "different stretches"),
    ],
)
def test_faults_are_named(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("who,t,y\n" + rows, **LONG)


def test_a_night_runs_past_midnight(read):
    table = read("who,t,y\na,22:00,1\na,0:00,2\na,3:00,3\n", **LONG)
    assert (list(table.grid), table.values.tolist()) == ([22, 24, 27], [[1, 2, 3]])


def test_a_curve_may_be_called_mean(read):
    text = "who,t,y\n" + "".join(f"{who},{t},1\n" for who in ("a", "Mean") for t in (1, 2, 3))
    assert list(read(text, id=1, time=2, value=3).names) == ["a", "Mean"]


def test_names_that_look_alike_are_one_curve(read):
    table = read("who,t,y\né a,1,1\ne\u0301 a,2,2\né\u00a0a,3,3\n", **LONG)
    assert (list(table.names), table.values.tolist()) == (["é a"], [[1, 2, 3]])


def test_an_unknown_column_lists_the_others(read):
    with pytest.raises(InputError, match=r"no column 'y'\. The columns: 'who', 't', 'v'"):
        read("who,t,v\na,1,1\n", **LONG)


def tidy(variables=("wind", "rain"), log=False):
    rows = pd.MultiIndex.from_product([variables, [13, 14, 15], range(24)]).to_frame(index=False)
    rows.columns = ["what", "day", "hour"]
    rows["x"] = rows.hour + rows.day + 100 * (rows.what == "wind")
    if log:
        rows["at"] = pd.to_datetime(
            {"year": 2025, "month": 1, "day": rows.pop("day"), "hour": rows.pop("hour")}
        )
    return io.StringIO(rows.to_csv(index=False))


@pytest.mark.parametrize("log", [False, True])
def test_stacked_variables_are_a_doubt_that_channel_settles(log):
    options = {"period": "day"} if log else {"id": "day", "time": "hour", "value": "x"}
    with pytest.raises(ValueError, match='`channel="none"`'):
        read_curves(tidy(log=log), **options)
    rain = np.arange(24) + np.arange(13, 16)[:, None]
    table = read_curves(tidy(log=log), channel="what", **options)
    assert table.channels == ("rain", "wind")
    np.testing.assert_array_equal(table.values, np.dstack([rain, rain + 100]))
    averaged = read_curves(tidy(log=log), channel="none", **options)
    np.testing.assert_array_equal(averaged.values, rain + 50)
    with pytest.raises(ValueError, match="Its channels are"):
        read_curves(tidy(("snow", "rain"), log), channel="what", like=table, **options)


def test_nothing_outside_a_span_counts_as_a_reading(read):
    rows = own_times().query("not (who == 'c1' and t < 1)")
    table = read(rows.to_csv(index=False), **LONG)
    outside = table.grid < rows.query("who == 'c1'").t.min()
    assert np.isnan(table.observed[1, outside]).all()
    assert_array_equal(table.filled, np.isnan(table.observed).sum(axis=1))
    for name, observed in zip(table.names, table.observed, strict=True):
        times = rows.t[rows.who == name].to_numpy()
        nearest = np.abs(table.grid[:, None] - times).min(axis=1)
        assert (nearest[~np.isnan(observed)] <= 10 / 39).all()


def visits(n_curves=40):
    rng = np.random.default_rng(0)
    times = [rng.uniform(0, 6) + rng.uniform(0, 4, rng.integers(1, 9)) for _ in range(n_curves)]
    return pd.concat(pd.DataFrame({"who": f"p{i}", "t": t, "y": t}) for i, t in enumerate(times))


def test_sparse_curves_keep_their_own_readings(read):
    rows = visits()
    table = read(rows.to_csv(index=False) + "absent,1,\n", **LONG)
    assert table.sparse
    assert list(table.names[~table.judged]) == ["absent"]
    assert not table.filled.any()
    assert np.nanmax(np.abs(table.observed - table.grid)) <= np.ptp(table.grid) / 200 + 1e-9
    assert 0.9 * len(rows) < np.isfinite(table.observed).sum() <= len(rows)
    new = read("who,t,y\nn,5,1\nn,50,2\n", **LONG, like=table)
    assert (new.sparse, np.nansum(new.observed), new.problems[0]) == (True, 1, "")
    assert "1 reading beyond" in new.notes[-1]
    with pytest.raises(InputError, match="'20240' lies far from all other times"):
        read(rows.to_csv(index=False) + "p1,20240,1\n", **LONG)


def test_sparse_whole_months_are_kept_exactly(read):
    rows = visits().assign(t=lambda rows: (3 * rows.t).round(), y=lambda rows: rows.t)
    table = read(rows.to_csv(index=False), **LONG)
    assert_array_equal(table.grid, np.unique(rows.t))
    assert np.nanmax(np.abs(table.observed - table.grid)) == 0


@pytest.mark.parametrize("lengths", [(5, 40, 60, 61), (20, 20, 20)])
def test_rescale_time_puts_runs_on_one_grid(read, lengths):
    runs = [
        pd.DataFrame({"who": f"r{i}", "t": 100 * i + 0.3 * np.arange(n), "y": np.linspace(0, 2, n)})
        for i, n in enumerate(lengths)
    ]
    table = read(pd.concat(runs).to_csv(index=False), **LONG, rescale_time=True)
    assert (table.grid_labels[0], table.grid_labels[-1]) == ("0", "1")
    assert_allclose(table.observed, np.tile(2 * table.grid, (len(lengths), 1)), atol=1e-8)
