"""The steps of a Gaussian mixture that lie between its matrix products.

A component is known by its sums of the products of the pairs of (1, z), upper triangle by rows.
"""

import numpy as np

from libc.math cimport M_PI, exp, log

from fd_core._kernels.dispatch cimport larger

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


def normalise(double[:, ::1] logs, double[::1] densities=None):
    """Turn each row of joint log densities into probabilities, and return the log likelihood.

    `densities` gets each row's share of that.
    """
    cdef Py_ssize_t i, j, k = logs.shape[1]
    cdef double top, total, density, least = exp(LEAST_LOG), likelihood = 0
    cdef bint keep = densities is not None
    with nogil:
        for i in range(logs.shape[0]):
            top, total = logs[i, 0], 0
            for j in range(1, k):
                top = larger(top, logs[i, j])
            for j in range(k):
                logs[i, j] = exp(logs[i, j] - top) if logs[i, j] - top > LEAST_LOG else least
                total += logs[i, j]
            density, total = top + log(total), 1 / total
            for j in range(k):
                logs[i, j] *= total
            likelihood += density
            if keep:
                densities[i] = density
    return likelihood
