"""The LRT's fence: the largest statistic of a clean sample, by a smoothed bootstrap.

`Z` holds the reference's standardised residuals, deepest curve first. Single precision is ample
for a Monte Carlo estimate, at half the time and memory.
"""

import math

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from fd_core.arrays import BoolArray, Counts, FloatArray, IntArray, Singles
from fd_core.parallel import map_ranges

SMOOTHING = 0.05  # the noise's covariance, as a share of the curves'
_CANDIDATES = 16  # the smoothing noise is small, so only a resample's top curves can be its maximum


def standardised(X: FloatArray, order: IntArray, centre: FloatArray, unit: FloatArray) -> Singles:
    Z = np.empty(X.shape, np.float32)

    def fill(rows: slice) -> None:
        Z[rows] = ((X[order[rows]] - centre) / unit).clip(-1e12, 1e12)

    map_ranges(fill, len(X), 4 * X.shape[1])
    return Z


def _spaced(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))


def already_outlying(
    Z: Singles, weights: Singles, statistic: FloatArray, n_kept: int, alpha: float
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
    # A trimmed curve is standardised out of sample, so it has the variance of Student's t.
    inflation = np.where(np.arange(n) < n_kept, 1, (n_kept - 1) / max(n_kept - 3, 1))
    while not clean.all():
        count = int(clean.sum())
        centre = clean.astype(Z.dtype) @ Z / count
        squares = np.maximum(statistic**2 - Z @ (2 * weights * centre) + weights @ centre**2, 0)
        sample = Z[np.ix_(np.flatnonzero(clean)[_spaced(count, 2048)], points)].astype(np.float64)
        sample = (sample - sample.mean(axis=0)) * np.sqrt(weights[points])
        covariance = sample.T @ sample
        if np.trace(covariance) <= 1e-18 * len(sample):  # identical curves have no covariance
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
        cut = cut * inflation
        if (squares > cut)[~clean].all():
            break
        clean |= squares <= cut
    return ~clean


def _noise_basis(Z: Singles, outlying: BoolArray) -> Singles:
    """Rows whose sum with standard normal weights has the covariance of the smoothing noise."""
    clean = Z[~outlying]
    clean -= clean.mean(axis=0, dtype=np.float64).astype(Z.dtype)
    clean *= math.sqrt(SMOOTHING / len(clean))
    if len(clean) <= 2 * clean.shape[1]:
        return clean
    values, vectors = np.linalg.eigh(clean.T @ clean)
    # The symmetric root is unique, so the draws do not depend on the eigenvectors' signs.
    return np.asarray((vectors * np.sqrt(values.clip(0))) @ vectors.T)


def _resample(outlying: BoolArray, count: int, rng: np.random.Generator) -> Counts:
    """How often each of `count` resamples holds each curve; an outlying one stays once."""
    pool = np.flatnonzero(~outlying)
    draws = pool[rng.integers(len(pool), size=(count, len(pool)), dtype=np.int32)]
    draws += np.arange(count)[:, None] * len(outlying)
    times = np.bincount(draws.ravel(), minlength=count * len(outlying)).astype(np.int32)
    return times.reshape(count, -1) + outlying


def bootstrap_maxima(
    Z: Singles,
    weights: Singles,
    outlying: BoolArray,
    replaced: BoolArray,
    n_kept: int,
    n_bootstrap: int,
    rng: np.random.Generator,
) -> FloatArray:
    """The largest statistic among the clean curves of each smoothed resample.

    Each resample is trimmed and standardised anew, as matrix products over many of them. Outlying
    curves are not resampled and never give the maximum, but those that escape the trimming swell
    the deviation as they do the reference's. Points whose deviation was `replaced` keep it.
    """
    n, p = Z.shape
    basis = _noise_basis(Z, outlying)
    noise_variance, squared = np.einsum("ij,ij->j", basis, basis), Z * Z
    candidates = min(_CANDIDATES, n - int(outlying.sum()))

    def maxima(count: int) -> Singles:
        times = _resample(outlying, count, rng)
        kept = np.diff(times.cumsum(axis=1, dtype=np.int32).clip(max=n_kept), prepend=np.int32(0))
        shares = np.divide(kept, n_kept, dtype=Z.dtype)
        mean = shares @ Z
        variance = (shares @ squared - mean**2) * (n_kept / (n_kept - 1)) + noise_variance
        precision = weights / np.where(replaced | (variance < 1e-5), 1, variance)

        # Squared statistics, less a constant for each resample.
        sizes = precision @ squared.T
        sizes -= (2 * precision * mean) @ Z.T
        present = (times > 0) & ~outlying
        sizes -= ~present * np.float32(1e38)
        top = np.sort(np.argpartition(sizes, -candidates)[:, -candidates:])
        smoothed = rng.standard_normal((top.size, len(basis)), np.float32) @ basis
        smoothed = smoothed.reshape(*top.shape, p)
        smoothed += Z[top]
        smoothed -= mean[:, None]
        squares = (np.square(smoothed, out=smoothed) @ precision[:, :, None])[..., 0]
        return np.asarray(np.sqrt((squares * np.take_along_axis(present, top, 1)).max(axis=1)))

    at_once = max(1, max(1 << 16, Z.size // 6) // max(n, candidates * p))
    counts = np.diff([*range(0, n_bootstrap, at_once), n_bootstrap])
    return np.concatenate([maxima(count) for count in counts], dtype=np.float64)
