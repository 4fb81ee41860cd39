"""The view across channels: each may be ordinary while they do not belong together."""

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.data.grid import Grid
from fd_outlier.auto.calibration import Scales
from fd_outlier.auto.features import LARGEST, SHAPE_CELLS
from fd_outlier.auto.mahalanobis import Mahalanobis
from fd_outlier.auto.neighbours import Cells, Columns
from fd_outlier.auto.screening import all_but_suspects, robust_z
from fd_outlier.auto.views import MAX_ANCHORS

COMPONENTS = 16
RIDGE = 0.01


class Joint:
    """The Mahalanobis distance of all channels' leading principal components together.

    `sound` marks the curves of `block` that no single channel objects to.
    """

    def __init__(self, block: FloatArray, grid: Grid, sound: BoolArray, clean: bool) -> None:
        block = block[sound]
        self._cells = Cells.of(grid.weights, SHAPE_CELLS)
        # Each component of each channel needs a few curves to learn its correlations from.
        affordable = max(1, len(block) // (3 * block.shape[1]))
        count = min(COMPONENTS, len(self._cells.weights), affordable)
        self._means, self._axes = [], []
        for coarse in self._coarse(block):
            mean = coarse.mean(axis=0)
            _, sizes, axes = np.linalg.svd(coarse - mean, full_matrices=False)
            sizes = sizes[:count] / np.sqrt(len(block))
            floor = 1e-3 * sizes[0] + 1e-13 * np.abs(mean).max() or 1.0
            self._means.append(mean)
            self._axes.append(Columns(axes[:count].T / (sizes + floor)))
        scores = self._scores(block)
        ordinary = np.ones(len(block), bool)
        for _ in range(0 if clean else 3):
            distances = Mahalanobis(scores[ordinary], RIDGE)(scores)
            ordinary = all_but_suspects(robust_z(np.log(distances + 0.1)), 1.0)
        for _ in range(1 if clean else 2):
            self._distance = Mahalanobis(scores[ordinary], RIDGE)
            views = {"joint": self._distance(scores)}
            if clean:
                self._scales = Scales.of(views, {}, ordinary)
            else:
                self._scales, ordinary = Scales.despite_outliers(views, {}, ordinary)
        self._examples = block[np.flatnonzero(ordinary)[:MAX_ANCHORS]]

    def _coarse(self, block: FloatArray) -> FloatArray:
        coarse = self._cells.means(block.reshape(-1, block.shape[2]))
        return coarse.reshape(*block.shape[:2], -1).transpose(1, 0, 2)

    def _scores(self, block: FloatArray) -> FloatArray:
        parts = zip(self._coarse(block), self._means, self._axes, strict=True)
        scores = np.hstack([axes.products(coarse - mean) for coarse, mean, axes in parts])
        return scores.clip(-LARGEST, LARGEST)

    def judge(self, block: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The evidence against each curve, and its distance."""
        distance = self._distance(self._scores(block))
        return self._scales.evidence({"joint": distance})["joint"], distance

    def locate(self, block: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
        """The channel and point that the other channels predict worst, and that prediction."""
        known, scores = self._scores(self._examples), self._scores(block)
        n_channels, rows = block.shape[1], np.arange(len(block))
        owner = np.arange(n_channels).repeat(known.shape[1] // n_channels)
        centre = known.mean(axis=0)
        misfits, points, expected = [], [], []
        for channel, examples in enumerate(self._examples.transpose(1, 0, 2)):
            others, mean = (known - centre)[:, owner != channel], examples.mean(axis=0)
            gram = others.T @ others + RIDGE * len(others) * np.eye(others.shape[1])
            slopes = np.linalg.solve(gram, others.T @ (examples - mean))
            spread = (examples - mean - others @ slopes).std(axis=0)
            predicted = mean + (scores - centre)[:, owner != channel] @ slopes
            gaps = np.abs(block[:, channel] - predicted) / (spread + (0.1 * spread.mean() or 1.0))
            # The channel at fault is the one without which the others agree best.
            misfits.append(
                -Mahalanobis(known[:, owner != channel], RIDGE)(scores[:, owner != channel])
            )
            points.append(gaps.argmax(axis=1))
            expected.append(predicted[rows, points[-1]])
        worst = np.argmax(misfits, axis=0)
        return worst, np.array(points)[worst, rows], np.array(expected)[worst, rows]
