"""The one pass that tells whether all values are finite and in range."""

from fd_core.kernels.dispatch cimport dispatched, largest_absolute


cdef dispatched _largest_magnitude(const double* x, Py_ssize_t n, double* out) noexcept nogil:
    out[0] = largest_absolute(x, n)
    return 0


def largest_magnitude(const double[::1] values):
    cdef double largest
    with nogil:
        _largest_magnitude(&values[0], values.shape[0], &largest)
    return largest
