"""Point by point along a curve: its bends and its repeated values, and the oddest runs of them.

A bend is how far an inner point lies above the line through its two neighbours; `before` is the
weight of the earlier of those.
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


cdef inline void _bend(
    const double* x, const double* before, double inverse, Py_ssize_t size, float* out
) noexcept nogil:
    cdef Py_ssize_t t
    cdef double bend
    for t in range(size):
        bend = x[t + 1] - x[t + 2] + before[t] * (x[t + 2] - x[t])
        out[t] = <float>larger(smaller(bend * inverse, 1e30), -1e30)


cdef dispatched _bends(
    const double* x, const double* before, double inverse, Py_ssize_t size, float* out
) noexcept nogil:
    _bend(x, before, inverse, size, out)
    return 0


def bends(const double[:, ::1] X, const double[::1] before, double unit, float[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _bends(&X[i, 0], &before[0], 1 / unit, out.shape[1], &out[i, 0])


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
    """From the bends in the first of three `parts`: each cell's mean bend, size and logarithm."""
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
    """For each of `rows`, three means in each cell of `width` bends: of the bend, of its size
    (smoothed over the cells) and of log(size + floor).

    In wide cells, what a size exceeds `cap` times its cell's by is gathered in `excess`: the sum
    of all but the largest, and the largest.
    """
    cdef Py_ssize_t i, size = before.shape[0], cells = out.shape[2]
    cdef float[:, ::1] parts = np.empty((3, size), np.float32)
    with nogil:
        for i in range(rows.shape[0]):
            _bends(&X[rows[i], 0], &before[0], 1 / unit, size, &parts[0, 0])
            _summarise(&parts[0, 0], size, floor, width, cells, &out[i, 0, 0])
            _smooth(&out[i, 1, 0], cells)
            _smooth(&out[i, 1, 0], cells)
            if width > 1:
                _add_excess(
                    &parts[1, 0], size, &out[i, 1, 0], cap, width, &excess[0, 0], &excess[1, 0]
                )


cdef void _best_run(const float* steps, Py_ssize_t size, double* out) noexcept nogil:
    """out = the largest sum of consecutive steps, if above 0, and the first and last of them."""
    cdef double total = 0, lowest = 0, best = 0, halfway
    cdef Py_ssize_t pair, first, last = 0
    # Two steps at a time, since each addition to the total must wait for the one before.
    for pair in range(size // 2):
        halfway = total + steps[2 * pair]
        total += <double>steps[2 * pair] + steps[2 * pair + 1]
        if halfway - lowest > best:
            best, last = halfway - lowest, 2 * pair
        lowest = smaller(lowest, halfway)
        if total - lowest > best:
            best, last = total - lowest, 2 * pair + 1
        lowest = smaller(lowest, total)
    if size & 1 and total + steps[size - 1] - lowest > best:
        best, last = total + steps[size - 1] - lowest, size - 1
    first, total = last, steps[last]
    while first and total < best * (1 - 1e-9):
        first -= 1
        total += steps[first]
    out[0], out[1], out[2] = best, first, last


cdef struct Rule:
    float floor, cap, rough_drift, smooth_drift


cdef inline int32_t _weigh(
    float* rough, float* smooth, float* ratio, Py_ssize_t t, float expected, float size,
    float logarithm, Rule rule,
) noexcept nogil:
    """Turn the bend in rough[t] into its steps. Returns the bits of its ratio, which order so."""
    cdef float bend = rough[t], times = fabsf(bend - expected) / size
    cdef int32_t bits
    ratio[t] = times
    rough[t] = (times if times < rule.cap else rule.cap) - rule.rough_drift
    smooth[t] = logarithm - _log(fabsf(bend) + rule.floor) - rule.smooth_drift
    memcpy(&bits, &times, 4)
    return bits


cdef dispatched _steps(
    float* parts, Py_ssize_t size, const float* usual, Py_ssize_t width, Py_ssize_t cells,
    const float* extra, Rule rule, double* out,
) noexcept nogil:
    """Leave the rough and smooth steps in the first two `parts`; out = the top ratio, and where."""
    cdef float* smooth = parts + size
    cdef float* ratio = parts + 2 * size
    cdef const float* logs = usual + 2 * cells
    cdef float expected, usual_size, logarithm, peak
    cdef int32_t top = 0, was
    cdef Py_ssize_t t, cell, at = 0
    if width == 1:
        for t in range(size):
            was = _weigh(
                parts, smooth, ratio, t, usual[t], usual[cells + t] + extra[t], logs[t], rule
            )
            top = max(top, was)
    else:
        for cell in range(cells):
            expected, usual_size = usual[cell], usual[cells + cell]
            # A cell on the edge of a calm stretch is itself calm in part.
            logarithm = min(logs[max(cell - 1, 0)], logs[cell], logs[min(cell + 1, cells - 1)])
            for t in range(cell * width, min((cell + 1) * width, size)):
                was = _weigh(
                    parts, smooth, ratio, t, expected, usual_size + extra[t], logarithm, rule
                )
                top = max(top, was)
    memcpy(&peak, &top, 4)
    for t in range(size):
        at = max(at, size - t if ratio[t] == peak else 0)
    out[0], out[1] = peak, size - at
    return 0


def scan_bends(
    const double[:, ::1] X, const double[::1] before, double unit, const float[:, :, ::1] usual,
    Py_ssize_t width, const float[::1] extra, float floor, float cap, float rough_drift,
    float smooth_drift, double[:, ::1] out,
):
    cdef Py_ssize_t i, size = before.shape[0], cells = usual.shape[2]
    cdef float[:, ::1] parts = np.empty((3, size), np.float32)
    cdef Rule rule = Rule(floor, cap, rough_drift, smooth_drift)
    with nogil:
        for i in range(X.shape[0]):
            _bends(&X[i, 0], &before[0], 1 / unit, size, &parts[0, 0])
            _steps(&parts[0, 0], size, &usual[i, 0, 0], width, cells, &extra[0], rule, &out[i, 0])
            _best_run(&parts[0, 0], size, &out[i, 2])
            _best_run(&parts[1, 0], size, &out[i, 5])


cdef dispatched _count_repeats(
    const double* x, Py_ssize_t size, double tolerance, double* counts
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(size):
        counts[t] += 1.0 if fabs(x[t + 1] - x[t]) <= tolerance else 0.0
    return 0


def count_repeats(const double[:, ::1] X, double tolerance, double[::1] counts):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0] if counts.shape[0] else 0):
            _count_repeats(&X[i, 0], counts.shape[0], tolerance, &counts[0])


cdef dispatched _repeat_steps(
    const double* x, const double* surprise, Py_ssize_t size, double tolerance, double penalty,
    float* steps,
) noexcept nogil:
    """Returns whether any value repeats; most curves have none, and then need no steps."""
    cdef Py_ssize_t t, repeats = 0
    for t in range(size):
        repeats += fabs(x[t + 1] - x[t]) <= tolerance
    if repeats:
        for t in range(size):
            steps[t] = <float>(surprise[t] if fabs(x[t + 1] - x[t]) <= tolerance else -penalty)
    return repeats > 0


def scan_repeats(
    const double[:, ::1] X, const double[::1] surprise, double tolerance, double penalty,
    double[:, ::1] zeros,
):
    cdef Py_ssize_t i, size = surprise.shape[0]
    cdef float[::1] steps = np.empty(size, np.float32)
    with nogil:
        for i in range(X.shape[0] if size else 0):
            if _repeat_steps(&X[i, 0], &surprise[0], size, tolerance, penalty, &steps[0]):
                _best_run(&steps[0], size, &zeros[i, 0])
