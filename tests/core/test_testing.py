"""`check_method` passes sound methods, and names the check that a faulty one breaks."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, KMeans
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from fd_core import BaseDetector, BaseThresholder, TukeyFence
from fd_core.preprocessing import CurveImputer
from fd_core.testing import (
    ContractError,
    check_method,
    clusterer_checks,
    detector_checks,
    score_checks,
)

EXAMPLE = Path(__file__).parents[2] / "docs/example-plugin/fd_spike"


class Level(BaseDetector):
    """Sound; each subclass below has one fault."""

    def size(self, X, centre):
        return np.abs(X - centre).mean(axis=1)

    def freeze(self, X, grid):
        centre = np.median(X, axis=0)
        return centre, TukeyFence.of(self.size(X, centre), resolution=1e-12 * np.ptp(X))

    def outlyingness(self, reference, X):
        centre, fence = reference
        return {"level": fence(self.size(X, centre))}


class UsesTheBatch(Level):
    def size(self, X, centre):
        return super().size(X, np.median(X, axis=0))


class UpsideDown(Level):
    def size(self, X, centre):
        return -super().size(X, centre)


class FixedFloor(Level):
    def size(self, X, centre):
        return np.maximum(super().size(X, centre), 1e-3)


class ExpandsTheSquare(Level):
    def size(self, X, centre):
        return (X * X - 2 * X * centre + centre * centre).mean(axis=1)


class Saturates(Level):
    def outlyingness(self, reference, X):
        return {"level": super().outlyingness(reference, X)["level"].clip(max=20)}


class TimidFence(Level):
    def outlyingness(self, reference, X):
        return {"level": super().outlyingness(reference, X)["level"] / 1000}


class DividesBySpread(Level):
    def freeze(self, X, grid):
        return X.mean(axis=0), X.std(axis=0)

    def outlyingness(self, reference, X):
        return {"level": np.abs((X - reference[0]) / reference[1]).max(axis=1) / 3}


class KeepsALambda(Level):
    def freeze(self, X, grid):
        centre, fence = super().freeze(X, grid)
        return centre, lambda sizes: fence(sizes)


class NeedsThreePoints(Level):
    def size(self, X, centre):
        return super().size(X, centre) + np.diff(X, 2).max(axis=1)


class IgnoresAParameter(Level):
    def __init__(self, *, width=3, contamination=0.1, argvals=None):
        super().__init__(contamination=contamination, argvals=argvals)
        self.width = width


class RenamesAParameter(Level):
    def __init__(self, *, contamination=0.1, argvals=None):
        super().__init__(contamination=contamination, argvals=argvals)
        self.level_ = 0


class Misdeclares(Level):
    contract_exceptions = {"scael": "A typo."}  # noqa: RUF012


class Reseeds(BaseThresholder):
    def cut(self, scores):
        np.random.seed(0)  # noqa: NPY002
        return 0.5


class ReadsInOrder(BaseThresholder):
    def cut(self, scores):
        return 0.3 + scores[-1] / 10


class DividesByTheMedian(BaseThresholder):
    def cut(self, scores):
        return min(0.5, scores.mean() / np.median(scores))


class Remembers(BaseThresholder):
    def cut(self, scores):
        return vars(self).setdefault("_first", scores.mean() + scores.std())


class RefitsToPredict(BaseThresholder):
    def cut(self, scores):
        return 0.5

    def predict(self, scores):
        return self.eval(scores)


class WritesToItsInput(CurveImputer):
    def transform(self, X):
        result = super().transform(X)
        if isinstance(X, np.ndarray):
            X[0, 0] += 1
        return result


class SplitsAtRandom(KMeans):
    def fit_predict(self, X, y=None):
        return np.random.default_rng(0).permutation(super().fit_predict(X))


@pytest.mark.parametrize(
    ("faulty", "check"),
    [
        (UsesTheBatch, "alone_or_in_a_batch"),
        (UpsideDown, "score_direction"),
        (FixedFloor, "scale"),
        (ExpandsTheSquare, "offset"),
        (Saturates, "farther_is_worse"),
        (TimidFence, "own_fence"),
        (DividesBySpread, "finite_results"),
        (KeepsALambda, "pickle_clone_and_threads"),
        (NeedsThreePoints, "too_little_data"),
        (IgnoresAParameter, "parameters_matter"),
        (RenamesAParameter, "check_no_attributes_set_in_init"),
        (Misdeclares, "contract_exceptions"),
        (Reseeds, "global_random_state"),
        (ReadsInOrder, "shuffled"),
        (DividesByTheMedian, "awkward_scores"),
        (Remembers, "pickle_clone_and_refit"),
        (RefitsToPredict, "alone_or_in_a_batch"),
        (WritesToItsInput, "input_forms"),
        (SplitsAtRandom, "separate_groups"),
    ],
)
def test_a_fault_is_named_with_its_fix(faulty, check):
    with pytest.raises(ContractError, match=rf"(?s)- {check}: .*Fix: ") as caught:
        check_method(faulty)
    assert check in caught.value.report.failed


def test_a_minimal_detector_meets_every_check():
    skipped = check_method(Level()).skipped
    assert [name for name in skipped if not name.startswith("check_")] == []


@pytest.mark.parametrize(
    "estimator",
    [IsolationForest(n_estimators=10), LocalOutlierFactor(), KMeans(), DBSCAN(), StandardScaler()],
    ids=str,
)
def test_plain_scikit_learn_estimators_pass_what_applies(estimator):
    report = check_method(estimator)
    assert {"input_forms", "missing_values", "check_estimators_pickle"} <= set(report.passed)
    assert "does not derive" in report.skipped["grids"]
    assert not hasattr(estimator, "n_features_in_")


def test_what_is_not_a_method_is_refused():
    with pytest.raises(TypeError, match="BaseEstimator"):
        check_method(len)
    with pytest.raises(ValueError, match="kind must be one of"):
        check_method(BaseEstimator())


def test_the_example_plugin_passes_without_pytest_or_pandas():
    code = """
import sys
class Absent:
    def find_spec(name, *_):
        if name in ("pytest", "pandas"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
from fd_core.testing import check_method
from fd_spike.methods import SpikeDetector, WidestGap
print(check_method(SpikeDetector).skipped, check_method(WidestGap).skipped)
"""
    said = subprocess.check_output([sys.executable, "-Bc", code], cwd=EXAMPLE.parent, text=True)
    assert said.count("'data_frames': 'pandas is not installed'") == 2
    assert "'shifted_curve': 'declared: A shift is no spike.'" in said


def test_the_example_plugin_is_short_and_finds_a_spike():
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.glob("*.py")) < 60
    methods = runpy.run_path(str(EXAMPLE / "methods.py"))
    X = np.random.default_rng(0).normal(size=(50, 30))
    X[7, 12] += 25
    detector = methods["SpikeDetector"](contamination=methods["WidestGap"]())
    assert np.flatnonzero(detector.fit_predict(X) == -1).tolist() == [7]
    assert detector.explain(X)[7].column == 12


def test_the_tutorial_shows_the_examples_code_and_every_check():
    tutorial = (EXAMPLE.parents[1] / "plugins.md").read_text("utf-8")
    for file in EXAMPLE.glob("*.py"):
        for definition in file.read_text().strip().split("\n\n\n")[1:]:
            assert definition in tutorial
    for check in (*clusterer_checks.CHECKS, *detector_checks.CHECKS, *score_checks.CHECKS):
        assert f"`{check.name}`{'†' * check.needs_our_base}" in tutorial
