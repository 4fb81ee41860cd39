"""Dynamic time warping in a Sakoe–Chiba band, on blocks of shape (n, n_channels, n_points).

Each cell of the cost table depends on the one before it, so one pair cannot be vectorised. Instead
`PAIRS` pairs advance together, one in each lane. Pair m is X[rows[m]] and Y[columns[m]].
"""

import numpy as np

from fd_core.parallel import check_interrupt

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from fd_core.kernels.dispatch cimport dispatched, larger, smaller
from fd_core.kernels.lanes cimport aligned, unaliased

cdef enum:
    # GCC unrolls a loop of up to 16 steps before it vectorises, and then leaves minima scalar.
    WIDTH = 32
    # A cell records its predecessor in two bits.
    MOVES_PER_WORD = 32
    UP = 1
    LEFT = 2
    CELLS_PER_CHECK = 1 << 21

PAIRS = WIDTH


cdef struct Table:
    # Row i has the columns from i - before to i + after. The last axis of each array is the lane.
    Py_ssize_t n_channels, n_rows, n_columns, before, after, words_per_row
    double* x
    double* y
    double* previous
    double* current
    uint64_t* moves


cdef inline void _advance(
    unaliased cell, unaliased above, unaliased cost, uint64_t* word, int bit
) noexcept nogil:
    cdef Py_ssize_t lane
    cdef double diagonal, up, left, best
    cdef uint64_t move
    if word == NULL:
        for lane in range(WIDTH):
            best = smaller(above[lane - WIDTH], above[lane])
            cell[lane] = cost[lane] + smaller(best, cell[lane - WIDTH])
        return
    for lane in range(WIDTH):
        diagonal, up, left = above[lane - WIDTH], above[lane], cell[lane - WIDTH]
        best = smaller(diagonal, up)
        move = <uint64_t>UP << bit if up < diagonal else 0
        word[lane] |= <uint64_t>LEFT << bit if left < best else move
        cell[lane] = cost[lane] + smaller(best, left)


cdef inline Py_ssize_t _count_row(const Table* t, Py_ssize_t cells) except -1 nogil:
    # The cells since the last look for Ctrl-C; one pair of long curves can take minutes.
    if cells < CELLS_PER_CHECK:
        return cells + t.n_channels * t.words_per_row * MOVES_PER_WORD
    with gil:
        check_interrupt()
    return 0


cdef dispatched _fill(Table t, double* out) except -1 nogil:
    # Two rows are kept. Column j is stored at j + 1, after a border of infinity.
    cdef double cost[WIDTH]
    cdef double gap
    cdef const double* x
    cdef const double* y
    cdef uint64_t* word = NULL
    cdef Py_ssize_t i, j, first, channel, lane, cells = 0
    for j in range((t.n_columns + 1) * WIDTH):
        t.previous[j] = t.current[j] = INFINITY
    for lane in range(WIDTH):
        t.previous[lane] = 0
    for i in range(t.n_rows):
        cells = _count_row(&t, cells)
        first = max(0, i - t.before)
        for lane in range(WIDTH):
            t.current[first * WIDTH + lane] = INFINITY
        for j in range(first, min(t.n_columns, i + t.after + 1)):
            x, y = t.x + i * t.n_channels * WIDTH, t.y + j * t.n_channels * WIDTH
            for lane in range(WIDTH):
                gap = x[lane] - y[lane]
                cost[lane] = gap * gap
            for channel in range(1, t.n_channels):
                for lane in range(WIDTH):
                    gap = x[channel * WIDTH + lane] - y[channel * WIDTH + lane]
                    cost[lane] += gap * gap
            if t.moves != NULL:
                word = t.moves + (i * t.words_per_row + (j - first) // MOVES_PER_WORD) * WIDTH
                if (j - first) % MOVES_PER_WORD == 0:
                    for lane in range(WIDTH):
                        word[lane] = 0
            _advance(
                t.current + (j + 1) * WIDTH,
                t.previous + (j + 1) * WIDTH,
                cost,
                word,
                2 * ((j - first) % MOVES_PER_WORD),
            )
        t.previous, t.current = t.current, t.previous
    for lane in range(WIDTH):
        out[lane] = t.previous[t.n_columns * WIDTH + lane]
    return 0


cdef double _fill_one(Table t, const double* x, const double* y) except -1 nogil:
    # The same table for a lone pair, where idle lanes would only crowd the cache.
    cdef double cost, gap, left
    cdef Py_ssize_t i, j, first, channel, cells = 0
    for j in range(t.n_columns + 1):
        t.previous[j] = t.current[j] = INFINITY
    t.previous[0] = 0
    for i in range(t.n_rows):
        cells = _count_row(&t, cells)
        first = max(0, i - t.before)
        left = t.current[first] = INFINITY
        for j in range(first, min(t.n_columns, i + t.after + 1)):
            cost = 0
            for channel in range(t.n_channels):
                gap = x[channel * t.n_rows + i] - y[channel * t.n_columns + j]
                cost += gap * gap
            left = cost + smaller(smaller(t.previous[j], t.previous[j + 1]), left)
            t.current[j + 1] = left
        t.previous, t.current = t.current, t.previous
    return t.previous[t.n_columns]


cdef void _load(
    const double[:, :, ::1] X, const Py_ssize_t* rows, Py_ssize_t count, double* lanes
) noexcept nogil:
    cdef Py_ssize_t lane, channel, i, n_channels = X.shape[1]
    cdef const double* curves[WIDTH]
    for channel in range(n_channels):
        for lane in range(WIDTH):
            curves[lane] = &X[rows[min(lane, count - 1)], channel, 0]
        for i in range(X.shape[2]):
            for lane in range(WIDTH):
                lanes[(i * n_channels + channel) * WIDTH + lane] = curves[lane][i]


cdef object _allocate(
    Table* t, const double[:, :, ::1] X, const double[:, :, ::1] Y, Py_ssize_t radius
):
    # Returns the owner of the table's memory. Unequal lengths widen the band by their difference.
    t.n_channels, t.n_rows, t.n_columns = X.shape[1], X.shape[2], Y.shape[2]
    t.before = radius + max(0, t.n_rows - t.n_columns)
    t.after = radius + max(0, t.n_columns - t.n_rows)
    t.words_per_row = min(t.before + t.after, t.n_columns - 1) // MOVES_PER_WORD + 1
    cdef double[::1] memory = np.empty(
        WIDTH * (t.n_channels * (t.n_rows + t.n_columns) + 2 * t.n_columns + 3)
    )
    t.x = aligned(&memory[0])
    t.y = t.x + WIDTH * t.n_channels * t.n_rows
    t.previous = t.y + WIDTH * t.n_channels * t.n_columns
    t.current = t.previous + WIDTH * (t.n_columns + 1)
    t.moves = NULL
    return memory


def squared_dtw(
    const double[:, :, ::1] X,
    const double[:, :, ::1] Y,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] columns,
    Py_ssize_t radius,
    double[::1] out,
):
    """The least sum of squared differences along a warping path, for each pair."""
    cdef Table t
    cdef double totals[WIDTH]
    cdef Py_ssize_t start = 0, count, lane
    _memory = _allocate(&t, X, Y, radius)
    with nogil:
        while start < rows.shape[0]:
            count = min(WIDTH, rows.shape[0] - start)
            if count == 1:
                totals[0] = _fill_one(t, &X[rows[start], 0, 0], &Y[columns[start], 0, 0])
            else:
                _load(X, &rows[start], count, t.x)
                _load(Y, &columns[start], count, t.y)
                _fill(t, totals)
            for lane in range(count):
                out[start + lane] = totals[lane]
            start += count


def add_matches(
    const double[:, :, ::1] X,
    const double[:, :, ::1] Y,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] columns,
    Py_ssize_t radius,
    double[:, :, ::1] residuals,
    double[:, ::1] counts,
):
    """Along each pair's best path, add x - y to `residuals` and 1 to `counts` at the point of Y."""
    cdef Table t
    cdef double totals[WIDTH]
    cdef Py_ssize_t start = 0, count, lane, i, j, offset, channel, row, column
    cdef uint64_t move
    _memory = _allocate(&t, X, Y, radius)
    cdef uint64_t[::1] moves = np.empty((t.n_rows * t.words_per_row + 1) * WIDTH, np.uint64)
    t.moves = <uint64_t*>aligned(&moves[0])
    with nogil:
        while start < rows.shape[0]:
            count = min(WIDTH, rows.shape[0] - start)
            _load(X, &rows[start], count, t.x)
            _load(Y, &columns[start], count, t.y)
            _fill(t, totals)
            for lane in range(count):
                row, column = rows[start + lane], columns[start + lane]
                i, j = t.n_rows - 1, t.n_columns - 1
                while i >= 0:
                    counts[column, j] += 1
                    for channel in range(t.n_channels):
                        residuals[column, channel, j] += X[row, channel, i] - Y[column, channel, j]
                    offset = j - max(0, i - t.before)
                    move = t.moves[(i * t.words_per_row + offset // MOVES_PER_WORD) * WIDTH + lane]
                    move = (move >> 2 * (offset % MOVES_PER_WORD)) & 3
                    i -= move != LEFT
                    j -= move != UP
            start += count


cdef dispatched _outside(
    const double* x, const double* low, const double* high, Py_ssize_t n, double* out
) noexcept nogil:
    cdef double sums[WIDTH]
    cdef double gap, total = 0
    cdef Py_ssize_t start = 0, lane, i
    for lane in range(WIDTH):
        sums[lane] = 0
    while start < n:
        for lane in range(min(WIDTH, n - start)):
            i = start + lane
            gap = larger(larger(x[i] - high[i], low[i] - x[i]), 0)
            sums[lane] += gap * gap
        start += WIDTH
    for lane in range(WIDTH):
        total += sums[lane]
    out[0] = total
    return 0


def squared_lb_keogh(
    const double[:, :, ::1] X,
    const double[:, :, ::1] low,
    const double[:, :, ::1] high,
    double[:, ::1] out,
):
    """Lower bounds of `squared_dtw`, from each Y's running minimum and maximum in the band."""
    cdef Py_ssize_t i, j, size = X.shape[1] * X.shape[2]
    with nogil:
        for i in range(X.shape[0]):
            for j in range(low.shape[0]):
                _outside(&X[i, 0, 0], &low[j, 0, 0], &high[j, 0, 0], size, &out[i, j])
