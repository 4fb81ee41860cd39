"""`fdkit.cluster`."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from fdkit.api.run import reading_options, running
from fdkit.api.sources import block_path
from fdkit.io.formats.load import Source
from fdkit.io.options import ColumnName, ColumnNames, DateStyle, Period, StampEdge
from fdkit.io.read import read_table
from fdkit.results.result import Result
from fdkit.results.rows import clustering_rows
from fdkit.results.summary import cluster_summary
from fdkit.results.writing import FilePath, Format
from fdkit.workflow import clustering
from fdkit.workflow.preparation import Preparation
from fdkit.workflow.spec import EstimatorSpec, split_settings


def cluster(
    source: Source,
    k: int | None = None,
    *,
    method: Any = "kmeans",
    set: Mapping[str, Any] | None = None,
    max_k: int = 8,
    criterion: str | None = None,
    transform: Any = (),
    smooth: bool = False,
    derivative: int = 0,
    output: FilePath | IO[bytes] | None = None,
    format: Format | None = None,
    report: FilePath | None = None,
    scheduler: str | None = None,
    transpose: bool = False,
    id: ColumnName | None = None,
    time: ColumnName | None = None,
    value: ColumnNames = (),
    channel: ColumnName | None = None,
    drop: ColumnNames = (),
    each_column: bool = False,
    period: Period | None = None,
    step: str | None = None,
    timezone: str | None = None,
    stamps: StampEdge | None = None,
    cumulative: bool | None = None,
    rescale_time: bool = False,
    max_missing: float = 0.2,
    max_gap: int | None = None,
    missing: str | float | Iterable[str | float] = (),
    header: bool | None = None,
    names: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: DateStyle | None = None,
) -> Result:
    """Find the groups among the curves.

    Clusters of a log's days get names from the calendar. Each series of a fleet is first divided
    by its own mean, so that shapes are compared and not sizes.

    Parameters
    ----------
    source : path, list of paths, data frame, Series, array or CurveTable
        The curves or the log, as for `read_curves`. Frames may be of pandas, polars or Arrow.
    k : int, optional
        The number of clusters. By default it is chosen, and is 1 if the curves show no groups.
    method : str or estimator, default="kmeans"
        A registered clusterer's name, or a scikit-learn clusterer.
    set : mapping, optional
        Parameters of the method. "smooth.NAME" is one of the smoother, and "STEP.NAME" one of a
        `transform` step.
    max_k : int, default=8
        The most clusters to try.
    criterion : {"silhouette", "calinski_harabasz", "bic", "icl"}, optional
        How to choose `k`; by default as `cluster_optim` does.
    transform : str, transformer or a list of them, optional
        Steps that prepare the curves, in order. They are fitted on all the curves.
    smooth : bool, default=False
        Smooth the curves, after `transform`.
    derivative : int, default=0
        Use this derivative of the smoothed curves.
    output : path or binary file, optional
        Write a row for every curve here.
    format : {"csv", "json", "parquet"}, optional
        The form of `output`; by default that of its suffix, or CSV.
    report : path, optional
        Write the page of `Result.to_html` here.
    scheduler : str, optional
        The address of a Dask scheduler, on which a Parquet or ``.npy`` source is read in blocks.
    transpose, id, time, value, channel, drop, each_column : optional
        Which columns hold what, as for `read_curves`.
    period, step, timezone, stamps, cumulative, rescale_time, dates : optional
        How times are read, as for `read_curves`.
    max_missing, max_gap, missing : optional
        What counts as missing, and how much is filled, as for `read_curves`.
    header, names, skip_rows, sheet, separator, decimal, encoding : optional
        How the file is written, as for `read_curves`.

    Returns
    -------
    Result
        Each curve's cluster, numbered from 1 by falling size.

    Examples
    --------
    >>> curves = np.array([[0, 1, 0], [0, 2, 0], [0, 3, 0], [9, 9, 9]])
    >>> cluster(curves, k=2).to_frame().cluster.tolist()
    [1, 1, 1, 2]
    """
    with running(arguments := dict(locals())) as run:
        options, settings = reading_options(arguments), split_settings(set)
        spec = EstimatorSpec.of(method, "clusterer", settings.pop(""))
        preparation = Preparation.of(transform, smooth, derivative, settings)
        job = clustering.ClusterJob(spec, preparation, k, max_k, criterion)
        how = [spec.name, preparation.description]
        if path := block_path(source, options, scheduler, report, fleets=False):
            from fdkit.blocks.analyses import opened

            with opened(path, options, scheduler, run.progress) as blocks:
                batches, clarity = blocks.cluster(job)
                run.deliver(batches, in_blocks=True)
            summary = cluster_summary(run.digest, "curve", how, clarity)
            return run.result(Result, None, blocks.notes(run.digest), summary)
        with run.progress.stage("Reading"):
            table = clustering.by_shape(read_table(source, options))
        with run.progress.stage("Clustering"):
            found = clustering.cluster(table, job)
        run.deliver([clustering_rows(found)])
        summary = cluster_summary(run.digest, table.period or "curve", how, found.clarity)
        return run.result(Result, found, found.notes, summary)
