# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Remove extreme values from a sorted sample one at a time."""

from libc.math cimport sqrt


cdef void sum_outward(
    const double[::1] ordered, Py_ssize_t low, Py_ssize_t middle, Py_ssize_t high,
    double[:, ::1] sums,
) noexcept nogil:
    """Sums of offsets from the middle value, and of their squares, from there to each position.

    A run's sum is then that of its two ends, and a huge value leaves no rounding error behind.
    """
    cdef Py_ssize_t side, direction, distance, at
    cdef double offset, total, squares
    for side in range(2):
        direction = 1 if side else -1
        total = squares = 0
        for distance in range((high - middle if side else middle - low) + 1):
            at = middle + direction * distance
            offset = ordered[at] - ordered[middle]
            total += offset
            squares += offset * offset
            sums[at, 0] = total
            sums[at, 1] = squares


def peel(
    const double[::1] ordered, bint both_ends, double[:, ::1] sums, double[::1] deviates,
    unsigned char[::1] from_top,
):
    """Fill `deviates` and `from_top` step by step, and return the number of steps taken.

    `sums` is scratch space of shape (n, 2).
    """
    cdef Py_ssize_t low = 0, high = ordered.shape[0] - 1, middle = -1, step = 0
    cdef double size, total, spread, above, below
    cdef bint top
    with nogil:
        while step < deviates.shape[0] and high - low >= 2 and ordered[low] < ordered[high]:
            if not low <= middle <= high:
                middle = (low + high) // 2
                sum_outward(ordered, low, middle, high, sums)
            # Distances and the deviation are all multiplied by the size, which saves divisions.
            size = high - low + 1
            total = sums[low, 0] + sums[high, 0]
            spread = size * (sums[low, 1] + sums[high, 1]) - total * total
            above = size * (ordered[high] - ordered[middle]) - total
            below = total - size * (ordered[low] - ordered[middle])
            # The top wins a tie, also one that rounding has broken.
            top = not both_ends or above >= below * (1 - 1e-12)
            deviates[step] = (above if top else below) / sqrt(spread) if spread > 0 else 0
            from_top[step] = top
            high -= top
            low += 1 - top
            step += 1
    return step
