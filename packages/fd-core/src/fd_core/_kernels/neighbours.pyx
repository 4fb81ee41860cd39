"""Features of curves, their nearest anchors, and how a curve differs from those anchors.

Every loop handles one curve at a time in a fixed order. A BLAS product would round differently
from one batch to the next.
"""

from libc.math cimport INFINITY, fabs, logf, sqrt, sqrtf
from libc.stdint cimport int16_t, int32_t

from fd_core._kernels.dispatch cimport LANES, dispatched, larger, smaller

cdef enum:
    STRIP = 32  # columns whose running sums stay in registers


def cell_means(
    const double[:, ::1] X,
    const double[::1] weights,
    const Py_ssize_t[::1] edges,
    double origin,
    double[:, ::1] out,
):
    cdef Py_ssize_t i, cell, t
    cdef double total
    with nogil:
        for i in range(X.shape[0]):
            for cell in range(out.shape[1]):
                total = 0
                for t in range(edges[cell], edges[cell + 1]):
                    total += weights[t] * (X[i, t] - origin)
                out[i, cell] = total


cdef dispatched _against_columns(
    const double* x, Py_ssize_t size, const double* table, Py_ssize_t width, bint gaps, double* out
) noexcept nogil:
    """Dot products with each column, or squared distances; `width` is a multiple of STRIP."""
    cdef double sums[STRIP]
    cdef const double* row
    cdef double value, gap
    cdef Py_ssize_t strip, t, j
    for strip in range(width // STRIP):
        for j in range(STRIP):
            sums[j] = 0
        for t in range(size):
            value, row = x[t], table + t * width + strip * STRIP
            if gaps:
                for j in range(STRIP):
                    gap = value - row[j]
                    sums[j] += gap * gap
            else:
                for j in range(STRIP):
                    sums[j] += value * row[j]
        for j in range(STRIP):
            out[strip * STRIP + j] = sums[j]
    return 0


def against_columns(
    const double[:, ::1] X, const double[:, ::1] table, bint gaps, double[:, ::1] out
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _against_columns(&X[i, 0], X.shape[1], &table[0, 0], table.shape[1], gaps, &out[i, 0])


cdef dispatched _code_distances(
    const int16_t* x, const int16_t* anchors, Py_ssize_t count, Py_ssize_t size, double* out
) noexcept nogil:
    # Four anchors at a time share each load of x; `count` is a multiple of four.
    cdef Py_ssize_t j, t
    cdef int32_t first, second, third, fourth
    cdef int16_t gap
    cdef const int16_t* row
    for j in range(count // 4):
        row = anchors + 4 * j * size
        first = second = third = fourth = 0
        for t in range(size):
            gap = x[t] - row[t]
            first += gap * gap
            gap = x[t] - row[size + t]
            second += gap * gap
            gap = x[t] - row[2 * size + t]
            third += gap * gap
            gap = x[t] - row[3 * size + t]
            fourth += gap * gap
        out[4 * j], out[4 * j + 1], out[4 * j + 2], out[4 * j + 3] = first, second, third, fourth
    return 0


def code_distances(const int16_t[:, ::1] X, const int16_t[:, ::1] anchors, double[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _code_distances(&X[i, 0], &anchors[0, 0], anchors.shape[0], X.shape[1], &out[i, 0])


def nearest(
    const double[:, :] squares,
    const Py_ssize_t[::1] skip,
    Py_ssize_t[:, ::1] index,
    double[:, ::1] distance,
):
    cdef Py_ssize_t i, j, at, last = index.shape[1] - 1
    cdef double value, bound
    cdef double* best
    cdef Py_ssize_t* who
    with nogil:
        for i in range(squares.shape[0]):
            best, who, bound = &distance[i, 0], &index[i, 0], INFINITY
            for at in range(last + 1):
                best[at], who[at] = INFINITY, 0
            for j in range(squares.shape[1]):
                value = squares[i, j]
                if value < bound and j != skip[i]:
                    at = last
                    while at and best[at - 1] > value:
                        best[at], who[at] = best[at - 1], who[at - 1]
                        at -= 1
                    best[at], who[at] = value, j
                    bound = best[last]
            for at in range(last + 1):
                best[at] = sqrt(best[at])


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


cdef dispatched _shares_above(
    const float* x,
    const Py_ssize_t* edges,
    Py_ssize_t windows,
    const float* levels,
    Py_ssize_t count,
    float whole,
    int16_t* out,
) noexcept nogil:
    cdef Py_ssize_t window, t, j
    cdef int32_t above[LANES]
    cdef float codes[LANES]
    cdef float width, share
    for window in range(windows):
        for j in range(LANES):
            above[j] = 0
        for t in range(edges[window], edges[window + 1]):
            for j in range(LANES):
                above[j] += x[t] > levels[window * LANES + j]
        width = edges[window + 1] - edges[window]
        for j in range(LANES):
            share = above[j] / width
            codes[j] = whole / 2 * (1 + sqrtf(share) - sqrtf(1 - share))
        for j in range(count):
            out[window * count + j] = <int16_t>codes[j]
    return 0


def shares_above(
    const float[:, ::1] X,
    const Py_ssize_t[::1] edges,
    const float[:, ::1] levels,
    Py_ssize_t count,
    float whole,
    int16_t[:, ::1] out,
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(X.shape[0]):
            _shares_above(
                &X[i, 0], &edges[0], levels.shape[0], &levels[0, 0], count, whole, &out[i, 0]
            )


cdef dispatched _mean_of_rows(
    const float* table, Py_ssize_t size, const Py_ssize_t* rows, Py_ssize_t count, float* out
) noexcept nogil:
    cdef Py_ssize_t j, t
    cdef const float* row
    cdef float share = 1.0 / count
    for t in range(size):
        out[t] = 0
    for j in range(count):
        row = table + rows[j] * size
        for t in range(size):
            out[t] += share * row[t]
    return 0


def mean_of_rows(const float[:, ::1] table, const Py_ssize_t[:, ::1] rows, float[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            _mean_of_rows(&table[0, 0], table.shape[1], &rows[i, 0], rows.shape[1], &out[i, 0])


def bends(const double[:, ::1] X, const double[::1] before, double unit, float[:, ::1] out):
    cdef Py_ssize_t i, t
    cdef double bend, inverse = 1 / unit
    with nogil:
        for i in range(X.shape[0]):
            for t in range(out.shape[1]):
                bend = X[i, t + 1] - X[i, t + 2] + before[t] * (X[i, t + 2] - X[i, t])
                out[i, t] = <float>larger(smaller(bend * inverse, 1e30), -1e30)


def contrasts(
    const double[:, ::1] X,
    const float[:, ::1] typical,
    const double[::1] weights,
    Py_ssize_t lag,
    double[:, ::1] out,
):
    cdef Py_ssize_t i, t, ahead, behind, size = X.shape[1]
    cdef double level, usual, x, y, slope, w
    cdef double own, theirs, misfit, along, steep, tilt
    with nogil:
        for i in range(X.shape[0]):
            level = usual = own = theirs = misfit = along = steep = tilt = 0
            for t in range(size):
                level += weights[t] * X[i, t]
                usual += weights[t] * typical[i, t]
            for t in range(size):
                w, x, y = weights[t], X[i, t] - level, typical[i, t] - usual
                ahead, behind = min(t + lag, size - 1), max(t - lag, 0)
                # The slope halfway between the two curves fits a large shift as well as a small.
                slope = X[i, ahead] - X[i, behind] + typical[i, ahead] - typical[i, behind]
                own += w * x * x
                theirs += w * y * y
                misfit += w * (x - y) * (x - y)
                along += w * (x - y) * slope
                tilt += w * slope
                steep += w * slope * slope
            steep -= tilt * tilt
            out[0, i], out[1, i], out[2, i] = level - usual, sqrt(own), sqrt(theirs)
            out[3, i] = sqrt(misfit)
            out[4, i] = along / sqrt(steep) if steep > 1e-9 * (own + theirs) else 0


cdef struct Run:
    double total, best
    Py_ssize_t start, first, last


cdef inline void _extend(Run* run, double step, Py_ssize_t t) noexcept nogil:
    """Kadane's scan for the stretch with the largest sum."""
    run.start = run.start if run.total > 0 else t
    run.total = larger(run.total, 0) + step
    if run.total > run.best:
        run.best, run.first, run.last = run.total, run.start, t


def scan_bends(
    const float[:, ::1] bend,
    const float[:, :, ::1] usual,
    float floor,
    double cap,
    double rough_drift,
    double smooth_drift,
    double[:, ::1] out,
):
    cdef Py_ssize_t i, t, at
    cdef double size, peak
    cdef Run rough, smooth
    with nogil:
        for i in range(bend.shape[0]):
            rough = smooth = Run(0, 0, 0, 0, 0)
            peak, at = 0, 0
            for t in range(bend.shape[1]):
                size = fabs(bend[i, t] - usual[i, 0, t]) / usual[i, 1, t]
                if size > peak:
                    peak, at = size, t
                _extend(&rough, smaller(size, cap) - rough_drift, t)
                size = logf(<float>fabs(bend[i, t]) + floor)
                _extend(&smooth, usual[i, 2, t] - size - smooth_drift, t)
            out[0, i], out[1, i] = peak, at
            out[2, i], out[3, i], out[4, i] = rough.best, rough.first, rough.last
            out[5, i], out[6, i], out[7, i] = smooth.best, smooth.first, smooth.last


def scan_repeats(
    const double[:, ::1] X,
    const double[::1] surprise,
    double tolerance,
    double penalty,
    double[:, ::1] out,
):
    cdef Py_ssize_t i, t
    cdef double step
    cdef Run run
    with nogil:
        for i in range(X.shape[0]):
            run = Run(0, 0, 0, 0, 0)
            for t in range(surprise.shape[0]):
                step = fabs(X[i, t + 1] - X[i, t])
                _extend(&run, surprise[t] if step <= tolerance else -penalty, t)
            out[i, 0], out[i, 1], out[i, 2] = run.best, run.first, run.last
