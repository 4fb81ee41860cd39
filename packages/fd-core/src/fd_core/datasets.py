"""Simulated curves with known answers."""

from functools import partial

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.parameters import check_count, check_number, generator

__all__ = ["make_clusters", "make_outliers"]


def _gaussian_process(
    rng: np.random.Generator,
    t: FloatArray,
    n: int,
    variance: float = 1.0,
    decay: float = 1.0,
    power: float = 1.0,
) -> FloatArray:
    """Draws with the covariance variance·exp(−decay·|s − t|^power), on an even grid."""
    if power == 1:  # a Markov process: each point follows from the one before
        kept = np.exp(-decay * (t[1] - t[0]))
        draws = rng.standard_normal((len(t), n))
        for point in range(1, len(t)):
            draws[point] = kept * draws[point - 1] + np.sqrt(1 - kept**2) * draws[point]
        return np.asarray(np.sqrt(variance) * draws.T, order="C")
    # The covariance is the corner of a circulant matrix, which the FFT diagonalises.
    covariance = variance * np.exp(-decay * t**power)
    spectrum = np.fft.rfft(np.concatenate([covariance, covariance[-2:0:-1]])).real
    white = np.fft.rfft(rng.standard_normal((n, 2 * len(t) - 2)))
    return np.fft.irfft(white * np.sqrt(spectrum.clip(0)))[:, : len(t)].copy()


def _draw(model: int, rng: np.random.Generator, t: FloatArray, n: int, odd: bool) -> FloatArray:
    process = partial(_gaussian_process, rng, t, n)
    uniform = partial(rng.uniform, size=(n, 1))
    if model == 4:
        rising = 1 - t if odd else t
        return np.asarray(30 * rising * (1 - rising) ** 1.5 + process(0.3, 1 / 0.3))
    if model == 8:
        return np.asarray(2 * np.sin(15 * np.pi * t + 2 * odd) + process())
    if model == 9:
        low, width = np.array(3.0), np.array(5.0)
        if odd:
            large = uniform(0, 1) < 0.5
            low, width = np.where(large, 9, 1.5), np.where(large, 1.5, 1)
        a, b = low + width * uniform(0, 1), low + width * uniform(0, 1)
        return np.asarray(a * np.sin(2 * np.pi * t) + b * np.cos(2 * np.pi * t) + process())
    if not odd:
        return 4 * t + process()
    if model == 5:
        return 4 * t + process(5, 2, 0.5)
    sign = rng.choice([-1.0, 1.0], (n, 1))
    at = uniform(0.1, 0.9) if model <= 3 else uniform(0.25, 0.75)
    faults = {
        1: 8 * sign,
        2: 8 * sign * ((t >= at) & (t <= at + 0.05)),
        3: 6 * sign * (t >= at),
        6: sign * (1.8 - np.exp(-50 * (t - at) ** 2) / np.sqrt(0.02 * np.pi)),
        7: 2 * np.sin(4 * np.pi * (t + at)),
    }
    return np.asarray(4 * t + process() + faults[model])


def make_outliers(
    n_obs: int = 100,
    n_points: int = 50,
    *,
    model: int = 1,
    contamination: float = 0.05,
    random_state: Seed = None,
) -> tuple[FloatArray, IntArray]:
    """Curves from one of the nine standard outlier models, on an even grid over [0, 1].

    Parameters
    ----------
    n_obs, n_points : int
        How many curves, and points a curve.
    model : int
        The outliers are 1: shifted, 2: spiked, 3: shifted from some point on, 4: mirrored in time,
        5: rougher, 6: bumped, 7: wavy, 8: out of phase, 9: of another amplitude.
    contamination : float
        The share of outliers, rounded to whole curves.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : ndarray of shape (n_obs, n_points)
        The curves.
    y : ndarray of shape (n_obs,)
        1 for an outlier, else 0.

    References
    ----------
    Ojo, Lillo and Fernández Anta (2021). Outlier detection for functional data with R package
    fdaoutlier. arXiv:2105.05213.

    Examples
    --------
    >>> X, y = make_outliers(model=2, random_state=0)
    >>> X.shape, int(y.sum())
    ((100, 50), 5)
    """
    if model not in range(1, 10):
        raise ValueError(f"model must be a whole number from 1 to 9; got {model!r}.")
    n_odd = round(check_count("n_obs", n_obs) * check_number("contamination", contamination, 0, 1))
    t = np.linspace(0, 1, check_count("n_points", n_points, 2))
    rng = generator(random_state)
    X = _draw(model, rng, t, n_obs, odd=False)
    odd = rng.choice(n_obs, n_odd, replace=False)
    X[odd] = _draw(model, rng, t, n_odd, odd=True)
    y = np.zeros(n_obs, np.intp)
    y[odd] = 1
    return X, y


def make_clusters(
    n_obs: int = 150,
    n_points: int = 50,
    *,
    n_clusters: int = 3,
    separation: float = 4.0,
    random_state: Seed = None,
) -> tuple[FloatArray, IntArray]:
    """Groups of curves round waves of different frequencies, on an even grid over [0, 1].

    Each curve is its group's wave plus a Gaussian process of variance 1 and covariance
    exp(−5·|s − t|). The groups are as equal in size as can be, and shuffled.

    Parameters
    ----------
    n_obs, n_points : int
        How many curves, and points a curve.
    n_clusters : int
        Less than `n_points`. With 1 the curves have no groups.
    separation : float
        The root-mean-square difference between any two waves. Groups overlap below about 2.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : ndarray of shape (n_obs, n_points)
        The curves.
    y : ndarray of shape (n_obs,)
        The group of each curve.

    Examples
    --------
    >>> X, y = make_clusters(random_state=0)
    >>> X.shape, np.bincount(y)
    ((150, 50), array([50, 50, 50]))
    """
    check_count("n_obs", n_obs, check_count("n_clusters", n_clusters))
    t = np.linspace(0, 1, check_count("n_points", n_points, n_clusters + 1))
    # Cosines at the middles of equal cells are orthogonal, each with a mean square of one half.
    phases = np.outer(np.arange(1, n_clusters + 1), np.arange(n_points) + 0.5) * np.pi / n_points
    waves = check_number("separation", separation, 0) * np.cos(phases)
    rng = generator(random_state)
    y = rng.permutation(n_obs) % n_clusters
    X = _gaussian_process(rng, t, n_obs, decay=5)
    X += waves[y]
    return X, y
