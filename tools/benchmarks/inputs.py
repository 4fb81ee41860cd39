"""Curves of every shape and form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fd_core.arrays import FloatArray
from fd_core.datasets import make_outliers


@dataclass(frozen=True)
class Input:
    """Curves as we are given them. Peers without channels get those end to end."""

    X: Any
    argvals: FloatArray | None = None

    @property
    def flat(self) -> Any:
        return self.X.reshape(len(self.X), -1) if self.X.ndim == 3 else self.X

    @property
    def plain(self) -> FloatArray:
        return np.ascontiguousarray(self.flat, np.float64)

    @property
    def in_a_file(self) -> bool:
        """Whether a wide file holds just this, and not some form that only arrays have."""
        plain = isinstance(self.X, np.ndarray) and self.X.ndim == 2
        return plain and self.X.dtype == np.float64 and self.X.flags.c_contiguous

    @property
    def grid(self) -> FloatArray:
        return np.arange(float(self.flat.shape[1])) if self.argvals is None else self.argvals


def curves(n: int = 10_000, p: int = 96, seed: int = 7) -> FloatArray:
    return make_outliers(n, p, model=9, random_state=seed)[0]


INPUTS: dict[str, Callable[[], Input]] = {
    "30×12": lambda: Input(curves(30, 12)),
    "2k×2k": lambda: Input(curves(2000, 2000)),
    "300×20k": lambda: Input(curves(300, 20_000)),
    "1M×24": lambda: Input(curves(1_000_000, 24)),
    "float32": lambda: Input(curves().astype(np.float32)),
    "Fortran": lambda: Input(np.asfortranarray(curves())),
    "frame": lambda: Input(pd.DataFrame(curves())),
    "ties": lambda: Input((curves() / 2).round()),
    "sorted": lambda: Input(np.sort(curves(), axis=0)),
    "uneven": lambda: Input(curves(), np.geomspace(1, 20, 96)),
    "channels": lambda: Input(np.stack([curves(seed=seed) for seed in range(3)], axis=2)),
}
