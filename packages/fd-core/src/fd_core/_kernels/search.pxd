from libc.stdint cimport int32_t

# Searches advance in batches, so that one's cache miss overlaps with the others' work.
cdef enum:
    BATCH = 128


cdef inline void count_before(
    const double* column, int32_t n, const double* x, Py_ssize_t m, bint or_equal, int32_t* counts
) noexcept nogil:
    """For up to BATCH values x, how many of the sorted column are smaller. No branch is taken."""
    cdef int32_t half, left = n + 1
    cdef const double* probe
    cdef Py_ssize_t i
    for i in range(m):
        counts[i] = 0
    while left > 1:
        half = left >> 1
        probe = column + half - 1
        if or_equal:
            for i in range(m):
                counts[i] += half & -<int32_t>(probe[counts[i]] <= x[i])
        else:
            for i in range(m):
                counts[i] += half & -<int32_t>(probe[counts[i]] < x[i])
        left -= half
