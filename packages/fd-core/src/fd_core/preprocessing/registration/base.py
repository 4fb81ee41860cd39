"""What the registration transformers share."""

from functools import partial
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.data.grid import Grid
from fd_core.preprocessing.base import CurveToCurve, layout_of, map_curves


class Template(Protocol):
    """A frozen curve that blocks are aligned to."""

    def warps(self, block: FloatArray) -> FloatArray:
        """For each curve and grid point, the time on the curve that matches the template there."""

    def apply(self, block: FloatArray, warps: FloatArray) -> FloatArray:
        """The curves at the times `warps`."""


def channel_scales(block: FloatArray) -> FloatArray:
    """How far each channel varies along a curve, shaped to divide a block by."""
    scales = np.sqrt((block - block[..., :1]).var(axis=2).mean(axis=0))
    return np.where(scales > 0, scales, np.inf)[:, None]


def _align(template: Template, block: FloatArray) -> FloatArray:
    return template.apply(block, template.warps(block))


def _warps(template: Template, grid: Grid, block: FloatArray) -> FloatArray:
    return grid.as_given(template.warps(block))


class Registration(CurveToCurve):
    """A transformer that learns a template and aligns every curve to it."""

    min_points = 2

    _template: Template

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the template.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. They are all read into memory.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted transformer.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> FloatArray:
        """Learn the template, and align the same curves to it.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. They are all read into memory.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_obs, n_points[, n_channels])
            The aligned curves.
        """
        curves = self._training_curves(X)
        block = curves.whole()
        template, warps = self._fit(block, curves.grid)
        aligned = self._template.apply(block, warps)
        template += ((aligned.mean(axis=0) - template) @ curves.grid.weights)[..., None]
        self.template_, self.warps_ = curves.as_given(template)[0], curves.grid.as_given(warps)
        return layout_of(curves)(aligned)

    def transform(self, X: ArrayLike) -> FloatArray:
        """Align curves to the fitted template.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_points[, n_channels])
            The aligned curves, interpolated linearly; lazy for a Dask array.
        """
        return map_curves(self._new_curves(X), partial(_align, self._template))

    def warps(self, X: ArrayLike) -> Any:
        """Find the warping function γ of each curve x, whose aligned form is x(γ(t)).

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_points)
            γ at the grid points, in the grid's unit. Where γ(t) exceeds t, the curve is late.
        """
        return self._new_curves(X).map_rows(partial(_warps, self._template, self.grid_))

    def _fit(self, block: FloatArray, grid: Grid) -> tuple[FloatArray, FloatArray]:
        """Set `_template`. Return its curve, as a block at any level, and the block's warps."""
        raise NotImplementedError
