"""How well each detector finds known outliers, and how often it flags ordinary curves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from fdars.sklearn import _skeletons as fdars_estimators
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from benchmarks.accuracy_data import (
    ARCHIVE,
    COARSE,
    FAMILIES,
    FAULTS,
    LABELLED,
    SPECIAL,
    Case,
    archived,
    clean,
    coarse,
    labelled,
    model,
    sensor,
)
from fd_core import available, create
from fd_core.arrays import BoolArray, FloatArray
from fd_outlier import AutoDetector
from fd_outlier.auto.constants import JOINT_VIEW, VIEWS

# A tool fits curves, and gives their outlier scores and the ones that its default rule flags.
Tool = Callable[[FloatArray], tuple[FloatArray, BoolArray]]
Table = Iterator[Sequence[object]]

# The constants of `auto` were chosen on seeds below this one.
SEED = 1000
SEEDS = range(SEED, SEED + 20)
MODELS = range(1, 10)


def _estimator(make: Callable[[], Any], X: FloatArray) -> tuple[FloatArray, BoolArray]:
    decision = make().fit(X).decision_function(X)
    return -decision, decision < 0


def _local_outlier_factor(X: FloatArray) -> tuple[FloatArray, BoolArray]:
    detector = LocalOutlierFactor()
    labels = detector.fit_predict(X)
    return -detector.negative_outlier_factor_, labels == -1


def _fifth_neighbour(X: FloatArray) -> tuple[FloatArray, BoolArray]:
    distance = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()[0][:, -1]
    return distance, distance > np.quantile(distance, 0.9)


def ours(name: str) -> Tool:
    return partial(_estimator, partial(create, name, contamination="auto"))


def tools() -> dict[str, Tool]:
    return {f"`{method.name}`": ours(method.name) for method in available(kind="detector")} | {
        "fdars TVDMSS": partial(_estimator, fdars_estimators.TVDMSSDetector),
        "fdars magnitude–shape": partial(_estimator, fdars_estimators.MagnitudeShapeDetector),
        "LOF": _local_outlier_factor,
        "5th neighbour": _fifth_neighbour,
        "isolation forest": partial(_estimator, partial(IsolationForest, random_state=0)),
    }


def f1(tool: Tool, cases: Iterable[Case]) -> float:
    return float(np.mean([f1_score(odd, tool(X)[1]) for X, odd in cases]))


def model_f1(tool: Tool, seeds: range = SEEDS, **shape: Any) -> list[float]:
    return [f1(tool, (model(number, seed, **shape) for seed in seeds)) for number in MODELS]


def fault_f1(tool: Tool, faults: Sequence[str] = FAULTS, **shape: Any) -> list[float]:
    return [f1(tool, (sensor(fault, seed, **shape) for seed in SEEDS[:10])) for fault in faults]


def real_auc(tool: Tool) -> list[float]:
    return [
        float(np.mean([roc_auc_score(odd, tool(X)[0]) for X, odd in labelled(path, SEED, 12)]))
        for path in sorted(LABELLED.glob("*.csv"))
    ]


def archive_figures(tool: Tool) -> FloatArray:
    """For each set: the AUC, and the shares flagged of the outliers and of the others."""

    def figures(X: FloatArray, odd: BoolArray) -> tuple[float, float, float]:
        score, flagged = tool(X)
        return roc_auc_score(odd, score), flagged[odd].mean(), flagged[~odd].mean()

    sets = ([figures(*case) for case in archived(path)] for path in sorted(ARCHIVE.glob("*.npz")))
    return np.array([np.mean(cases, axis=0) if cases else [np.nan] * 3 for cases in sets])


def summed_up(values: list[float]) -> list[str]:
    return [f"**{np.mean(values):.3f}**", *(f"{value:.2f}" for value in values)]


def models() -> Table:
    """F1 on the nine models: 100 × 50, 5% outliers, 20 seeds"""
    yield "Detector", "Mean", *MODELS
    for name, tool in tools().items():
        yield name, *summed_up(model_f1(tool))


def shares() -> Table:
    """Mean F1 (worst model) at other sizes and shares of outliers"""
    settings = [(100, 0.01, SEEDS), (100, 0.15, SEEDS), (1000, 0.05, SEEDS[:3])]
    settings += [(1000, 0.01, SEEDS[:3]), (1000, 0.15, SEEDS[:3])]
    yield "Detector", *(f"{n:,} curves, {share:.0%}" for n, share, _ in settings)
    for name in "auto", "tvdmss", "msplot":
        found = [model_f1(ours(name), seeds, n=n, share=share) for n, share, seeds in settings]
        yield f"`{name}`", *(f"{np.mean(each):.3f} ({min(each):.2f})" for each in found)


def real() -> Table:
    """ROC AUC on labelled real curves"""
    if not LABELLED.is_dir():
        yield (f"Skipped: there is no {LABELLED}",)
        return
    yield "Detector", "Mean", *(path.stem for path in sorted(LABELLED.glob("*.csv")))
    for name, tool in tools().items():
        yield name, *summed_up(real_auc(tool))


def archive() -> Table:
    """Sets of the UCR archive; every third, from the second on, was held out of tuning"""
    if not ARCHIVE.is_dir():
        yield (f"Skipped: there is no {ARCHIVE}",)
        return
    yield "Detector", "AUC", "AUC, tuned on", "AUC, held out", "Found", "Others flagged"
    for name, tool in tools().items():
        figures = archive_figures(tool)
        held = np.arange(len(figures)) % 3 == 1
        areas = (np.nanmean(figures[rows, 0]) for rows in (slice(None), ~held, held))
        shares = np.nanmean(figures[:, 1:], axis=0)
        yield name, *(f"{area:.3f}" for area in areas), *(f"{share:.1%}" for share in shares)


def sensors() -> Table:
    """F1 on 200 days of two patterns, of which 3% have one fault"""
    yield "Detector", "Mean", *FAULTS
    yield "`auto`, 15% faulty", *summed_up(fault_f1(ours("auto"), share=0.15))
    for name, tool in tools().items():
        yield name, *summed_up(fault_f1(tool))


def alarms() -> Table:
    """Clean training curves that `auto` flags at alpha = 0.01, of 15,000 or more"""
    sizes = 30, 100, 1000, 5000
    yield "Curves", *(f"n = {n:,}" for n in sizes)

    def share(family: str, n: int) -> str:
        make = coarse if family in COARSE else clean
        samples = (make(family, SEED + seed, n) for seed in range(max(15_000 // n, 10)))
        return f"{np.mean([AutoDetector().fit_predict(X) == -1 for X in samples]):.2%}"

    for family in FAMILIES + COARSE:
        yield family, *(share(family, n) for n in sizes)


def novelty() -> Table:
    """Fresh clean curves flagged with novelty=True, over alpha: 100 references, 500 curves each"""
    settings = (30, 0.05), (200, 0.01), (200, 0.05), (1000, 0.01), (1000, 0.05)
    yield "Curves", *(f"n = {n:,}, alpha = {alpha}" for n, alpha in settings)

    def ratio(family: str, n: int, alpha: float) -> str:
        detector = AutoDetector(alpha=alpha, novelty=True)
        samples = (clean(family, SEED + seed, n + 500) for seed in range(100))
        return f"{np.mean([detector.fit(X[:n]).predict(X[n:]) == -1 for X in samples]) / alpha:.2f}"

    for family in "Gaussian", "heavy-tailed", "two patterns":
        yield family, *(ratio(family, *setting) for setting in settings)


def ablation() -> Table:
    """`auto` with one view left out"""
    auto = ours("auto")
    yield "Without", "Models, mean F1", "Worst model", "Sensors, mean F1", "Real AUC", "Loses most"
    names = FAULTS + SPECIAL
    whole = fault_f1(auto, names)
    for view in "nothing", *VIEWS, *JOINT_VIEW:
        settings = JOINT_VIEW if view in JOINT_VIEW else VIEWS
        # An endless tail makes the view's z-score 0.
        with mock.patch.dict(settings, {view: (1, np.inf, 0)} if view in settings else {}):
            simulated, faults, areas = model_f1(auto), fault_f1(auto, names), real_auc(auto)
        at = int(np.argmax(np.subtract(whole, faults)))
        loss = f"{names[at]}, {whole[at]:.2f} to {faults[at]:.2f}" * (whole[at] > faults[at] + 0.02)
        figures = np.mean(simulated), min(simulated), np.mean(faults), np.mean(areas or np.nan)
        yield view, *(f"{figure:.3f}" for figure in figures), loss


def main(argv: Sequence[str]) -> None:
    """Print the tables named in `argv`, or all of them, as Markdown."""
    tables = {
        t.__name__: t for t in (models, shares, real, archive, sensors, alarms, novelty, ablation)
    }
    if unknown := set(argv) - set(tables):
        raise SystemExit(f"No table is called {min(unknown)}; choose from {', '.join(tables)}.")
    for name in argv or tables:
        print(f"\n{tables[name].__doc__}\n")
        for index, row in enumerate(tables[name]()):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
