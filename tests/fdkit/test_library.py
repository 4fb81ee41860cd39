"""Each function gives what its command gives, from every kind of source."""

import inspect
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fdkit as library
from fd_core import create
from fd_core.datasets import make_outliers
from fdkit.cli import commands

RANDOM = np.random.default_rng(0)
CURVES = (np.sin(np.arange(24) / 4) + 5 + RANDOM.normal(0, 0.2, (42, 24))).round(3)
CURVES[40, 5:9] += 4
WIDE = pd.DataFrame(CURVES).rename("c{}".format).rename(columns=str).reset_index(names="id")
LONG = WIDE.melt("id", var_name="t", value_name="y").astype({"t": int})
HOURS = pd.date_range("2025-03-03", periods=CURVES.size, freq="h", name="timestamp")
LOG = pd.DataFrame({"timestamp": HOURS, "value": CURVES.ravel()})
FLEET = pd.concat([LOG.assign(meter="a"), LOG.assign(meter="b", value=LOG.value[::-1].values)])
SCORES = pd.DataFrame({"id": WIDE.id, "score": CURVES[:, 6]})
LAYOUTS = {
    "wide": (WIDE, {}),
    "long": (LONG, {"id": "id", "time": "t", "value": "y"}),
    "log": (LOG, {"period": "day"}),
    "fleet": (FLEET, {"period": "day", "id": "meter"}),
    "scores": (SCORES, {}),
}
CASES = [
    *(("detect", layout, {}) for layout in ("wide", "long", "log", "fleet")),
    *(("cluster", layout, {"k": 2}) for layout in ("wide", "long", "log", "fleet")),
    *(("monitor", layout, {"since": "2025-04-10"}) for layout in ("log", "fleet")),
    ("threshold", "scores", {}),
]


def as_flags(keywords):
    return [word for k, v in keywords.items() for word in ("-" * min(2, len(k)) + k, v)]


@pytest.mark.parametrize(("name", "layout", "keywords"), CASES, ids=str)
def test_a_function_equals_its_command(fdkit, tmp_path, name, layout, keywords):
    frame, reading = LAYOUTS[layout]
    frame.to_csv(file := tmp_path / "in.csv", index=False)
    run = fdkit(name, file, *as_flags(keywords | reading), "-o", tmp_path / "out.csv")
    assert run.code == 0, run.err
    expected = pd.read_csv(tmp_path / "out.csv")
    sources = [
        file,
        str(file),
        frame,
        pa.table(frame.reset_index(drop=True)),
        pl.from_pandas(frame),
    ]
    if layout == "log":
        sources.append(frame.set_index("timestamp").value)
    if name != "threshold":
        sources.append(library.read_curves(file, **reading))
    for source in sources:
        result = getattr(library, name)(source, **keywords, **reading)
        found = pd.read_csv(io.StringIO(result.to_frame().to_csv(index=False)))
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, obj=type(source).__name__)
        assert repr(result).startswith(run.out.rstrip())


@pytest.mark.parametrize("name", ["detect", "cluster", "threshold"])
def test_an_array_equals_its_file(fdkit, tmp_path, name):
    X = CURVES[:, 6] if name == "threshold" else CURVES
    np.save(file := tmp_path / "in.npy", X)
    getattr(library, name)(X, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == fdkit(name, file, "--format", "csv").out


@pytest.mark.parametrize("name", ["detect", "monitor", "cluster", "threshold"])
def test_every_option_is_a_keyword_with_the_same_default(name):
    parameters = inspect.signature(getattr(library, name)).parameters
    given = commands.commands[name].make_context(name, ["-"]).params
    assert given.keys() - {"files", "fail_on_outlier"} == parameters.keys() - {"source"}
    for key in given.keys() & parameters.keys():
        assert given[key] == parameters[key].default or not (given[key] or parameters[key].default)


def test_a_message_names_the_keyword_or_the_flag(fdkit, tmp_path):
    with pytest.raises(ValueError, match="`holidays` needs a log: add `period"):
        library.detect(WIDE, holidays="US")
    WIDE.to_csv(file := tmp_path / "in.csv", index=False)
    fdkit("detect", file, "--holidays", "US").refused("--holidays needs a log: add --period day")


def test_a_result_shows_names_as_text():
    result = library.detect(WIDE.replace("c40", "<b>\x1b"))
    assert "<b>\\x1b" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()


def test_a_result_has_a_picture_and_a_page(tmp_path):
    from matplotlib.figure import Figure

    result = library.detect(WIDE)
    ax = Figure().subplots()
    result.plot(ax=ax)
    assert any(panel.has_data() for panel in ax.figure.axes)
    result.to_html(tmp_path / "page.html")
    assert "c40" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_oddest_unflagged_are_shown_when_nothing_is_flagged():
    result = library.detect(WIDE.drop(40))
    frame = result.to_frame()
    assert frame.p_value.notna().all()
    assert f"oddest unflagged score p-value {frame.id[frame.score.idxmax()]} " in " ".join(
        repr(result).split()
    )


def test_estimators_may_be_instances():
    forest = IsolationForest(n_estimators=20)
    frame = library.detect(CURVES, method=forest, transform=StandardScaler()).to_frame()
    twin = IsolationForest(n_estimators=20, random_state=0)
    scaled = StandardScaler().fit_transform(CURVES)
    np.testing.assert_allclose(frame.score, -twin.fit(scaled).score_samples(scaled))
    assert not hasattr(forest, "estimators_")


def test_k_sets_the_count_of_a_mixture_or_a_pipeline():
    for method in GaussianMixture(), make_pipeline(StandardScaler(), KMeans(n_init=1)):
        assert library.cluster(CURVES, 3, method=method).to_frame().cluster.max() == 3


def test_transformers_run_in_order_and_are_fitted_on_the_reference():
    steps = {"transform": ["msc", "fpca"], "set": {"fpca.n_components": 4}}
    found = library.detect(CURVES[38:], reference=CURVES[:38], method="muod", **steps).findings
    msc = create("msc").fit(CURVES[:38])
    fpca = create("fpca", n_components=4, argvals=np.arange(1, 25)).fit(msc.transform(CURVES[:38]))
    np.testing.assert_allclose(found.analysed, fpca.transform(msc.transform(CURVES[38:])))
    with pytest.raises(ValueError, match="'fpca', which is not given as a `transform`"):
        library.detect(CURVES, set=steps["set"])


@pytest.mark.parametrize("keywords", [{}, {"smooth": True}, {"derivative": 1}], ids=str)
def test_a_gap_over_the_peak_is_no_evidence(keywords):
    X = 9 * np.exp(-(((np.arange(48) - 24) / 3) ** 2)) + RANDOM.normal(0, 0.1, (80, 48))
    X[:4, 22:27] = np.nan
    assert set(library.detect(X, **keywords).to_frame().status[:4]) == {"normal"}


def test_a_filled_value_is_never_quoted():
    X = 9 * np.exp(-(((np.arange(48) - 24) / 3) ** 2)) + RANDOM.normal(0, 0.1, (80, 48))
    X[0, 22:27] = np.nan
    row = library.detect(X, method="boxplot").to_frame().iloc[0]
    assert row.status == "outlier"
    assert row.observed == X[0, int(row["where"]) - 1]


def test_notes_name_reference_curves_left_out():
    X, _ = make_outliers(130, contamination=0, random_state=0)
    X[3] += 1000
    result = library.detect(X[3:4], reference=X)
    assert "Left 1 gross outlier out of the reference: '4'." in result.notes
    assert result.counts["outlier"] == 1


def test_sparse_curves_are_judged_and_clustered_unasked():
    times = np.sort(RANDOM.uniform(0, 10, (120, 5)).round(1) * 0.4, axis=1)
    times += np.arange(5) * 0.01 + RANDOM.uniform(0, 6, (120, 1)).round(1)
    high = np.arange(120) % 2
    values = times + 30 * high[:, None] + RANDOM.normal(0, 0.3, times.shape)
    long = pd.DataFrame({"id": np.arange(120).repeat(5), "t": times.ravel(), "y": values.ravel()})
    columns = {"id": "id", "time": "t", "value": "y"}
    result = library.detect(long, **columns)
    assert "(sparse)" in result.summary.headline
    assert result.to_frame().score.notna().all()
    assert list(library.cluster(long, 2, **columns).to_frame().cluster) == list(high + 1)


def test_repeated_names_are_told_apart_in_the_summary_alone():
    result = library.detect(WIDE.assign(id="resin"), id="id")
    assert "resin (row 41)" in repr(result)
    assert set(result.to_frame().id) == {"resin"}
