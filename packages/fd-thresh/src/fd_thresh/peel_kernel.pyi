import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray

def peel(
    ordered: FloatArray,
    both_ends: bool,
    sums: FloatArray,
    deviates: FloatArray,
    from_top: NDArray[np.uint8],
) -> int: ...
