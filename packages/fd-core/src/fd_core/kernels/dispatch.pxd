# A function declared to return `dispatched` (an int) is compiled once for each instruction set,
# and the loader picks the best that the CPU has. Inline helpers are compiled into every clone.

from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define FD_DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default"))) int
    #else
    #define FD_DISPATCHED int
    #endif
    """
    ctypedef int dispatched "FD_DISPATCHED"

# A running sum cannot be vectorised, so sums along a curve keep this many independent ones.
cdef enum:
    LANES = 8


cdef inline double lane_sum(const double* lanes) noexcept nogil:
    return (
        ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
    )


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double smaller(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double largest_absolute(const double* x, Py_ssize_t n) noexcept nogil:
    # Without its sign a float's bits order as the float does, and NaN's come last.
    cdef int64_t bits, top = 0
    cdef double peak
    cdef Py_ssize_t i
    for i in range(n):
        memcpy(&bits, &x[i], 8)
        bits &= 0x7FFFFFFFFFFFFFFFLL
        top = bits if bits > top else top
    memcpy(&peak, &top, 8)
    return peak
