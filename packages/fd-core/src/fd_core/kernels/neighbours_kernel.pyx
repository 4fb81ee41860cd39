"""Means over cells, distances to anchors, and the nearest of them.

Every loop handles one curve at a time in a fixed order. A BLAS product would round differently
from one batch to the next.
"""

import numpy as np

from cython cimport view
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy, memset

from fd_core.kernels.dispatch cimport LANES, dispatched, lane_sum, larger, smaller

cdef enum:
    STRIP = 32  # columns whose running sums stay in registers
    ROWS = 64  # curves that meet a strip of anchors while it is in the first cache
    GROUPS = 16


cdef dispatched _cell_means(
    const double* x, const double* weights, const Py_ssize_t* edges, Py_ssize_t cells,
    double origin, double* out,
) noexcept nogil:
    cdef double lanes[LANES]
    cdef double total
    cdef Py_ssize_t cell, lane, t
    for cell in range(cells):
        t, total = edges[cell], 0
        if t + 2 * LANES <= edges[cell + 1]:
            memset(lanes, 0, sizeof(lanes))
            while t + LANES <= edges[cell + 1]:
                for lane in range(LANES):
                    lanes[lane] += weights[t + lane] * (x[t + lane] - origin)
                t += LANES
            total = lane_sum(lanes)
        while t < edges[cell + 1]:
            total += weights[t] * (x[t] - origin)
            t += 1
        out[cell] = total
    return 0


def cell_means(
    const double[:, ::1] X,
    const double[::1] weights,
    const Py_ssize_t[::1] edges,
    double origin,
    double[:, ::1] out,
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _cell_means(&X[i, 0], &weights[0], &edges[0], out.shape[1], origin, &out[i, 0])


cdef dispatched _against_strip(
    const double* x, Py_ssize_t size, const double* strip, bint gaps, double* out
) noexcept nogil:
    """Dot products with each column of a strip, or squared distances."""
    cdef double sums[STRIP]
    cdef double gap
    cdef Py_ssize_t t, j
    if gaps:
        for j in range(STRIP):
            sums[j] = (x[0] - strip[j]) * (x[0] - strip[j])
        for t in range(1, size):
            for j in range(STRIP):
                gap = x[t] - strip[t * STRIP + j]
                sums[j] += gap * gap
    else:
        for j in range(STRIP):
            sums[j] = x[0] * strip[j]
        for t in range(1, size):
            for j in range(STRIP):
                sums[j] += x[t] * strip[t * STRIP + j]
    for j in range(STRIP):
        out[j] = sums[j]
    return 0


def against_columns(
    const double[:, ::1] X, const double[:, :, ::1] strips, bint gaps, double[:, ::1] out
):
    cdef Py_ssize_t group, strip, i, n = X.shape[0]
    with nogil:
        for group in range((n + ROWS - 1) // ROWS):
            for strip in range(strips.shape[0]):
                for i in range(group * ROWS, min((group + 1) * ROWS, n)):
                    _against_strip(
                        &X[i, 0], X.shape[1], &strips[strip, 0, 0], gaps, &out[i, strip * STRIP]
                    )


cdef inline int32_t _own_product(const int16_t* x, Py_ssize_t size) noexcept nogil:
    cdef int32_t total = 0
    cdef Py_ssize_t t
    for t in range(size):
        total += x[t] * x[t]
    return total


cdef dispatched _code_distances(
    const int16_t* x, const int16_t* y, const int16_t* anchors, const double* lengths,
    Py_ssize_t count, Py_ssize_t size, double* to_x, double* to_y,
) noexcept nogil:
    # Whole numbers lose nothing by expanding the square. Two curves and four anchors at a time
    # share their loads; `count` is a multiple of four.
    cdef Py_ssize_t j, t, k
    cdef int32_t by_x[4]
    cdef int32_t by_y[4]
    cdef const int16_t* row
    cdef double own_x = _own_product(x, size), own_y = _own_product(y, size)
    for j in range(count // 4):
        row = anchors + 4 * j * size
        for k in range(4):
            by_x[k] = by_y[k] = 0
        for t in range(size):
            for k in range(4):
                by_x[k] += x[t] * row[k * size + t]
                by_y[k] += y[t] * row[k * size + t]
        for k in range(4):
            to_x[4 * j + k] = own_x + lengths[4 * j + k] - 2.0 * by_x[k]
            to_y[4 * j + k] = own_y + lengths[4 * j + k] - 2.0 * by_y[k]
    return 0


def code_distances(
    const int16_t[:, ::1] X, const int16_t[:, ::1] anchors, const double[::1] lengths,
    double[:, ::1] out,
):
    """`lengths` are the anchors' sums of squares."""
    cdef Py_ssize_t pair, i, other, n = X.shape[0]
    with nogil:
        for pair in range((n + 1) // 2):
            i, other = 2 * pair, min(2 * pair + 1, n - 1)
            _code_distances(
                &X[i, 0], &X[other, 0], &anchors[0, 0], &lengths[0], anchors.shape[0], X.shape[1],
                &out[i, 0], &out[other, 0],
            )


cdef dispatched _rank(const double* values, Py_ssize_t size, Py_ssize_t* ranks) noexcept nogil:
    """How many of the `values` are under each."""
    cdef Py_ssize_t i, j, count
    for i in range(size):
        count = 0
        for j in range(size):
            count += values[j] < values[i]
        ranks[i] = count
    return 0


cdef dispatched _nearest(
    double* values, Py_ssize_t size, Py_ssize_t count, Py_ssize_t* places, Py_ssize_t* who,
    double* best,
) noexcept nogil:
    """The `count` least `values`, which are followed by GROUPS infinities and are overwritten.

    Inserting each into a sorted list would mispredict a branch every few values. Instead the minima
    of interleaved groups give a bound that few pass, and those few are ranked by counting.
    """
    cdef double minima[GROUPS]
    cdef double bound = 0 if count <= GROUPS else INFINITY
    cdef Py_ssize_t group, j, rank, kept = 0
    cdef Py_ssize_t* taken = places + size + GROUPS
    cdef Py_ssize_t* ranks = taken + size + GROUPS
    for j in range(GROUPS):
        minima[j] = INFINITY
    for group in range((size + GROUPS - 1) // GROUPS):
        for j in range(GROUPS):
            minima[j] = smaller(minima[j], values[group * GROUPS + j])
    _rank(minima, GROUPS, ranks)
    for j in range(GROUPS):
        bound = larger(bound, minima[j] if ranks[j] < count else 0)
    for j in range(size):
        places[kept] = j
        kept += values[j] <= bound
    for j in range(kept):
        values[j], taken[j] = values[places[j]], 0
    for j in range(GROUPS):
        values[kept + j] = INFINITY
    _rank(values, (kept + 3) & ~3, ranks)
    # Equal values follow each other in their order; all that come too late share a spare slot.
    for j in range(kept):
        rank = min(ranks[j] + taken[ranks[j]], count)
        taken[ranks[j]] += 1
        best[rank], who[rank] = values[j], places[j]
    for j in range(count):
        best[j] = sqrt(best[j])
    return 0


def nearest(
    const double[:, ::view.contiguous] squares,
    const Py_ssize_t[::1] skip,
    Py_ssize_t[:, ::1] index,
    double[:, ::1] distance,
):
    """The last column of `index` and of `distance` is a spare."""
    cdef Py_ssize_t i, size = squares.shape[1]
    cdef double[::1] values = np.full(size + GROUPS, INFINITY)
    cdef Py_ssize_t[::1] places = np.empty(3 * (size + GROUPS), np.intp)
    with nogil:
        for i in range(squares.shape[0]):
            memcpy(&values[0], &squares[i, 0], size * sizeof(double))
            values[skip[i] if skip[i] >= 0 else size] = INFINITY
            _nearest(
                &values[0], size, index.shape[1] - 1, &places[0], &index[i, 0], &distance[i, 0]
            )


cdef dispatched _mean_of_rows(
    const float* table, Py_ssize_t size, const Py_ssize_t* rows, Py_ssize_t count, float* out
) noexcept nogil:
    cdef Py_ssize_t pair, t
    cdef const float* first = table + rows[count - 1] * size
    cdef const float* second
    cdef float share = 1.0 / count, odd = share * (count & 1)
    for t in range(size):
        out[t] = odd * first[t]
    for pair in range(count // 2):  # two at a time, for half the stores
        first, second = table + rows[2 * pair] * size, table + rows[2 * pair + 1] * size
        for t in range(size):
            out[t] += share * (first[t] + second[t])
    return 0


def mean_of_rows(const float[:, ::1] table, const Py_ssize_t[:, ::1] rows, float[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            _mean_of_rows(&table[0, 0], table.shape[1], &rows[i, 0], rows.shape[1], &out[i, 0])
