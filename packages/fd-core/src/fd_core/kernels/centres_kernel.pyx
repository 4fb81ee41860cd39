"""One pass over curves, measured against cluster centres. Channels lie end to end in a row."""

import numpy as np

from libc.math cimport INFINITY, pow

from fd_core.kernels.dispatch cimport dispatched, larger, smaller
from fd_core.kernels.distance cimport add_difference, all_distances


cdef dispatched _distances(
    const double* x, const double* c, const double* m, Py_ssize_t k, Py_ssize_t d, double* out
) noexcept nogil:
    all_distances(x, c, m, k, d, out)
    return 0


def squared_distances(
    const double[:, ::1] X,
    const double[:, ::1] centres,
    const double[::1] metric,
    double[:, ::1] out,
):
    cdef Py_ssize_t i, k = centres.shape[0], d = X.shape[1]
    with nogil:
        for i in range(X.shape[0]):
            _distances(&X[i, 0], &centres[0, 0], &metric[0], k, d, &out[i, 0])


cdef dispatched _add_residual(
    double* residual_sum, double weight, const double* x, const double* c, Py_ssize_t d
) noexcept nogil:
    add_difference(residual_sum, weight, x, c, d)
    return 0


def assign(
    const double[:, ::1] X,
    const double[::1] weights,
    const double[:, ::1] centres,
    const double[::1] metric,
    Py_ssize_t[::1] labels,
    double[::1] margins,
    double[:, ::1] residual_sum,
    double[::1] mass,
):
    """Label each curve with its nearest centre, and return the inertia.

    A margin is the second least squared distance less the least. Each cluster's Σ w·(x − c) is
    added to `residual_sum` and its Σ w to `mass`.
    """
    cdef Py_ssize_t i, j, own, k = centres.shape[0], d = X.shape[1]
    cdef double least, second, inertia = 0
    cdef double[::1] squares = np.empty(k)
    with nogil:
        for i in range(X.shape[0]):
            _distances(&X[i, 0], &centres[0, 0], &metric[0], k, d, &squares[0])
            own, least, second = 0, squares[0], INFINITY
            for j in range(1, k):
                own = j if squares[j] < least else own
                second = smaller(second, larger(least, squares[j]))
                least = smaller(least, squares[j])
            labels[i], margins[i] = own, second - least
            inertia += weights[i] * least
            mass[own] += weights[i]
            _add_residual(&residual_sum[own, 0], weights[i], &X[i, 0], &centres[own, 0], d)
    return inertia


cdef inline double _share(
    double* values, Py_ssize_t k, double fuzziness, double* powers
) noexcept nogil:
    """Turn squared distances into memberships u, give u^fuzziness, and return Σ u^fuzziness·d².

    With r = (least d²) / d², which is at most 1, u is r^(1/(fuzziness − 1)) over its sum S.
    Nothing overflows, and u^fuzziness is u·r / S^(fuzziness − 1).
    """
    cdef Py_ssize_t j
    cdef double least = values[0], total = 0, damping
    for j in range(1, k):
        least = smaller(least, values[j])
    for j in range(k):
        powers[j] = least / values[j] if values[j] > 0 else 1
        values[j] = powers[j] if fuzziness == 2 else pow(powers[j], 1 / (fuzziness - 1))
        total += values[j]
    damping = 1 / total if fuzziness == 2 else pow(total, 1 - fuzziness)
    for j in range(k):
        values[j] /= total
        powers[j] *= values[j] * damping
    return least * damping


def memberships(double[:, ::1] squares, double fuzziness):
    """Turn squared distances into memberships, in place."""
    cdef Py_ssize_t i, k = squares.shape[1]
    cdef double[::1] powers = np.empty(k)
    with nogil:
        for i in range(squares.shape[0]):
            _share(&squares[i, 0], k, fuzziness, &powers[0])


cdef dispatched _add_four(
    double* residual_sum, const double* u, const double* x, const double* c, Py_ssize_t k,
    Py_ssize_t d,
) noexcept nogil:
    # Four curves at a time, for a quarter of the stores.
    cdef Py_ssize_t j, t
    cdef double u0, u1, u2, u3, total
    for j in range(k):
        u0, u1, u2, u3 = u[j], u[k + j], u[2 * k + j], u[3 * k + j]
        total = (u0 + u1) + (u2 + u3)
        for t in range(d):
            residual_sum[j * d + t] += (
                (u0 * x[t] + u1 * x[d + t]) + (u2 * x[2 * d + t] + u3 * x[3 * d + t])
            ) - total * c[j * d + t]
    return 0


def assign_fuzzy(
    const double[:, ::1] X,
    const double[::1] weights,
    const double[:, ::1] centres,
    const double[::1] metric,
    double fuzziness,
    double[:, ::1] residual_sum,
    double[::1] mass,
):
    """As `assign`, but a curve counts in every cluster by its membership to the `fuzziness`."""
    cdef Py_ssize_t i, j, slot, n = X.shape[0], k = centres.shape[0], d = X.shape[1]
    cdef double objective = 0
    cdef double[::1] squares = np.empty(k)
    cdef double[:, ::1] u = np.empty((4, k))
    with nogil:
        for i in range(n):
            slot = i & 3
            _distances(&X[i, 0], &centres[0, 0], &metric[0], k, d, &squares[0])
            objective += weights[i] * _share(&squares[0], k, fuzziness, &u[slot, 0])
            for j in range(k):
                u[slot, j] *= weights[i]
                mass[j] += u[slot, j]
            if slot == 3:
                _add_four(&residual_sum[0, 0], &u[0, 0], &X[i - 3, 0], &centres[0, 0], k, d)
            elif i >= n & ~3:
                for j in range(k):
                    _add_residual(&residual_sum[j, 0], u[slot, j], &X[i, 0], &centres[j, 0], d)
    return objective
