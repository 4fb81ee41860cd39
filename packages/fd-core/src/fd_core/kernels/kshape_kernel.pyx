"""The two steps of k-Shape: the peak of a cross-correlation, and the shape of a cluster.

The inverse Fourier transform runs `LANES` pairs at once, one in each lane. Only its peak is wanted,
so it is never put in order nor written out.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

from fd_core.kernels.dispatch cimport LANES, dispatched, lane_sum
from fd_core.kernels.lanes cimport aligned, unaliased

cdef enum:
    # GCC unrolls a loop of up to 16 steps before it vectorises, and then leaves maxima scalar.
    SEARCH_WIDTH = 4 * LANES


cdef inline void _fold(
    unaliased a, unaliased b, double cosine, double sine
) noexcept nogil:
    # A real signal r of length 2M is the complex one r[2m] + i·r[2m + 1] of length M. This turns
    # the frequencies k and M - k of r, in a and b, into those of the complex signal.
    cdef Py_ssize_t lane
    cdef double even_re, even_im, gap_re, gap_im, odd_re, odd_im
    for lane in range(LANES):
        even_re, even_im = a[lane] + b[lane], a[LANES + lane] - b[LANES + lane]
        gap_re, gap_im = a[lane] - b[lane], a[LANES + lane] + b[LANES + lane]
        odd_re, odd_im = gap_re * cosine - gap_im * sine, gap_re * sine + gap_im * cosine
        a[lane], a[LANES + lane] = even_re - odd_im, even_im + odd_re
        b[lane], b[LANES + lane] = even_re + odd_im, odd_re - even_im


cdef inline void _butterfly(
    unaliased a, unaliased b, double cosine, double sine
) noexcept nogil:
    cdef Py_ssize_t lane
    cdef double re, im
    for lane in range(LANES):
        re, im = a[lane] - b[lane], a[LANES + lane] - b[LANES + lane]
        a[lane], a[LANES + lane] = a[lane] + b[lane], a[LANES + lane] + b[LANES + lane]
        b[lane], b[LANES + lane] = re * cosine - im * sine, re * sine + im * cosine


cdef dispatched _invert(double* z, const double* roots, Py_ssize_t size) noexcept nogil:
    # z has the shape (size + 1, real or imaginary, lane). The result is in bit-reversed order.
    cdef Py_ssize_t k, group, half = size // 2, stride = 4
    cdef double* a
    for k in range(half):
        _fold(z + 2 * LANES * k, z + 2 * LANES * (size - k), roots[2 * k], roots[2 * k + 1])
    a = z + 2 * LANES * half
    for k in range(LANES):
        a[k], a[LANES + k] = 2 * a[k], -2 * a[LANES + k]
    while half:
        for group in range(stride // 4):
            for k in range(half):
                a = z + 2 * LANES * (2 * half * group + k)
                _butterfly(a, a + 2 * LANES * half, roots[k * stride], roots[k * stride + 1])
        half, stride = half // 2, 2 * stride
    return 0


cdef dispatched _peaks(
    const double* z, Py_ssize_t n, double* peaks, Py_ssize_t* places
) noexcept nogil:
    # The greatest of each lane's n values, and its first place.
    cdef double best[SEARCH_WIDTH]
    cdef Py_ssize_t found[SEARCH_WIDTH]
    cdef Py_ssize_t step, m, lane, place
    cdef double value
    for m in range(SEARCH_WIDTH):
        best[m], found[m] = -INFINITY, 0
    for step in range(n * LANES // SEARCH_WIDTH):
        for m in range(SEARCH_WIDTH):
            value = z[step * SEARCH_WIDTH + m]
            found[m] = step if value > best[m] else found[m]
            best[m] = value if value > best[m] else best[m]
    for m in range(SEARCH_WIDTH):
        lane, place = m % LANES, (found[m] * SEARCH_WIDTH + m) // LANES
        if m < LANES or best[m] > peaks[lane]:
            peaks[lane], places[lane] = best[m], place
    return 0


cdef inline Py_ssize_t _lag(Py_ssize_t place, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t lag = 0, bit = 2
    while bit <= size:
        lag = 2 * lag + (place & bit != 0)
        bit *= 2
    lag = 2 * lag + (place & 1)
    return lag if lag < size else lag - 2 * size


def correlation_peaks(
    const double[:, :, ::1] X,
    const double[:, :, ::1] Y,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] columns,
    const double[::1] roots,
    double[::1] peaks,
    Py_ssize_t[::1] lags,
):
    """The greatest Σ x[t + lag]·y[t] of each pair X[rows[m]] and Y[columns[m]], and its lag.

    X and Y hold real Fourier transforms of a length 2M, a power of two from 4 up, and `roots` holds
    exp(iπk / M) for k below M. All three are complex arrays viewed as real ones.
    """
    cdef Py_ssize_t size = X.shape[2] // 2 - 1, start = 0, count, lane, channel, k
    cdef double[::1] memory = np.empty(2 * LANES * (size + 2))
    cdef double* z = aligned(&memory[0])
    cdef double best[LANES]
    cdef Py_ssize_t places[LANES]
    cdef const double* x
    cdef const double* y
    with nogil:
        while start < rows.shape[0]:
            count = min(LANES, rows.shape[0] - start)
            for k in range(2 * LANES * (size + 1)):
                z[k] = 0
            for lane in range(count):
                for channel in range(X.shape[1]):
                    x, y = &X[rows[start + lane], channel, 0], &Y[columns[start + lane], channel, 0]
                    for k in range(0, 2 * size + 2, 2):
                        z[k * LANES + lane] += x[k] * y[k] + x[k + 1] * y[k + 1]
                        z[(k + 1) * LANES + lane] += x[k + 1] * y[k] - x[k] * y[k + 1]
            _invert(z, &roots[0], size)
            _peaks(z, 2 * size, best, places)
            for lane in range(count):
                peaks[start + lane] = best[lane] / (2 * size)
                lags[start + lane] = _lag(places[lane], size)
            start += count


cdef inline double _dot(const double* x, const double* y, Py_ssize_t n) noexcept nogil:
    cdef double sums[SEARCH_WIDTH]
    cdef Py_ssize_t start = 0, m
    for m in range(SEARCH_WIDTH):
        sums[m] = 0
    while start + SEARCH_WIDTH <= n:
        for m in range(SEARCH_WIDTH):
            sums[m] += x[start + m] * y[start + m]
        start += SEARCH_WIDTH
    for m in range(n - start):
        sums[m] += x[start + m] * y[start + m]
    for m in range(LANES):
        sums[m] = (sums[m] + sums[LANES + m]) + (sums[2 * LANES + m] + sums[3 * LANES + m])
    return lane_sum(sums)


cdef dispatched _add_projection(
    const double* x, const double* shape, bint project, Py_ssize_t n, unaliased total
) noexcept nogil:
    cdef double weight = _dot(x, shape, n) if project else 1
    cdef Py_ssize_t t
    for t in range(n):
        total[t] += weight * x[t]
    return 0


def power_steps(
    const double[:, :, ::1] X,
    Py_ssize_t channel,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] lags,
    Py_ssize_t n_steps,
    double tolerance,
    double[::1] shape,
):
    """Move `shape` towards the leading eigenvector of the centred, shifted curves X[rows].

    A `shape` of zeros starts from their sum. Returns whether a step was shorter than `tolerance`.
    """
    cdef Py_ssize_t n = X.shape[2], _step, m, t, lag, skipped
    cdef double[::1] total = np.empty(n)
    cdef double mean, norm, value, change = INFINITY
    cdef bint started
    with nogil:
        for _step in range(n_steps):
            started = _dot(&shape[0], &shape[0], n) > 0
            total[:] = 0
            for m in range(rows.shape[0]):
                lag = lags[m]
                skipped = max(0, -lag)
                if -n < lag < n:
                    _add_projection(
                        &X[rows[m], channel, skipped + lag],
                        &shape[skipped],
                        started,
                        n - max(lag, -lag),
                        &total[skipped],
                    )
            mean = change = 0
            for t in range(n):
                mean += total[t]
            for t in range(n):
                total[t] -= mean / n
            norm = sqrt(_dot(&total[0], &total[0], n))
            for t in range(n):
                value = total[t] / norm if norm > 0 else 0
                change += (value - shape[t]) * (value - shape[t])
                shape[t] = value
            if sqrt(change) < tolerance:
                break
    return sqrt(change) < tolerance
