"""Find the cut in a table of scores."""

import numpy as np

from fdkit.findings import Thresholding
from fdkit.io.layouts.scores import Scores
from fdkit.workflow.spec import EstimatorSpec


def threshold(scores: Scores, spec: EstimatorSpec) -> Thresholding:
    judged = np.asarray(~np.isnan(scores.values).any(axis=1))
    if not judged.any():
        raise ValueError(f"{scores.source}: no row has all its scores.")
    single = scores.values.shape[1] == 1
    known = scores.values[judged, 0] if single else scores.values[judged]
    rule = spec.make()
    rule.fit(known)
    flagged, score = np.zeros_like(judged), np.full(len(judged), np.nan)
    flagged[judged] = np.equal(rule.labels_ if hasattr(rule, "labels_") else rule.predict(known), 1)
    score[judged] = known if single else getattr(rule, "dscores_", np.nan)
    cut = getattr(rule, "threshold_" if single else "thresh_", None)
    return Thresholding(
        names=scores.names,
        score=score,
        judged=judged,
        flagged=flagged,
        cut=np.nan if cut is None else float(cut),
        estimator=rule,
        source=scores.source,
        method=spec.name,
        notes=scores.notes,
    )
