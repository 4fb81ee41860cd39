"""What `ContextDetector` says of a log."""

from dataclasses import dataclass

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.base.explanation import Explanations


@dataclass(frozen=True)
class Episode:
    """A change that lasts, or neighbouring odd periods of one kind.

    Attributes
    ----------
    first, last : int
        The rows of its first and last period.
    first_point, last_point : int
        The columns that bound the changed part of each period.
    channel : int
        The channel that changed; 0 without channels.
    kind : str
        As for a single period: level, amplitude, timing, dropout, stuck and so on.
    change : float
        `excess` as a share of what was expected; NaN if that is 0.
    excess : float
        The sum of observed less expected values over those rows and columns.
    ongoing : bool
        Whether it lasts to the end of the log.

    Examples
    --------
    >>> Episode(10, 23, 0, 4, 0, "level", 0.3, 410.0, ongoing=False).change
    0.3
    """

    first: int
    last: int
    first_point: int
    last_point: int
    channel: int
    kind: str
    change: float
    excess: float
    ongoing: bool


@dataclass(frozen=True, eq=False)
class ContextResult:
    """The verdict on each period of a log. Every array has a row for each row of `X`.

    Attributes
    ----------
    judged : ndarray of bool
        False for a period without readings, or without enough history.
    flagged : ndarray of bool
        True for an outlier.
    score : ndarray
        Higher for odder periods, and above 1 for flagged ones. NaN if not judged.
    p_value : ndarray
        A bound on the share of ordinary periods that look as odd.
    expected, lower, upper : ndarray, shaped as `X`
        The expected curve, and a band that holds about 95% of the readings.
    baseline : ndarray, shaped as `X`
        As `expected`, but in a lasting change what would have been expected without it.
    explanations : Explanations
        The reason of each flagged period. In the others `kind` is empty and `column` is -1.
    ran_like : ndarray of int
        The weekday (0 is Monday) that a flagged day resembles rather than its own; else -1.
    episode : ndarray of int
        The index into `episodes`, or -1.
    episodes : list of Episode
        In order of time.
    day_types : ndarray of shape (7,)
        A number for each weekday from Monday, the same for those that are alike.

    Examples
    --------
    >>> from fd_outlier import ContextDetector
    >>> X = np.random.default_rng(0).normal(10, 1, (28, 24))
    >>> ContextDetector().fit(X).result_.expected.shape
    (28, 24)
    """

    judged: BoolArray
    flagged: BoolArray
    score: FloatArray
    p_value: FloatArray
    expected: FloatArray
    lower: FloatArray
    upper: FloatArray
    baseline: FloatArray
    explanations: Explanations
    ran_like: IntArray
    episode: IntArray
    episodes: list[Episode]
    day_types: IntArray
