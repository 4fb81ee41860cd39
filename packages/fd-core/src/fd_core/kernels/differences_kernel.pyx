"""Scans along a curve: its second differences, its repeated values, and the oddest run of each.

A second difference is the height of an inner point above the line through its two neighbours;
`before` is the weight of the earlier neighbour. NaN adds nothing to any scan.
"""

import numpy as np

from libc.math cimport fabs, fabsf
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from fd_core.kernels.dispatch cimport LANES, dispatched, larger, smaller


cdef inline float _log(float x) noexcept nogil:
    """The logarithm of a normal positive number, to 1e-7. Unlike libm's, it can be vectorised."""
    cdef int32_t bits, exponent
    cdef float mantissa, s, s2
    memcpy(&bits, &x, 4)
    exponent = (bits - 0x3F3504F3) >> 23  # leaves a mantissa from √½ to √2
    bits -= exponent * (1 << 23)
    memcpy(&mantissa, &bits, 4)
    s = (mantissa - <float>1) / (mantissa + <float>1)
    s2 = s * s
    return exponent * <float>0.69314718 + s * (
        <float>2 + s2 * (<float>0.66666667 + s2 * (<float>0.4 + s2 * <float>0.29))
    )


cdef dispatched _differences(
    const double* x, const double* before, double inverse, Py_ssize_t size, float* out
) noexcept nogil:
    cdef Py_ssize_t t
    cdef double height
    for t in range(size):
        height = x[t + 1] - x[t + 2] + before[t] * (x[t + 2] - x[t])
        out[t] = <float>larger(-1e30, smaller(1e30, height * inverse))  # this order keeps NaN
    return 0


def differences(const double[:, ::1] X, const double[::1] before, double unit, float[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _differences(&X[i, 0], &before[0], 1 / unit, out.shape[1], &out[i, 0])


cdef inline float _mean(const float* values, Py_ssize_t count) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t group, lane
    memset(lanes, 0, sizeof(lanes))
    for group in range(count // LANES):
        for lane in range(LANES):
            lanes[lane] += values[group * LANES + lane]
    for lane in range(count % LANES):
        lanes[lane] += values[count - 1 - lane]
    return (
        ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
    ) / count


cdef dispatched _summarise(
    float* parts, Py_ssize_t size, float floor, Py_ssize_t width, Py_ssize_t cells, float* out
) noexcept nogil:
    """Each cell's mean difference, size and log size, from the first of three `parts`."""
    cdef Py_ssize_t t, part, cell
    for t in range(size):
        parts[size + t] = fabsf(parts[t])
        parts[2 * size + t] = _log(fabsf(parts[t]) + floor)
    if width == 1:
        memcpy(out, parts, 3 * size * sizeof(float))
        return 0
    for part in range(3):
        for cell in range(cells):
            t = cell * width
            out[part * cells + cell] = _mean(parts + part * size + t, min(width, size - t))
    return 0


cdef inline void _smooth(float* values, Py_ssize_t count) noexcept nogil:
    """Replace each value by the mean of three; an end counts twice."""
    cdef float last = values[0], here
    cdef Py_ssize_t t
    for t in range(count):
        here = values[t]
        values[t] = (last + here + values[min(t + 1, count - 1)]) / 3
        last = here


cdef dispatched _add_excess(
    const float* sizes, Py_ssize_t size, const float* usual, float cap, Py_ssize_t width,
    float* total, float* most,
) noexcept nogil:
    cdef Py_ssize_t cell, t
    cdef float limit, excess
    for cell in range((size + width - 1) // width):
        limit = cap * usual[cell]
        for t in range(cell * width, min((cell + 1) * width, size)):
            excess = sizes[t] - limit
            excess = excess if excess > 0 else 0
            # The largest so far stays out of the total.
            total[t] += excess if excess < most[t] else most[t]
            most[t] = excess if excess > most[t] else most[t]
    return 0


def summarise(
    const double[:, ::1] X, const Py_ssize_t[::1] rows, const double[::1] before, double unit,
    float floor, Py_ssize_t width, float cap, float[:, :, ::1] out, float[:, ::1] excess,
):
    """For each of `rows`, three means in each cell of `width` differences: of the value, its size
    (smoothed over the cells) and log(size + floor).

    In wide cells, what a size exceeds `cap` times its cell's by is gathered in `excess`: the sum
    of all but the largest, and the largest.
    """
    cdef Py_ssize_t i, size = before.shape[0], cells = out.shape[2]
    cdef float[:, ::1] parts = np.empty((3, size), np.float32)
    with nogil:
        for i in range(rows.shape[0]):
            _differences(&X[rows[i], 0], &before[0], 1 / unit, size, &parts[0, 0])
            _summarise(&parts[0, 0], size, floor, width, cells, &out[i, 0, 0])
            _smooth(&out[i, 1, 0], cells)
            _smooth(&out[i, 1, 0], cells)
            if width > 1:
                _add_excess(
                    &parts[1, 0], size, &out[i, 1, 0], cap, width, &excess[0, 0], &excess[1, 0]
                )


cdef double _best_run(const float* steps, Py_ssize_t size) noexcept nogil:
    """The largest sum of consecutive steps, or 0 (Kadane's algorithm)."""
    cdef double total = 0, lowest = 0, best = 0
    cdef Py_ssize_t t
    for t in range(size):
        total += steps[t]
        lowest = smaller(lowest, total)
        best = larger(best, total - lowest)
    return best


cdef struct Rule:
    float floor, cap, rough_drift, smooth_drift


cdef inline int32_t _weigh(
    float* rough, float* smooth, Py_ssize_t t, float expected, float size, float logarithm,
    Rule rule,
) noexcept nogil:
    """Turn the difference in rough[t] into two steps. Returns the bits of its standardised size,
    which order as the size does."""
    cdef float value = rough[t], times = fabsf(value - expected) / size
    cdef float calm = logarithm - _log(fabsf(value) + rule.floor) - rule.smooth_drift
    cdef int32_t bits
    times = times if value == value else 0
    rough[t] = (times if times < rule.cap else rule.cap) - rule.rough_drift if value == value else 0
    smooth[t] = calm if value == value else 0
    memcpy(&bits, &times, 4)
    return bits


cdef dispatched _steps(
    float* rough, Py_ssize_t size, const float* usual, Py_ssize_t width, Py_ssize_t cells,
    const float* extra, Rule rule, double* spike,
) noexcept nogil:
    """Replace the differences in `rough` by their steps, and put the smooth steps after them."""
    cdef float* smooth = rough + size
    cdef const float* logs = usual + 2 * cells
    cdef float expected, usual_size, logarithm, peak
    cdef int32_t top = 0, bits
    cdef Py_ssize_t t, cell
    if width == 1:
        for t in range(size):
            bits = _weigh(rough, smooth, t, usual[t], usual[cells + t] + extra[t], logs[t], rule)
            top = max(top, bits)
    else:
        for cell in range(cells):
            expected, usual_size = usual[cell], usual[cells + cell]
            # A cell on the edge of a calm stretch is itself calm in part.
            logarithm = min(logs[max(cell - 1, 0)], logs[cell], logs[min(cell + 1, cells - 1)])
            for t in range(cell * width, min((cell + 1) * width, size)):
                bits = _weigh(rough, smooth, t, expected, usual_size + extra[t], logarithm, rule)
                top = max(top, bits)
    memcpy(&peak, &top, 4)
    spike[0] = peak
    return 0


cdef dispatched _skip_limits(
    const double* x, Py_ssize_t size, double low, double high, float* steps
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(size):
        steps[t] = 0 if (x[t] == low) | (x[t] == high) and steps[t] > 0 else steps[t]
    return 0


def scan_differences(
    const double[:, ::1] X, const double[::1] before, double unit, const float[:, :, ::1] usual,
    Py_ssize_t width, const float[::1] extra, float floor, float cap, float rough_drift,
    float smooth_drift, double low, double high, float[:, :, ::1] steps, double[:, ::1] out,
):
    """The rows of `out` get the largest standardised difference, and the roughest and smoothest
    runs. A value at the limit `low` or `high` does not count as smooth.

    `steps` gets the terms of those runs: each curve's if it has room, else only the last one's.
    """
    cdef Py_ssize_t i, size = before.shape[0], cells = usual.shape[2]
    cdef Rule rule = Rule(floor, cap, rough_drift, smooth_drift)
    cdef float* rough
    with nogil:
        for i in range(X.shape[0]):
            rough = &steps[min(i, steps.shape[0] - 1), 0, 0]
            _differences(&X[i, 0], &before[0], 1 / unit, size, rough)
            _steps(rough, size, &usual[i, 0, 0], width, cells, &extra[0], rule, &out[0, i])
            if low == low or high == high:
                _skip_limits(&X[i, 1], size, low, high, rough + size)
            out[1, i], out[2, i] = _best_run(rough, size), _best_run(rough + size, size)


cdef inline bint _repeats(
    const double* x, double tolerance, double low, double high
) noexcept nogil:
    return (fabs(x[1] - x[0]) <= tolerance) & (x[0] != low) & (x[0] != high)


cdef dispatched _count_repeats(
    const double* x, Py_ssize_t size, double tolerance, double low, double high, double* counts
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(size):
        counts[t] += 1.0 if _repeats(x + t, tolerance, low, high) else 0.0
    return 0


def count_repeats(
    const double[:, ::1] X, double tolerance, double low, double high, double[::1] counts
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0] if counts.shape[0] else 0):
            _count_repeats(&X[i, 0], counts.shape[0], tolerance, low, high, &counts[0])


cdef dispatched _longest_repeat(
    const double* x, const double* surprise, Py_ssize_t size, double tolerance, double low,
    double high, double* best,
) noexcept nogil:
    cdef Py_ssize_t t, repeats = 0
    cdef double run = 0
    for t in range(size):  # vectorised; most curves have no repeat, and skip the second loop
        repeats += fabs(x[t + 1] - x[t]) <= tolerance
    for t in range(size if repeats else 0):
        run = (run + surprise[t]) * _repeats(x + t, tolerance, low, high)
        best[0] = larger(best[0], run)
    return 0


def scan_repeats(
    const double[:, ::1] X, const double[::1] surprise, double tolerance, double low, double high,
    double[::1] zeros,
):
    """Each curve's largest sum of `surprise` over an unbroken run of repeats."""
    cdef Py_ssize_t i, size = surprise.shape[0]
    with nogil:
        for i in range(X.shape[0] if size else 0):
            _longest_repeat(&X[i, 0], &surprise[0], size, tolerance, low, high, &zeros[i])
