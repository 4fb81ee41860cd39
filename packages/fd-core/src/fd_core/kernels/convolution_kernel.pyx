"""Count where dilated convolutions of a curve exceed their thresholds.

A filter has nine taps of −1, three of which are raised to 2. Eight curves run in the lanes of a
vector, each in its own, so a curve's counts do not depend on the others.
"""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from fd_core.kernels.dispatch cimport LANES, dispatched

cdef enum:
    TAPS = 9
    LEVELS = 4

# Left to itself, GCC vectorises along the curve instead, and spends the gain on shuffles.
cdef extern from *:
    """
    #ifdef __GNUC__
    typedef int fd_tally __attribute__((vector_size(32)));
    typedef float fd_floats __attribute__((vector_size(32), aligned(4), may_alias));
    #define FD_AT(p) (*(const fd_floats*)(p))
    #define FD_RESPOND(r, a, b, c, mean) ((r) = FD_AT(a) + FD_AT(b) + FD_AT(c) - FD_AT(mean))
    #define FD_TALLY(n, r, level) ((n) -= (r) > (level))
    #else
    typedef struct { int lanes[8]; } fd_tally;
    typedef struct { float lanes[8]; } fd_floats;
    #define FD_RESPOND(r, a, b, c, mean) for (int i_ = 0; i_ < 8; i_++) \\
        (r).lanes[i_] = (a)[i_] + (b)[i_] + (c)[i_] - (mean)[i_]
    #define FD_TALLY(n, r, level) for (int i_ = 0; i_ < 8; i_++) \\
        (n).lanes[i_] += (r).lanes[i_] > (level)
    #endif
    #define FD_CLEAR_TALLY(n) ((n) = (fd_tally){0})
    """
    ctypedef struct tally "fd_tally":
        pass
    ctypedef struct floats "fd_floats":
        pass
    void clear "FD_CLEAR_TALLY"(tally n) noexcept nogil
    void respond "FD_RESPOND"(
        floats r, const float* a, const float* b, const float* c, const float* mean
    ) noexcept nogil
    void count "FD_TALLY"(tally n, floats r, float level) noexcept nogil


cdef dispatched _third_of_sum(
    const float* tile, Py_ssize_t size, Py_ssize_t stride, float* out
) noexcept nogil:
    cdef Py_ssize_t t, tap
    cdef float three = 3
    memcpy(out, tile, size * sizeof(float))
    for tap in range(1, TAPS):
        for t in range(size):
            out[t] += tile[tap * stride + t]
    for t in range(size):
        out[t] /= three
    return 0


cdef dispatched _count_filter(
    const float* a, const float* b, const float* c, const float* third, const float* levels,
    const Py_ssize_t* edges, Py_ssize_t n_windows, int32_t* out,
) noexcept nogil:
    cdef tally n0, n1, n2, n3
    cdef floats response
    cdef float l0 = levels[0], l1 = levels[1], l2 = levels[2], l3 = levels[3]
    cdef Py_ssize_t window, t, at
    for window in range(n_windows):
        clear(n0)
        clear(n1)
        clear(n2)
        clear(n3)
        for t in range(edges[window], edges[window + 1]):
            at = t * LANES
            respond(response, a + at, b + at, c + at, third + at)
            count(n0, response, l0)
            count(n1, response, l1)
            count(n2, response, l2)
            count(n3, response, l3)
        memcpy(out, &n0, sizeof(tally))
        memcpy(out + LANES, &n1, sizeof(tally))
        memcpy(out + 2 * LANES, &n2, sizeof(tally))
        memcpy(out + 3 * LANES, &n3, sizeof(tally))
        out += LEVELS * LANES
    return 0


def count_above(
    const float[:, ::1] X,
    const Py_ssize_t[::1] dilations,
    const Py_ssize_t[:, :, ::1] raised,
    const float[:, :, ::1] levels,
    const Py_ssize_t[::1] edges,
    float[:, ::1] out,
):
    """Fill each row of `out`, in the order (dilation, filter, window, level).

    `raised` and `levels` hold three taps and four thresholds for each dilation and filter. The
    thresholds apply to a third of the convolution. A curve is continued by its end values.
    """
    cdef Py_ssize_t n = X.shape[0], size = X.shape[1], n_windows = edges.shape[0] - 1
    cdef Py_ssize_t margin = TAPS // 2 * max(dilations), n_filters = raised.shape[1]
    cdef Py_ssize_t each = n_windows * LEVELS, width = n_filters * each
    cdef float[:, ::1] tile = np.zeros((size + 2 * margin, LANES), np.float32)
    cdef float[::1] third = np.empty(size * LANES, np.float32)
    cdef int32_t[:, ::1] counts = np.empty((width, LANES), np.int32)
    cdef Py_ssize_t group, first, used, i, t, d, f, stride
    cdef const float* start
    with nogil:
        for group in range((n + LANES - 1) // LANES):
            first = group * LANES
            used = min(LANES, n - first)
            for i in range(used):
                for t in range(size + 2 * margin):
                    tile[t, i] = X[first + i, min(max(t - margin, 0), size - 1)]
            for d in range(dilations.shape[0]):
                start, stride = &tile[margin - TAPS // 2 * dilations[d], 0], dilations[d] * LANES
                _third_of_sum(start, size * LANES, stride, &third[0])
                for f in range(n_filters):
                    _count_filter(
                        start + raised[d, f, 0] * stride, start + raised[d, f, 1] * stride,
                        start + raised[d, f, 2] * stride, &third[0], &levels[d, f, 0], &edges[0],
                        n_windows, &counts[f * each, 0],
                    )
                for i in range(used):
                    for t in range(width):
                        out[first + i, d * width + t] = counts[t, i]
