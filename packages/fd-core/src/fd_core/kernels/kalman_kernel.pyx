"""Kalman filter and leave-one-out smoother for many series that share one design.

Row t of Y is `design[t] @ state + noise`, with noise of variance 1 / weights[t]. Each of the k
states is an Ornstein-Uhlenbeck process. The covariances are the same for every column of Y, so a
row costs O(k² + k·p).
"""

from fd_core.kernels.dispatch cimport dispatched


cdef dispatched _filter(
    const double* Y, const double* design, const double* weights, const double* decays,
    const double* prior, Py_ssize_t n, Py_ssize_t k, Py_ssize_t p, double* state, double* P,
    double* gains, double* predicted, double* variance,
) noexcept nogil:
    cdef Py_ssize_t t, a, b, j
    cdef double s, precision, factor
    cdef const double* h
    cdef const double* decay
    cdef double* gain
    cdef double* mean
    cdef double* innovation = state + k * p
    for a in range(k):
        P[a * k + a] = prior[a]
    for t in range(n):
        h, decay, gain, mean = design + t * k, decays + t * k, gains + t * k, predicted + t * p
        for a in range(k):
            gain[a] = 0
        for j in range(p):
            mean[j] = 0
        for a in range(k):
            factor = h[a]
            if factor != 0:
                for b in range(k):
                    gain[b] += factor * P[a * k + b]
                for j in range(p):
                    mean[j] += factor * state[a * p + j]
        s = 0
        for a in range(k):
            s += h[a] * gain[a]
            gain[a] *= decay[a]
        variance[t] = s
        precision = weights[t] / (1 + weights[t] * s)
        for j in range(p):
            s = Y[t * p + j] - mean[j]
            innovation[j] = precision * s if s == s else 0
        for a in range(k):
            factor, s = decay[a], gain[a]
            for j in range(p):
                state[a * p + j] = factor * state[a * p + j] + s * innovation[j]
            for b in range(k):
                P[a * k + b] = factor * decay[b] * P[a * k + b] - precision * (s * gain[b])
            P[a * k + a] += prior[a] * (1 - factor * factor)
    return 0


cdef dispatched _smooth(
    const double* Y, const double* design, const double* weights, const double* decays,
    Py_ssize_t n, Py_ssize_t k, Py_ssize_t p, double* r, double* N, const double* gains,
    double* predicted, double* variance,
) noexcept nogil:
    # De Jong's (1989) backward recursion, arranged so that a weight of 0 needs no special case.
    cdef Py_ssize_t t, a, b, j
    cdef double q, precision, factor, innovation, shrink, s, own
    cdef const double* h
    cdef const double* decay
    cdef const double* gain
    cdef double* mean
    cdef double* later = r + k * p
    cdef double* Ng = N + k * k
    for t in range(n - 1, -1, -1):
        h, decay, gain, mean = design + t * k, decays + t * k, gains + t * k, predicted + t * p
        for j in range(p):
            later[j] = 0
        for a in range(k):
            Ng[a] = 0
        for a in range(k):
            factor = gain[a]
            for j in range(p):
                later[j] += factor * r[a * p + j]
            for b in range(k):
                Ng[b] += factor * N[a * k + b]
        q = 0
        for a in range(k):
            q += gain[a] * Ng[a]
            Ng[a] *= decay[a]
        s = variance[t]
        precision = weights[t] / (1 + weights[t] * s)
        shrink = 1 / (1 + q * precision)
        variance[t] = (s - q * (1 - precision * s)) * shrink
        for j in range(p):
            innovation = Y[t * p + j] - mean[j]
            innovation = innovation if innovation == innovation else 0
            mean[j] += (later[j] + q * precision * innovation) * shrink
            later[j] = precision * (innovation - later[j])
        own = precision * (1 + precision * q)
        for a in range(k):
            factor, s, q = decay[a], h[a], precision * Ng[a]
            for j in range(p):
                r[a * p + j] = factor * r[a * p + j] + s * later[j]
            for b in range(k):
                N[a * k + b] = (
                    factor * decay[b] * N[a * k + b]
                    + s * (own * h[b] - precision * Ng[b])
                    - q * h[b]
                )
    return 0


def predict(
    const double[:, ::1] Y,
    const double[:, ::1] design,
    const double[::1] weights,
    const double[:, ::1] decays,
    const double[::1] prior,
    bint use_later_rows,
    double[:, ::1] zeros,
    double[:, ::1] gains,
    double[:, ::1] predicted,
    double[::1] variance,
):
    """The mean and variance of each row's signal, given the earlier rows or all the other rows.

    `decays[t]` carries the states from row t to the next, and `prior` is their stationary
    variance. NaN in Y is taken to equal its prediction. `zeros` has the shape
    (4, (k + 1)·max(k, p)), and `gains` that of `design`.
    """
    cdef Py_ssize_t n = Y.shape[0], p = Y.shape[1], k = design.shape[1]
    with nogil:
        _filter(
            &Y[0, 0], &design[0, 0], &weights[0], &decays[0, 0], &prior[0], n, k, p,
            &zeros[0, 0], &zeros[1, 0], &gains[0, 0], &predicted[0, 0], &variance[0],
        )
        if use_later_rows:
            _smooth(
                &Y[0, 0], &design[0, 0], &weights[0], &decays[0, 0], n, k, p,
                &zeros[2, 0], &zeros[3, 0], &gains[0, 0], &predicted[0, 0], &variance[0],
            )
