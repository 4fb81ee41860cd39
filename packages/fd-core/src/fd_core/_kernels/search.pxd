# Counting the values of a sorted column that lie under each of many others.

from libc.stdint cimport int32_t
from libc.string cimport memset

from fd_core._kernels.dispatch cimport larger, smaller

cdef enum:
    BATCH = 128  # searches that advance together, so that their cache misses overlap
    STRIDE = 8  # a guide knows every so-manieth value


# A column, with equal bins over its range that say roughly where a value belongs.
cdef struct Guided:
    const double* column
    int32_t n
    int32_t bins  # 0 if there is no guide
    double low, per_unit
    int32_t* marks  # how many of the known values lie in earlier bins


cdef inline Py_ssize_t guide_size(Py_ssize_t n, Py_ssize_t searches) noexcept nogil:
    """The room for `marks`. A few searches do not pay for a guide, and get the least."""
    return 2 * (n // STRIDE) + 1 if n >= 32 * STRIDE and searches >= n // 16 else 1


cdef inline int32_t _bin(const Guided* g, double x) noexcept nogil:
    return <int32_t>smaller(larger((x - g.low) * g.per_unit, 0), g.bins - 1)


cdef inline void guide(
    Guided* g, const double* column, int32_t n, int32_t* marks, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t k, tail = n // 2048  # left to the end bins, as far outliers would stretch all
    cdef double span = column[n - 1 - tail] - column[tail]
    g.column, g.n, g.marks, g.low = column, n, marks, column[tail]
    g.bins = <int32_t>size - 1 if span > 1e-290 else 0
    if g.bins:
        g.per_unit = g.bins / span
        memset(marks, 0, size * sizeof(int32_t))
        for k in range(n // STRIDE):
            marks[1 + _bin(g, column[k * STRIDE + STRIDE - 1])] += 1
        for k in range(g.bins):
            marks[k + 1] += marks[k]


cdef inline void count_before(
    const Guided* g, const double* x, Py_ssize_t m, bint or_equal, int32_t* counts
) noexcept nogil:
    """For up to BATCH values x, how many of the column are smaller. No branch is taken."""
    cdef int32_t half, at, crowd = 0, left = g.n + 1
    cdef const double* probe
    cdef Py_ssize_t i
    if g.bins:
        for i in range(m):
            counts[i] = _bin(g, x[i])
        for i in range(m):
            at = counts[i]
            counts[i] = g.marks[at] * STRIDE
            crowd = max(crowd, g.marks[at + 1] - g.marks[at])
        left = <int32_t>min((crowd + <Py_ssize_t>1) * STRIDE, left)
        for i in range(m):
            counts[i] = min(counts[i], g.n + 1 - left)
    else:
        memset(counts, 0, m * sizeof(int32_t))
    while left > 1:
        half = left >> 1
        probe = g.column + half - 1
        if or_equal:
            for i in range(m):
                counts[i] += half & -<int32_t>(probe[counts[i]] <= x[i])
        else:
            for i in range(m):
                counts[i] += half & -<int32_t>(probe[counts[i]] < x[i])
        left -= half
