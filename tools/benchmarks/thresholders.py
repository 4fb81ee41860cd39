"""The thresholders beside PyThresh's, and beside one sort."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import fd_thresh
from benchmarks.timing import Race, run
from fd_core import create
from fd_thresh import moll

SMALL, MEDIUM, LARGE = 1_000, 100_000, 1_000_000
SLOW_IN_PYTHRESH = ("DSN", "GESD", "MTT", "QMCD")
# PyThresh's name and settings, where its defaults are not ours. It has nothing like TAIL.
COUNTERPARTS: dict[str, tuple[str, dict[str, float]]] = {
    "QUANTILE": ("DUMMY", {"contam": 0.1}),
    "ZSCORE": ("ZSCORE", {"factor": 3}),
}


def scores_of(n: int) -> Any:
    return np.random.default_rng(0).lognormal(0, 0.5, n)


def against_pythresh(name: str, n: int, goal: float | None) -> Race:
    peer, settings = COUNTERPARTS.get(name, (name, {}))
    theirs = getattr(import_module(f"pythresh.thresholds.{peer.lower()}"), peer)(**settings)
    scores = scores_of(n)
    peers = {"PyThresh": partial(theirs.eval, scores)}
    return Race(f"{name}.eval", f"{n:,} scores", partial(create(name).eval, scores), peers, goal)


def races(small: int = SMALL, medium: int = MEDIUM, large: int = LARGE) -> Iterator[Race]:
    for name in fd_thresh.__all__:
        if name != "TAIL":
            yield against_pythresh(name, small, 8 if name == "MOLL" else 2)
            yield against_pythresh(name, medium, 50 if name in SLOW_IN_PYTHRESH else 2)
    repeated = against_pythresh("MOLL", large, 150)
    yield repeated

    def first_call() -> None:
        moll._cached_weights.cache_clear()
        repeated.ours()

    yield Race("MOLL.eval, weights not yet cached", repeated.size, first_call, repeated.peers)
    scores = scores_of(large)
    for name in fd_thresh.__all__:
        ours, sort = partial(create(name).eval, scores), {"np.sort": partial(np.sort, scores)}
        yield Race(f"{name}.eval beside a sort", f"{large:,} scores", ours, sort, 0.1)


def main(words: Sequence[str]) -> None:
    run(races(), words)
