"""Huang and Sun's shape similarity, in O(log n) a point.

A step joins two grid points. Along the sorted values of the earlier one, `partners` holds where
the same curve stands at the later one, and a running count says how many of those are at or under
the median. That count is `coarse[k // 128] + fine[k]`, a byte a value.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from fd_core.kernels.dispatch cimport dispatched, larger
from fd_core.kernels.search cimport BATCH, Guided, count_before, guide, guide_size


cpdef enum:
    COARSE_SHIFT = 7


cdef dispatched _link(
    const double* earlier, const int32_t* below_earlier, const int32_t* below_later, int32_t n,
    int32_t* taken, int32_t* order, int32_t* partners, int32_t* coarse, uint8_t* fine,
) noexcept nogil:
    cdef Py_ssize_t i, k, group, ties = 0
    cdef int32_t slot, total = 0, middle = n // 2
    cdef uint8_t count
    for k in range(1, n):
        ties += earlier[k] == earlier[k - 1]
    if not ties:
        for i in range(n):
            partners[below_earlier[i]] = below_later[i]
    else:
        # Two counting sorts put the partners of tied values in order, so they can be searched.
        memset(taken, 0, n * sizeof(int32_t))
        for i in range(n):
            slot = below_later[i]
            order[slot + taken[slot]] = <int32_t>i
            taken[slot] += 1
        memset(taken, 0, n * sizeof(int32_t))
        for k in range(n):
            slot = below_earlier[order[k]]
            partners[slot + taken[slot]] = below_later[order[k]]
            taken[slot] += 1
    for group in range((n >> COARSE_SHIFT) + 1):
        coarse[group], count = total, 0
        for k in range(group << COARSE_SHIFT, min((group + 1) << COARSE_SHIFT, n)):
            fine[k] = count
            count += partners[k] <= middle
        total += count
    fine[n] = <uint8_t>(total - coarse[n >> COARSE_SHIFT])
    return 0


def link_steps(
    const double[:, ::1] columns, const int32_t[:, ::1] below, const Py_ssize_t[::1] points,
    int32_t[:, ::1] scratch, int32_t[:, ::1] partners, int32_t[:, ::1] coarse, uint8_t[:, ::1] fine,
):
    """Fill the tables of the steps between consecutive `points`."""
    cdef Py_ssize_t s
    with nogil:
        for s in range(points.shape[0] - 1):
            _link(
                &columns[points[s], 0], &below[points[s], 0], &below[points[s + 1], 0],
                <int32_t>columns.shape[1], &scratch[0, 0], &scratch[1, 0], &partners[s, 0],
                &coarse[s, 0], &fine[s, 0],
            )


cdef enum:
    ANSWER_BITS = 10
    ANSWERS = 1 << ANSWER_BITS


# What `_holds_pair` last found for a pair, since rounded curves ask of the same few many times.
cdef struct Answer:
    const double* x  # its first copy among the step's earlier values
    double y
    bint held


cdef struct Step:
    Guided guided
    const double* earlier
    const double* later
    const int32_t* partners
    const int32_t* coarse
    const uint8_t* fine
    int32_t n
    Answer* answers


cdef inline bint _holds_pair(const Step* step, int32_t low, double x, double y) noexcept nogil:
    """Whether a reference curve goes from x to y; `low` reference values are under x."""
    cdef int32_t middle, high = step.n
    cdef uint64_t bits
    if low == high or step.earlier[low] != x:
        return False
    if low + 1 == high or step.earlier[low + 1] != x:
        return step.later[step.partners[low]] == y
    memcpy(&bits, &y, 8)
    bits = ((bits >> 32) + <uint64_t>low) * 0x9E3779B97F4A7C15ULL  # Fibonacci hashing
    cdef Answer* answer = step.answers + (bits >> (64 - ANSWER_BITS))
    if answer.x != step.earlier + low or answer.y != y:
        answer.x, answer.y = step.earlier + low, y
        while low < high:
            middle = low + (high - low) // 2
            if step.earlier[middle] == x and step.later[step.partners[middle]] < y:
                low = middle + 1
            else:
                high = middle
        answer.held = (
            low < step.n and step.earlier[low] == x and step.later[step.partners[low]] == y
        )
    return answer.held


cdef dispatched _add_step(
    const Step* step, const double* x, const double* y, Py_ssize_t m, const double* equal,
    double* weighted, double* lengths, double* plain,
) noexcept nogil:
    cdef double shifted[BATCH]
    cdef double own[BATCH]
    cdef int32_t under[BATCH]
    cdef int32_t both[BATCH]
    cdef int32_t n = step.n
    cdef double median = step.later[n // 2], low = step.coarse[n >> COARSE_SHIFT] + step.fine[n]
    cdef double own_under, own_low, A, B, L, N, rest, similarity, length
    cdef Py_ssize_t i, doubtful = 0
    for i in range(m):
        shifted[i] = x[i] - (y[i] - median)
        own[i] = 0 if equal else 1
    for i in range(m if equal else 0):
        doubtful += equal[i] > 0
    if doubtful:
        count_before(&step.guided, x, m, False, under)
        for i in range(m):
            own[i] = _holds_pair(step, under[i], x[i], y[i])
    count_before(&step.guided, shifted, m, True, under)
    for i in range(m):
        both[i] = step.coarse[under[i] >> COARSE_SHIFT] + step.fine[under[i]]
    for i in range(m):
        # The curve's own pair, if the reference holds it, gives way to the shifted one.
        own_under = own[i] * (1.0 if x[i] <= shifted[i] else 0.0)
        own_low = own[i] * (1.0 if y[i] <= median else 0.0)
        A = 1.0 + under[i] - own_under
        L = 1.0 + low - own_low
        B = 1.0 + both[i] - own_under * own_low
        N = 1.0 + n - own[i]
        rest = larger(N - A, 1)  # where A = N, L = B too
        similarity = 4 * (B * B * rest + (L - B) * (L - B) * A) / (A * rest * N) - 1
        length = fabs(y[i] - x[i])
        weighted[i] += similarity * length
        lengths[i] += length
        plain[i] += similarity
    return 0


def add_steps(
    const double[:, ::1] columns, const Py_ssize_t[::1] points, const int32_t[:, ::1] partners,
    const int32_t[:, ::1] coarse, const uint8_t[:, ::1] fine, const double[:, ::1] tile,
    const double[::1] equal, double[:, ::1] sums,
):
    """Add each curve's similarity times length, length and similarity over the tile's steps.

    `equal` is 0 for a curve with no value in common with the reference, and None for its own.
    """
    cdef Step step
    cdef Answer answers[ANSWERS]
    cdef bint is_reference = equal is None
    memset(answers, 0, sizeof(answers))
    step.answers = answers
    cdef Py_ssize_t m = tile.shape[1], s, batch, i
    cdef int32_t[::1] marks = np.empty(guide_size(columns.shape[1], m), np.int32)
    step.n = <int32_t>columns.shape[1]
    with nogil:
        for s in range(points.shape[0] - 1):
            step.earlier, step.later = &columns[points[s], 0], &columns[points[s + 1], 0]
            step.partners, step.coarse, step.fine = &partners[s, 0], &coarse[s, 0], &fine[s, 0]
            guide(&step.guided, step.earlier, step.n, &marks[0], marks.shape[0])
            for batch in range((m + BATCH - 1) // BATCH):
                i = batch * BATCH
                _add_step(
                    &step, &tile[s, i], &tile[s + 1, i], min(BATCH, m - i),
                    NULL if is_reference else &equal[i], &sums[0, i], &sums[1, i], &sums[2, i],
                )
