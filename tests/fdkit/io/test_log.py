import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fdkit import InputError, read_curves

STAMPS = pd.date_range("2024-01-08", periods=24 * 28, freq="h", name="timestamp")
DAYS = np.random.default_rng(0).normal(50, 9, (28, 24)).round(2)
LOG = pd.Series(DAYS.ravel(), STAMPS, name="kW")


def assert_clean(table):
    assert_array_equal(table, DAYS)
    assert (table.names[0], table.names[-1]) == ("2024-01-08", "2024-02-04")
    assert (list(table.grid), table.grid_labels[13]) == (list(range(24)), "13:00")


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M:%S+01:00",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_date_spellings(read, spelling):
    assert_clean(read(LOG.to_csv(date_format=spelling), period="day"))


SAVED_AS = {
    "no header": LOG.to_csv(header=False),
    "decimal commas": LOG.to_csv(sep=";", decimal=","),
    "neither header nor points": LOG.to_csv(sep=";", decimal=",", header=False),
    "UTF-16": LOG.to_csv(sep="\t").encode("utf-16"),
    "export details": "Meter,1234\nUnit,kW\nFrom,2024-01-08\n\n" + LOG.to_csv(),
    "title with commas": "Site 4, north wing, 2024, hourly\n" + LOG.to_csv(),
    "values first": LOG.reset_index().iloc[:, ::-1].to_csv(index=False),
    "remarks": LOG.to_frame().assign(remark="ok").to_csv(),
    "date and time apart": "date,time,kW\n" + LOG.to_csv(header=False).replace(" ", ","),
    "bare midnights": LOG.to_csv(date_format="%d.%m.%Y %H:%M").replace(" 00:00", ""),
    "no leading zeros": re.sub(r"\b0(\d[/:])", r"\1", LOG.to_csv(date_format="%m/%d/%Y %H:%M")),
    "midnights beside the time": pd.DataFrame(
        {"date": STAMPS.normalize(), "time": STAMPS.time, "kW": LOG}
    ).to_parquet(index=False),
    "hours as ranges": LOG.to_csv(
        header=False, date_format="%Y-%m-%d;%H:00 - %H:59", sep="|"
    ).replace("|", ";"),
    "pandas's index": LOG.reset_index().to_csv(),
    "two files joined": LOG[:99].to_csv() + LOG[99:].to_csv() + "End of report\n",
    "shuffled": LOG.sample(frac=1, random_state=0).to_csv(),
    "twice over": pd.concat([LOG, LOG]).to_csv(),
    "Parquet": LOG.to_frame().to_parquet(),
    "Parquet with a zone": LOG.tz_localize("Asia/Tokyo").to_frame().to_parquet(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_as_people_save_it(read, content):
    assert_clean(read(content, period="day"))


def test_workbook(read):
    LOG.to_excel(file := io.BytesIO())
    assert_clean(read(file.getvalue(), period="day"))


def test_jitter_of_seconds_crosses_midnight(read):
    jitter = pd.to_timedelta(np.random.default_rng(1).integers(-40, 40, len(LOG)), unit="s")
    assert_clean(read(LOG.set_axis(STAMPS + jitter).to_csv(), period="day"))
    late = read(LOG.set_axis(STAMPS + jitter + pd.Timedelta("30min")).to_csv(), period="day")
    assert_array_equal(late, DAYS)
    assert late.grid_labels[0] == "00:30"


def test_day_and_month_are_never_guessed(read):
    text = LOG[:"2024-01-12"].to_csv(date_format="%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match=r'01-08 \(`dates="dmy"`\) or 2024-08-01 \(`dates="mdy'):
        read(text, period="day")
    assert_array_equal(read(text, period="day", dates="dmy"), DAYS[:5])
    with pytest.raises(InputError, match=r"Row 122.*'13/01/2024 00:00' is not a date in mdy"):
        read(LOG.to_csv(date_format="%d/%m/%Y %H:%M"), period="day", dates="mdy")


@pytest.mark.parametrize(
    ("style", "origin", "unit"),
    [("unix", "1970", "1s"), ("unix-ms", "1970", "1ms"), ("excel", "1899-12-30", "24h")],
)
def test_dates_as_numbers(read, style, origin, unit):
    counts = np.round((STAMPS - pd.Timestamp(origin)) / pd.Timedelta(unit), 6)
    text = LOG.set_axis(counts).to_csv()
    with pytest.raises(InputError, match="`dates` to unix, unix-ms or excel"):
        read(text, period="day")
    assert_clean(read(text, period="day", dates=style))


def test_repeats_and_absent_days_are_reported(read):
    log = pd.concat([LOG.drop(STAMPS[48:72]), LOG[:1] + 2])
    table = read(log.to_csv(), period="day")
    assert table.values[0, 0] == pytest.approx(DAYS[0, 0] + 1)
    assert (len(table), table.problems[2]) == (28, "no data")
    assert table.notes == (
        "Averaged 1 reading with another for the same point.",
        "No readings for 1 day: '2024-01-10'.",
    )


@pytest.mark.parametrize(
    ("start", "note"), [("2024-03-29", "Filled 1 missing"), ("2024-10-25", "Averaged 1 reading")]
)
@pytest.mark.parametrize("written", ["offsets", "local", "utc"])
def test_days_of_23_and_25_hours(read, start, note, written):
    end = pd.Timestamp(start) + pd.Timedelta(days=5, hours=-1)
    local = pd.date_range(start, end, freq="h", tz="Europe/Madrid")
    index = {"offsets": local, "local": local.tz_localize(None), "utc": local.tz_convert("UTC")}
    text = pd.Series(local.hour, index[written]).to_csv(header=["kW"])
    table = read(text, period="day", timezone="Europe/Madrid" if written == "utc" else None)
    assert_array_equal(table, np.tile(np.arange(24), (5, 1)))
    assert table.notes[0].startswith(note)


def test_weeks_start_on_monday(read):
    table = read(LOG[24:].to_csv(), period="week")
    assert list(table.names) == ["2024-01-08", "2024-01-15", "2024-01-22", "2024-01-29"]
    assert_array_equal(table.values[1:], DAYS.reshape(4, -1)[1:])
    assert table.grid_labels[25] == "Tue 01:00"


def test_a_day_is_never_drawn_as_a_line(read):
    text = LOG.drop(STAMPS[48:72]).drop(STAMPS[200:203]).to_csv()
    table = read(text, period="week")
    assert (list(table.problems[:2]), table.filled[1]) == (["a gap of 24 values", ""], 3)
    assert read(text, period="week", max_gap=24).judged.all()


@pytest.mark.parametrize(("beat", "step"), [(45, 45), (36, 36), (7, 10), (25, 30)])
def test_an_unusual_beat_leaves_no_holes(read, beat, step):
    log = LOG.set_axis(pd.date_range(STAMPS[0], periods=len(LOG), freq=f"{beat}min"))
    table = read(log.to_csv(), period="day")
    assert (table.step, len(table.grid), table.filled[:-1].sum()) == (60 * step, 1440 / step, 0)


def test_time_zones_in_doubt(read):
    tokyo = LOG.tz_localize("Asia/Tokyo")
    text = tokyo[:99].to_csv() + tokyo[99:].tz_convert("UTC").to_csv(header=False)
    with pytest.raises(InputError, match=r"Row 101.*another time zone"):
        read(text, period="day")
    assert_clean(read(text, period="day", timezone="Asia/Tokyo"))
    with pytest.raises(InputError, match="no offset"):
        read(LOG.to_csv(), period="day", timezone="Asia/Tokyo")


def test_step_averages(read):
    table = read(LOG.to_csv(), period="day", step="3h")
    np.testing.assert_allclose(table, DAYS.reshape(28, 8, 3).mean(axis=2))


def test_a_log_without_a_beat(read):
    seconds = np.sort(np.random.default_rng(0).uniform(0, 10 * 86400, 3000)).round()
    log = pd.Series(seconds % 86400 / 3600, STAMPS[0] + pd.to_timedelta(seconds, unit="s"))
    table = read(log.to_csv(header=["hour"]), period="day")
    assert table.judged.all()
    assert np.abs(table.values - table.grid).max() < 1


def test_opening_hours_are_not_a_gap(read):
    assert_array_equal(
        read(LOG.between_time("8:00", "17:00").to_csv(), period="day"), DAYS[:, 8:18]
    )


def test_one_recorded_night_leaves_the_other_days_whole(read):
    log = LOG[LOG.index.isin(LOG.between_time("8:00", "17:00").index) | (STAMPS.day == 10)]
    table = read(log.to_csv(), period="day")
    assert_array_equal(table, DAYS[:, 8:18])
    assert "'2024-01-10' had readings there" in table.notes[0]


def test_one_short_day_takes_the_grid_of_its_reference(read):
    like = read(LOG.to_csv(), period="day")
    assert list(read(LOG[:9].to_csv(), period="day", like=like).problems) == [
        "15 of 24 values missing"
    ]


def test_series_and_channels(read):
    both = pd.concat([LOG.to_frame().assign(meter=m, kW=LOG + i) for i, m in enumerate("ab")])
    with pytest.raises(InputError, match='`id="meter"`'):
        read(both.to_csv(), period="day")
    table = read(both.to_csv(), period="day", id="meter", group_by="meter")
    assert_array_equal(table, np.r_[DAYS, DAYS + 1])
    assert (table.names[28], table.groups[28]) == ("b 2024-01-08", "b")
    two = LOG.to_frame().assign(volts=-LOG).to_csv()
    with pytest.raises(InputError, match="`value`, once for each channel: 'kW', 'volts'"):
        read(two, period="day")
    assert_array_equal(read(two, period="day", value=["kW", "volts"]), np.dstack([DAYS, -DAYS]))


def test_calendar_groups(read):
    groups = {
        by: read(LOG.to_csv(), period="day", group_by=by).groups for by in ("weekend", "month")
    }
    assert list(groups["weekend"][4:8]) == ["weekday", "weekend", "weekend", "weekday"]
    assert list(groups["month"][23:25]) == ["Jan", "Feb"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1900-01-01 00:00:00,1", "Row 674.*'1900-01-01 00:00:00' is 124 years from the rest"),
        ("2204-01-01 00:00:00,1", "Row 674.*180 years"),
        ("2024-02-30 00:00:00,1", "Row 674.*is not a date"),
        ("2024-02-05 27:00:00,1", "Row 674.*no valid clock time"),
        (",1\n" * 99, "Row 674, column 'timestamp': the stamp is missing, in 99 rows"),
    ],
)
def test_faults_are_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read(LOG.to_csv() + row, period="day")


def test_a_grid_past_the_limit(read):
    log = pd.Series(1, pd.date_range("2024-01-01", periods=99, freq="s"), name="kW")
    with pytest.raises(InputError, match=r"604,800 points.*`step`"):
        read(log.to_csv(), period="week")


def ranges(spelling, between=" - ", end=None):
    ends = (STAMPS + pd.Timedelta("1h")).strftime(end or spelling)
    return LOG.set_axis(STAMPS.strftime(spelling) + between + ends).to_csv()


def columns(**spellings):
    """A log with a column for each spelling; one whose name starts with "to" is an hour later."""
    later = STAMPS + pd.Timedelta("1h")
    cells = {k: (later if k[:2] == "to" else STAMPS).strftime(v) for k, v in spellings.items()}
    return pd.DataFrame(cells | {"kW": LOG.to_numpy()}).to_csv(index=False)


WIDE = pd.DataFrame(DAYS, pd.Index(STAMPS[::24].date, name="date"))
HOURS_TO_24 = [f"{stamp:%F} {stamp.hour + 1:02}:00" for stamp in STAMPS]
TWELVE = LOG.to_csv(date_format="%d/%m/%Y %I:%M %p")
STAMPED_AS = {
    "01:00 to 24:00": LOG.set_axis(HOURS_TO_24).to_csv(),
    "01:00 to 00:00": LOG.shift(freq="h").to_csv(),
    "00:59:59": LOG.shift(3599, freq="s").to_csv(),
    "start - end": ranges("%d.%m.%Y %H:%M"),
    "start/end": ranges("%Y-%m-%dT%H:%MZ", "/"),
    "hours without spaces": ranges("%Y-%m-%d %H:%M", "-", "%H:%M"),
    "start and end columns": columns(start="%F %R", to="%F %R"),
    "end before start": columns(to="%F %R", start="%F %R"),
    "four columns": columns(day="%F", time="%T", to_day="%F", to_time="%T"),
    "narrow space": TWELVE.replace(" AM", "\u202fAM").replace(" PM", "\u202fPM"),
    "a. m.": TWELVE.replace("AM", "a. m.").replace("PM", "p.\u00a0m."),
    "AM and PM apart": columns(day="%F", time="%I:%M", half="%p"),
    "AM and PM after the stamp": columns(stamp="%F %I:%M", half="%p"),
    "digits only": LOG.to_csv(date_format="%Y%m%d%H%M"),
    "digits with seconds": LOG.to_csv(date_format="%Y%m%dT%H%M%S"),
    "a day a row, by clock": WIDE.rename(columns="{:02}:00".format).to_csv(),
    "a day a row, to 24:00": WIDE.rename(columns=lambda hour: f"{hour + 1}:00").to_csv(),
    "a day a row, numbered": WIDE.rename(columns=lambda hour: f"H{hour + 1}").to_csv(),
    "a day a row, as records": "".join(
        f"300,{day:%Y%m%d},{','.join(map(str, row))},A,,20240301040000\n"
        for day, row in WIDE.iterrows()
    ),
}


@pytest.mark.parametrize("content", STAMPED_AS.values(), ids=STAMPED_AS)
def test_as_meters_stamp_it(read, content):
    assert_clean(read(content, period="day"))


def test_stamps_settles_the_end_of_the_interval(read):
    late = LOG.shift(freq="h")
    assert len(read(late.to_csv(), period="day", stamps="start")) == 29
    assert_array_equal(read(late[:-12].to_csv(), period="day", stamps="end").values[:27], DAYS[:27])
    coarse = read(late.to_csv(), period="day", step="3h")
    np.testing.assert_allclose(coarse, DAYS.reshape(28, 8, 3).mean(axis=2))
    today = read(late[:9].to_csv(), period="day", like=read(late.to_csv(), period="day"))
    assert_array_equal(today.observed[0, :9], DAYS[0, :9])


def test_stamps_that_may_end_their_interval(read):
    growing = read(LOG.shift(freq="h")[:-12].to_csv(), period="day")
    assert (growing.stamps, '`stamps="end"`' in growing.notes[0]) == ("start", True)
    with pytest.raises(InputError, match='`stamps="end"`'):
        read(LOG[::4].shift(freq="4h").to_csv(), period="day")


def test_whole_days_of_utc_do_not_end_their_hours(read):
    utc, zone = LOG.tz_localize("UTC"), "Europe/Madrid"
    for content, options in [
        (utc.to_csv(), {"timezone": zone}),
        (utc.tz_convert(zone).to_csv(), {}),
        (utc.tz_convert(zone).to_frame().to_parquet(), {}),
        (LOG.set_axis(STAMPS.as_unit("s").asi8).to_csv(), {"timezone": zone, "dates": "unix"}),
    ]:
        assert_array_equal(read(content, period="day", **options).observed[0, 1:], DAYS[0, :-1])
    assert_clean(read(LOG.shift(freq="h").tz_localize("Asia/Tokyo").to_csv(), period="day"))


def test_local_time_beside_utc_is_a_doubt(read):
    log = LOG.to_frame().assign(utc=STAMPS - pd.Timedelta("9h"))
    with pytest.raises(InputError, match="`time`"):
        read(log.to_csv(), period="day")


@pytest.mark.parametrize("cell", ["NA", "", "NaT"])
def test_a_row_without_a_stamp_is_left_out(read, cell):
    table = read(LOG.to_csv().replace("2024-01-09 06:00:00", cell), period="day")
    assert np.argwhere(np.isnan(table.observed)).tolist() == [[1, 6]]
    assert table.notes[0] == "Left out 1 row without a stamp (Row 32, column 'timestamp')."


@pytest.mark.parametrize(("zone", "minutes"), [("+1", 60), ("UTC-3", -180), ("+05:30", 330)])
def test_a_zone_may_be_an_offset(read, zone, minutes):
    text = LOG.shift(-minutes, freq="min").tz_localize("UTC").to_csv()
    assert_clean(read(text, period="day", timezone=zone))
    with pytest.raises(InputError, match="Unknown time zone"):
        read(text, period="day", timezone="+99")


@pytest.mark.parametrize("fine_days", [slice(0, 3), slice(4, 24), slice(14, 28), slice(26, 28)])
@pytest.mark.parametrize("energy", [False, True])
def test_a_step_that_changes(read, fine_days, energy):
    fine = np.zeros(DAYS.shape, dtype=bool)
    fine[fine_days] = True
    part = LOG[fine.ravel()] / (4 if energy else 1)
    quarters = [part.shift(15 * quarter, freq="min") for quarter in range(4)]
    table = read(pd.concat([LOG[~fine.ravel()], *quarters]).to_csv(), period="day")
    np.testing.assert_allclose(table, DAYS)
    assert table.notes[0] == "The log has steps of 15min and 1h, and was read at 1h."


def test_lost_rows_do_not_change_the_step(read):
    table = read(LOG.sample(frac=0.7, random_state=0).to_csv(), period="day")
    known = ~np.isnan(table.observed)
    assert_array_equal(table.observed[known], DAYS[known])
    assert known.sum() == round(0.7 * len(LOG))


def test_one_reading_a_day_makes_weeks(read):
    text = LOG[::24].to_csv()
    with pytest.raises(InputError, match=r'1 reading a day.*`period="week"`'):
        read(text, period="day")
    table = read(text, period="week")
    assert_array_equal(table, DAYS[:, 0].reshape(4, 7))
    assert list(table.grid_labels[:2]) == ["Mon", "Tue"]


def test_a_stray_stamp_is_refused_before_it_takes_memory(read):
    log = pd.Series(np.arange(600) % 7, pd.date_range("2025-01-01", periods=600, freq="s"))
    with pytest.raises(InputError, match=r"Row 602.*'2021-01-01 00:00:00' is 4 years from"):
        read(log.to_csv(header=["v"]) + "2021-01-01 00:00:00,1\n", period="day")


def test_filled_values_are_told_from_readings(read):
    table = read(LOG.drop(STAMPS[30:32])[:-15].to_csv(), period="day")
    expected = DAYS.copy()
    expected[1, 6:8] = expected[-1, 9:] = np.nan
    assert_array_equal(table.observed, expected)
    assert np.isfinite(table.values[1]).all()
    assert list(table.judged[[1, -1]]) == [True, False]


@pytest.mark.parametrize("end", [250, 24 * 14 + 1, 500])
def test_later_rows_change_no_earlier_period(read, end):
    rng = np.random.default_rng(end)
    log = LOG.set_axis(STAMPS + pd.to_timedelta(rng.integers(-40, 40, len(LOG)), unit="s"))
    log = log.mask(rng.random(len(log)) < 0.05)
    early, whole = read(log[:end].to_csv(), period="day"), read(log.to_csv(), period="day")
    assert_array_equal(early.values[:-1], whole.values[: len(early) - 1])
    assert_array_equal(early.observed.ravel()[:end], whole.observed.ravel()[:end])


def test_covariates_may_be_coarse_and_are_never_the_values(read):
    outside = (-LOG).where(STAMPS.hour % 3 == 0)
    table = read(LOG.to_frame().assign(out=outside).to_csv(), period="day", covariate="out")
    assert_clean(table)
    assert table.covariate_names == ("out",)
    assert_array_equal(table.covariates, outside.to_numpy().reshape(28, 24, 1))


def test_covariates_in_rows_of_their_own_leave_the_step_alone(read):
    outside = (-LOG).shift(10, freq="min").rename("out")
    table = read(pd.concat([LOG, outside], axis=1, sort=True).to_csv(), period="day", covariate=3)
    assert_clean(table)
    assert_array_equal(table.covariates[..., 0], -DAYS)


def test_a_daily_covariate_serves_office_hours(read):
    log = pd.DataFrame({"kW": LOG.between_time("8:00", "17:00"), "out": LOG[::24]})
    table = read(log.to_csv(), period="day", covariate="out")
    assert_array_equal(np.nanmean(table.covariates[..., 0], axis=1), DAYS[:, 0])


def test_several_groupings(read):
    log = LOG.to_frame().assign(term=np.where(STAMPS.month == 1, "on", "off"))
    groups = read(log.to_csv(), period="day", group_by=["term", "weekend"]).groups
    assert list(groups[[0, 5, 24]]) == ["on, weekday", "on, weekend", "off, weekday"]


def test_day_and_night_registers_make_one_channel(read):
    tariff = np.where((STAMPS.hour >= 7) & (STAMPS.hour < 22), "Day", "Night").astype(object)
    parts = [
        (sign * LOG).to_frame().assign(what=w + tariff) for sign, w in [(1, "In "), (-1, "Out ")]
    ]
    text = pd.concat(parts).to_csv()
    with pytest.raises(InputError, match='`channel="what"`'):
        read(text, period="day")
    table = read(text, period="day", channel="what")
    assert table.channels == ("In", "Out")
    assert_array_equal(table, np.dstack([DAYS, -DAYS]))


def test_probes_that_are_polled_in_turn_stay_apart(read):
    parts = [LOG.shift(at, freq="s").to_frame().assign(what=f"Probe {at}") for at in (1, 2)]
    table = read(pd.concat(parts).to_csv(), period="day", channel="what")
    assert table.channels == ("Probe 1", "Probe 2")


def test_series_that_overlap_in_part_are_not_averaged_unasked():
    def meter(name, start):
        stamps = pd.date_range(start, periods=240, freq="h")
        return pd.DataFrame({"time": stamps, "kW": np.arange(240) % 24.0, "meter": name})

    log = pd.concat([meter("a", "2025-03-01"), meter("b", "2025-03-09")])
    with pytest.raises(InputError, match='id="meter"'):
        read_curves(log, period="day")
