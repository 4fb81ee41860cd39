import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from fdkit import InputError, read_curves

CLEAN = """\
station,0,0.5,1,2,4
Köln,1.5,-2.25,3,1204.5,2
A Coruña,2.5,1,0.125,4,1
São Paulo,3,1.75,2,5.5,0
"""
VALUES = [[1.5, -2.25, 3, 1204.5, 2], [2.5, 1, 0.125, 4, 1], [3, 1.75, 2, 5.5, 0]]
NAMES = ["Köln", "A Coruña", "São Paulo"]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Rainfall\n\n" + CLEAN,
    "title with separators": "Rainfall; 2024;;;;\n;;;;;\n" + GERMAN,
    "export details": "Serial,1234\nExported,2024-01-31\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "spaces round cells": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "thousands commas": CLEAN.replace("1204.5", '"1,204.5"'),
    "thousands points": GERMAN.replace("1204,5", "1.204,5"),
    "thousands spaces": GERMAN.replace("1204,5", "1\u00a0204,5"),
    "typographic minus": CLEAN.replace("-", "−"),
    "units": CLEAN.replace("4\n", "4\n,mm,mm,mm,mm,mm\n", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "named units": CLEAN.replace("4\n", "4\nunit,mm,mm,mm,mm,mm\n", 1),
    "Markdown": CLEAN.replace("4\n", "4\n---,---,---,---,---,---\n", 1).replace(",", " | "),
    "two levels of headings": ",rain,rain,rain,rain,rain\n" + CLEAN.removeprefix("station"),
    "pandas's index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "two files joined": CLEAN.replace("São", "station,0,0.5,1,2,4\nSão"),
    "statistics and a source": CLEAN + "Mean,1,1,1,1,1\nMax,2,2,2,2,2\n\nSource: a gauge\n\x1a",
    "totals on top": CLEAN.replace("Köln", "Total,7,0.5,5.125,1214,3\nKöln"),
    "totals": CLEAN + "Total,7,0.5,5.125,1214,3\n",
}


def assert_clean(table):
    assert_array_equal(table, VALUES)
    assert list(table.names) == NAMES
    assert list(table.grid) == [0, 0.5, 1, 2, 4]


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("typed_bytes", [0, 1 << 20], ids=["as numbers", "as text"])
def test_as_people_save_it(read, content, typed_bytes, monkeypatch):
    monkeypatch.setattr("fdkit.io.formats.delimited.TYPED_BYTES", typed_bytes)
    assert_clean(read(content))


@pytest.mark.parametrize("form", ["excel", "parquet"])
def test_binary_formats(read, form):
    file = io.BytesIO()
    getattr(pd.read_csv(io.StringIO(CLEAN), index_col=0), f"to_{form}")(file)
    assert_clean(read(file.getvalue()))
    with pytest.raises(InputError, match="Cannot read"):
        read(file.getvalue()[:200])


def test_workbook_with_title_and_sheets(read):
    file, frame = io.BytesIO(), pd.read_csv(io.StringIO(CLEAN), index_col=0)
    with pd.ExcelWriter(file) as book:
        (frame * 2).to_excel(book, sheet_name="double")
        frame.to_excel(book, sheet_name="rain", startrow=3, startcol=1)
        book.sheets["rain"]["A1"] = "Rainfall"
    assert_clean(read(file.getvalue(), sheet="rain"))
    assert "`sheet`" in read(file.getvalue()).notes[0]
    with pytest.raises(InputError, match="only 'double', 'rain'"):
        read(file.getvalue(), sheet="snow")


def test_array(read):
    def saved(array):
        np.save(file := io.BytesIO(), array)
        return file.getvalue()

    X = np.arange(60).reshape(4, 5, 3)
    assert_array_equal(read(saved(X)), X)
    assert_array_equal(read(saved(X[..., 0]), transpose=True), X[..., 0].T)
    with pytest.raises(InputError, match="Cannot read the array"):
        read(saved(np.array([{}], dtype=object)))


def test_transposed(read):
    text = pd.read_csv(io.StringIO(CLEAN), index_col=0).T.to_csv(index_label="wavelength")
    assert_clean(read(text, transpose=True))
    with pytest.raises(InputError, match="`transpose`"):
        read(text)
    with pytest.raises(InputError, match="Column 3, row '1': 'x'"):
        read(text.replace("0.125", "x"), transpose=True)


COLUMNS = pd.read_csv(io.StringIO(CLEAN), index_col=0).T.rename_axis("time").reset_index()
TRANSPOSED = {
    "grid last": COLUMNS[[*NAMES, "time"]].to_csv(index=False),
    "pandas's index": COLUMNS.to_csv(),
    "remarks first": COLUMNS.assign(remark="ok").set_index("remark").to_csv(),
    "totals and remarks": COLUMNS.assign(Total=COLUMNS[NAMES].sum(axis=1), remark="ok").to_csv(
        index=False
    ),
}


@pytest.mark.parametrize("text", TRANSPOSED.values(), ids=TRANSPOSED)
def test_transposed_with_other_columns(read, text):
    assert_clean(read(text, transpose=True))


def test_the_whole_file_tells_the_encoding(read):
    text = "id,1,2,3\n" + f"{'x' * 9000},1,2,3\n" * 1000 + "Köln,1,2,3\n"
    assert read(text.encode("cp1252"), separator=",").names[-1] == "Köln"


@pytest.mark.parametrize("how", [{}, {"fmt": "%9.3f"}, {"delimiter": ","}])
def test_numpy_text(read, how):
    header = how.get("delimiter", " ").join("12345")
    np.savetxt(file := io.BytesIO(), VALUES, header=header, **how)
    assert_array_equal(read(file.getvalue()), VALUES)


def test_many_columns(read):
    X = np.random.default_rng(0).integers(99, size=(3, 20_000)) / 4
    assert_array_equal(read(pd.DataFrame(X).to_csv(sep=";", decimal=",")), X)


def test_parquet_keeps_years_and_truth_values(read):
    frame = pd.DataFrame(np.eye(3, dtype=bool), pd.RangeIndex(1950, 1953, name="year"), list("abc"))
    table = read(frame.to_parquet())
    assert (list(table.names), table.values.tolist()) == (
        ["1950", "1951", "1952"],
        np.eye(3).tolist(),
    )
    with pytest.raises(InputError, match="cannot be read"):
        read(frame.set_axis([b"\xff"] * 3).to_parquet())


@given(
    arrays(float, (4, 6), elements=st.floats(-1e12, 1e12)),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_numbers_come_back_exactly(X, dialect):
    X[0, 0] = 0.5  # settles the decimal mark
    text = pd.DataFrame(X).to_csv(sep=dialect[0], decimal=dialect[1])
    assert_array_equal(read_curves(io.StringIO(text), missing="none"), X)


BODY = "1.5,0.25,3.5,2\n2.5,1,0.5,4.5\n0.5,3.5,1,2\n"


def named(body, names):
    return "".join(f"{n},{row}\n" for n, row in zip(names, body.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("text", "names", "grid"),
    [
        (BODY, "123", [1, 2, 3, 4]),
        (named(BODY, "abc"), "abc", [1, 2, 3, 4]),
        (named(BODY, [1950, 1951, 1952]), ["1950", "1951", "1952"], [1, 2, 3, 4]),
        ("10,20,30,40\n" + BODY, "123", [10, 20, 30, 40]),
        ("Jan,Feb,Mar,Apr\n" + BODY, "123", [1, 2, 3, 4]),
        ("a,b,c,d\n" + BODY, "123", [1, 2, 3, 4]),
        (",0,1,2,3\n" + named(BODY, "012"), "012", [0, 1, 2, 3]),
        ("Jahr,Jan,Feb,Mär,Apr\n" + named(BODY, "567"), "567", [1, 2, 3, 4]),
        ("run,Nov,Dec,Jan,Feb\n" + named(BODY, "285"), "285", [11, 12, 13, 14]),
        ("day,22:30,23:00,0:00,1:00\n" + named(BODY, "abc"), "abc", [22.5, 23, 24, 25]),
        ("id,900 nm,880 nm,870 nm,850 nm\n" + named(BODY, "abc"), "abc", [900, 880, 870, 850]),
        (
            "id;990;1.000;1.010;1 020\n" + named(BODY, "abc").replace(",", ";"),
            "abc",
            [990, 1000, 1010, 1020],
        ),
        ("t=-2,t=-1,t=0,t=4\n" + BODY, "123", [-2, -1, 0, 4]),
        ("1h [m3],2h [m3],4h [m3],8h [m3]\n" + BODY, "123", [1, 2, 4, 8]),
        ("a,b,c,d,Total\n" + BODY.replace("\n", ",7\n"), "123", [1, 2, 3, 4]),
        (named(BODY, ["Ada", "Bo", "Max"]), ["Ada", "Bo", "Max"], [1, 2, 3, 4]),
        ("Jan,Feb,Mar,Apr,year\n" + BODY.replace("\n", ",7\n"), "777", [1, 2, 3, 4]),
    ],
)
@pytest.mark.parametrize("typed_bytes", [0, 1 << 20], ids=["as numbers", "as text"])
def test_headers_and_names(read, text, names, grid, typed_bytes, monkeypatch):
    monkeypatch.setattr("fdkit.io.formats.delimited.TYPED_BYTES", typed_bytes)
    table = read(text)
    assert_array_equal(table, np.loadtxt(io.StringIO(BODY), delimiter=","))
    assert (list(table.names), list(table.grid)) == (list(names), grid)


def test_rising_curves_leave_the_header_in_doubt(read):
    text = "1,2,4,8,9\n2,3,5,6,10\n1,3,4,7,8\n"
    with pytest.raises(InputError, match="`header=True` if it is the grid, else `header=False`"):
        read(text)
    assert (len(read(text, header=True)), len(read(text, header=False))) == (2, 3)


def test_whole_numbers_may_be_names(read):
    text = named(BODY, [17, 4, 92])
    with pytest.raises(InputError, match="`names=True` if they are names, else `names=False`"):
        read(text, header=False)
    assert list(read(text, header=False, names=True).names) == ["17", "4", "92"]
    assert read(text, header=False, names=False).values.shape == (3, 5)


def test_names_stay_as_typed(read):
    names = ["007", "NA", "=1+1"]
    assert list(read("id,1,2,3,4\n" + named(BODY, names)).names) == names
    assert list(read(named(BODY, ["007", "012", "100"])).names) == ["007", "012", "100"]


def test_other_columns_are_groups_or_left_out(read):
    text = "id,site,1,2,3,4,fat\n" + named(named(BODY.replace("\n", ",9\n"), "xyx"), "abc")
    assert read(text).notes == ("Left out of the curves: 'site', 'fat'.",)
    table = read(text, group_by="Site")
    assert (list(table.groups), table.values.shape) == (["x", "y", "x"], (3, 4))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.125", "oops"), "Row 3, column '1': 'oops' is not a number"),
        ("Title\n\n" + CLEAN.replace("\n", "\n\n").replace("5.5", "#DIV/0!"), "Row 9, column '2'"),
        (CLEAN.replace("5.5", "inf"), "Row 4, column '2': the value is infinite"),
        (CLEAN.replace("5.5", "5,5"), "Row 4 has 7 cells"),
        (GERMAN.replace("5,5", "5.5"), "'5.5' is not a number with the decimal mark ','"),
        (CLEAN.replace(",2,4\n", ",4,2\n", 1), "'2' follows '4'"),
        (CLEAN.replace(",2,4\n", ",2,2\n", 1), "'2' follows '2'"),
        ("id\ta\tb\tc\nx\t1,234\t2\t3\n", "`decimal="),
        ("id;a;b;c\nx;1.234;987;3\n", "`decimal="),
        ("time,kW\n2024-01-01 00:00,1\n", '`period="day"`'),
        ("id,t,y\n" + "a,1,2\n" * 9, "`id`, `time` and `value`"),
        ("id,1,2,3\n", "no data"),
        (CLEAN.replace(",0,0.5", ",,0.5"), "'' is not a position on the grid"),
        ("id,1,2,3,4,S,6,7,8,9,10\na" + ",1" * 10, "'S' is not a position"),
        (CLEAN.replace("Köln", "K\0ln"), "Line 2 holds a NUL"),
        (CLEAN.replace("A Cor", '"A Cor'), "Row 3 opens a quote"),
        ("", "empty"),
        (",,\n \n", "empty"),
        (bytes(range(256)) * 4, "not text"),
        ("1," * 2_000_000, "limit is 200,000"),
    ],
    ids=lambda value: str(value)[-25:],
)
@pytest.mark.parametrize("typed_bytes", [0, 1 << 20], ids=["as numbers", "as text"])
def test_faults_are_named(read, text, message, typed_bytes, monkeypatch):
    monkeypatch.setattr("fdkit.io.formats.delimited.TYPED_BYTES", typed_bytes)
    with pytest.raises(InputError, match=message):
        read(text)


def test_decimal_settles_the_mark(read):
    text = "id\ta\tb\tc\nx\t1,234\t2\t3\n"
    assert [read(text, decimal=mark).values[0, 0] for mark in ".,"] == [1234, 1.234]


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "#N/A", " "])
def test_short_gaps_are_filled_along_the_grid_and_counted(read, gap):
    table = read(CLEAN.replace("1204.5", gap))
    assert_allclose(table.values[0], [1.5, -2.25, 3, 3 - 1 / 3, 2])
    assert (list(table.filled), table.judged.all()) == ([1, 0, 0], True)


def test_long_gaps_are_not_judged(read):
    text = CLEAN + "gappy,1,,,4,5\nempty,,,,,\nshort,1,2\n"
    table = read(text)
    assert list(table.problems[3:]) == ["2 of 5 values missing", "no data", "3 of 5 values missing"]
    assert np.isnan(table.values[3:]).any(axis=1).all()
    assert list(read(text, max_missing=0.4).judged[3:]) == [True, False, False]


@pytest.mark.parametrize("code", ["-999", "-99.9", "9999"])
def test_a_likely_code_for_missing_is_a_doubt(read, code):
    text = CLEAN.replace("1204.5", code)
    with pytest.raises(InputError, match=f"`missing={code}` if it does"):
        read(text)
    assert list(read(text, missing=float(code)).filled) == [1, 0, 0]
    assert read(text, missing="none").values[0, 3] == float(code)


def test_other_codes_for_missing(read):
    assert list(read(CLEAN.replace("5.5", "ERR"), missing=["ERR", 4]).filled) == [0, 1, 1]


def test_curves_that_share_a_name_are_reported(read):
    table = read(CLEAN.replace("A Coruña", "Köln"))
    assert (len(table), "share a name: 'Köln'" in table.notes[0]) == (3, True)


def test_many_empty_curves_do_not_hide_the_header(read):
    table = read(CLEAN + "".join(f"{name},,,,,\n" for name in "uvwxyz"))
    assert list(table.names[table.judged]) == NAMES


def test_a_reference_sets_the_order_of_the_points(read):
    like = read("id,a,b,c\nx,1,2,3\n")
    assert read("id,C,a,b\ny,3,1,2\n", like=like).values.tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="point 2 is 'z'"):
        read("id,a,z,c\ny,1,2,3\n", like=like)
    with pytest.raises(InputError, match="4 values"):
        read("id,a,b,c,d\ny,1,2,3,4\n", like=like)


def test_a_long_title_above_very_wide_rows(read):
    values = np.random.default_rng(0).normal(size=(40, 12_000)).round(3)
    table = pd.DataFrame(values, [f"c{row}" for row in range(40)]).to_csv()
    title = "".join(f"Setting {number},on\n" for number in range(15))
    np.testing.assert_array_equal(read(title + table).values, values)
