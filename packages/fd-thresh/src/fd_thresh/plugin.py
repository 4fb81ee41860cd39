"""This package's entries in the registry."""

from fd_core import Method, hookimpl

_RULES = {
    "chau": "Chauvenet's criterion; a good first choice.",
    "dsn": "Distance of the smoothed distribution from a normal one.",
    "gesd": "Rosner's test for several outliers.",
    "hist": "Splits the histogram: triangle, Otsu or Yen.",
    "iqr": "Tukey's upper fence.",
    "mad": "Hampel's rule: robust deviations above the median.",
    "moll": "Mollified sorted scores; only for a long right tail.",
    "mtt": "Thompson's tau test, from the top down.",
    "qmcd": "A share set by the scores' discrepancy, at most a sixth.",
    "quantile": "A fixed share.",
    "tail": "Extrapolates the lower scores; few false alarms.",
    "zscore": "Standard deviations above the mean.",
}


@hookimpl
def fdkit_methods() -> list[Method]:
    return [
        Method(name, "thresholder", f"fd_thresh:{name.upper()}", summary)
        for name, summary in _RULES.items()
    ]
