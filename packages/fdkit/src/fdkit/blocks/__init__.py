"""The commands on data beyond memory. Only this package imports Dask."""

try:
    import dask  # noqa: F401
except ImportError:
    raise ImportError(
        "Working in blocks needs Dask: install fdkit with its extra [dask]."
    ) from None
