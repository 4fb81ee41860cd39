import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray

def filter_bank(scratch: FloatArray, scales: int, out: NDArray[np.float32]) -> None: ...
def shares_above(
    X: NDArray[np.float32],
    edges: IntArray,
    levels: NDArray[np.float32],
    count: int,
    whole: float,
    out: NDArray[np.int16],
) -> None: ...
