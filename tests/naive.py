"""Slow, obvious versions of the depths and the detectors' statistics."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st


@st.composite
def samples(draw, least=3, most=30, least_points=2):
    """A reference, new curves (two of them copies of reference curves) and a grid; often tied."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(least, most)), draw(st.integers(least_points, 20))
    values = rng.normal(size=(n + 4, p)).cumsum(axis=1) * draw(st.sampled_from([0.5, 3]))
    if draw(st.booleans()):
        values = values.round()
    grid = rng.uniform(0.1, 2, p).cumsum() if draw(st.booleans()) else np.arange(float(p))
    return values[:n], np.vstack([values[n:], values[:2]]), grid


def weights(grid):
    if len(grid) == 1:
        return np.ones(1)
    gaps = np.abs(np.diff(grid))
    cells = np.array([gaps[0], *((gaps[:-1] + gaps[1:]) / 2), gaps[-1]])
    return cells / cells.sum()


def midranks(X, Y):
    return np.array([(x > Y).sum(0) + ((x == Y).sum(0) + 1) / 2 for x in X])


def mbd(X, Y, w):
    inside = [(np.minimum(a, b) <= X) & (np.maximum(a, b) >= X) for a, b in combinations(Y, 2)]
    return np.mean(inside, axis=0) @ w


def mei(X, Y, w):
    return np.array([(x <= Y).mean(0) @ w for x in X])


def fm(X, Y, w):
    return np.array([(1 - abs(0.5 - (x >= Y).mean(0))) @ w for x in X])


def tvd(X, Y, w):
    q = np.minimum(midranks(X, Y) / len(Y), 1)
    return q * (1 - q) @ w


def varying(Y):
    return np.ptp(Y, axis=0) > 0


def outliergram_distance(X, Y, w):
    n, w = len(Y), w * varying(Y)
    if not w.any():
        return np.zeros(len(X))
    variances = [np.cov(r, aweights=w, ddof=0) for r in midranks(X, Y)]
    return 2 * np.array(variances) / (n * (n - 1))


def mss(X, Y):
    X, Y = X[:, varying(Y)], Y[:, varying(Y)]
    if Y.shape[1] < 2:
        return np.ones(len(X))
    result = []
    for x in X:
        similarities = []
        for s in range(1, len(x)):
            median = sorted(Y[:, s])[len(Y) // 2]
            pairs = list(zip(Y[:, s - 1], Y[:, s], strict=True))
            if (x[s - 1], x[s]) in pairs:
                pairs.remove((x[s - 1], x[s]))
            shifted = x[s - 1] - (x[s] - median)
            under = 1 + sum(a <= shifted for a, _ in pairs)
            low = 1 + sum(b <= median for _, b in pairs)
            both = 1 + sum(a <= shifted and b <= median for a, b in pairs)
            total = 1 + len(pairs)
            rest = (low - both) ** 2 / (total - under) if total > under else 0
            similarities.append(4 * (both**2 / under + rest) / total - 1)
        lengths = abs(np.diff(x))
        result.append(np.average(similarities, weights=lengths if lengths.any() else None))
    return np.array(result)


def muod(X, Y, w):
    wavy = [y for y in Y if np.ptp(y) > 0]
    rows = []
    for x in X:
        terms = []
        for y in wavy:
            (xx, xy), (_, yy) = np.cov(x, y, aweights=w, ddof=0)
            correlation = xy / np.sqrt(xx * yy) if np.ptp(x) else 0
            terms.append([correlation, y @ w * xy / yy, xy / yy])
        correlation, level, slope = np.mean(terms or [[0, 0, 0]], axis=0)
        rows.append([abs(correlation - 1), abs(x @ w - level), abs(slope - 1)])
    return dict(zip(["shape", "magnitude", "amplitude"], np.transpose(rows), strict=True))


def magnitude_shape(X, Y, w):
    gaps = X - Y.mean(0)
    return {"mo": abs(gaps) @ w, "vo": abs(gaps**2 - Y.var(0)) @ w}


def h_modal(X, Y, w):
    pairs = [np.sqrt((a - b) ** 2 @ w) for a, b in combinations(np.unique(Y, axis=0), 2)]
    bandwidth = np.quantile(pairs, 0.15) if pairs else 1e-9
    return np.array([np.exp(-((x - Y) ** 2 @ w) / (2 * bandwidth**2)).mean() for x in X])


def extremal(X, Y, w):
    def distribution(x):
        """The share of the grid at or under each pointwise depth."""
        levels = len(Y) - abs((x > Y).sum(0) - (x < Y).sum(0))
        return [round(w[levels <= level].sum(), 9) for level in range(len(Y) + 1)]

    reference = [distribution(y) for y in Y]
    return np.array([np.mean([y >= x for y in reference]) for x in map(distribution, X)])


def shifted_distance(Y, w):
    """The outliergram's second step as published: the shifted curve replaces itself in Y."""
    result = []
    for row, (x, index) in enumerate(zip(Y, mei(Y, Y, w), strict=True)):
        others = np.delete(Y, row, axis=0)
        sign, edge = (1, others.min(0)) if index >= 0.5 else (-1, others.max(0))
        shifted = x + sign * max((sign * (edge - x)).max(), 0)
        result.append(outliergram_distance([shifted], np.vstack([others, shifted]), w)[0])
    return np.array(result)


def conditional_scores(x, mean, components, variances, noise):
    """The mean and covariance of a sparse curve's scores given its readings, and their distance."""
    read = ~np.isnan(x)
    cross = variances[:, None] * components[:, read]
    precision = np.linalg.inv(components[:, read].T @ cross + noise * np.eye(read.sum()))
    gaps = (x - mean)[read]
    covariance = np.diag(variances) - cross @ precision @ cross.T
    return cross @ precision @ gaps, covariance, np.sqrt(gaps @ precision @ gaps)


def sparse_curves(n, seed, rising=0):
    """Falling curves with 4 to 9 readings within 40% of the span; the first `rising` rise.

    Returns the readings, the whole curves, and the two components.
    """
    rng, t = np.random.default_rng(seed), np.linspace(0, 1, 101)
    components = np.sqrt(2) * np.array([np.sin(np.pi * t), np.cos(np.pi * t)])
    curves = 10 - 8 * t + np.sin(3 * t) + rng.normal(0, [1, 0.5], (n, 2)) @ components
    X = np.full(curves.shape, np.nan)
    for row in range(n):
        at = rng.integers(61) + rng.choice(41, rng.integers(4, 10), replace=False)
        rise = 16 * (t[at] - t[at].mean()) * (row < rising)
        X[row, at] = curves[row, at] + rng.normal(0, 0.3, len(at)) + rise
    return X, curves, components
