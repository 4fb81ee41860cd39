import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import Counts, FloatArray, IntArray

COARSE_SHIFT: int

def link_steps(
    columns: FloatArray,
    below: Counts,
    points: IntArray,
    scratch: Counts,
    partners: Counts,
    coarse: Counts,
    fine: NDArray[np.uint8],
) -> None: ...
def add_steps(
    columns: FloatArray,
    points: IntArray,
    partners: Counts,
    coarse: Counts,
    fine: NDArray[np.uint8],
    tile: FloatArray,
    equal: FloatArray | None,
    sums: FloatArray,
) -> None: ...
