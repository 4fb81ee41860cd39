"""One run of k-means on curves in memory: seeding, Lloyd's steps and Hartigan's transfers."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from fd_core.kernels.dispatch cimport dispatched, larger, smaller
from fd_core.kernels.distance cimport add_difference, all_distances, squared_distance

# Choices that are equal but for rounding go to the first, whatever the order of the sums.
cdef double CLEARLY_LESS = 1 - 1e-9


cdef struct State:
    Py_ssize_t n, k, d
    const double* X
    const double* weights
    const double* metric
    Py_ssize_t* labels
    double* centres
    double* residual_sum  # Σ w·(x − c) over each cluster, whose mean is c + this / mass
    double* mass
    double* outer_mass  # of curves that count in `residual_sum` but are not in X
    # Elkan's bounds are stored against the length of each centre's path, so that a centre's move
    # rewrites none: upper[i] + path[own] is at least curve i's distance to its own centre, and
    # lower[i, j] − path[j] at most that to another. Its own centre's entry is infinite.
    double* path
    double* upper
    double* lower


cdef inline double _square(State* s, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return squared_distance(s.X + i * s.d, s.centres + j * s.d, s.metric, s.d)


cdef inline void _count(State* s, Py_ssize_t i, Py_ssize_t j, double weight) noexcept nogil:
    add_difference(s.residual_sum + j * s.d, weight, s.X + i * s.d, s.centres + j * s.d, s.d)


cdef inline void _relabel(State* s, Py_ssize_t i, Py_ssize_t j, double distance) noexcept nogil:
    """Give curve i to centre j. Its upper bound must be exact."""
    cdef Py_ssize_t own = s.labels[i]
    s.lower[i * s.k + own] = s.upper[i] + 2 * s.path[own]
    s.lower[i * s.k + j] = INFINITY
    s.labels[i], s.upper[i] = j, distance - s.path[j]


cdef inline double _recentre(State* s, Py_ssize_t j) noexcept nogil:
    """Move a centre to its cluster's mean, and return how far."""
    cdef double* centre = s.centres + j * s.d
    cdef double* residual_sum = s.residual_sum + j * s.d
    cdef double step, square = 0, mass = s.mass[j]
    cdef Py_ssize_t t
    if mass <= 0:
        return 0
    for t in range(s.d):
        step = (centre[t] + residual_sum[t] / mass) - centre[t]
        centre[t] += step
        residual_sum[t] -= step * mass
        square += step * step * s.metric[t]
    s.path[j] += sqrt(square)
    return sqrt(square)


cdef dispatched _step(State* s, bint counted, double* shift) noexcept nogil:
    cdef Py_ssize_t i, j, was, rivals, k = s.k
    cdef double reach, distance
    cdef double* lower
    for j in range(k):
        s.mass[j] = s.outer_mass[j]
    for i in range(s.n):
        was, lower, rivals = s.labels[i], s.lower + i * k, 0
        reach = s.upper[i] + s.path[was]
        for j in range(k):
            rivals += lower[j] - s.path[j] < reach
        if rivals:
            reach = sqrt(_square(s, i, was))
            s.upper[i] = reach - s.path[was]
            for j in range(k):
                if lower[j] - s.path[j] < reach and j != was:
                    distance = sqrt(_square(s, i, j))
                    lower[j] = distance + s.path[j]
                    if distance < reach:
                        _relabel(s, i, j, distance)
                        reach = distance
        s.mass[s.labels[i]] += s.weights[i]
        if not counted or s.labels[i] != was:
            _count(s, i, s.labels[i], s.weights[i])
            if counted:
                _count(s, i, was, -s.weights[i])
    shift[0] = 0
    for j in range(k):
        shift[0] = larger(shift[0], _recentre(s, j))
    return 0


cdef dispatched _transfer(State* s, Py_ssize_t i) noexcept nogil:
    # Leaving a cluster of mass M saves w·d²·M/(M − w), and joining one costs w·d²·M/(M + w).
    cdef Py_ssize_t j, own = s.labels[i], best = own
    cdef double w = s.weights[i], square, least, bound, factor, reached = 0
    if w == 0 or s.mass[own] * CLEARLY_LESS <= w:
        return 0
    square = _square(s, i, own)
    s.upper[i] = sqrt(square) - s.path[own]
    least = square * s.mass[own] / (s.mass[own] - w)
    for j in range(s.k):
        bound = larger(0, s.lower[i * s.k + j] - s.path[j])
        factor = s.mass[j] / (s.mass[j] + w)
        if j != own and bound * bound * factor < least:
            square = _square(s, i, j)
            s.lower[i * s.k + j] = sqrt(square) + s.path[j]
            if square * factor < least * CLEARLY_LESS:
                best, least, reached = j, square * factor, sqrt(square)
    if best == own:
        return 0
    _relabel(s, i, best, reached)
    _count(s, i, own, -w)
    _count(s, i, best, w)
    s.mass[own] -= w
    s.mass[best] += w
    _recentre(s, own)
    _recentre(s, best)
    return 1


cdef dispatched _inertia(State* s, double* total) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(s.n):
        total[0] += s.weights[i] * _square(s, i, s.labels[i])
    return 0


cdef inline double _seed_weight(State* s, Py_ssize_t i, bint first) noexcept nogil:
    return s.weights[i] * (1 if first else s.upper[i] * s.upper[i])


cdef void _draw(
    State* s, bint first, const double* ascending, Py_ssize_t count, const Py_ssize_t* order,
    Py_ssize_t length, double* drawn,
) noexcept nogil:
    """Copy the curves at these quantiles of w·(distance to the centres so far)², along `order`."""
    cdef Py_ssize_t i, trial, at = 0, last = order[0]
    cdef double total = 0, passed = 0, weight
    for i in range(s.n):
        total += _seed_weight(s, i, first)
    for trial in range(count):
        while at < length and passed <= ascending[trial] * total:
            weight = _seed_weight(s, order[at], first)
            passed += weight
            last = order[at] if weight > 0 else last
            at += 1
        memcpy(drawn + trial * s.d, s.X + last * s.d, s.d * sizeof(double))


cdef dispatched _place(
    State* s, Py_ssize_t j, const double* candidates, Py_ssize_t count, double* squares
) noexcept nogil:
    """Seed centre j with the candidate that lowers the inertia most."""
    cdef Py_ssize_t i, trial, best = 0
    cdef double inertia, distance, least = INFINITY
    for i in range(s.n):
        all_distances(s.X + i * s.d, candidates, s.metric, count, s.d, squares + i * count)
    for trial in range(count):
        inertia = 0
        for i in range(s.n):
            inertia += s.weights[i] * smaller(s.upper[i] * s.upper[i], squares[i * count + trial])
        if inertia < least * CLEARLY_LESS:
            best, least = trial, inertia
    memcpy(s.centres + j * s.d, candidates + best * s.d, s.d * sizeof(double))
    for i in range(s.n):
        distance = s.lower[i * s.k + j] = sqrt(squares[i * count + best])
        if distance < s.upper[i]:
            _relabel(s, i, j, distance)
    return 0


cdef class Partition:
    """Curves divided among `centres`, which move in place.

    To work on some of the curves while the others stay where they are, give the `labels` of
    these, the `residual_sum` of all and the `outer_mass` of the others.
    """

    cdef State s
    cdef bint counted
    cdef object owners
    cdef readonly object centres, labels, mass

    def __init__(
        self,
        const double[:, ::1] X,
        const double[::1] weights,
        const double[::1] metric,
        centres,
        labels=None,
        residual_sum=None,
        outer_mass=0.0,
    ):
        cdef Py_ssize_t i, n = X.shape[0], k = len(centres), d = X.shape[1]
        self.counted = labels is not None
        self.centres = centres
        self.labels = labels if self.counted else np.zeros(n, np.intp)
        cdef Py_ssize_t[::1] own = self.labels
        cdef double[:, ::1] moving = centres, lower = np.zeros((n, k))
        cdef double[:, ::1] sums = residual_sum if self.counted else np.zeros((k, d))
        cdef double[::1] upper = np.empty(n)
        totals = np.zeros((3, k))
        self.mass, totals[1] = totals[0], outer_mass
        cdef double[:, ::1] by_centre = totals
        self.owners = X, weights, metric, sums, upper, lower
        for i in range(n):
            upper[i] = lower[i, own[i]] = INFINITY
        self.s = State(
            n, k, d, &X[0, 0], &weights[0], &metric[0], &own[0], &moving[0, 0], &sums[0, 0],
            &by_centre[0, 0], &by_centre[1, 0], &by_centre[2, 0], &upper[0], &lower[0, 0],
        )

    def seed(self, Py_ssize_t j, const double[::1] quantiles, const Py_ssize_t[::1] order):
        """Seed centre j by greedy k-means++, with a candidate for each ascending quantile."""
        cdef Py_ssize_t count = quantiles.shape[0], d = self.s.d
        cdef double[::1] room = np.empty(count * (d + self.s.n))
        with nogil:
            _draw(&self.s, j == 0, &quantiles[0], count, &order[0], order.shape[0], &room[0])
            _place(&self.s, j, &room[0], count, &room[count * d])

    def place(self, Py_ssize_t j, const double[::1] centre):
        """Seed centre j with this curve."""
        cdef double[::1] squares = np.empty(self.s.n)
        with nogil:
            _place(&self.s, j, &centre[0], 1, &squares[0])

    def step(self):
        """One iteration of Lloyd's. Returns the farthest that a centre moved."""
        cdef double shift
        with nogil:
            _step(&self.s, self.counted, &shift)
        self.counted = True
        return shift

    def transfer(self, const Py_ssize_t[::1] order):
        """After a step, move each curve in turn where that lowers the inertia. Returns how many."""
        cdef Py_ssize_t at, moved = 0
        with nogil:
            for at in range(order.shape[0]):
                moved += _transfer(&self.s, order[at])
        return moved

    def inertia(self):
        cdef double total = 0
        with nogil:
            _inertia(&self.s, &total)
        return total
