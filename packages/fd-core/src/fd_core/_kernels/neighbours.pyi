import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray

def cell_means(
    X: FloatArray, weights: FloatArray, edges: IntArray, origin: float, out: FloatArray
) -> None: ...
def against_columns(X: FloatArray, table: FloatArray, gaps: bool, out: FloatArray) -> None: ...
def code_distances(X: NDArray[np.int16], anchors: NDArray[np.int16], out: FloatArray) -> None: ...
def nearest(squares: FloatArray, skip: IntArray, index: IntArray, distance: FloatArray) -> None: ...
def filter_bank(scratch: FloatArray, scales: int, out: NDArray[np.float32]) -> None: ...
def shares_above(
    X: NDArray[np.float32],
    edges: IntArray,
    levels: NDArray[np.float32],
    count: int,
    whole: float,
    out: NDArray[np.int16],
) -> None: ...
def mean_of_rows(table: NDArray[np.float32], rows: IntArray, out: NDArray[np.float32]) -> None: ...
def bends(X: FloatArray, before: FloatArray, unit: float, out: NDArray[np.float32]) -> None: ...
def contrasts(
    X: FloatArray,
    typical: NDArray[np.float32],
    weights: FloatArray,
    lag: int,
    out: FloatArray,
) -> None: ...
def scan_bends(
    bend: NDArray[np.float32],
    usual: NDArray[np.float32],
    floor: float,
    cap: float,
    rough_drift: float,
    smooth_drift: float,
    out: FloatArray,
) -> None: ...
def scan_repeats(
    X: FloatArray, surprise: FloatArray, tolerance: float, penalty: float, out: FloatArray
) -> None: ...
