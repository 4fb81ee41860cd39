"""How well each thresholder finds planted outliers, and how many clean scores it flags."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import matthews_corrcoef, roc_auc_score

import fd_thresh
from fd_core import create
from fd_core.datasets import make_outliers

DETECTORS = ("msplot", "muod", "outliergram", "tvdmss")
SHARES = (0.01, 0.02, 0.05, 0.1, 0.2)
N_CURVES, N_SEEDS = 500, 3
# No rule can make up for scores that do not tell the outliers apart.
LEAST_AUC = 0.95
N_CLEAN, N_CLEAN_SAMPLES = 1000, 100
CLEAN = {
    "Normal": lambda rng, shape: rng.normal(size=shape),
    "Half-normal": lambda rng, shape: np.abs(rng.normal(size=shape)),
    "Chi-square (4)": lambda rng, shape: rng.chisquare(4, shape),
    "Lognormal (σ = 1)": lambda rng, shape: rng.lognormal(size=shape),
}


def labels(rule: str, scores: Any) -> Any:
    return create(rule).fit_quietly(scores).labels_


def labelled_scores(share: float) -> Iterator[tuple[Any, Any]]:
    for model, seed in product(range(1, 10), range(N_SEEDS)):
        X, truth = make_outliers(N_CURVES, model=model, contamination=share, random_state=seed)
        for detector in DETECTORS:
            scores = -create(detector).fit(X).score_samples(X)
            if roc_auc_score(truth, scores) >= LEAST_AUC:
                yield scores, truth


def show(columns: Sequence[str], rows: dict[str, list[str]]) -> None:
    print("| Rule |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name, cells in rows.items():
        print(f"| `{name}` |", " | ".join(cells), "|")
    print()


def matthews() -> None:
    cases = [list(labelled_scores(share)) for share in SHARES]
    print(f"Mean Matthews correlation over {sum(map(len, cases))} sets of scores\n")
    means = {
        rule: [np.mean([matthews_corrcoef(y, labels(rule, s)) for s, y in sets]) for sets in cases]
        for rule in fd_thresh.__all__
    }
    ranked = sorted(means, key=lambda rule: -np.mean(means[rule]))
    rows = {rule: [f"{v:.2f}" for v in (*means[rule], np.mean(means[rule]))] for rule in ranked}
    show([*(f"{share:.0%}" for share in SHARES), "Mean"], rows)


def clean() -> None:
    print("Share flagged of clean scores\n")
    sets = [draw(np.random.default_rng(0), (N_CLEAN_SAMPLES, N_CLEAN)) for draw in CLEAN.values()]
    rows = {
        rule: [f"{np.mean([labels(rule, scores) for scores in samples]):.1%}" for samples in sets]
        for rule in fd_thresh.__all__
    }
    show(list(CLEAN), rows)


def main(words: Sequence[str]) -> None:
    for table in (matthews, clean):
        if all(word in table.__name__ for word in words):
            table()
