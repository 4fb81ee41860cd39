"""From a detector's `contamination` and its training scores to the cut."""

import copy
import warnings
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_number
from fd_core.registry import resolve
from fd_core.stats.spread import sorted_quantile


def cut_rule(contamination: object) -> float | Any | None:
    """A share, a thresholder of our own to fit, or None for the method's own fence."""
    if isinstance(contamination, str):
        return None if contamination.lower() == "auto" else resolve(contamination, "thresholder")()
    if isinstance(contamination, type):
        raise ValueError(f"contamination must be an instance: write {contamination.__name__}().")
    if hasattr(contamination, "fit") or hasattr(contamination, "eval"):
        # Not `clone`: PyThresh's constructors reseed NumPy.
        return copy.deepcopy(contamination)
    try:
        return check_number("contamination", contamination, 0, 0.5, ends="(]")
    except ValueError:
        raise ValueError(
            "contamination must be a share in (0, 0.5], 'auto', a thresholder or its name; "
            f"got {contamination!r}."
        ) from None


def offset_for(rule: float | Any | None, scores: FloatArray, own_fence: float) -> float:
    """The score below which a curve is flagged."""
    if rule is None:
        return own_fence
    if isinstance(rule, float):
        return sorted_quantile(np.sort(scores), rule)
    oddness = -scores
    if oddness.min() == oddness.max():
        return min(own_fence, float(scores[0]))
    n_flagged = int(np.count_nonzero(_labels(rule, oddness)))
    if n_flagged > len(scores) / 2:
        warnings.warn(
            f"{type(rule).__name__} flags {n_flagged} of {len(scores)} curves, so it does not suit "
            "these scores; the method's own fence is used instead.",
            UserWarning,
            stacklevel=4,
        )
        return own_fence
    # New curves meet the rule's own threshold, moved if need be to agree with its labels.
    ordered = np.append(np.sort(oddness), np.inf)
    kept, flagged = ordered[len(scores) - n_flagged - 1 :][:2]
    threshold = _threshold(rule, ordered[0], ordered[-2])
    if threshold is None:
        threshold = (kept + flagged) / 2 if n_flagged else max(kept, -own_fence)
    return -float(max(kept, np.nextafter(min(threshold, flagged), -np.inf)))


def _labels(rule: Any, oddness: FloatArray) -> Any:
    if hasattr(rule, "fit_quietly"):  # its warning about a majority would contradict ours
        return rule.fit_quietly(oddness).labels_
    return rule.eval(oddness) if hasattr(rule, "eval") else rule.fit(oddness).predict(oddness)


def _threshold(rule: Any, lowest: float, highest: float) -> float | None:
    """The rule's cut in the scores' units; `thresh_` is on the min-max scale, or absent."""
    scaled = getattr(rule, "thresh_", None)
    if scaled is None or np.ndim(scaled) or not np.isfinite(scaled):
        return None
    return float(lowest + scaled * (highest - lowest))
