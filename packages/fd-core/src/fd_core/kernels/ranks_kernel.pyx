"""Where values stand in the reference's columns, and the depths that follow.

Tables here are tiles: a row for each grid point and a column for each curve. `below` counts the
reference values under a value, and `upto` those under or equal to it.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fd_core.kernels.dispatch cimport dispatched, larger, smaller
from fd_core.kernels.search cimport BATCH, Guided, count_before, guide, guide_size


cpdef enum:
    BAND
    EPIGRAPH
    FRAIMAN_MUNIZ
    TOTAL_VARIATION
    EQUAL
    RANK
    SQUARED_RANK


def load_tile(const double[:, ::1] X, const Py_ssize_t[::1] points, double[:, ::1] tile):
    """tile = X[:, points].T, a cache line of each curve at a time."""
    cdef Py_ssize_t m = X.shape[0], p = X.shape[1], first = 0, last, i, j
    cdef const double* x = &X[0, 0]
    cdef double* out = &tile[0, 0]
    with nogil:
        while first < points.shape[0]:
            last = min(first + 9, points.shape[0])
            for i in range(m):
                for j in range(first, last):
                    out[j * m + i] = x[i * p + points[j]]
            first = last


cdef inline uint64_t _index_mask(Py_ssize_t n) noexcept nogil:
    cdef uint64_t size = 1
    while size < <uint64_t>n:
        size <<= 1
    return size - 1


cdef dispatched _pack(const double* x, Py_ssize_t n, double* keys) noexcept nogil:
    cdef double a = x[0], b = x[n // 2], c = x[n - 1], key
    cdef double middle = larger(smaller(a, b), smaller(larger(a, b), c))
    cdef uint64_t bits, keep = ~_index_mask(n)
    cdef Py_ssize_t i
    for i in range(n):
        # Centring spares the bits that an offset would take; no key may be subnormal.
        key = (x[i] - middle) + 1e-300
        memcpy(&bits, &key, 8)
        bits = (bits & keep) | <uint64_t>i
        memcpy(&keys[i], &bits, 8)
    return 0


def pack_keys(const double[:, ::1] tile, double[:, ::1] keys):
    """Put each curve's index in its value's last bits, so that a plain sort gives the order."""
    cdef Py_ssize_t j
    with nogil:
        for j in range(tile.shape[0]):
            _pack(&tile[j, 0], tile.shape[1], &keys[j, 0])


cdef inline bint _insertion_sort(double* column, int32_t* order, Py_ssize_t n) noexcept nogil:
    """Sort the values that differed only in the overwritten bits; false if they are too many."""
    cdef Py_ssize_t k, slot, budget = 8 * n
    cdef double value
    cdef int32_t curve
    for k in range(1, n):
        if column[k] < column[k - 1]:
            value, curve, slot = column[k], order[k], k
            while slot > 0 and column[slot - 1] > value:
                column[slot], order[slot] = column[slot - 1], order[slot - 1]
                slot -= 1
            column[slot], order[slot] = value, curve
            budget -= k - slot
            if budget < 0:
                return False
    return True


cdef dispatched _unpack(
    const double* x, int32_t n, double* column, int32_t* order, int32_t* below, int32_t* upto
) noexcept nogil:
    cdef uint64_t bits, mask = _index_mask(n)
    cdef Py_ssize_t k, irregular = 0
    cdef int32_t edge
    for k in range(n):
        memcpy(&bits, &column[k], 8)
        order[k] = <int32_t>(bits & mask)
        column[k] = x[bits & mask]
    for k in range(1, n):
        irregular += column[k] <= column[k - 1]
    if not irregular:
        for k in range(n):
            below[order[k]] = <int32_t>k
        for k in range(n):
            upto[k] = below[k] + 1
        return True
    if not _insertion_sort(column, order, n):
        return False
    edge = below[order[0]] = 0
    for k in range(1, n):
        edge += (<int32_t>k - edge) & -<int32_t>(column[k] > column[k - 1])
        below[order[k]] = edge
    edge = upto[order[n - 1]] = n
    for k in range(n - 1, 0, -1):
        edge += (<int32_t>k - edge) & -<int32_t>(column[k] > column[k - 1])
        upto[order[k - 1]] = edge
    return True


def unpack_keys(
    const double[:, ::1] tile, Py_ssize_t first, double[:, ::1] keys, int32_t[::1] order,
    int32_t[:, ::1] below, int32_t[:, ::1] upto,
):
    """From point `first` on, turn sorted keys into sorted values and each curve's counts.

    Returns the point whose keys were too coarse to give the order, or the tile's height.
    """
    with nogil:
        while first < tile.shape[0] and _unpack(
            &tile[first, 0], <int32_t>tile.shape[1], &keys[first, 0], &order[0],
            &below[first, 0], &upto[first, 0],
        ):
            first += 1
    return first


cdef dispatched _search(
    const Guided* g, const double* x, Py_ssize_t m, int32_t* below, int32_t* upto
) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint tied = False
    count_before(g, x, m, False, below)
    for i in range(m):
        upto[i] = below[i]
        tied |= g.column[min(below[i], g.n - 1)] == x[i]
    if tied:
        count_before(g, x, m, True, upto)
    return 0


def search_tile(
    const double[:, ::1] columns, const double[:, ::1] tile, int32_t[:, ::1] below,
    int32_t[:, ::1] upto,
):
    """The counts of new values in the reference's sorted columns."""
    cdef Py_ssize_t m = tile.shape[1], n = columns.shape[1], batch, i, j
    cdef int32_t[::1] marks = np.empty(guide_size(n, m), np.int32)
    cdef Guided g
    with nogil:
        for j in range(tile.shape[0]):
            guide(&g, &columns[j, 0], <int32_t>n, &marks[0], marks.shape[0])
            for batch in range((m + BATCH - 1) // BATCH):
                i = batch * BATCH
                _search(&g, &tile[j, i], min(BATCH, m - i), &below[j, i], &upto[j, i])


cdef dispatched _add_term(
    int term, const int32_t* below, const int32_t* upto, Py_ssize_t m, double n, double weight,
    double rounder, double* sums,
) noexcept nogil:
    cdef double a, b, r
    cdef Py_ssize_t i
    if term == BAND:
        for i in range(m):
            b, a = below[i], n - upto[i]
            sums[i] += (weight * (n * (n - 1) - b * (b - 1) - a * (a - 1)) + rounder) - rounder
    elif term == EPIGRAPH:
        for i in range(m):
            sums[i] += (weight * (n - below[i]) + rounder) - rounder
    elif term == FRAIMAN_MUNIZ:
        for i in range(m):
            sums[i] += (weight * (2 * n - fabs(n - 2.0 * upto[i])) + rounder) - rounder
    elif term == TOTAL_VARIATION:
        for i in range(m):
            r = smaller(1.0 + below[i] + upto[i], 2 * n)  # twice the mid-rank
            sums[i] += (weight * (r * (2 * n - r)) + rounder) - rounder
    elif term == EQUAL:
        for i in range(m):
            sums[i] += (weight * (upto[i] - below[i]) + rounder) - rounder
    else:
        for i in range(m):
            r = (below[i] - n) + upto[i]  # twice the mid-rank, from the middle
            sums[i] += (weight * (r if term == RANK else r * r) + rounder) - rounder
    return 0


def add_term(
    int term, const int32_t[:, ::1] below, const int32_t[:, ::1] upto, double n,
    const double[::1] weights, double rounder, double[::1] sums,
):
    """Add a tile's weighted terms, each a whole number, to every curve's sum.

    Adding and taking away `rounder` leaves multiples of its last bit. Their sums are exact, and so
    the same in any order: for any tiles, threads and batches.
    """
    cdef Py_ssize_t m = below.shape[1], i, j
    with nogil:
        for i in range(0, m, 1024):
            for j in range(below.shape[0]):
                _add_term(
                    term, &below[j, i], &upto[j, i], min(1024, m - i), n, weights[j], rounder,
                    &sums[i],
                )


def pack_levels(
    const int32_t[:, ::1] below, const int32_t[:, ::1] upto, int64_t n, Py_ssize_t first,
    const int64_t[::1] weights, uint64_t[:, ::1] keys,
):
    """For a tile that starts at the point `first`, write each curve's keys into its row.

    A key is the level n − |below − above|, which is n times the pointwise depth, then the weight.
    """
    cdef Py_ssize_t i, j
    cdef int64_t excess
    with nogil:
        for i in range(keys.shape[0]):
            for j in range(below.shape[0]):
                excess = below[j, i] - (n - upto[j, i])
                keys[i, first + j] = (n - max(excess, -excess)) << 32 | weights[first + j]


def merge_levels(uint64_t[:, ::1] keys):
    """Turn each sorted row into big-endian pairs: a level, and the complement of its whole weight.

    Rows then compare as byte strings: a lower level comes first, and then more weight on it.
    """
    cdef Py_ssize_t p = keys.shape[1], i, j, used
    cdef uint64_t key
    cdef uint64_t* row
    cdef int byte
    with nogil:
        for i in range(keys.shape[0]):
            row, used, j = &keys[i, 0], 0, 0
            while j < p:
                key = row[j]
                j += 1
                while j < p and row[j] >> 32 == key >> 32:
                    key += <uint32_t>row[j]
                    j += 1
                key ^= 0xFFFFFFFFULL
                for byte in range(8):
                    (<unsigned char*>&row[used])[byte] = <unsigned char>(key >> (56 - 8 * byte))
                used += 1
            for j in range(used, p):
                row[j] = 0
