import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fdkit import InputError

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
