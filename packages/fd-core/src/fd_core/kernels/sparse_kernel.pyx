"""The conditional distribution of each curve's scores, given its few readings.

A reading at grid point t is mean[t] + loadings[t]·z + noise, with standard normal scores z.
Curve i has the readings starts[i]:starts[i + 1] of `points` and `values`.
"""

import numpy as np

from libc.math cimport log


cdef inline void _add(double* total, double factor, const double* x, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t a
    for a in range(n):
        total[a] += factor * x[a]


cdef inline double _invert(double* matrix, Py_ssize_t k) noexcept nogil:
    """Invert a positive definite matrix in place by Gauss–Jordan; return its determinant."""
    cdef double determinant = 1, scale, factor
    cdef Py_ssize_t pivot, a
    for pivot in range(k):
        determinant *= matrix[pivot * k + pivot]
        scale = 1 / matrix[pivot * k + pivot]
        matrix[pivot * k + pivot] = 1
        for a in range(k):
            matrix[pivot * k + a] *= scale
        for a in range(k):
            if a != pivot:
                factor = matrix[a * k + pivot]
                matrix[a * k + pivot] = 0
                _add(matrix + a * k, -factor, matrix + pivot * k, k)
    return determinant


def condition(
    const Py_ssize_t[::1] starts, const Py_ssize_t[::1] points, const double[::1] values,
    const double[::1] mean, const double[:, ::1] loadings, double noise, double[:, ::1] scores,
    double[:, :, ::1] covariances, double[::1] distances,
):
    """Add the scores' conditional mean and covariance, and the squared Mahalanobis distance of the
    readings, to arrays of zeros. Returns the sum of the log-determinants of the scores' precision.
    """
    cdef Py_ssize_t k = loadings.shape[1], i, j, t, a
    cdef double log_determinants = 0, precision = 1 / noise, residual, distance
    cdef double[:, :, ::1] outer = np.einsum("ta,tb->tab", loadings, loadings, order="C")
    cdef double[::1] target = np.empty(k)
    cdef double* z
    cdef double* covariance
    with nogil:
        for i in range(scores.shape[0]):
            z, covariance, distance = &scores[i, 0], &covariances[i, 0, 0], 0
            for a in range(k):
                covariance[a * k + a], target[a] = 1, 0
            for j in range(starts[i], starts[i + 1]):
                t = points[j]
                _add(covariance, precision, &outer[t, 0, 0], k * k)
                _add(&target[0], precision * (values[j] - mean[t]), &loadings[t, 0], k)
            log_determinants += log(_invert(covariance, k))
            for a in range(k):
                _add(z, target[a], covariance + a * k, k)
            # As a sum of squares, the distance suffers no cancellation.
            for j in range(starts[i], starts[i + 1]):
                t = points[j]
                residual = values[j] - mean[t]
                for a in range(k):
                    residual -= loadings[t, a] * z[a]
                distance += precision * residual * residual
            for a in range(k):
                distance += z[a] * z[a]
            distances[i] += distance
    return log_determinants


def pool(
    const Py_ssize_t[::1] starts, const Py_ssize_t[::1] points, const double[::1] values,
    const double[:, ::1] scores, const double[:, :, ::1] covariances, double[:, :, ::1] moments,
    double[:, ::1] products,
):
    """With u = (1, z), add E[u·uᵀ] to `moments` and value·E[u] to `products` at each reading."""
    cdef Py_ssize_t k = scores.shape[1], i, j, a, b
    cdef double[:, ::1] own = np.ones((k + 1, k + 1))
    with nogil:
        for i in range(scores.shape[0]):
            for a in range(k):
                own[0, a + 1] = own[a + 1, 0] = scores[i, a]
                for b in range(k):
                    own[a + 1, b + 1] = covariances[i, a, b] + scores[i, a] * scores[i, b]
            for j in range(starts[i], starts[i + 1]):
                _add(&moments[points[j], 0, 0], 1, &own[0, 0], (k + 1) * (k + 1))
                _add(&products[points[j], 0], values[j], &own[0, 0], k + 1)
