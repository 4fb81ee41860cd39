"""A curve's values, slopes and bends at several scales, and the codes of their histograms."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from fd_core.kernels.dispatch cimport LANES, dispatched

# Eight counts in one register. Left to itself, GCC vectorises across the loop over the values.
cdef extern from *:
    """
    #ifdef __GNUC__
    typedef int fd_octet __attribute__((vector_size(32)));
    typedef float fd_levels __attribute__((vector_size(32), aligned(4), may_alias));
    #define FD_COUNT_UNDER(o, levels, x) ((o) -= *(const fd_levels*)(levels) < (x))
    #else
    typedef struct { int lanes[8]; } fd_octet;
    #define FD_COUNT_UNDER(o, levels, x) for (int i_ = 0; i_ < 8; i_++) \\
        (o).lanes[i_] += (levels)[i_] < (x)
    #endif
    #define FD_CLEAR_OCTET(o) ((o) = (fd_octet){0})
    """
    ctypedef struct octet "fd_octet":
        pass
    void clear_octet "FD_CLEAR_OCTET"(octet counts) noexcept nogil
    void count_under "FD_COUNT_UNDER"(octet counts, const float* levels, float x) noexcept nogil


cdef dispatched _filter_bank(
    double* smooth, Py_ssize_t size, Py_ssize_t scales, float* out
) noexcept nogil:
    cdef Py_ssize_t t, lag = 1
    for t in range(size):
        out[t] = <float>smooth[t]
    out += size
    for _ in range(scales):
        for t in range(size - lag):
            out[t] = <float>(smooth[t + lag] - smooth[t])
        out += size - lag
        for t in range(size - 2 * lag):
            out[t] = <float>(smooth[t + 2 * lag] - 2 * smooth[t + lag] + smooth[t])
        out += size - 2 * lag
        size -= lag
        for t in range(size):
            smooth[t] = (smooth[t] + smooth[t + lag]) / 2
        lag *= 2
    return 0


def filter_bank(double[:, ::1] scratch, Py_ssize_t scales, float[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(scratch.shape[0]):
            _filter_bank(&scratch[i, 0], scratch.shape[1], scales, &out[i, 0])


cdef dispatched _count_above(
    const float* x, const Py_ssize_t* edges, Py_ssize_t windows, const float* levels,
    Py_ssize_t count, int32_t* above,
) noexcept nogil:
    """`count` counts a window, end to end; `above` has room for LANES more."""
    cdef Py_ssize_t window, t
    cdef octet counts
    for window in range(windows):
        clear_octet(counts)
        for t in range(edges[window], edges[window + 1]):
            count_under(counts, levels + window * LANES, x[t])
        memcpy(above + window * count, &counts, sizeof(counts))
    return 0


cdef dispatched _encode(
    const int32_t* above, const float* widths, Py_ssize_t size, float half, int16_t* out
) noexcept nogil:
    cdef Py_ssize_t j
    cdef float share, one = 1
    for j in range(size):
        share = above[j] / widths[j]
        out[j] = <int16_t>(half * (one + sqrtf(share) - sqrtf(one - share)))
    return 0


def shares_above(
    const float[:, ::1] X,
    const Py_ssize_t[::1] edges,
    const float[:, ::1] levels,
    Py_ssize_t count,
    float whole,
    int16_t[:, ::1] out,
):
    cdef Py_ssize_t i, windows = levels.shape[0]
    cdef int32_t[::1] above = np.empty(windows * count + LANES, np.int32)
    cdef float[::1] widths = np.empty(windows * count, np.float32)
    with nogil:
        for i in range(windows * count):
            widths[i] = edges[i // count + 1] - edges[i // count]
        for i in range(X.shape[0]):
            _count_above(&X[i, 0], &edges[0], windows, &levels[0, 0], count, &above[0])
            _encode(&above[0], &widths[0], windows * count, whole / 2, &out[i, 0])
