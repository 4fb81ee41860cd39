# Counting the values of a sorted column that lie under each of many others.

from libc.stdint cimport int32_t
from libc.string cimport memset

from fd_core.kernels.dispatch cimport larger, smaller

cdef enum:
    BATCH = 128  # searches that advance together, so that their cache misses overlap
    STRIDE = 8  # a guide knows every so-manieth value
    FEW = 24  # distinct values, which are quicker to compare with than to search


# A column, with equal bins over its range that say roughly where a value belongs.
cdef struct Guided:
    const double* column
    int32_t n
    int32_t bins  # 0 if there is no guide
    double low, per_unit
    int32_t* marks  # how many of the known values lie in earlier bins
    int32_t n_levels  # 0 unless the column has FEW distinct values
    double levels[FEW]
    int32_t copies[FEW]


cdef inline Py_ssize_t guide_size(Py_ssize_t n, Py_ssize_t searches) noexcept nogil:
    """The room for `marks`. A few searches do not pay for a guide, and get the least."""
    return 2 * (n // STRIDE) + 1 if n >= 32 * STRIDE and searches >= n // 16 else 1


cdef inline int32_t _bin(const Guided* g, double x) noexcept nogil:
    return <int32_t>smaller(larger((x - g.low) * g.per_unit, 0), g.bins - 1)


cdef inline int32_t _find_levels(Guided* g) noexcept nogil:
    cdef int32_t count = 0, start = 0, stop, step
    while start < g.n and count < FEW:
        stop, step = start + 1, 1
        while step:  # gallop to the end of the run
            if step <= g.n - stop and g.column[stop + step - 1] == g.column[start]:
                stop, step = stop + step, 2 * min(step, 1 << 29)
            else:
                step >>= 1
        g.levels[count], g.copies[count] = g.column[start], stop - start
        count, start = count + 1, stop
    return count if start == g.n else 0


cdef inline void guide(
    Guided* g, const double* column, int32_t n, int32_t* marks, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t k, tail = n // 2048  # left to the end bins, as far outliers would stretch all
    cdef double span = column[n - 1 - tail] - column[tail]
    g.column, g.n, g.marks, g.low = column, n, marks, column[tail]
    g.n_levels = _find_levels(g) if size > 1 else 0
    g.bins = <int32_t>size - 1 if span > 1e-290 and not g.n_levels else 0
    if g.bins:
        g.per_unit = g.bins / span
        memset(marks, 0, size * sizeof(int32_t))
        for k in range(n // STRIDE):
            marks[1 + _bin(g, column[k * STRIDE + STRIDE - 1])] += 1
        for k in range(g.bins):
            marks[k + 1] += marks[k]


cdef inline void _count_levels(
    const Guided* g, const double* x, Py_ssize_t m, bint or_equal, int32_t* counts
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef double level
    cdef int32_t copies
    memset(counts, 0, m * sizeof(int32_t))
    for k in range(g.n_levels):
        level, copies = g.levels[k], g.copies[k]
        if or_equal:
            for i in range(m):
                counts[i] += copies if level <= x[i] else 0
        else:
            for i in range(m):
                counts[i] += copies if level < x[i] else 0


cdef inline void count_before(
    const Guided* g, const double* x, Py_ssize_t m, bint or_equal, int32_t* counts
) noexcept nogil:
    """For up to BATCH values x, how many of the column are smaller. No branch is taken."""
    cdef int32_t half, at, crowd = 0, left = g.n + 1
    cdef const double* probe
    cdef Py_ssize_t i
    if g.n_levels:
        _count_levels(g, x, m, or_equal, counts)
        return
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
