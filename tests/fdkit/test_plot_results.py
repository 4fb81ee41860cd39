"""The picture of a result shows its readings, its expectations and its flags, and nothing else."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.dates import date2num
from matplotlib.figure import Figure

import fdkit
from fd_core import create
from fd_core.datasets import make_clusters, make_outliers
from fd_core.preprocessing import SparseFPCA
from fdkit import plot
from fdkit.plot.fleet import STATES
from fdkit.plot.marks import Bands
from fdkit.plot.thinning import crossings, decimate
from report_cases import HOSTILE, artists, faulty_office, marks, office, small_fleet, sparse_table


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def log():
    return fdkit.detect(faulty_office(), period="day")


@pytest.fixture(scope="module")
def fleet():
    return fdkit.detect(small_fleet(), period="day", each_column=True)


def vertices(ax, gid):
    """Those of the one line in a collection, with NaN where it breaks."""
    (collection,) = artists(ax, gid)
    (path,) = collection.get_paths()
    return path.vertices


def span(patch):
    return patch.get_x(), patch.get_x() + patch.get_width()


def test_a_day_against_its_own_expected_curve(log):
    ax = plot.period(log, "2025-03-12")
    found, row = log.findings, log.findings.table.names.tolist().index("2025-03-12")
    assert found.table.filled[row] == 2
    np.testing.assert_array_equal(vertices(ax, "flagged")[:, 1], faulty_office().loc["2025-03-12"])
    np.testing.assert_array_equal(marks(ax, "expected")[:, 1], found.expectation.expected[row])
    limits = {*found.expectation.lower[row], *found.expectation.upper[row]}
    assert set(vertices(ax, "band")[:, 1]) == limits
    assert span(*artists(ax, "stretch")) == (0.5, 4.5)
    assert ax.get_title("left") == "Wed 12 Mar 2025 – Unusually high"
    assert "weekday" in " ".join(text.get_text() for text in ax.texts)
    assert not artists(plot.period(log, "2025-01-15"), "stretch")


def test_the_timeline_has_the_daily_means_the_flags_and_the_episodes(log):
    ax, found = plot.timeline(log), log.findings
    means = faulty_office().resample("D").mean()
    np.testing.assert_allclose(vertices(ax, "observed"), np.c_[date2num(means.index), means])
    assert sorted(marks(ax, "flagged")[:, 0]) == date2num(found.table.dates[found.flagged]).tolist()
    shaded = [span(patch) for patch in artists(ax, "episode")]
    assert shaded == [(date2num(e.start) - 0.5, date2num(e.end) + 0.5) for e in found.episodes]
    # In an episode the expected line stays at the level without it.
    clean = office().resample("D").mean()
    np.testing.assert_allclose(vertices(ax, "expected")[91:105, 1], clean[91:105], rtol=0.15)
    assert {"3–5 Feb", "12 Mar"} <= {text.get_text() for text in ax.texts}


def test_a_long_log_is_averaged_by_week():
    readings = office(700)
    ax = plot.timeline(fdkit.detect(readings, period="day"))
    np.testing.assert_allclose(vertices(ax, "observed")[:, 1], readings.resample("7D").mean())


def test_a_thousandfold_day_does_not_flatten_the_timeline():
    readings = office(60)
    readings["2025-02-19":"2025-02-19"] *= 1000
    ax = plot.timeline(fdkit.detect(readings, period="day"))
    assert ax.get_yscale() == "symlog"
    assert "19 Feb" in [text.get_text() for text in ax.texts]


def test_the_picture_of_a_log_gives_each_episode_one_example(log):
    timeline, *days = log.plot()
    assert artists(timeline, "observed")
    months = [ax.get_title("left").split()[2] for ax in days]
    assert months.count("Feb") == months.count("Mar") == 1
    figure = Figure()
    assert {ax.figure for ax in log.plot(ax=figure.subplots())} == {figure}


def test_today_so_far_is_drawn_as_far_as_it_goes():
    readings = office(30)[:-12]
    ax = fdkit.monitor(readings, period="day").plot()
    assert ax.get_title("left") == "Tue 4 Feb 2025 (so far) – Not flagged"
    np.testing.assert_array_equal(vertices(ax, "ordinary")[:, 1], [*readings[-12:], *[np.nan] * 12])
    assert np.isfinite(marks(ax, "expected")).all()


def test_weeks_and_channels():
    frame = pd.DataFrame({"a": office(), "b": office(seed=1)})
    frame.loc["2025-03-12 01:00":"2025-03-12 08:00", "b"] += 30
    result = fdkit.detect(frame.reset_index(), period="week", value=["a", "b"])
    assert plot.period(result).get_title("left").startswith("Week of Mon 10 Mar 2025")
    assert plot.period(result, "2025-03-16").get_title("left").endswith("(b)")
    first, second = plot.timeline(result)
    assert date2num(np.datetime64("2025-03-10")) in marks(second, "flagged")[:, 0]
    assert date2num(np.datetime64("2025-03-10")) not in marks(first, "flagged")[:, 0]


def test_the_heat_map_of_a_fleet(fleet):
    ax = fleet.plot()
    names = [tick.get_text() for tick in ax.get_yticklabels()]
    assert names == list(fleet.findings.members)
    colours = pd.DataFrame(
        [[to_hex(pixel / 255).upper() for pixel in row] for row in ax.images[0].get_array()],
        names,
        pd.date_range("2025-01-06", periods=98).astype(str),
    )
    assert set(colours.drop("m0")["2025-02-19"]) == {STATES["Flagged, lower"]}
    assert set(colours.loc["m0"]) == {STATES["Not judged"]}
    assert colours.loc["m7", "2025-04-01"] in (STATES["Episode, higher"], STATES["Flagged, higher"])
    assert colours.loc["m3", "2025-04-01"] == STATES["Ordinary"]
    assert marks(ax, "shared")[:, 0].tolist() == [date2num(np.datetime64("2025-02-19"))]
    assert plot.timeline(fleet).get_title("left") == "Daily mean of m7"
    assert plot.period(fleet, series="m2").get_title("left").startswith("Wed 19 Feb")


def test_users_text_is_never_a_formula():
    result = fdkit.detect(
        small_fleet(["a", r"$\nope$", *HOSTILE[:2]]), period="day", each_column=True
    )
    for ax in result.plot(), plot.timeline(result, series=r"$\nope$"):
        page = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(page, format="svg")
        assert r"$\nope$" in page.getvalue()


def test_mistakes_get_a_message(log, fleet):
    plain = fdkit.detect(office(30), period="day", context=False)
    for call, message in [
        (lambda: plot.period(log, "2030-01-01"), "no day that holds 2030-01-01"),
        (lambda: plot.period(plain), "not judged in context"),
        (lambda: plot.timeline(fleet, series="x"), "no series 'x'"),
        (lambda: plot.timeline(fleet, series="m0"), "too little history"),
        (lambda: plot.timeline(fdkit.detect(make_outliers(random_state=0)[0])), "on a log"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert not artists(plot.timeline(plain), "expected")


def test_the_pictures_of_other_results():
    X, _ = make_outliers(random_state=0)
    found = fdkit.detect(X, method="muod", threshold=0.05)
    (flagged,) = artists(found.plot(), "flagged")
    drawn = [path.vertices[:, 1] for path in flagged.get_paths()[::-1]]
    np.testing.assert_array_equal(drawn, X[found.findings.worst_first])
    assert marks(fdkit.threshold([*range(50), 999]).plot(), "flagged").tolist() == [[51, 999]]
    labels = fdkit.cluster(office(28), 2, period="day").plot().get_legend_handles_labels()[1]
    assert [label.split(",")[0] for label in labels] == ["1: weekdays", "2: weekends"]


@pytest.mark.parametrize("method", ["auto", "boxplot"])
def test_a_filled_value_is_never_drawn(method):
    X, _ = make_outliers(60, 30, contamination=0, random_state=0)
    X[5] += 20
    X[5, [10, 12]] = X[20, 3] = np.nan
    table = fdkit.read_curves(X)
    assert np.isfinite(table.values).all()
    detector = create(method, contamination="auto").fit(table)
    for ax in fdkit.detect(table, method=method).plot(), plot.explain(detector, table):
        np.testing.assert_array_equal(
            artists(ax, "flagged")[0].get_paths()[-1].vertices[:, 1], X[5]
        )
        assert [table.grid[11], X[5, 11]] in marks(ax, "readings").tolist()


def test_bands_and_thinning_pass_over_gaps():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((50, 9, 2)) < 0.4, np.nan, rng.normal(size=(50, 9, 2)))
    bands = Bands.of(X, np.arange(50))
    np.testing.assert_allclose(bands.outer, np.nanquantile(X, [0.05, 0.95], axis=0))
    grid = np.arange(7000.0)
    curve = np.where((grid > 3000) & (grid < 4000), np.nan, np.sin(grid))[None]
    x, y = decimate(grid, curve)
    assert np.isnan(y[(x > 3000) & (x < 4000)]).sum() > 90
    inked = crossings(grid, curve, -2, 2).any(axis=0)
    assert inked[:299].all()
    assert not inked[301:399].any()


def test_sparse_curves_are_points_with_a_fitted_curve():
    table = sparse_table()
    detector = create("sparse", contamination="auto", argvals=table.grid).fit(table.observed)
    ax = plot.explain(detector, table)
    np.testing.assert_array_equal(marks(ax, "flagged")[:, 1], table.observed[0])
    assert artists(ax, "flagged")[0].get_linestyle() == "None"
    model = SparseFPCA(argvals=table.grid).fit(table.observed[detector.predict(table) == 1])
    np.testing.assert_allclose(marks(ax, "fit")[:, 1], model.reconstruct(table.observed[:1])[0][0])
    readings = sorted(table.observed[~np.isnan(table.observed)])
    for result in fdkit.detect(table), fdkit.detect(table, method="muod"), fdkit.cluster(table, 2):
        assert sorted(marks(result.plot(), "readings")[:, 1]) == readings


@pytest.mark.parametrize("contamination", ["auto", 0.2])
def test_the_outlier_map_and_the_contributions(contamination):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1)) * np.hanning(30) + rng.normal(0, 0.01, (60, 30))
    X[7, 5] += 0.3
    X[9] += 9 * np.hanning(30)
    detector = create("pca", contamination=contamination).fit(X)
    ax, flagged = plot.diagnostic(detector, X), detector.predict(X) == -1
    upright, level = artists(ax, "fence")
    limits = upright.get_xdata()[0], level.get_ydata()[0]
    np.testing.assert_allclose(marks(ax, "flagged")[:, 1], detector.q_train_[flagged])
    assert (marks(ax, "flagged") > limits).any(axis=1).all()
    assert (marks(ax, "ordinary") <= limits).all()
    _, q = plot.contributions(detector, X, 7)
    x, y = vertices(q, "q")[:60].T
    assert x[y.argmax()] == 5
    assert y.sum() == pytest.approx(detector.q_train_[7])


def test_members_are_drawn_as_the_method_aligns_them():
    X, _ = make_clusters(30, random_state=0)
    result = fdkit.cluster(1000 + X, 2, method="kshape")
    (members,) = artists(result.plot(), "members-1")
    drawn = [path.vertices[:, 1] for path in members.get_paths()[::-1]]
    found = result.findings
    np.testing.assert_array_equal(drawn, found.estimator.align(1000 + X)[found.members(1)])
