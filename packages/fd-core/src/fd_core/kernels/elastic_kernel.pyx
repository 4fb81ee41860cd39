"""The best warp between two square-root velocity functions, and interpolation along a warp.

A velocity is constant on each cell between two nodes. A warp is a chain of edges, and edge e spans
steps[e, 0] cells of the template and steps[e, 1] cells of the curve. Every edge leaves its row of
the table, so the nodes of a row are independent and share the lanes of a vector.
"""

import numpy as np

from libc.math cimport INFINITY

from fd_core.kernels.dispatch cimport dispatched, larger
from fd_core.kernels.lanes cimport unaliased

cdef enum:
    # GCC unrolls a loop of up to 16 steps before it vectorises, and then leaves maxima scalar.
    WIDTH = 32


cdef struct Table:
    # `gains` and `velocity` have rows of `stride` values, with a border before node 0.
    Py_ssize_t n_channels, n_edges, longest, stride
    const Py_ssize_t* steps
    const double* penalties
    double* velocity
    double* gains


cdef dispatched _fill(
    Table t, const double* weights, Py_ssize_t i, Py_ssize_t j, unaliased out
) noexcept nogil:
    # The best gain of a warp up to each of the nodes (i, j) to (i, j + WIDTH - 1).
    cdef double best[WIDTH]
    cdef double gain[WIDTH]
    cdef const double* source
    cdef Py_ssize_t edge, across, channel, cell, lane
    for lane in range(WIDTH):
        best[lane] = -INFINITY
    for edge in range(t.n_edges):
        across = t.steps[2 * edge + 1]
        source = t.gains + (i - t.steps[2 * edge]) * t.stride + j - across
        for lane in range(WIDTH):
            gain[lane] = source[lane] - t.penalties[edge]
        for channel in range(t.n_channels):
            source = t.velocity + channel * t.stride + j - across
            for cell in range(across):
                for lane in range(WIDTH):
                    gain[lane] += weights[0] * source[cell + lane]
                weights += 1
        for lane in range(WIDTH):
            best[lane] = larger(best[lane], gain[lane])
    for lane in range(WIDTH):
        out[lane] = best[lane]
    return 0


cdef Py_ssize_t _best_edge(
    Table t, const double* weights, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    # Repeating the sums for the nodes of the path alone is cheaper than recording every choice.
    cdef double gain, best = -INFINITY
    cdef Py_ssize_t edge, across, channel, cell, chosen = 0
    for edge in range(t.n_edges):
        across = t.steps[2 * edge + 1]
        gain = t.gains[(i - t.steps[2 * edge]) * t.stride + j - across] - t.penalties[edge]
        for channel in range(t.n_channels):
            for cell in range(across):
                gain += weights[0] * t.velocity[channel * t.stride + j - across + cell]
                weights += 1
        if gain > best:
            best, chosen = gain, edge
    return chosen


def best_warps(
    const double[:, :, ::1] velocities,
    const double[:, ::1] weights,
    const Py_ssize_t[:, ::1] steps,
    const double[::1] penalties,
    double[:, ::1] warps,
    double[::1] gains,
):
    """For each curve, the warp with the greatest inner product less penalties, and that gain.

    weights[i] holds, for each edge that ends at node i + 1 of the template, each channel and each
    cell of the curve under the edge, the factor of the curve's velocity in the inner product.
    A warp gives the position on the curve, in cells, of each node of the template.
    """
    cdef Table t
    cdef Py_ssize_t n = velocities.shape[2], curve, channel, i, j, last, edge, down, across, cell
    t.n_channels, t.n_edges, t.longest = velocities.shape[1], steps.shape[0], np.max(steps)
    t.stride = t.longest + n + WIDTH
    cdef double[:, ::1] table = np.full((t.longest + n + 1, t.stride), -INFINITY)
    cdef double[:, ::1] padded = np.zeros((t.n_channels, t.stride))
    t.steps, t.penalties = &steps[0, 0], &penalties[0]
    t.gains, t.velocity = &table[t.longest, t.longest], &padded[0, t.longest]
    t.gains[0] = 0
    with nogil:
        for curve in range(velocities.shape[0]):
            for channel in range(t.n_channels):
                for j in range(n):
                    t.velocity[channel * t.stride + j] = velocities[curve, channel, j]
            for i in range(1, n + 1):
                # Only these nodes can be reached from both corners.
                j = max((i + t.longest - 1) // t.longest, n - (n - i) * t.longest)
                last = min(i * t.longest, n - (n - i + t.longest - 1) // t.longest)
                while j <= last:
                    _fill(t, &weights[i - 1, 0], i, j, t.gains + i * t.stride + j)
                    j += WIDTH
            gains[curve] = t.gains[n * t.stride + n]
            i = j = n
            while i > 0:
                edge = _best_edge(t, &weights[i - 1, 0], i, j)
                down, across = steps[edge, 0], steps[edge, 1]
                for cell in range(down):
                    warps[curve, i - cell] = j - <double>(cell * across) / down
                i, j = i - down, j - across
            warps[curve, 0] = 0


def interpolate_rows(
    const double[:, :, ::1] X, const double[:, :] positions, double[:, :, ::1] out
):
    """Each curve at its own fractional indices, linearly. Beyond an end, the end's value holds."""
    cdef Py_ssize_t curve, channel, t, left, right, last = X.shape[2] - 1
    cdef double position, value
    with nogil:
        for curve in range(X.shape[0]):
            for channel in range(X.shape[1]):
                for t in range(positions.shape[1]):
                    position = min(max(positions[curve, t], 0), last)
                    left = <Py_ssize_t>position
                    right, value = min(left + 1, last), X[curve, channel, left]
                    out[curve, channel, t] = (
                        value + (position - left) * (X[curve, channel, right] - value)
                    )
