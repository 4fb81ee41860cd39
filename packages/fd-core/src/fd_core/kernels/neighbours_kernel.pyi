import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray

def cell_means(
    X: FloatArray, weights: FloatArray, edges: IntArray, origin: float, out: FloatArray
) -> None: ...
def against_columns(X: FloatArray, strips: FloatArray, gaps: bool, out: FloatArray) -> None: ...
def code_distances(
    X: NDArray[np.int16], anchors: NDArray[np.int16], lengths: FloatArray, out: FloatArray
) -> None: ...
def mean_between(
    squares: FloatArray, low: FloatArray, high: FloatArray, values: FloatArray, out: FloatArray
) -> None: ...
def nearest(squares: FloatArray, skip: IntArray, index: IntArray, distance: FloatArray) -> None: ...
def mean_of_rows(table: NDArray[np.float32], rows: IntArray, out: NDArray[np.float32]) -> None: ...
def contrasts(
    X: FloatArray,
    typical: NDArray[np.float32],
    weights: FloatArray,
    lag: int,
    out: FloatArray,
) -> None: ...
