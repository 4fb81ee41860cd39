# The squared distance Σ m·(x − c)² between curves of d values, under the metric m.
#
# Subtracting first costs an addition more than expanding the square would. In return no offset or
# far outlier costs digits, and the curves need no centred or scaled copy.

# Four running sums in one register. Left to itself, GCC vectorises across the loop instead, and
# spends most of it on shuffles.
cdef extern from *:
    """
    #ifdef __GNUC__
    typedef double fd_quad __attribute__((vector_size(32), aligned(8), may_alias));
    #define FD_AT(p) (*(const fd_quad*)(p))
    #define FD_LANE(q, i) (q)[i]
    #define FD_ADD_TERMS(q, x, c, m) \\
        ((q) += (FD_AT(x) - FD_AT(c)) * (FD_AT(x) - FD_AT(c)) * FD_AT(m))
    #else
    typedef struct { double lanes[4]; } fd_quad;
    #define FD_LANE(q, i) (q).lanes[i]
    #define FD_ADD_TERMS(q, x, c, m) for (int i_ = 0; i_ < 4; i_++) \\
        FD_LANE(q, i_) += ((x)[i_] - (c)[i_]) * ((x)[i_] - (c)[i_]) * (m)[i_]
    #endif
    #define FD_CLEAR(q) ((q) = (fd_quad){0})
    #define FD_TOTAL(q) ((FD_LANE(q, 0) + FD_LANE(q, 2)) + (FD_LANE(q, 1) + FD_LANE(q, 3)))
    """
    ctypedef struct quad "fd_quad":
        pass
    void clear "FD_CLEAR"(quad q) noexcept nogil
    void add_terms "FD_ADD_TERMS"(
        quad q, const double* x, const double* c, const double* m
    ) noexcept nogil
    double total_of "FD_TOTAL"(quad q) noexcept nogil


cdef inline double term(double x, double c, double m) noexcept nogil:
    return (x - c) * (x - c) * m


cdef inline double squared_distance(
    const double* x, const double* c, const double* m, Py_ssize_t d
) noexcept nogil:
    cdef quad even, odd
    cdef double total
    cdef Py_ssize_t t = 0, last
    clear(even)
    clear(odd)
    while t + 8 <= d:
        add_terms(even, x + t, c + t, m + t)
        add_terms(odd, x + t + 4, c + t + 4, m + t + 4)
        t += 8
    if d & 4:
        add_terms(even, x + t, c + t, m + t)
        t += 4
    total = total_of(even) + total_of(odd)
    for last in range(d & 3):
        total += term(x[t + last], c[t + last], m[t + last])
    return total


cdef inline void four_distances(
    const double* x, const double* c, const double* m, Py_ssize_t d, double* out
) noexcept nogil:
    # Four consecutive centres share each load of x and m, and their sums do not wait on each other.
    cdef quad first, second, third, fourth
    cdef double totals[4]
    cdef Py_ssize_t t = 0, j, last
    clear(first)
    clear(second)
    clear(third)
    clear(fourth)
    while t + 4 <= d:
        add_terms(first, x + t, c + t, m + t)
        add_terms(second, x + t, c + d + t, m + t)
        add_terms(third, x + t, c + 2 * d + t, m + t)
        add_terms(fourth, x + t, c + 3 * d + t, m + t)
        t += 4
    totals[0], totals[1] = total_of(first), total_of(second)
    totals[2], totals[3] = total_of(third), total_of(fourth)
    for last in range(d & 3):
        for j in range(4):
            totals[j] += term(x[t + last], c[j * d + t + last], m[t + last])
    for j in range(4):
        out[j] = totals[j]


cdef inline void all_distances(
    const double* x, const double* c, const double* m, Py_ssize_t k, Py_ssize_t d, double* out
) noexcept nogil:
    cdef Py_ssize_t group, j
    for group in range(k >> 2):
        four_distances(x, c + 4 * group * d, m, d, out + 4 * group)
    for j in range(k & ~3, k):
        out[j] = squared_distance(x, c + j * d, m, d)


cdef inline void add_difference(
    double* total, double weight, const double* x, const double* c, Py_ssize_t d
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(d):
        total[t] += weight * (x[t] - c[t])
