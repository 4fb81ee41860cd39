"""Stretches of neighbouring points: the largest sum, the best offset, and the running median."""

from libc.math cimport INFINITY, sqrt

from fd_core.kernels.dispatch cimport dispatched, larger, smaller


cdef double _largest_sum(
    const double* x, Py_ssize_t p, double sign, double drift, Py_ssize_t* ends
) noexcept nogil:
    """Kadane's maximum subarray of sign·x − drift. Of equals, the first and then the shortest."""
    cdef double best = -INFINITY, total = 0
    cdef Py_ssize_t j, start = 0
    ends[0] = ends[1] = 0
    for j in range(p):
        if total <= 0:
            total, start = 0, j
        total += sign * x[j] - drift
        if total > best:
            best, ends[0], ends[1] = total, start, j
    return best


def largest_sum(const double[:, ::1] terms, Py_ssize_t[:, ::1] ends, double[::1] totals):
    """The first and last column of each row's stretch with the largest sum, and that sum."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(terms.shape[0]):
            totals[i] = _largest_sum(&terms[i, 0], terms.shape[1], 1, 0, &ends[i, 0])


def best_offset(const double[:, ::1] z, Py_ssize_t[:, ::1] ends, double[::1] totals):
    """The stretch of each row on which a constant fits best, and the sum of squares explained.

    The values there exceed half of their own mean, which three rounds settle.
    """
    cdef Py_ssize_t i, j, side, _round, p = z.shape[1]
    cdef Py_ssize_t found[2]
    cdef double sign, height, size = 1
    with nogil:
        for i in range(z.shape[0]):
            totals[i] = -1
            for side in range(2):
                sign, height = 1 - 2 * side, 0
                for j in range(p):
                    height += larger(sign * z[i, j], 0) ** 2
                height = sqrt(height / p)
                for _round in range(3):
                    height /= 2
                    size = _largest_sum(&z[i, 0], p, sign, height, found)
                    height = larger(height + size / (found[1] - found[0] + 1), 0)
                size = height * height * (found[1] - found[0] + 1)
                if size > totals[i]:
                    totals[i], ends[i, 0], ends[i, 1] = size, found[0], found[1]


cdef dispatched _running_median(
    const double* X, Py_ssize_t n, Py_ssize_t p, Py_ssize_t reach, double* lowest, double* out
) noexcept nogil:
    # Each row is merged into the reach + 1 lowest so far, in all columns at once.
    cdef Py_ssize_t i, j, k, rank, source
    cdef double* carried = lowest + (reach + 1) * p
    cdef double held
    for i in range(n):
        for j in range((reach + 1) * p):
            lowest[j] = INFINITY
        for k in range(2 * reach + 1):
            source = i + k - reach
            source = -source if source < 0 else 2 * (n - 1) - source if source >= n else source
            for j in range(p):
                carried[j] = X[source * p + j]
            for rank in range(min(k, reach) + 1):
                for j in range(p):
                    held = lowest[rank * p + j]
                    lowest[rank * p + j] = smaller(held, carried[j])
                    carried[j] = larger(held, carried[j])
        for j in range(p):
            out[i * p + j] = lowest[reach * p + j]
    return 0


def running_median(const double[:, ::1] X, double[:, ::1] scratch, double[:, ::1] out):
    """The median of the rows within `len(scratch) - 2` of each, reflected at the ends."""
    with nogil:
        _running_median(
            &X[0, 0], X.shape[0], X.shape[1], scratch.shape[0] - 2, &scratch[0, 0], &out[0, 0]
        )
