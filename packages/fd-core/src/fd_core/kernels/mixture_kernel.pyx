"""The steps of expectation–maximisation for a Gaussian mixture.

A component is known by its sums of the products of the pairs of (1, z), upper triangle by rows.
Points are treated a tile at a time, with a row of the tile for each of (1, z).
"""

import numpy as np

from libc.math cimport M_PI, exp, log

from fd_core.kernels.dispatch cimport LANES, dispatched, lane_sum, larger

cdef enum:
    TILE = 4 * LANES

# exp of anything lower is lost beside 1, and subnormal numbers are slow.
cdef double LEAST_LOG = -200


cdef inline double _sweep(double* table, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    """Goodnight's sweep. On every pivot in turn it leaves minus the inverse; returns the pivot."""
    cdef double pivot = table[at * size + at], factor
    cdef Py_ssize_t a, b
    for a in range(size):
        if a != at:
            factor = table[a * size + at] / pivot
            for b in range(size):
                table[a * size + b] -= factor * table[at * size + b]
            table[a * size + at] = factor
    for b in range(size):
        table[at * size + b] /= pivot
    table[at * size + at] = -1 / pivot
    return pivot


def log_coefficients(const double[:, ::1] sums, Py_ssize_t size, double ridge):
    """For each component, log(weight × density) as a linear form in the products.

    The inverse of the moments of (1, z) is the form 1 + (z − mean)ᵀ·precision·(z − mean), and
    their determinant is the covariance's.
    """
    out = np.empty((sums.shape[0], sums.shape[1]))
    cdef double[:, ::1] forms = out, table = np.empty((size + 1, size + 1))
    cdef Py_ssize_t j, a, b, pair
    cdef double total = 0, log_volume
    with nogil:
        for j in range(sums.shape[0]):
            total += sums[j, 0]
        for j in range(sums.shape[0]):
            pair = 0
            for a in range(size + 1):
                for b in range(a, size + 1):
                    table[a, b] = table[b, a] = sums[j, pair] / sums[j, 0]
                    pair += 1
                table[a, a] += ridge if a else 0
            log_volume = size * log(2 * M_PI)
            for a in range(size + 1):
                log_volume += log(_sweep(&table[0, 0], size + 1, a))
            pair = 0
            for a in range(size + 1):
                for b in range(a, size + 1):
                    forms[j, pair] = table[a, b] / 2 if a == b else table[a, b]
                    pair += 1
            forms[j, 0] += (1 - log_volume) / 2 + log(sums[j, 0] / total)
    return out


cdef inline Py_ssize_t _load(const double[:, ::1] Z, Py_ssize_t first, double* tile) noexcept nogil:
    """Returns how many points the tile holds; the rest of it is 0, and adds nothing to a sum."""
    cdef Py_ssize_t i, a, count = min(TILE, Z.shape[0] - first)
    for i in range(TILE):
        tile[i] = i < count
        for a in range(Z.shape[1]):
            tile[(a + 1) * TILE + i] = Z[first + i, a] if i < count else 0
    return count


cdef dispatched _log_density(
    const double* tile, Py_ssize_t size, const double* form, double* out
) noexcept nogil:
    cdef double inner[TILE]
    cdef Py_ssize_t a, b, i
    for i in range(TILE):
        out[i] = 0
    for a in range(size + 1):
        for i in range(TILE):
            inner[i] = 0
        for b in range(a, size + 1):
            for i in range(TILE):
                inner[i] += form[b - a] * tile[b * TILE + i]
        for i in range(TILE):
            out[i] += inner[i] * tile[a * TILE + i]
        form += size + 1 - a
    return 0


cdef inline double _normalise(double* logs, Py_ssize_t k) noexcept nogil:
    """Turn a column of joint log densities into probabilities; return the log of its sum."""
    cdef double top = logs[0], total = 0
    cdef Py_ssize_t j
    for j in range(1, k):
        top = larger(top, logs[j * TILE])
    for j in range(k):
        logs[j * TILE] = exp(larger(logs[j * TILE] - top, LEAST_LOG))
        total += logs[j * TILE]
    for j in range(k):
        logs[j * TILE] /= total
    return top + log(total)


cdef dispatched _add_products(
    const double* tile, Py_ssize_t size, const double* responsibilities, double* lanes
) noexcept nogil:
    cdef double w[TILE]
    cdef const double* z
    cdef Py_ssize_t a, b, i
    for a in range(size + 1):
        for i in range(TILE):
            w[i] = responsibilities[i] * tile[a * TILE + i]
        for b in range(a, size + 1):
            z = tile + b * TILE
            for i in range(LANES):
                lanes[i] += (w[i] * z[i] + w[LANES + i] * z[LANES + i]) + (
                    w[2 * LANES + i] * z[2 * LANES + i] + w[3 * LANES + i] * z[3 * LANES + i]
                )
            lanes += LANES
    return 0


def step(
    const double[:, ::1] Z, const double[:, ::1] forms, const Py_ssize_t[::1] labels=None,
    double[:, ::1] sums=None, double[:, ::1] responsibilities=None, double[::1] densities=None,
):
    """Share the points out by their `labels` or else by the `forms`; return the log likelihood.

    Then either write the components' `sums`, or each point's `responsibilities` and log density.
    """
    cdef Py_ssize_t k = forms.shape[0], pairs = forms.shape[1], size = Z.shape[1]
    cdef Py_ssize_t number, first, count, i, j
    cdef bint labelled = labels is not None, summing = sums is not None
    cdef double[::1] room = np.zeros((size + 1 + k) * TILE + summing * k * pairs * LANES)
    cdef double* tile = &room[0]
    cdef double* shares = tile + (size + 1) * TILE
    cdef double* lanes = shares + k * TILE
    cdef double density = 0, likelihood = 0
    with nogil:
        for number in range((Z.shape[0] + TILE - 1) // TILE):
            first = number * TILE
            count = _load(Z, first, tile)
            for j in range(k):
                if labelled:
                    for i in range(count):
                        shares[j * TILE + i] = labels[first + i] == j
                else:
                    _log_density(tile, size, &forms[j, 0], shares + j * TILE)
            for i in range(0 if labelled else count):
                density = _normalise(shares + i, k)
                likelihood += density
                if not summing:
                    densities[first + i] = density
                    for j in range(k):
                        responsibilities[first + i, j] = shares[j * TILE + i]
            for j in range(k if summing else 0):
                _add_products(tile, size, shares + j * TILE, lanes + j * pairs * LANES)
        for j in range(k if summing else 0):
            for i in range(pairs):
                sums[j, i] = lane_sum(lanes + (j * pairs + i) * LANES)
    return likelihood
