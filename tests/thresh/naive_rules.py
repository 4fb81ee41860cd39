"""Slow, obvious versions of the rules. Each takes scaled scores and returns the cut or None."""

from fractions import Fraction

import numpy as np
from scipy import stats
from sklearn.covariance import MinCovDet


def moll(x):
    n, gap = len(x), 1 / (len(x) - 1)
    before = np.arange(0, -(1 + gap), -gap)[:0:-1]
    after = np.arange(1, 1 + (1 + gap), gap)[1:]
    knots = np.concatenate([before, np.linspace(0, 1, n), after])
    fine, step = np.linspace(knots[0], knots[-1], 5 * len(knots), retstep=True)
    curve = np.interp(fine, np.linspace(0, 1, n), np.sort(x))
    offsets = fine - (fine[0] + fine[-1]) / 2
    bump = np.array([np.exp(1 / (p * p - 1)) if abs(p) < 1 else 0 for p in offsets])
    smooth = np.convolve(curve * step, bump / 0.4439938161680793, "same")
    return 1 - smooth[5 * len(before) : -5 * len(after)].max()


def zscore(x, factor=3):
    return min(x[stats.zscore(x) >= factor - 1e-12], default=None)


def iqr(x):
    low, high = np.percentile(x, [25, 75], method="midpoint")
    return high + 1.5 * (high - low)


def mad(x, factor=3):
    distances = np.abs(x - np.median(x))
    return np.median(x) + factor * (1.4826 * np.median(distances) or 1.2533 * distances.mean())


def quantile(x, contamination=0.1):
    return np.quantile(x, 1 - contamination)


def _counts(x, n_bins):
    bins = np.minimum(np.floor(x * n_bins + 1e-11), n_bins - 1)
    return [int((bins == k).sum()) for k in range(n_bins)]


def chau(x, method="effective"):
    size = n = len(x)
    if method == "effective":
        width = 2 * stats.iqr(x) / np.cbrt(n)
        n_bins = max(np.log2(n) + 1, min(1 / width if width else np.inf, 2 * np.sqrt(n)))
        size = np.exp(stats.entropy(_counts(x, int(np.ceil(n_bins)))))
    return stats.norm(x.mean(), x.std()).isf(1 / (2 * size))


def _tau(m, tail):
    q = stats.t.isf(tail, m - 2)
    return q * (m - 1) / np.sqrt(m * (m - 2 + q * q))


def mtt(x, alpha=0.01):
    left, cut = np.sort(x), None
    while len(left) >= 3 and np.ptp(left):
        if (left[-1] - left.mean()) / left.std() <= _tau(len(left), alpha):
            break
        left, cut = left[:-1], left[-1]
    return cut


def gesd(x, max_outliers=None, alpha=0.05):
    left, highs, cut = np.sort(x), [], None
    for _ in range(max_outliers or len(x) // 2):
        if len(left) < 3 or not np.ptp(left):
            break
        m, above, below = len(left), left[-1] - left.mean(), left.mean() - left[0]
        significant = max(above, below) / left.std(ddof=1) > _tau(m, alpha / (2 * m))
        if above >= below * (1 - 1e-12):
            highs.append(left[-1])
            left = left[:-1]
        else:
            left = left[1:]
        if significant:
            cut = min(highs, default=None)
    return cut


def hist(x, method="triangle"):
    n_bins = int(len(x) ** 0.7)
    if n_bins < 2:
        return None
    c = _counts(x, n_bins)

    def mean(bins):
        return Fraction(sum(k * c[k] for k in bins), sum(c[k] for k in bins))

    def merit(k):
        below, above = range(k + 1), range(k + 1, n_bins)
        product = sum(c[: k + 1]) * sum(c[k + 1 :])
        if method == "otsu":
            return product * (mean(below) - mean(above)) ** 2
        return Fraction(product**2, sum(c[j] ** 2 for j in below) * sum(c[j] ** 2 for j in above))

    if method == "triangle":
        peak = c.index(max(c))
        far_end_first = range(n_bins - 1, peak, -1) if 2 * peak < n_bins - 1 else range(peak)
        length = len(far_end_first)
        depths = [c[peak] * step - length * c[k] for step, k in enumerate(far_end_first)]
        return (far_end_first[np.argmax(depths)] + 0.5) / n_bins
    return (max(range(n_bins - 1), key=merit) + 0.5) / n_bins


def dsn(x, random_state=1234):
    def cdf(sample):
        grid = np.linspace(0, 1, 3 * len(x))
        return stats.norm.cdf(grid[:, None], sample, len(sample) ** -0.2).mean(axis=1)

    draws = np.random.RandomState(random_state).standard_normal(min(len(x), 1500))
    normal = cdf((draws - draws.min()) / np.ptp(draws))
    distances = (cdf(x) - MinCovDet(random_state=0).fit(normal[:, None]).location_) ** 2
    return 1 - distances.mean() / distances.max()


def qmcd(x):
    return np.quantile(x, 1 - stats.qmc.discrepancy(x[:, None], method="WD"), method="midpoint")


def tail(x):
    levels = np.linspace(0.05, 0.6, 15)
    q, z, ceiling = np.quantile(x, levels), stats.norm.ppf(levels), x.mean() + 3 * x.std()
    if not np.ptp(q):
        return ceiling
    fits = []
    for g in np.linspace(0, 0.6, 13):
        shape, at_cut = (np.expm1(g * v) / g if g else v for v in (z, 3))
        line = np.polyfit(shape, q, 1)
        fits.append((((np.polyval(line, shape) - q) ** 2).sum(), np.polyval(line, at_cut)))
    return min(min(fits)[1], ceiling)
