"""What a picture marks is what the detector flags, and its fence lies between the two."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN
from sklearn.ensemble import IsolationForest
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fd_cluster import cluster_optim
from fd_core import available, create
from fd_core.datasets import make_clusters, make_outliers
from fdkit import plot, read_curves
from report_cases import artists, marks

DETECTORS = [m.name for m in available("detector") if m.distribution == "fd-outlier"]
CONTAMINATIONS = ["auto", 0.3, "iqr"]
N = 70


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    plt.close("all")


def curves(n_channels=1):
    """Outliers of several kinds, and in each channel other ones."""
    channels = []
    for seed in range(n_channels):
        X, _ = make_outliers(N, 20, model=5, contamination=0.06, random_state=seed)
        X[seed] += 9
        X[10 + seed] *= 4
        channels.append(X)
    return channels[0] if n_channels == 1 else np.stack(channels, axis=-1)


def drawn_rows(ax, gid, X):
    """The rows of X that are drawn as curves."""
    lines = [s[:, 1] for bundle in artists(ax, gid) for s in bundle.get_segments()]
    return sorted(np.flatnonzero((line == X).all(axis=1)).item() for line in lines)


def flagged_rows(labels):
    return np.flatnonzero(labels == -1).tolist()


def above_fence(ax, points):
    (fence,) = artists(ax, "fence")
    return points[:, 1] - np.interp(points[:, 0], *fence.get_xydata().T)


def below_fence(ax, points):
    return -above_fence(ax, points)


def outside_ellipse(ax, points):
    """By the conic through the drawn outline."""
    outline = artists(ax, "fence")[0].get_xydata()

    def terms(xy):
        x, y = (xy - outline.mean(axis=0)).T
        return np.column_stack([x * x, x * y, y * y, x, y])

    return terms(points) @ np.linalg.lstsq(terms(outline), np.ones(len(outline)))[0] - 1


def assert_parted(ax, beyond=above_fence):
    """A thresholder may put the fence right on a score, which rounding moves to either side."""
    assert (beyond(ax, marks(ax, "flagged")) > -1e-9).all()
    assert (beyond(ax, marks(ax, "ordinary", "flagged-elsewhere")) < 1e-9).all()


@pytest.mark.filterwarnings("ignore:.*does not suit")
@pytest.mark.parametrize("n_channels", [1, 2])
@pytest.mark.parametrize("name", DETECTORS)
def test_the_marked_curves_and_scores_are_the_flagged_ones(name, n_channels):
    X = curves(n_channels)
    for contamination in CONTAMINATIONS:
        detector = create(name, contamination=contamination).fit(X)
        flagged = flagged_rows(detector.predict(X))
        for channel, ax in enumerate(np.atleast_1d(plot.outliers(detector, X))):
            assert drawn_rows(ax, "flagged", np.atleast_3d(X)[..., channel]) == flagged
        ax = plot.scores(detector, X)
        assert marks(ax, "flagged")[:, 0].tolist() == flagged
        assert_parted(ax)
        plt.close("all")


def coordinates(name, statistics, n_channels):
    """The x of each curve in each panel."""
    if name == "muod":
        return [np.arange(len(statistics["shape"]))] * 3 * n_channels
    if name == "depthgram" and n_channels > 1:
        return [1 - statistics[f"mei_of_mbd_{p}"] for p in ("channels", "time", "correlation")]
    x = statistics[{"msplot": "mo", "tvdmss": "tvd"}.get(name, "mei")]
    return x.reshape(len(x), -1).T


@pytest.mark.parametrize("n_channels", [1, 2])
@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=str)
@pytest.mark.parametrize("name", ["outliergram", "msplot", "muod", "tvdmss", "depthgram"])
def test_each_methods_picture_marks_the_flagged_and_fences_them(name, contamination, n_channels):
    X = curves(n_channels)
    detector = create(name, contamination=contamination).fit(X)
    beyond = {"msplot": outside_ellipse, "muod": above_fence}.get(name, below_fence)
    if name == "depthgram" and n_channels > 1:
        beyond = above_fence
    flagged = detector.predict(X) == -1
    assert flagged.any()
    panels = np.atleast_1d(plot.diagnostic(detector, X))
    for ax, x in zip(panels, coordinates(name, detector.statistics(X), n_channels), strict=True):
        assert sorted(marks(ax, "flagged", "flagged-elsewhere")[:, 0]) == sorted(x[flagged])
        assert marks(ax, "ordinary")[:, 0].tolist() == x[~flagged].tolist()
        assert_parted(ax, beyond)


@pytest.mark.parametrize("n_channels", [1, 2])
@pytest.mark.parametrize("contamination", CONTAMINATIONS, ids=str)
def test_the_curves_that_cross_the_boxplots_fence_are_the_flagged(contamination, n_channels):
    X = curves(n_channels)
    X[:, :3] = 0
    argvals = np.geomspace(900, 400, 20)
    detector = create("boxplot", contamination=contamination, argvals=argvals).fit(X)
    X[40, 1] = 30
    flagged = flagged_rows(detector.predict(X))
    beyond = np.full(N, -np.inf)
    for channel, ax in enumerate(np.atleast_1d(plot.boxplot(detector, X))):
        own = np.atleast_3d(X)[..., channel]
        low, high = artists(ax, "fence")
        gaps = np.maximum(low.get_ydata() - own, own - high.get_ydata())
        beyond = np.maximum(beyond, np.where(own == 0, -np.inf, gaps).max(axis=1))
        assert (gaps[own == 0] <= 0).all()
        assert drawn_rows(ax, "flagged", own) == flagged
        assert low.get_xdata().tolist() == argvals.tolist()
    assert beyond[flagged].min() > -1e-9
    assert np.delete(beyond, flagged).max() < 1e-9
    assert 40 in flagged


def test_the_outliergram_shows_band_depth_and_keeps_its_fence_under_ties():
    X = curves()
    detector = create("outliergram").fit(X)
    ordinary = marks(plot.outliergram(detector, X), "ordinary")
    np.testing.assert_allclose(ordinary[:, 1], detector.mbd_train_[detector.predict(X) == 1])
    counts = X.round().clip(0)
    ax = plot.outliergram(detector.fit(counts), counts)
    assert_parted(ax, below_fence)
    assert "ties" in ax.get_ylabel()


FOREIGN = [
    IsolationForest(n_estimators=20, contamination=0.1, random_state=0),
    LocalOutlierFactor(contamination=0.1),
    make_pipeline(StandardScaler(), create("muod")),
]


@pytest.mark.parametrize("n_channels", [1, 2])
@pytest.mark.parametrize("detector", FOREIGN, ids=lambda d: type(d).__name__)
def test_detectors_that_are_not_ours(detector, n_channels):
    X = curves(n_channels)
    flagged = flagged_rows(detector.fit_predict(X.reshape(N, -1)))
    assert (
        drawn_rows(plot.outliers(detector, X, channel=0), "flagged", np.atleast_3d(X)[..., 0])
        == flagged
    )
    assert "typically" in plot.explain(detector, X).get_title("left")
    if isinstance(detector, LocalOutlierFactor):
        with pytest.raises(ValueError, match="gives no scores"):
            plot.diagnostic(detector, X)
    else:
        ax = plot.diagnostic(detector, X)
        assert marks(ax, "flagged")[:, 0].tolist() == flagged
        assert_parted(ax)


def test_labels_of_another_convention_are_refused():
    class ZeroOne:
        def predict(self, X):
            return np.arange(len(X)) % 2

    with pytest.raises(ValueError, match=r"ZeroOne must label .* \[0, 1\]"):
        plot.outliers(ZeroOne(), curves())


@pytest.mark.parametrize("name", [m.name for m in available("thresholder")])
@pytest.mark.filterwarnings("ignore:.*does not suit")
def test_a_thresholders_cut(name):
    scores = np.append(np.random.default_rng(0).normal(size=200), [7, 9, 12])
    rule = create(name).fit(scores)
    ax = plot.threshold(rule, scores)
    assert marks(ax, "flagged")[:, 0].tolist() == np.flatnonzero(rule.labels_).tolist()
    assert artists(ax, "fence")[0].get_ydata()[0] == pytest.approx(rule.threshold_)


def test_one_huge_score_does_not_flatten_the_rest():
    scores = pd.Series([*np.linspace(0, 1, 50), 1e9], index=[*range(50), "huge"])
    ax = plot.threshold(create("iqr").fit(scores), scores)
    assert ax.get_yscale() == "symlog"
    assert [text.get_text() for text in ax.texts] == ["huge"]


def test_explain_marks_the_detectors_point():
    X = curves(2)
    X[30, 7, 1] += 40
    detector = create("boxplot").fit(X)
    why = detector.explain(X)[30]
    ax = plot.explain(detector, X)
    assert drawn_rows(ax, "flagged", X[..., 1]) == [30]
    assert marks(ax, "departure").tolist() == [[7, why.typical], [7, why.observed]]
    assert "at 7 in channel 1" in ax.get_title("left")
    calm = plot.explain(detector, X, int(detector.score_samples(X).argmax()))
    assert not artists(calm, "flagged")
    assert "not flagged" in calm.get_title("left")


def test_a_curve_is_named_in_the_channel_where_it_is_odd():
    X = np.random.default_rng(0).uniform(size=(40, 10, 2))
    X[3, :, 0] = X[8, :, 1] = 5
    X[3, 2, 0] = X[8, 7, 1] = 50
    panels = plot.outliers(create("boxplot", contamination="auto").fit(X), X)
    assert [[(t.get_text(), t.xy) for t in ax.texts] for ax in panels] == [
        [("3", (2, 50))],
        [("8", (7, 50))],
    ]


def test_a_new_curve_over_the_band_of_its_reference():
    X = curves()
    detector, new = create("boxplot").fit(X), X[20:21] + 50
    for picture in plot.outliers, plot.explain:
        ax = picture(detector, new, reference=X)
        assert drawn_rows(ax, "flagged", new) == [0]
        np.testing.assert_allclose(ax.lines[0].get_ydata(), np.median(X, axis=0))
    assert drawn_rows(plot.outliers(detector, new), "flagged", new) == [0]


def test_a_table_brings_names_and_leaves_out_incomplete_curves(load_curves):
    frame = load_curves("elnino")
    frame.loc[1950, "Feb":] = np.nan
    table = read_curves(io.StringIO(frame.to_csv()))
    detector = create("boxplot", contamination=0.01).fit(table.values[table.judged])
    ax = plot.outliers(detector, table)
    assert [text.get_text() for text in ax.texts] == ["1997"]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == list(frame.columns)
    assert marks(plot.scores(detector, table), "flagged")[:, 0].tolist() == [47]
    assert plot.explain(detector, table, "1983").get_title("left").startswith("1983")
    with pytest.raises(ValueError, match="No complete curve has the name '1950'"):
        plot.explain(detector, table, "1950")


def test_numeric_columns_are_the_grid():
    frame = pd.DataFrame(curves(), columns=np.linspace(1050, 850, 20))
    ax = plot.outliers(create("muod").fit(frame), frame)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), frame.columns)


@pytest.mark.parametrize("picture", [plot.outliers, plot.explain, plot.scores, plot.muod])
def test_users_text_is_never_a_formula(picture):
    frame = pd.DataFrame(
        curves(), [rf"$\no{k}$ & <b>" for k in range(N)], [rf"$\x{k}$" for k in range(20)]
    )
    figure = np.ravel(picture(create("muod").fit(frame), frame))[0].figure
    page = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(page, format="svg")
    assert r"$ &amp; &lt;b&gt;" in page.getvalue()


def test_given_axes_are_used_and_no_figure_is_opened():
    X = curves(2)
    detector = create("muod").fit(X)
    figure = Figure()
    given = figure.subplots(2, 2)
    assert plot.outliers(detector, X, ax=given[0]).tolist() == given[0].tolist()
    assert plot.scores(detector, X, ax=given[1, 0]) is given[1, 0]
    parts = plot.muod(detector, X, channel="channel 1", ax=given[1, 1])
    assert [ax.figure for ax in parts] == [figure] * 3
    figure.savefig(io.BytesIO())
    assert not plt.get_fignums()


def test_mistakes_get_a_message():
    X = curves(2)
    detector = create("muod").fit(X)
    with pytest.raises(ValueError, match="6 panels, but ax holds 2"):
        plot.muod(detector, X, ax=Figure().subplots(2))
    with pytest.raises(ValueError, match="no channel 2"):
        plot.outliers(detector, X, channel=2)
    with pytest.raises(TypeError, match="needs a fitted MSPlotDetector"):
        plot.msplot(detector, X)
    with pytest.raises(NotFittedError):
        plot.outliers(create("muod"), X)
    with pytest.raises(ValueError, match="The reference has"):
        plot.outliers(detector, X, reference=curves())
    assert not plt.get_fignums()


@pytest.mark.parametrize("name", DETECTORS)
def test_identical_curves_and_no_outliers(name):
    X = np.ones((24, 5))
    detector = create(name, contamination="auto").fit(X)
    for picture in plot.outliers, plot.explain, plot.diagnostic:
        for ax in np.ravel(picture(detector, X)):
            assert not artists(ax, "flagged")
        ax.figure.canvas.draw()


def test_many_curves_take_few_artists():
    X, _ = make_outliers(100_000, 8, contamination=0.01, random_state=0)
    detector = create("muod", contamination=0.01).fit(X)
    clusterer = create("kmeans", n_clusters=3, n_init=1, random_state=0).fit(X[:500])
    pictures = [plot.outliers(detector, X), plot.scores(detector, X), plot.clusters(clusterer, X)]
    for ax in pictures:
        assert len(ax.get_children()) < 40
        page = io.BytesIO()
        ax.figure.savefig(page, format="svg")
        assert page.tell() < 1e6
    assert len(artists(pictures[0], "flagged")[0].get_segments()) == 1000


@pytest.mark.parametrize("grid", [np.arange(300.0), np.geomspace(900, 1, 300)], ids=["even", "odd"])
def test_a_crowd_of_outliers_is_one_image_of_just_those_curves(grid):
    X = np.random.default_rng(0).uniform(size=(1000, 1)) + np.zeros(300)
    X[:300] += 10
    X[0, 150] = -10
    detector = create("boxplot", contamination="auto", argvals=grid).fit(X[300:])
    assert flagged_rows(detector.predict(X)) == list(range(300))
    (image,) = plot.outliers(detector, X).images
    left, right, low, high = image.get_extent()
    inked = image.get_array()[..., 3] > 0
    rows = ((X[:300] - low) / (high - low) * len(inked)).astype(int)
    columns = ((grid - left) / (right - left) * inked.shape[1]).astype(int).clip(max=699)
    assert inked[rows, columns].all()
    inked[:, columns[149:152].min() : columns[149:152].max() + 1] = False
    assert np.flatnonzero(inked.any(axis=1)).tolist() == np.unique(rows[:, 0]).tolist()


def test_a_long_curve_keeps_its_spike():
    X = np.random.default_rng(0).normal(size=(12, 50_001))
    X[3, [0, 31_415, -1]] = 20, -99, 30
    (line,) = artists(plot.explain(create("boxplot").fit(X), X, 3), "flagged")[0].get_segments()
    assert len(line) < 2000
    assert {(0, 20), (31_415, -99), (50_000, 30)} <= set(map(tuple, line))
    assert (line[:, 1] == X[3, line[:, 0].astype(int)]).all()


def test_the_sparse_part_of_a_long_uneven_grid_keeps_every_point():
    grid = np.append(np.linspace(1000, 10, 100), np.linspace(1, 0, 20_000))
    X = np.random.default_rng(0).normal(size=(12, len(grid)))
    ax = plot.explain(create("boxplot", argvals=grid).fit(X), X)
    (line,) = artists(ax, "flagged")[0].get_segments()
    assert set(grid[:100]) <= set(line[:, 0])
    assert len(line) < 300


def test_no_line_has_more_vertices_than_can_be_seen():
    X = np.random.default_rng(0).normal(size=(60, 10_000))
    detector = create("boxplot").fit(X)
    clusterer = create("kmeans", n_clusters=50, n_init=1, random_state=0).fit(X)
    for ax in plot.outliers(detector, X), plot.boxplot(detector, X), plot.clusters(clusterer, X):
        paths = [path for bundle in ax.collections for path in bundle.get_paths()]
        assert max(map(len, paths + [line.get_path() for line in ax.lines])) < 3000
    assert len(artists(ax, "centres")[0].get_segments()) == 50 - len(ax.texts) == 34


def test_a_cloud_of_points_is_thinned_but_every_point_has_a_mark_on_it():
    scores = np.random.default_rng(0).lognormal(size=300_000)
    scores[5] = 1e9
    ax = plot.threshold(create("iqr").fit(scores), scores)
    drawn = marks(ax, "ordinary", "flagged")
    assert len(drawn) < 60_000
    assert (drawn[:, 1] == scores[drawn[:, 0].astype(int)]).all()
    pixels = ax.transData.transform
    gaps, _ = KDTree(pixels(drawn)).query(pixels(np.column_stack([range(len(scores)), scores])))
    assert gaps.max() < 4


def test_cluster_numbers_spread_over_an_uneven_grid_and_sit_on_their_centres():
    X, grid = make_clusters(100, 10, random_state=0)[0], np.geomspace(1000, 1, 10)
    clusterer = create("kmeans", n_clusters=12, argvals=grid, random_state=0).fit(X)
    x, y = np.array([text.get_position() for text in plot.clusters(clusterer, X).texts]).T
    assert np.diff(np.sort(x)).min() > 45
    for across, up, centre in zip(x, y, clusterer.cluster_centers_, strict=True):
        assert up == pytest.approx(np.interp(across, grid[::-1], centre[::-1]))


@pytest.mark.parametrize("name", [m.name for m in available("clusterer")])
def test_clusters_with_their_centres(name):
    X, _ = make_clusters(random_state=0)
    clusterer = create(name, n_clusters=3, random_state=0).fit(X)
    ax = plot.clusters(clusterer, X)
    shown = clusterer.align(X) if name in ("kshape", "dtw-kmeans") else X
    for k in range(3):
        (members,) = artists(ax, f"members-{k}")
        drawn = [path.vertices[:, 1] for path in members.get_paths()[::-1]]
        np.testing.assert_array_equal(drawn, shown[clusterer.labels_ == k])
        np.testing.assert_allclose(marks(ax, f"centre-{k}")[:, 1], clusterer.cluster_centers_[k])
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]


def test_a_clusterer_without_centres_or_predict():
    X = np.array([[0, 0], [0, 1], [9, 9], [9, 10], [50, 50.0]])
    ax = plot.clusters(DBSCAN(2, min_samples=2).fit(X), X)
    assert marks(ax, "centre-0", "centre-1")[:, 1].tolist() == [0, 0.5, 9, 9.5]
    assert "No cluster" in ax.get_legend_handles_labels()[1]
    assert not plot.clusters(DBSCAN(0.1).fit(X), X).lines
    with pytest.raises(ValueError, match="only the 5 curves"):
        plot.clusters(DBSCAN().fit(X), X[:3])


@pytest.mark.parametrize("k", [1, 3])
def test_the_choice_of_k(k):
    result = cluster_optim(make_clusters(n_clusters=k, random_state=0)[0], k_range=range(1, 5))
    ax = plot.choice(result)
    np.testing.assert_array_equal(marks(ax, "scores"), list(result.scores.items()))
    assert marks(ax, "best")[0, 0] == result.best_k == k
