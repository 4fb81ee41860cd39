"""What clusterers promise."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fd_core.testing import curve_checks, samples
from fd_core.testing.table import CheckFailed, Checks, MethodUnderTest, require

CHECKS = Checks([*curve_checks.CHECKS, *curve_checks.LABEL_CHECKS])


@CHECKS.for_any
def separate_groups(method: MethodUnderTest) -> None:
    """Try several starts, or spread the first centres out."""
    labels = method.new(n_clusters=3).fit_predict(samples.three_groups())
    found = curve_checks.same_labels(method, labels, np.arange(len(labels)) % 3)
    require(found, "three groups that lie far apart are not the three clusters")


@CHECKS.for_our_base
def few_distinct_curves(method: MethodUnderTest) -> None:
    """Count the distinct curves, and raise a ValueError or a ConvergenceWarning that says so."""
    for n_distinct in (1, 2):
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            try:
                method.new(n_clusters=3).fit(samples.copies_of(n_distinct))
            except (ValueError, ConvergenceWarning) as error:
                require("distinct" in str(error), f"{str(error)!r} does not name the cause")
            else:
                raise CheckFailed(f"3 clusters of {n_distinct} distinct curves pass without a word")
