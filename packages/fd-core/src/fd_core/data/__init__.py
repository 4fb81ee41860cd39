"""Input checks, the grid, and arrays in memory, in a mapped file or on Dask."""
