"""Sums and extremes along the rows and down the columns of a table of curves."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fd_core._kernels.dispatch cimport dispatched


cdef dispatched _largest_magnitude(const double* x, Py_ssize_t n, double* out) noexcept nogil:
    # Without its sign a float's bits order as the float does, and NaN's come last.
    cdef int64_t bits, top = 0
    cdef Py_ssize_t i
    for i in range(n):
        memcpy(&bits, &x[i], 8)
        bits &= 0x7FFFFFFFFFFFFFFFLL
        top = bits if bits > top else top
    memcpy(out, &top, 8)
    return 0


def largest_magnitude(const double[::1] values):
    cdef double largest
    with nogil:
        _largest_magnitude(&values[0], values.shape[0], &largest)
    return largest
