"""Frames, compressed files, several files and Parquet folders give what the plain file gives."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from fdkit import InputError, read_curves
from fdkit.io import fleet_blocks
from fdkit.io.blocks import Source
from fdkit.io.layouts.scores import read_scores
from fdkit.io.options import Options
from fdkit.io.read import read_fleet

X = np.random.default_rng(0).normal(50, 5, (12, 6)).round(2)
NAMES = [f"m{row}" for row in range(12)]
WIDE = pd.DataFrame(X, pd.Index(NAMES, name="id"), list("012345")).reset_index()
LONG = WIDE.melt("id", var_name="t", value_name="y")
LOG = pd.DataFrame({"at": pd.date_range("2025-01-28", periods=216, freq="h"), "kW": [*X.flat] * 3})
SHAPES = {
    "wide": (WIDE, {}),
    "transposed": (WIDE.set_index("id").T.reset_index(names="time"), {"transpose": True}),
    "long": (LONG, {"id": "id", "time": "t", "value": "y"}),
    "log": (LOG, {"period": "day"}),
    "dated rows": (WIDE.assign(id=pd.date_range("2025-01-01", periods=12)), {}),
}
FRAMES = {
    "pandas": lambda frame: frame,
    "indexed": lambda frame: frame.set_index(frame.columns[0]),
    "filtered": lambda frame: frame.set_axis(np.arange(len(frame)) ** 2),
    "categories": lambda frame: frame.astype({frame.columns[0]: "category"}),
    "objects": lambda frame: frame.astype(object),
    "polars": pl.from_pandas,
    "Arrow": pa.table,
    "Parquet": lambda frame: io.BytesIO(frame.set_axis(np.arange(len(frame)) ** 2).to_parquet()),
}


def assert_same(table, expected):
    assert_array_equal(table, expected)
    assert_array_equal(table.names, expected.names)
    assert_array_equal(table.grid, expected.grid)


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize(("frame", "keywords"), SHAPES.values(), ids=SHAPES)
def test_frames_are_read_as_their_file(read, convert, frame, keywords):
    assert_same(
        read_curves(convert(frame), **keywords), read(frame.to_csv(index=False), **keywords)
    )


@pytest.mark.parametrize(("frame", "keywords"), SHAPES.values(), ids=SHAPES)
def test_a_body_parsed_by_arrow(read, frame, keywords, monkeypatch):
    monkeypatch.setattr("fdkit.io.formats.delimited.TYPED_BYTES", 0)
    for dialect in ({}, {"sep": ";", "decimal": ","}):
        text = frame.to_csv(index=False, **dialect)
        assert_same(read(text, **keywords), read_curves(frame, **keywords))


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("shape", ["wide", "long", "log"])
def test_large_and_small_files_agree_on_quirks(read, shape, dialect, monkeypatch):
    (frame, keywords), mark = SHAPES[shape], dialect.get("sep", ",")
    lines = frame.to_csv(index=False, **dialect).splitlines()
    cells, rest = lines[9].split(mark), mark * (frame.shape[1] - 1)
    values = ["", " 5 ", "NA", " n/a", "-", "about 5", "1.234", "1,234", "1 234", "+5", "-999"]
    stamps = ["2025-01-28T08:00:00+01:00", "2025-01-28 08:00Z", "28.01.2025 08:00", "NA"]
    rows = [mark.join([*cells[:-1], value]) for value in values] + ["", rest, lines[0]]
    rows += [mark.join([stamp, *cells[1:]]) for stamp in stamps]
    texts = [[*lines[:9], row, *lines[10:]] for row in rows]
    texts += [[*lines, "Total" + rest.replace(mark, f"{mark}600")], [*lines, "Source: meter"]]

    def outcome(text, typed_bytes):
        monkeypatch.setattr("fdkit.io.formats.delimited.TYPED_BYTES", typed_bytes)
        try:
            table = read("\n".join(text), **keywords)
        except InputError as error:
            return str(error)
        return table.observed.tobytes(), list(table.names), list(table.grid), table.notes

    for text in texts:
        assert outcome(text, 0) == outcome(text, 10**9)


@pytest.mark.parametrize(("last", "count"), [(X.sum(0), 12), (X[0] + 1, 13)])
@pytest.mark.parametrize("split", [6, 12])
def test_blocks_tell_a_total_by_its_values(tmp_path, last, count, split):
    frame = WIDE.set_index("id").T.assign(Total=last).T
    frame[:split].to_parquet(tmp_path / "0.parquet")
    frame[split:].to_parquet(tmp_path / "1.parquet")
    source = Source.open(tmp_path, Options())
    names = [name for block in source.blocks for name in source.reader.table(block).names]
    assert names == [*NAMES, "Total"][:count]
    assert tuple(source.reader.layout.notes) == read_curves(frame).notes


def test_series_arrays_and_tables():
    days = read_curves(LOG, period="day")
    assert_same(read_curves(LOG.set_index("at").kW.rename(None), period="day"), days)
    assert read_curves(days) is days
    assert_array_equal(read_curves(X.tolist()), X)
    holed = np.ma.masked_equal(X, X[3, 2])
    assert read_curves(holed).filled[3] == 1
    read_curves(bare := holed.filled(np.nan))
    assert np.isnan(bare[3, 2])


def zipped(*members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, data in enumerate(members):
            archive.writestr(f"{number}.csv", data)
    return file.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd, zipped])
def test_compressed_files(read, pack, monkeypatch):
    data = pack(WIDE.to_csv().encode() + b"\n" * 9000)
    assert_array_equal(read(data), X)
    with pytest.raises(InputError, match="Cannot read the compressed"):
        read(data[:-20])
    monkeypatch.setattr("fdkit.io.formats.streams.MAX_FILE_BYTES", 5000)
    with pytest.raises(InputError, match="past the limit"):
        read(data)


def test_what_a_zip_may_hold(read):
    WIDE.to_excel(book := io.BytesIO(), index=False)
    assert_array_equal(read(zipped(book.getvalue())), X)
    with pytest.raises(InputError, match="must hold one table"):
        read(zipped(b"1", b"2"))


def saved(folder, parts, **how):
    for number, part in enumerate(parts):
        part.to_csv(folder / f"part{number * 5}.csv", index=False, **how)
    return [folder / f"part{number * 5}.csv" for number in range(len(parts))]


@pytest.mark.parametrize("shape", ["wide", "long", "log"])
def test_overlapping_parts(tmp_path, shape):
    frame, keywords = SHAPES[shape]
    files = saved(
        tmp_path, [frame[:5], frame[3:9], frame[9:].iloc[:, ::-1] if keywords else frame[9:]]
    )
    assert_same(read_curves(files, **keywords), read_curves(frame, **keywords))
    assert_same(read_curves(tmp_path, **keywords), read_curves(frame, **keywords))


def test_parts_without_a_header(tmp_path):
    assert_array_equal(read_curves(saved(tmp_path, [WIDE[:5], WIDE[5:]], header=False)), X)
    files = saved(tmp_path, [LOG[:50], LOG[50:]], header=False)
    assert_same(read_curves(files, period="day"), read_curves(LOG, period="day"))


def test_faults_in_parts_name_their_file(tmp_path):
    with pytest.raises(InputError, match=r"part5\.csv has the columns"):
        read_curves(saved(tmp_path, [WIDE[:5], WIDE[5:].rename(columns={"5": "6"})]))
    with pytest.raises(InputError, match=r"Row 2 of part5\.csv, column '1': 'x'"):
        read_curves(saved(tmp_path, [WIDE[:5], WIDE[5:].replace(X[5, 1], "x")]))


def test_a_file_for_each_series(tmp_path):
    tables = read_fleet(saved(tmp_path, [LOG, LOG]), period="day", id="file")
    assert [table.series[0] for table in tables] == ["part0", "part5"]


@pytest.mark.parametrize("header", [True, False])
def test_a_file_for_each_curve(tmp_path, header):
    saved(tmp_path, [pd.DataFrame({"nm": range(400, 406), "A": row}) for row in X], header=header)
    (tmp_path / "README.md").write_text("Spectra")
    table = read_curves(tmp_path)
    assert_array_equal(table, X)
    assert (list(table.names[:3]), table.grid[0]) == (["part0", "part5", "part10"], 400)


def test_parquet_folder(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (other := tmp_path / "elsewhere").mkdir()
    WIDE[:3].to_parquet(folder / "part.2.parquet.gzip")
    WIDE.iloc[[3, 4, 5]].set_axis([7, 1, 3]).to_parquet(folder / "part.10.parquet")
    WIDE[6:].rename_axis("__null_dask_index__").to_parquet(other / "0.parquet", index=True)
    (folder / "tail").symlink_to(other)
    (other / "loop").symlink_to(folder)
    (folder / "_SUCCESS").touch()
    assert_same(read_curves(folder), read_curves(WIDE))
    (folder / "part.3.parquet").write_text("half written")
    with pytest.raises(InputError, match=r"Cannot read part\.3\.parquet"):
        read_curves(folder)


def test_partitions_are_columns_as_typed(tmp_path):
    names = [f"{row:03}" for row in range(12)]
    WIDE.assign(id=names).to_parquet(tmp_path, partition_cols=["id"])
    table = read_curves(tmp_path, id="id")
    assert (list(table.names), table.values.tolist()) == (names, X.tolist())


def test_periods_and_int96_stamps(read):
    months = WIDE.drop(columns="id").set_axis(pd.period_range("2020-01", periods=12, freq="M"))
    assert read(months.to_parquet()).names[1] == read_curves(months).names[1] == "2020-02"
    pq.write_table(pa.table(LOG), file := io.BytesIO(), use_deprecated_int96_timestamps=True)
    table = read(file.getvalue(), period="day", timezone="Asia/Tokyo")
    assert_array_equal(table.values[1], LOG.kW[15:39])


@pytest.mark.parametrize("by", ["meter", "month"])
@pytest.mark.parametrize("may_copy", [False, True])
def test_a_fleet_in_batches(tmp_path, tmp_path_factory, by, may_copy, monkeypatch):
    fleet = pd.concat([LOG.assign(meter=name, kW=LOG.kW + at) for at, name in enumerate("abcde")])
    fleet.assign(month=fleet["at"].dt.month).to_parquet(tmp_path, partition_cols=[by], index=False)
    keywords = {"period": "day", "id": "meter", "value": "kW"}
    options = Options.of(**keywords)
    monkeypatch.setattr(fleet_blocks, "ROWS_PER_BATCH", 2 * len(LOG))
    monkeypatch.setattr(fleet_blocks, "_MOST_SCANS", 2)
    scratch = tmp_path_factory.mktemp("scratch") if may_copy else None
    batches = pickle.loads(
        pickle.dumps(fleet_blocks.Fleet.open(tmp_path, options, scratch).batches)
    )
    assert not may_copy or any(scratch.iterdir()) == (by == "month")
    assert [batch.names for batch in batches] == [["a", "b"], ["c", "d"], ["e"]]
    tables = [table for batch in batches for table in batch.read()]
    for table, expected in zip(tables, read_fleet(fleet, **keywords), strict=True):
        assert_same(table, expected)


def test_an_id_is_no_score():
    frame = pd.DataFrame({"score": X[:, 0], "id": range(101, 113)})
    for source in (frame, io.StringIO(frame.to_csv(index=False)), frame.set_index("id").score):
        scores = read_scores(source, Options())
        assert (scores.columns, scores.names[0]) == (["score"], "101")
    for bare in (pd.Series(X[:, 0]), pl.Series(X[:, 0]), X[:, 0].tolist()):
        assert_array_equal(read_scores(bare, Options()).values, X[:, :1])


def test_an_array_matches_a_frame_with_default_headings():
    X = np.random.default_rng(0).normal(size=(9, 12))
    assert np.array_equal(read_curves(X, like=read_curves(pd.DataFrame(X))).values, X)
