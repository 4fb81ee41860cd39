"""The shape-based distance (SBD) of k-Shape, its bounds and its centres."""

from functools import cached_property, partial

import numpy as np
from scipy import fft

from fd_cluster.shape.pairs import distance_matrix, map_pairs
from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels.kshape_kernel import correlation_peaks, power_steps
from fd_core.parallel import map_ranges, one_blas_thread

_POWER_STEPS, _POWER_TOLERANCE = 1000, 1e-7
_VALUES_PER_CALL = 1 << 27
_ROUNDING = 1e-13


def unit_shapes(block: FloatArray) -> FloatArray:
    """Each channel z-normalised, then each curve scaled to the norm 1. Flat channels become 0."""
    # Subtracting a value of the curve first makes a flat one exactly 0, which its mean may not.
    shapes = block - block[..., :1]
    shapes -= shapes.mean(axis=2, keepdims=True)
    squares = np.einsum("ict,ict->ic", shapes, shapes)
    norms = np.sqrt(squares * np.count_nonzero(squares, axis=1, keepdims=True))
    shapes /= np.where(norms > 0, norms, 1)[..., None]
    return shapes


class SBD:
    """A block of `unit_shapes` under 1 less the peak of their cross-correlation; an `AlignedSpace`.

    A flat curve is at the distance 0 from another, and 1 from any other shape.
    """

    def __init__(self, curves: FloatArray) -> None:
        self.curves = curves
        half = max(2, 1 << (curves.shape[2] - 1).bit_length())
        self._size, self._cost = 2 * half, 2.0 * half * curves.shape[1]
        self._roots = np.exp(1j * np.pi * np.arange(half) / half).view(np.float64)
        self._spectra, self._flat = self._transform(curves)
        self._lags = np.empty((len(curves), 0), np.intp)

    def matrix(self, others: FloatArray) -> FloatArray:
        same = others is self.curves
        measure = partial(
            self._measure, *((self._spectra, self._flat) if same else self._transform(others))
        )
        n_others = None if same else len(others)
        return distance_matrix(lambda *p: measure(*p)[0], len(self.curves), n_others, self._cost)

    def distances(self, centres: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        """Also keeps the lags, which `average` needs."""
        if self._lags.shape[1] < len(centres):
            self._lags = np.zeros((len(self.curves), len(centres)), np.intp)
        transformed, out = self._transform(centres), np.empty(len(rows))

        def measure(part: slice) -> None:
            pairs = rows[part], columns[part]
            out[part], self._lags[pairs] = self._measure(*transformed, *pairs)

        map_pairs(measure, len(rows), self._cost)
        return out

    def lower_bounds(self, centres: FloatArray) -> FloatArray:
        """No single lag does better than bringing each frequency into phase by itself."""
        spectra, flat = self._transform(centres)
        with one_blas_thread:
            peaks = self._amplitudes @ _amplitudes(spectra).T * (2 / self._size)
        return np.where(flat, 0, 1 - peaks)

    def drift(self, old: FloatArray, new: FloatArray) -> FloatArray:
        return np.asarray(np.sqrt(np.square(new - old).sum(axis=(1, 2))))

    def losses(self, distances: FloatArray) -> FloatArray:
        """SBD is already a square: half the squared distance between the aligned shapes."""
        return distances

    def average(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        """The shapes with the greatest sum of squared correlations with their shifted members."""
        shapes = np.zeros_like(centres)
        # Short calls let Ctrl-C through.
        n_steps = min(_POWER_STEPS, _VALUES_PER_CALL // self.curves.size + 1)

        def iterate(clusters: slice) -> None:
            for cluster in range(clusters.start, clusters.stop):
                rows = np.flatnonzero(labels == cluster)
                lags = self._lags[rows, cluster]
                for channel, shape in enumerate(shapes[cluster]):
                    for _ in range(_POWER_STEPS // n_steps):
                        arguments = channel, rows, lags, n_steps, _POWER_TOLERANCE, shape
                        if power_steps(self.curves, *arguments):
                            break

        map_ranges(iterate, len(centres), 2 * self.curves.size / len(centres))
        return unit_shapes(shapes)

    def align(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        n_curves, _, n_points = self.curves.shape
        lags = self._measure(*self._transform(centres), np.arange(n_curves), labels)[1]
        positions = np.arange(n_points) + lags[:, None, None]
        inside = positions.clip(0, n_points - 1)
        return np.where(positions == inside, np.take_along_axis(self.curves, inside, 2), np.nan)

    @cached_property
    def _amplitudes(self) -> FloatArray:
        return _amplitudes(self._spectra)

    def _transform(self, curves: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The spectra, as pairs of real numbers, and 1 for each flat curve."""
        spectra = np.empty((*curves.shape[:2], self._size + 2))

        def transform(rows: slice) -> None:
            spectra[rows] = fft.rfft(curves[rows], self._size).view(np.float64)

        map_ranges(transform, len(curves), 2 * self._cost)
        return spectra, np.where(curves.any(axis=(1, 2)), 0.0, 1.0)

    def _measure(
        self, spectra: FloatArray, flat: FloatArray, rows: IntArray, columns: IntArray
    ) -> tuple[FloatArray, IntArray]:
        peaks, lags = np.empty(len(rows)), np.empty(len(rows), np.intp)
        correlation_peaks(self._spectra, spectra, rows, columns, self._roots, peaks, lags)
        distances = 1 - peaks - self._flat[rows] * flat[columns]
        return np.where(distances > _ROUNDING, distances, 0), lags


def _amplitudes(spectra: FloatArray) -> FloatArray:
    return np.abs(spectra.view(np.complex128)).reshape(len(spectra), -1)
