"""The curves that the contract is checked on."""

import numpy as np

from fd_core.arrays import FloatArray

N_CURVES, N_POINTS, N_PLANTED = 80, 32, 3
_T = np.linspace(0, 1, N_POINTS)
NIGHT = slice(0, N_POINTS // 2)


def ordinary(seed: int = 0) -> FloatArray:
    """Noisy waves with a pointwise deviation near 1, in steps that survive an offset of 1e9."""
    rng = np.random.default_rng(seed)
    modes = np.array([np.ones(N_POINTS), np.sin(2 * np.pi * _T), np.cos(2 * np.pi * _T)])
    X = 10 + 4 * modes[1] + rng.normal(0, 0.65, (N_CURVES, 3)) @ modes
    X += rng.normal(0, 0.3, X.shape)
    return np.asarray(np.round(X * 2**20) / 2**20)


def planted(X: FloatArray) -> FloatArray:
    """With the first curves made odd in every way at once: raised, rough and spiked."""
    faults = np.random.default_rng(1).integers(15, 45, (N_PLANTED, N_POINTS))
    faults[np.arange(N_PLANTED), -3 - 4 * np.arange(N_PLANTED)] += 100
    return np.concatenate([X[:N_PLANTED] + faults, X[N_PLANTED:]])


def three_groups() -> FloatArray:
    """Curve i belongs to group i mod 3."""
    phases = 2.0 * (np.arange(N_CURVES) % 3)
    return np.asarray(ordinary() + np.round(20 * np.sin(2 * np.pi * _T + phases[:, None])))


def with_flat_curve() -> FloatArray:
    """The last curve is flat."""
    X = ordinary()
    X[-1] = 10
    return X


def solar() -> FloatArray:
    X = planted(ordinary())
    X[:, NIGHT] = 0
    return X


def degenerate() -> dict[str, FloatArray]:
    """Samples with planted outliers in which some spread is zero."""
    pinned, copies = planted(ordinary()), planted(ordinary())
    pinned[:, 0] = 5
    copies[-N_CURVES * 3 // 5 :] = copies[-1]
    counts = np.random.default_rng(2).poisson(0.15, pinned.shape).astype(np.float64)
    return {
        "rounded values": planted(ordinary().round()),
        "counts that are mostly 0": planted(counts),
        "all curves 0 for half the grid": solar(),
        "all curves equal at one point": pinned,
        "60% copies of one curve": copies,
    }


def copies_of(n_distinct: int) -> FloatArray:
    return ordinary()[np.arange(N_CURVES) % n_distinct]
