# The squared distance Σ m·(x − c)² between curves of d values, under the metric m.
#
# Subtracting first costs an addition more than expanding the square would. In return no offset or
# far outlier costs digits, and the curves need no centred or scaled copy.

from fd_core._kernels.dispatch cimport LANES, lane_sum


cdef inline double term(double x, double c, double m) noexcept nogil:
    return (x - c) * (x - c) * m


cdef inline double squared_distance(
    const double* x, const double* c, const double* m, Py_ssize_t d
) noexcept nogil:
    cdef double lanes[LANES]
    cdef double rest = 0
    cdef Py_ssize_t group, lane, t
    for lane in range(LANES):
        lanes[lane] = 0
    for group in range(d // LANES):
        for lane in range(LANES):
            t = group * LANES + lane
            lanes[lane] += term(x[t], c[t], m[t])
    for t in range(d - d % LANES, d):
        rest += term(x[t], c[t], m[t])
    return lane_sum(lanes) + rest


cdef inline void four_distances(
    const double* x, const double* c, const double* m, Py_ssize_t d, double* out
) noexcept nogil:
    # Four consecutive centres share each load of x and m, and their sums do not wait on each other.
    cdef double first[4]
    cdef double second[4]
    cdef double third[4]
    cdef double fourth[4]
    cdef Py_ssize_t group, lane, t
    for lane in range(4):
        first[lane] = second[lane] = third[lane] = fourth[lane] = 0
    for group in range(d >> 2):
        for lane in range(4):
            t = 4 * group + lane
            first[lane] += term(x[t], c[t], m[t])
            second[lane] += term(x[t], c[d + t], m[t])
            third[lane] += term(x[t], c[2 * d + t], m[t])
            fourth[lane] += term(x[t], c[3 * d + t], m[t])
    out[0] = (first[0] + first[2]) + (first[1] + first[3])
    out[1] = (second[0] + second[2]) + (second[1] + second[3])
    out[2] = (third[0] + third[2]) + (third[1] + third[3])
    out[3] = (fourth[0] + fourth[2]) + (fourth[1] + fourth[3])
    for t in range(d & ~3, d):
        for lane in range(4):
            out[lane] += term(x[t], c[lane * d + t], m[t])


cdef inline void add_difference(
    double* total, double weight, const double* x, const double* c, Py_ssize_t d
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(d):
        total[t] += weight * (x[t] - c[t])
