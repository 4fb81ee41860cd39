"""The view across channels: each may be normal while they do not belong together."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.explanation import Departures
from fd_core.data.grid import Grid
from fd_outlier.auto import constants as c
from fd_outlier.auto.calibration import Scales
from fd_outlier.auto.features import LARGEST, STEPS
from fd_outlier.auto.mahalanobis import Mahalanobis
from fd_outlier.auto.neighbours import Cells, Columns
from fd_outlier.auto.screening import all_but_suspects, robust_z


class Joint:
    """The Mahalanobis distance of all channels' leading principal components together.

    No single channel objects to the curves of `block`.
    """

    def __init__(self, block: FloatArray, grid: Grid, clean: bool) -> None:
        self._cells = Cells.of(grid.weights, c.COARSE_CELLS)
        count = min(len(block), c.MAX_ANCHORS) // (c.CURVES_PER_COMPONENT * block.shape[1]) or 1
        self._means, self._axes = [], []
        for coarse in self._coarse(block):
            mean = coarse.mean(axis=0)
            _, sizes, axes = np.linalg.svd(coarse - mean, full_matrices=False)
            sizes = sizes[:count] / np.sqrt(len(block))
            floor = sizes[0] / STEPS + 1e-13 * np.abs(mean).max() or 1.0
            self._means.append(mean)
            self._axes.append(Columns(axes[:count].T / (sizes + floor)))
        scores, inliers = self._scores(block), np.ones(len(block), bool)
        for _ in range(0 if clean else 2):  # concentration steps, as in the MCD estimator
            self._fit(scores[inliers])
            inliers = all_but_suspects(robust_z(np.log1p(self._distance(scores))), c.SUSPECT_Z)
        for _ in range(1 if clean else 2):
            self._fit(scores[inliers])
            self._scales = Scales(
                self._distance(scores)[None], c.JOINT_VIEW, np.zeros(1), inliers, clean
            )
            inliers = self._scales.inliers
        self._examples = block[np.flatnonzero(inliers)[: c.MAX_ANCHORS]]

    def _fit(self, scores: FloatArray) -> None:
        self._covariance = Mahalanobis(scores[: c.MAX_ANCHORS])
        self._rows = Columns(self._covariance.rows[:, -c.COARSE_CELLS :].T)

    def _distance(self, scores: FloatArray) -> FloatArray:
        white = self._covariance.whiten(scores)
        nearest = self._rows.squared_distances(white[:, -c.COARSE_CELLS :]).argmin(axis=1)
        return self._covariance(white, without=nearest)

    def _coarse(self, block: FloatArray) -> FloatArray:
        coarse = self._cells.means(block.reshape(-1, block.shape[2]))
        return coarse.reshape(*block.shape[:2], -1).transpose(1, 0, 2)

    def _scores(self, block: FloatArray) -> FloatArray:
        parts = zip(self._coarse(block), self._means, self._axes, strict=True)
        scores = np.hstack([axes.products(coarse - mean) for coarse, mean, axes in parts])
        return scores.clip(-LARGEST, LARGEST)

    def score(self, block: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each curve's z-score, and its distance."""
        distance = self._distance(self._scores(block))
        return self._scales.score(distance[None]), distance

    def locate(self, block: FloatArray, observed: FloatArray) -> Departures:
        """How the channel at fault departs from what the other channels predict."""
        known, scores = self._scores(self._examples), self._scores(block)
        known, scores = known - known.mean(axis=0), scores - known.mean(axis=0)
        owner = np.arange(block.shape[1]).repeat(known.shape[1] // block.shape[1])
        misfits, expected, scales = [], [], []
        for channel, examples in enumerate(self._examples.transpose(1, 0, 2)):
            others, mean = known[:, owner != channel], examples.mean(axis=0)
            gram = others.T @ others + np.eye(others.shape[1])
            slopes = np.linalg.solve(gram, others.T @ (examples - mean))
            spread = (examples - mean - others @ slopes).std(axis=0)
            scales.append(spread + (c.RESOLUTION * spread.mean() or 1.0))
            expected.append(mean + scores[:, owner != channel] @ slopes)
            misfits.append(
                np.square(Mahalanobis(others).whiten(scores[:, owner != channel])).sum(1)
            )
        # The channel at fault is the one without which the others agree best.
        worst: IntArray = np.argmin(misfits, axis=0)
        rows = np.arange(len(block))
        typical, scale = np.array(expected)[worst, rows], np.array(scales)[worst]
        found = Departures.from_residuals(worst, observed[rows, worst], typical, scale)
        return found._replace(kind=np.full(len(block), "joint", dtype=object))
