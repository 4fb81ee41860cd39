"""What meters, loggers, instruments and spreadsheets put round and between the values."""

import io
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdkit import InputError
from fdkit.io.layouts.scores import read_scores
from fdkit.io.options import Options

X = np.random.default_rng(0).normal(50, 5, (12, 8)).round(2)
NAMES = [f"m{row}" for row in range(12)]
WIDE = pd.DataFrame(X, pd.Index(NAMES, name="id"), list("abcdefgh"))
WELLS = [f"{row}{column}" for row in "AB" for column in range(1, 7)]
PLATE = pd.DataFrame(X.T, pd.Index(range(0, 160, 20), name="Time (min)"), WELLS)
HOURS = pd.date_range("2025-01-06", periods=96, freq="h")
LOG = "".join(f"{at},{value}\n" for at, value in zip(HOURS, X.flat, strict=True))


def workbook(rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_columns_that_are_no_point(read):
    postcodes = WIDE.assign(PLZ=np.arange(12) * 7919 % 50_000 + 10_000)[["PLZ", *WIDE]]
    ages = WIDE.set_axis([f"{h}{n}" for n, h in enumerate("abcdefgh")], axis=1).assign(age=X[:, 0])
    for frame, name in ((postcodes, "PLZ"), (ages, "age")):
        with pytest.raises(InputError, match=f'`drop="{name}"`'):
            read(frame.to_csv())
        assert_array_equal(read(frame.to_csv(), drop=name), X)
        assert_array_equal(read(frame.to_csv(), drop="none"), frame)


@pytest.mark.parametrize("factor", [0.25, 4])
def test_a_steep_curve_keeps_its_ends(read, factor):
    steep = WIDE * factor ** np.arange(8)
    assert_array_equal(read(steep.to_csv()), steep)


def test_drop_keeps_the_numbers_of_other_columns(read):
    assert_array_equal(read(WIDE.to_csv(), drop=["A", 4]), np.delete(X, [0, 2], axis=1))
    log = LOG.replace(",", ",7,")
    assert_array_equal(read(log, period="day", drop=2, value=3), X.reshape(4, 24))
    with pytest.raises(InputError, match="no column 'z'"):
        read(WIDE.to_csv(), drop="z")


def test_columns_that_are_no_curve(read):
    text = PLATE.assign(Picture="a.bmp").to_csv()
    with pytest.raises(InputError, match="`transpose`"):
        read(text)
    assert_array_equal(read(text, transpose=True), X)
    text = PLATE.assign(**{"T° 600": 20.1}).to_csv()
    with pytest.raises(InputError, match="`transpose`"):
        read(text)
    with pytest.raises(InputError, match="may be no curve"):
        read(text, transpose=True)
    assert_array_equal(read(text, transpose=True, drop="T° 600"), X)
    assert read(text, transpose=True, drop="none").names[-1] == "T° 600"
    odd = PLATE.assign(B6=PLATE.B6 * 1000, Control=PLATE.A1)
    assert list(read(odd.to_csv(), transpose=True).names) == [*WELLS, "Control"]


def test_the_grid_before_each_curve(read):
    pairs = pd.concat([PLATE[well].reset_index() for well in WELLS], axis=1)
    assert_array_equal(read(pairs.to_csv(index=False), transpose=True), X)
    pairs.iloc[3, 2] += 1
    with pytest.raises(InputError, match="another grid"):
        read(pairs.to_csv(index=False), transpose=True)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(
    ("row", "count"), [(X.sum(0).round(), 12), (X.mean(0), 12), (X[0] + 1, 13)]
)
def test_a_total_is_told_by_its_values(read, row, count, transpose):
    frame = PLATE.assign(Total=row)
    text = frame.to_csv() if transpose else frame.T.to_csv()
    assert len(read(text, transpose=transpose)) == count


def test_a_standard_is_no_statistic(read):
    assert read(WIDE.rename({"m11": "Std"}).to_csv()).names[-1] == "Std"


@pytest.mark.parametrize("delimiter", [" ", ","])
@pytest.mark.parametrize(
    "header", ["a b c d e f g h", "Made today\na b c d e f g h", "Some curves"]
)
def test_savetxt_with_words(read, header, delimiter):
    np.savetxt(file := io.BytesIO(), X, header=header.replace(" ", delimiter), delimiter=delimiter)
    assert_array_equal(read(file.getvalue()), X)


@pytest.mark.parametrize("codes", [[-7999], [7999, -7999], [-6553.5] * 3, [9.96921e36] * 3])
def test_codes_stand_apart(read, codes):
    frame = WIDE.copy()
    frame.iloc[: len(codes), 3] = codes
    with pytest.raises(InputError, match="may stand for a missing one"):
        read(frame.to_csv())
    assert read(frame.to_csv(), missing=codes).filled.sum() == len(codes)


@pytest.mark.parametrize("level", [12, 100, 2000])
def test_a_machine_that_is_on_is_no_code(read, level):
    frame = (WIDE / 100).round(2).mask(WIDE > 53, level)
    assert_array_equal(read(frame.to_csv()), frame)


def test_spikes_and_dropouts_are_no_codes(read):
    frame = WIDE + 1000
    frame.iloc[:5, 3], frame.iloc[7, 2:5] = 0, 123456
    assert_array_equal(read(frame.to_csv()), frame)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Köln Kiel Ulm"),
        ("cp1252", "Århus Tromsø Malmö"),
        ("cp1250", "Łódź Gdańsk Poznań"),
        ("cp1252", "½ m³ §5"),
        ("cp1252", "¿Qué? 2x4 Ø"),
        ("cp1250", "Plzeň Brno Děčín"),
        ("cp1250", "Budějovice Třebíč Přerov"),
        ("cp932", "センサー ポンプ A"),
        ("cp1251", "Омск Казань Пермь"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp932", "東京 大阪 札幌"),
    ],
)
def test_encodings(read, encoding, names):
    table = read(WIDE[:3].set_axis(names.split()).to_csv().encode(encoding))
    assert list(table.names) == names.split()
    assert "`encoding`" in table.notes[0]


def test_durations_past_a_day(read):
    hours = np.arange(8) * 5 + 0.5
    rows = [[timedelta(hours=h), *row] for h, row in zip(hours, X.T, strict=True)]
    data = workbook([["Time", *WELLS], *rows])
    with pytest.raises(InputError, match="`transpose`"):
        read(data)
    assert_allclose(read(data, transpose=True).grid, hours)


def test_merged_cells_keep_their_group(read):
    sites = ["north"] * 5 + ["south"] * 7
    WIDE.set_axis(pd.MultiIndex.from_arrays([sites, NAMES], names=["site", "id"])).to_excel(
        file := io.BytesIO()
    )
    assert list(read(file.getvalue(), id="id", group_by="site").groups) == sites


def test_hidden_sheets_and_far_cells(read):
    def hide(book):
        book.copy_worksheet(book.active)["A1"] = 7.5
        book.worksheets[0].sheet_state, book.active = "hidden", 1

    assert read(workbook(X.tolist(), hide)).values[0, 0] == 7.5
    with pytest.raises(InputError, match="reach to row 1,000,000"):
        read(workbook(X.tolist(), lambda book: book.active.cell(10**6, 8, " ")))


@pytest.mark.parametrize(
    "head",
    [
        "Meter,From,To,Unit,Step\n0001,2025-01-06,2025-01-10,W,60\ntime,power\n",
        "TOA5,Site,CR1000,1,OS\ntime,power\nTS,W\n,Avg\n",
        "sep=,\nExport\n\n,INV-8\n,Analog\ntime,power\n",
    ],
)
def test_preambles_and_header_rows(read, head):
    assert_array_equal(read(head + LOG, period="day", value="power"), X.reshape(4, 24))


def test_rows_of_column_types(read):
    header, body = WIDE.set_axis(range(8), axis=1).to_csv().split("\n", 1)
    assert_array_equal(read(f"{header}\nd{',c' * 8}\nclass\n{body}"), X)


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!", "about 3"])
def test_a_faulty_first_score_is_no_row_of_units(cell):
    with pytest.raises(InputError, match="Row 2"):
        read_scores(io.StringIO(f"id,score\na,{cell}\nb,2\nc,3\n"), Options())


def test_a_first_row_of_errors_is_no_header(read):
    header, body = WIDE.to_csv().split("\n", 1)
    with pytest.raises(InputError, match="Row 2"):
        read(f"{header}\nm{',#DIV/0!' * 8}\n{body}")


def test_stacked_tables(read):
    text = f"OD\n\n{PLATE.to_csv()}\nGlow\n\n{(PLATE + 1).to_csv()}"
    with pytest.raises(InputError, match=r"2 tables.*`skip_rows=2` or `skip_rows=14`"):
        read(text, transpose=True)
    assert_array_equal(read(text, transpose=True, skip_rows=2), X)
    assert_array_equal(read(text, transpose=True, skip_rows=14), X + 1)


def test_record_types(read):
    def block(register, values):
        days = [
            f"300,2025010{at + 6},{','.join(map(str, day))},A,,\n" for at, day in enumerate(values)
        ]
        return f"200,METER,{register},kWh,60\n" + "".join(days)

    days = X.reshape(4, 24)
    text = f"100,NEM12,X\n{block('E1', days)}400,1,24,A\n{block('B1', days + 1)}900\n"
    with pytest.raises(InputError, match="record type"):
        read(text)
    table = read(text, period="day", id=1)
    assert_array_equal(table, [*days, *days + 1])
    assert table.names[4] == "B1 2025-01-06"
