"""Names for the array types."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.intp]
Singles: TypeAlias = NDArray[np.float32]
BoolArray: TypeAlias = NDArray[np.bool_]
Counts: TypeAlias = NDArray[np.int32]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
