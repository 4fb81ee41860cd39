"""What was found, in words and pictures, as one HTML file that opens offline."""

from fdkit.findings import AnyFindings, Clustering, Detection, Fleet
from fdkit.report.clustering import clustering_report
from fdkit.report.detection import detection_report, threshold_report
from fdkit.report.fleet import fleet_report
from fdkit.report.images import report_style

__all__ = ["html_page"]


def html_page(findings: AnyFindings) -> str:
    """Write the report of a result; its ``to_html`` saves this.

    Parameters
    ----------
    findings : Detection, Clustering, Fleet or Thresholding
        The ``findings`` of a result.

    Returns
    -------
    str
        One page without scripts or links to other files. Save it as UTF-8.

    Examples
    --------
    >>> import fdkit
    >>> html_page(fdkit.threshold([*range(50), 999]).findings)[:15]
    '<!DOCTYPE html>'
    """
    with report_style():
        if isinstance(findings, Detection):
            return detection_report(findings)
        if isinstance(findings, Clustering):
            return clustering_report(findings)
        return fleet_report(findings) if isinstance(findings, Fleet) else threshold_report(findings)
