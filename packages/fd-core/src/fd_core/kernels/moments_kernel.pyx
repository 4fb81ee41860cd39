"""Sums and extremes along the rows and down the columns of a table of curves."""

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy

from fd_core.kernels.dispatch cimport LANES, dispatched, lane_sum, larger, largest_absolute, smaller


cdef inline double _dot(const double* a, const double* b, Py_ssize_t p) noexcept nogil:
    cdef double lanes[LANES]
    cdef double total
    cdef Py_ssize_t group, lane, j
    for lane in range(LANES):
        lanes[lane] = 0
    for group in range(p // LANES):
        for lane in range(LANES):
            lanes[lane] += a[group * LANES + lane] * b[group * LANES + lane]
    total = lane_sum(lanes)
    for j in range(p - p % LANES, p):
        total += a[j] * b[j]
    return total


cdef dispatched _column_extremes(
    const double* X, Py_ssize_t p, const Py_ssize_t* rows, Py_ssize_t n, double* low, double* high
) noexcept nogil:
    cdef const double* x
    cdef Py_ssize_t i, j
    memcpy(low, X + rows[0] * p, p * sizeof(double))
    memcpy(high, low, p * sizeof(double))
    for i in range(1, n):
        x = X + rows[i] * p
        for j in range(p):
            low[j] = smaller(low[j], x[j])
            high[j] = larger(high[j], x[j])
    return 0


def column_extremes(const double[:, ::1] X, const Py_ssize_t[::1] rows, double[:, ::1] out):
    """out = the pointwise minimum and maximum of the chosen rows."""
    with nogil:
        _column_extremes(&X[0, 0], X.shape[1], &rows[0], rows.shape[0], &out[0, 0], &out[1, 0])


cdef dispatched _column_moments(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* weights, double mass,
    const double* origin, double* mean, double* variance,
) noexcept nogil:
    cdef double gap, weight
    cdef Py_ssize_t i, j
    for i in range(n):
        weight = weights[i]
        for j in range(p):
            mean[j] += weight * (X[i * p + j] - origin[j])
    for j in range(p):
        mean[j] /= mass
    for i in range(n):
        weight = weights[i]
        for j in range(p):
            gap = (X[i * p + j] - origin[j]) - mean[j]
            variance[j] += weight * (gap * gap)
    for j in range(p):
        variance[j] /= mass
    return 0


def column_moments(
    const double[:, ::1] X, const double[::1] weights, double mass, const double[::1] origin,
    double[:, ::1] zeros,
):
    """zeros = the pointwise mean of X − origin, and the variance. `mass` is the weights' sum."""
    with nogil:
        _column_moments(
            &X[0, 0], X.shape[0], X.shape[1], &weights[0], mass, &origin[0], &zeros[0, 0],
            &zeros[1, 0],
        )


cdef dispatched _along_axes(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* mean, const double* axes,
    Py_ssize_t n_axes, double* centred, double* scores, double* products,
) noexcept nogil:
    cdef Py_ssize_t i, j, k
    cdef double score
    for i in range(n):
        for j in range(p):
            centred[j] = X[i * p + j] - mean[j]
        for k in range(n_axes):
            score = scores[i * n_axes + k] = _dot(centred, axes + k * p, p)
            if products:
                for j in range(p):
                    products[k * p + j] += score * centred[j]
    return 0


def along_axes(
    const double[:, ::1] X, const double[::1] mean, const double[:, ::1] axes,
    double[::1] scratch, double[:, ::1] scores, double[:, ::1] products=None,
):
    """scores = (X − mean)·axesᵀ; and scoresᵀ·(X − mean) is added to `products`."""
    cdef double* total = NULL if products is None else &products[0, 0]
    with nogil:
        _along_axes(
            &X[0, 0], X.shape[0], X.shape[1], &mean[0], &axes[0, 0], axes.shape[0], &scratch[0],
            &scores[0, 0], total,
        )


cdef dispatched _subspace_distances(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* mean, const double* scale,
    const double* axes, const double* variances, Py_ssize_t n_axes, double* z, double* out,
) noexcept nogil:
    cdef Py_ssize_t i, j, k
    cdef double score, total
    for i in range(n):
        for j in range(p):
            z[j] = (X[i * p + j] - mean[j]) * scale[j]
        total = 0
        for k in range(n_axes):
            score = _dot(z, axes + k * p, p)
            total += score * score / variances[k]
            for j in range(p):
                z[j] -= score * axes[k * p + j]
        out[2 * i], out[2 * i + 1] = total, _dot(z, z, p)
    return 0


def subspace_distances(
    const double[:, ::1] X, const double[::1] mean, const double[::1] scale,
    const double[:, ::1] axes, const double[::1] variances, double[:, ::1] scratch,
    double[:, ::1] out,
):
    """out = Hotelling's T² and the squared residual of (x − mean)·scale on orthonormal axes."""
    with nogil:
        _subspace_distances(
            &X[0, 0], X.shape[0], X.shape[1], &mean[0], &scale[0], &axes[0, 0], &variances[0],
            axes.shape[0], &scratch[0, 0], &out[0, 0],
        )


cdef dispatched _largest_residual(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* centre, const double* scale,
    double* z, double* out,
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(p):
            z[j] = (X[i * p + j] - centre[j]) * scale[j]
        out[i] = largest_absolute(z, p)
    return 0


def largest_residual(
    const double[:, ::1] X, const double[::1] centre, const double[::1] scale,
    double[:, ::1] scratch, double[:, ::1] out,
):
    """out[:, 0] = max |(x − centre)·scale|."""
    with nogil:
        _largest_residual(
            &X[0, 0], X.shape[0], X.shape[1], &centre[0], &scale[0], &scratch[0, 0], &out[0, 0]
        )


cdef inline double _centre(
    const double* x, const double* weights, Py_ssize_t p, double* centred, double* weighted
) noexcept nogil:
    """Return the mean. Measuring from x[0] costs an offset no digits, and leaves a flat x all 0."""
    cdef double first = x[0], rest
    cdef Py_ssize_t j
    for j in range(p):
        weighted[j] = x[j] - first
    rest = _dot(weighted, weights, p)
    for j in range(p):
        centred[j] = weighted[j] - rest
        weighted[j] = centred[j] * weights[j]
    return first + rest


cdef dispatched _residual_moments(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* centre, const double* scale,
    const double* weights, double* z, double* weighted, double* out,
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(p):
            z[j] = (X[i * p + j] - centre[j]) * scale[j]
        out[2 * i] = _centre(z, weights, p, z, weighted)
        out[2 * i + 1] = _dot(z, weighted, p)
    return 0


def residual_moments(
    const double[:, ::1] X, const double[::1] centre, const double[::1] scale,
    const double[::1] weights, double[:, ::1] scratch, double[:, ::1] out,
):
    """out = the weighted mean and variance of (x − centre)·scale."""
    with nogil:
        _residual_moments(
            &X[0, 0], X.shape[0], X.shape[1], &centre[0], &scale[0], &weights[0],
            &scratch[0, 0], &scratch[1, 0], &out[0, 0],
        )


cdef dispatched _absolute_moments(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* mean, const double* variance,
    const double* weights, double* first, double* second, double* out,
) noexcept nogil:
    cdef double gap
    cdef Py_ssize_t i, j
    for i in range(n):
        for j in range(p):
            gap = X[i * p + j] - mean[j]
            first[j] = fabs(gap)
            second[j] = fabs(gap * gap - variance[j])
        out[2 * i] = _dot(first, weights, p)
        out[2 * i + 1] = _dot(second, weights, p)
    return 0


def absolute_moments(
    const double[:, ::1] X, const double[::1] mean, const double[::1] variance,
    const double[::1] weights, double[:, ::1] scratch, double[:, ::1] out,
):
    """out = the weighted means of |x − mean| and of |(x − mean)² − variance|."""
    with nogil:
        _absolute_moments(
            &X[0, 0], X.shape[0], X.shape[1], &mean[0], &variance[0], &weights[0],
            &scratch[0, 0], &scratch[1, 0], &out[0, 0],
        )


cdef inline double _deviation(
    const double* centred, const double* weighted, Py_ssize_t p, double mean
) noexcept nogil:
    """The standard deviation, or 0 where it is only the rounding of the mean."""
    cdef double deviation = sqrt(_dot(centred, weighted, p))
    return deviation if deviation > 4.5e-16 * fabs(mean) else 0


cdef dispatched _standardise(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* weights, double target,
    double* weighted, double* out,
) noexcept nogil:
    cdef double mean, deviation, scale
    cdef Py_ssize_t i, j
    for i in range(n):
        mean = _centre(X + i * p, weights, p, out, weighted)
        deviation = _deviation(out, weighted, p, mean)
        scale = target / deviation if deviation else 0
        for j in range(p):
            out[j] *= scale
        out += p
    return 0


def standardise(
    const double[:, ::1] X, const double[::1] weights, double target, double[:, ::1] scratch,
    double[:, ::1] out,
):
    """out = each row with mean 0 and the deviation `target`; a flat row becomes 0."""
    with nogil:
        _standardise(
            &X[0, 0], X.shape[0], X.shape[1], &weights[0], target, &scratch[0, 0], &out[0, 0]
        )


cdef dispatched _regressor_sums(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* weights, double* centred,
    double* weighted, double* sums,
) noexcept nogil:
    cdef double mean, deviation, per_deviation, per_variance, mean_per_variance
    cdef Py_ssize_t i, j
    cdef int counted = 0
    for i in range(n):
        mean = _centre(X + i * p, weights, p, centred, weighted)
        deviation = _deviation(centred, weighted, p, mean)
        if deviation == 0:
            continue
        counted += 1
        per_deviation = 1 / deviation
        per_variance = per_deviation * per_deviation
        mean_per_variance = mean * per_variance
        for j in range(p):
            sums[j] += centred[j] * per_deviation
            sums[p + j] += centred[j] * per_variance
            sums[2 * p + j] += centred[j] * mean_per_variance
    return counted


def regressor_sums(
    const double[:, ::1] X, const double[::1] weights, double[:, ::1] scratch, double[:, ::1] sums
):
    """Add each centred row over its deviation, over its variance, and that times its mean.

    Flat rows are skipped; the number of the others is returned.
    """
    cdef int counted
    with nogil:
        counted = _regressor_sums(
            &X[0, 0], X.shape[0], X.shape[1], &weights[0], &scratch[0, 0], &scratch[1, 0],
            &sums[0, 0],
        )
    return counted


cdef dispatched _row_covariances(
    const double* X, Py_ssize_t n, Py_ssize_t p, const double* others, Py_ssize_t n_others,
    const double* weights, double* centred, double* weighted, double* out,
) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(n):
        out[0] = _centre(X + i * p, weights, p, centred, weighted)
        out[1] = _deviation(centred, weighted, p, out[0])
        for k in range(n_others):
            out[2 + k] = _dot(weighted, others + k * p, p)
        out += 2 + n_others
    return 0


def row_covariances(
    const double[:, ::1] X, const double[:, ::1] others, const double[::1] weights,
    double[:, ::1] scratch, double[:, ::1] out,
):
    """out = each row's mean, its deviation, and its covariance with each of `others`."""
    with nogil:
        _row_covariances(
            &X[0, 0], X.shape[0], X.shape[1], &others[0, 0], others.shape[0], &weights[0],
            &scratch[0, 0], &scratch[1, 0], &out[0, 0],
        )
