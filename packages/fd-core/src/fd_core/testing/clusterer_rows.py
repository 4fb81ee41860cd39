"""What clusterers promise."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fd_core.testing import curve_rows, samples
from fd_core.testing.table import Breach, Subject, Table, require

ROWS = Table([*curve_rows.ROWS, *curve_rows.LABEL_ROWS])


@ROWS.for_any
def separate_groups(subject: Subject) -> None:
    """Try several starts, or spread the first centres out."""
    labels = subject.new(n_clusters=3).fit_predict(samples.three_groups())
    found = curve_rows.same_labels(subject, labels, np.arange(len(labels)) % 3)
    require(found, "three groups that lie far apart are not the three clusters")


@ROWS.for_our_base
def few_distinct_curves(subject: Subject) -> None:
    """Count the distinct curves, and raise a ValueError or a ConvergenceWarning that says so."""
    for n_distinct in (1, 2):
        with warnings.catch_warnings(action="error", category=ConvergenceWarning):
            try:
                subject.new(n_clusters=3).fit(samples.copies_of(n_distinct))
            except (ValueError, ConvergenceWarning) as error:
                require("distinct" in str(error), f"{str(error)!r} does not name the cause")
            else:
                raise Breach(f"3 clusters of {n_distinct} distinct curves pass without a word")
