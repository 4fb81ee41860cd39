"""Square-root velocity functions (SRVFs): their best warps, and their Karcher mean.

A curve is linear between the nodes of an even grid, so its SRVF is constant on each cell and every
integral here is exact. A warp gives, for each node of the template, a position on a curve in cells.
"""

import math

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.kernels.elastic_kernel import best_warps
from fd_core.parallel import map_ranges
from fd_core.preprocessing.registration.resampling import indices_of, integrate, interpolate

STEEPEST = 7
# The cells of the template and of the curve that a straight piece of a warp may span.
STEPS = np.array(
    [(a, b) for a in range(1, STEEPEST + 1) for b in range(1, STEEPEST + 1) if math.gcd(a, b) == 1],
    np.intp,
)
# The integral of (1 - √γ')² over each step.
_ROUGHNESS = np.square(np.sqrt(STEPS[:, 0]) - np.sqrt(STEPS[:, 1]))
# Where curves are flat, all warps fit equally well. This much penalty picks the straightest.
_LEAST_PENALTY = 1e-9
_COST_PER_NODE, _COST_PER_RANGE = 4, 1 << 22


def _overlaps(down: int, across: int) -> FloatArray:
    """∫ √γ' over the part of a step where each cell of the curve meets each of the template."""
    curve, template = np.arange(across)[:, None] * down, np.arange(down) * across
    shared = np.minimum(curve + down, template + across) - np.maximum(curve, template)
    return np.pad(shared.clip(0) / math.sqrt(down * across), [(0, 0), (STEEPEST - down, 0)])


_OVERLAPS = [_overlaps(down, across) for down, across in STEPS]


def to_srvf(block: FloatArray) -> FloatArray:
    """x' / √|x'| on each cell."""
    velocity = np.diff(block)
    root = np.square(velocity).sum(axis=1, keepdims=True) ** 0.25
    return np.asarray(velocity / np.where(root > 0, root, 1))


def from_srvf(srvf: FloatArray) -> FloatArray:
    """The curve from 0 with this SRVF, of shape (n_channels, n_cells)."""
    return integrate(srvf * np.linalg.norm(srvf, axis=0))


def warp_srvfs(srvfs: FloatArray, warps: FloatArray) -> FloatArray:
    """The mean of q(γ)·√γ' on each cell."""
    return np.asarray(
        np.diff(interpolate(integrate(srvfs), warps)) / np.diff(warps)[:, None] ** 0.5
    )


def align(srvfs: FloatArray, template: FloatArray, penalty: float) -> tuple[FloatArray, FloatArray]:
    """The warps that minimise ‖template - q(γ)·√γ'‖² + penalty·‖1 - √γ'‖², and those minima."""
    n_curves, n_channels, n_cells = srvfs.shape
    padded = np.pad(template, [(0, 0), (STEEPEST - 1, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, STEEPEST, axis=1)
    by_step = [np.einsum("cia,ba->icb", windows, shared) for shared in _OVERLAPS]
    weights = np.hstack([part.reshape(n_cells, -1) for part in by_step]).copy(order="C")
    penalties = (penalty + _LEAST_PENALTY) * _ROUGHNESS / 2
    warps, gains = np.empty((n_curves, n_cells + 1)), np.empty(n_curves)

    def search(rows: slice) -> None:
        best_warps(srvfs[rows], weights, STEPS, penalties, warps[rows], gains[rows])

    cost = _COST_PER_NODE * n_channels * n_cells**2
    map_ranges(search, n_curves, cost, max(1, _COST_PER_RANGE // cost))
    return warps, np.einsum("ict,ict->i", srvfs, srvfs) + np.square(template).sum() - 2 * gains


def karcher_mean(
    srvfs: FloatArray, penalty: float, max_iter: int, tol: float
) -> tuple[FloatArray, int]:
    """The SRVF nearest to all after warping, timed so that the mean warp is the identity.

    Also returns the number of iterations.
    """
    nodes = np.arange(srvfs.shape[2] + 1.0)
    # The plain mean blurs the features that are to be matched, so a central curve starts.
    mean = srvfs[np.square(srvfs - srvfs.mean(axis=0)).sum(axis=(1, 2)).argmin()]
    previous = np.inf
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        warps, costs = align(srvfs, mean, penalty)
        centred = interpolate(warps[:, None], indices_of(nodes, warps.mean(axis=0)))[:, 0]
        mean = _warped_mean(srvfs, centred)
        if previous - costs.sum() <= tol * costs.sum():
            break
        previous = costs.sum()
    return mean, n_iter


def _warped_mean(srvfs: FloatArray, warps: FloatArray) -> FloatArray:
    def total(rows: slice) -> FloatArray:
        return np.asarray(warp_srvfs(srvfs[rows], warps[rows]).sum(axis=0))

    return np.asarray(sum(map_ranges(total, len(srvfs), 8 * srvfs[0].size)) / len(srvfs))
