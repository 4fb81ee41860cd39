"""The LRT's fence: the largest statistic of a clean sample, by a smoothed bootstrap.

`Z` holds the reference's standardised residuals, deepest curve first.
"""

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from fd_core.arrays import BoolArray, FloatArray, IntArray

SMOOTHING = 0.05  # the noise's covariance, as a share of the curves'
_CONTENDERS = 16  # smoothing is too slight to lift any other curve of a resample to the top
_VALUES_AT_ONCE = 1 << 21


def _spaced(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))


def already_outlying(
    Z: FloatArray, weights: FloatArray, statistic: FloatArray, alpha: float
) -> BoolArray:
    """The curves that no Gaussian sample of this size would hold.

    The clean set grows from the bulk, so outliers cannot mask each other. A Gaussian
    curve's squared norm is close to the shifted chi-square with the same three cumulants.
    """
    n = len(Z)
    low, high = np.percentile(statistic, [25, 65], method="lower")
    clean: BoolArray = statistic <= high + (high - low)
    # The tail's shape needs only a rough covariance.
    points = np.flatnonzero(weights)[_spaced(int(np.count_nonzero(weights)), 64)]
    rough = Z[:, points] * np.sqrt(weights[points])
    while not clean.all():
        count = int(clean.sum())
        centre = clean @ Z / count
        squares = np.maximum(statistic**2 - 2 * Z @ (weights * centre) + weights @ centre**2, 0)
        sample = rough[clean][_spaced(count, 2048)]
        sample = sample - sample.mean(axis=0)
        covariance = sample.T @ sample
        if np.trace(covariance) <= 1e-18 * len(sample):  # copies have no scale to grow by
            clean |= statistic <= 3
            if clean.sum() == count:
                break
            continue
        covariance /= np.trace(covariance)
        second, third = (covariance**2).sum(), (covariance @ covariance * covariance).sum()
        freedom, level = second**3 / third**2, alpha / (2 * n)
        excess = (chdtri(freedom, level) - freedom) * third / second
        # The scale is estimated: widen as Student's t widens the normal.
        widening = (stdtrit((count - 1) / second, level / 2) / ndtri(level / 2)) ** 2
        cut = squares[clean].mean() * (1 + excess) * widening * (count + 1) / (count - 1)
        if (squares[~clean] > cut).all():
            break
        clean |= squares <= cut
    return ~clean


def _noise_basis(clean: FloatArray) -> FloatArray:
    """Rows whose sum with standard normal weights has the covariance of the smoothing noise."""
    centred = (clean - clean.mean(axis=0)) * np.sqrt(SMOOTHING / len(clean))
    if len(clean) <= clean.shape[1]:
        return np.asarray(centred)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    # The symmetric root is unique, so rounding cannot turn the draws as it can an eigenvector.
    return np.asarray((vectors * np.sqrt(values.clip(0))) @ vectors.T)


def _resample(outlying: BoolArray, count: int, rng: np.random.Generator) -> IntArray:
    """How often each of `count` resamples holds each curve; an outlying one stays once."""
    pool = np.flatnonzero(~outlying)
    times = np.tile(outlying.astype(np.intp), (count, 1))
    for row in times:
        row[pool] = np.bincount(rng.integers(len(pool), size=len(pool)), minlength=len(pool))
    return times


def bootstrap_maxima(
    Z: FloatArray,
    weights: FloatArray,
    outlying: BoolArray,
    replaced: BoolArray,
    n_kept: int,
    n_bootstrap: int,
    rng: np.random.Generator,
) -> FloatArray:
    """The largest statistic among the clean curves of each smoothed resample.

    Each resample is trimmed and standardised anew, as matrix products over all of them. Outlying
    curves are not resampled and never give the maximum, but those that escape the trimming swell
    the deviation as they do the reference's. Points whose deviation was `replaced` keep it.
    """
    n, p = Z.shape
    basis, squared = _noise_basis(Z[~outlying]), Z * Z
    noise_variance = (basis**2).sum(axis=0)
    contenders = min(_CONTENDERS, n - int(outlying.sum()))
    at_once = max(1, min(n_bootstrap, _VALUES_AT_ONCE // max(n, contenders * p)))
    maxima = []
    for start in range(0, n_bootstrap, at_once):
        times = _resample(outlying, min(at_once, n_bootstrap - start), rng)
        shares = np.diff(times.cumsum(axis=1).clip(max=n_kept), prepend=0) / n_kept
        mean = shares @ Z
        variance = (shares @ squared - mean**2) * n_kept / (n_kept - 1) + noise_variance
        precision = weights / np.where(replaced | (variance < 1e-12), 1, variance)

        # Squared statistics, less a constant for each resample.
        sizes = precision @ squared.T - 2 * (precision * mean) @ Z.T
        absent = (times == 0) | outlying
        sizes[absent] = -np.inf
        top = np.argpartition(sizes, -contenders)[:, -contenders:]
        noise = rng.standard_normal((top.size, len(basis))) @ basis
        smoothed = Z[top] - mean[:, None] + noise.reshape(*top.shape, p)
        squares = np.einsum("bkp,bkp,bp->bk", smoothed, smoothed, precision)
        squares[np.take_along_axis(absent, top, axis=1)] = 0
        maxima.append(np.sqrt(squares.max(axis=1)))
    return np.concatenate(maxima)
