"""What `detect`, `monitor`, `cluster` and `threshold` return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fdkit.findings import AnyFindings
from fdkit.results.rows import Rows, episode_rows, to_frame
from fdkit.results.summary import Summary
from fdkit.results.writing import FilePath, atomically
from fdkit.wording import inert
from fdkit.workflow.fleet import SERIES_COLUMNS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What an analysis found. Printing it, or showing it in a notebook, gives a summary.

    Attributes
    ----------
    notes : tuple of str
        Sentences on what was filled, merged, left out or doubtful.
    counts : dict of str to int
        How many curves have each status, such as "outlier" and "not judged".
    findings : object or None
        The arrays behind the result, with the curves and the fitted estimators. None for data
        that was read in blocks.
    summary : Summary
        ``summary.headline`` is one sentence on what was found, and ``summary.text()`` all of it.

    Examples
    --------
    >>> import fdkit
    >>> result = fdkit.threshold([1.0, 1.2, 0.9, 1.1, 1.0, 9.0], method="mad")
    >>> result.to_frame().status.tolist()[-2:], result.counts["outlier"]
    (['normal', 'outlier'], 1)
    """

    notes: tuple[str, ...]
    counts: dict[str, int]
    findings: AnyFindings | None
    summary: Summary
    _rows: Rows | None

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for each curve, as `output` writes them.

        Returns
        -------
        DataFrame
            The manual's page on the command line lists the columns.
        """
        if self._rows is None:
            raise ValueError(
                "Rows that are written in blocks are not kept: read them from `output`."
            )
        return to_frame(self._rows)

    def to_html(self, path: FilePath | None = None) -> str | None:
        """Make the report: one page, with its pictures, that opens offline.

        Parameters
        ----------
        path : str or path, optional
            The file to write.

        Returns
        -------
        str or None
            The page, if there is no `path`.
        """
        from fdkit.report import html_page

        page = html_page(self._in_memory())
        if path is None:
            return page
        with atomically(Path(path)) as file:
            file.write(page.encode(errors="replace"))
        return None

    def plot(self, *, ax: "Axes | None" = None) -> Any:
        """Draw the result in one picture.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default on a new figure.

        Returns
        -------
        Axes or ndarray of Axes
            One for each panel.
        """
        from fdkit.plot import summary

        return summary(self._in_memory(), ax=ax)

    def _in_memory(self) -> AnyFindings:
        if self.findings is None:
            raise ValueError("Data that is read in blocks gives no report and no picture.")
        return self.findings

    def __repr__(self) -> str:
        notes = "".join(f"\nNote: {inert(note)}" for note in self.notes)
        return self.summary.text() + "\n" * bool(notes) + notes

    def _repr_html_(self) -> str:
        return self.summary.html(self.notes)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DetectionResult(Result):
    """A `Result` of `detect` or `monitor`, which for a log also has episodes and series.

    Examples
    --------
    >>> import fdkit
    >>> result = fdkit.detect(np.random.default_rng(0).normal(size=(30, 12)))
    >>> result.episodes.columns.tolist()
    ['series', 'start', 'end', 'days', 'kind', 'change', 'excess', 'reason']
    """

    _episodes: Rows = field(default_factory=lambda: episode_rows(()))
    _series: list[dict[str, Any]] = field(default_factory=list)

    @property
    def episodes(self) -> "pd.DataFrame":
        """The changes that last, largest first, and then a fleet's events of the kind "shared"."""
        return to_frame(self._episodes)

    @property
    def series(self) -> "pd.DataFrame":
        """A row for each series of a log, those that need attention first."""
        import pandas as pd

        return pd.DataFrame(self._series, columns=SERIES_COLUMNS)
