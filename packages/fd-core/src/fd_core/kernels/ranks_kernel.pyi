import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import Counts, FloatArray, IntArray

BAND: int
EPIGRAPH: int
FRAIMAN_MUNIZ: int
TOTAL_VARIATION: int
EQUAL: int
RANK: int
SQUARED_RANK: int

def load_tile(X: FloatArray, points: IntArray, tile: FloatArray) -> None: ...
def pack_keys(tile: FloatArray, keys: FloatArray) -> None: ...
def unpack_keys(
    tile: FloatArray, first: int, keys: FloatArray, order: Counts, below: Counts, upto: Counts
) -> int: ...
def search_tile(columns: FloatArray, tile: FloatArray, below: Counts, upto: Counts) -> None: ...
def add_term(
    term: int,
    below: Counts,
    upto: Counts,
    n: float,
    weights: FloatArray,
    rounder: float,
    sums: FloatArray,
) -> None: ...
def pack_levels(
    below: Counts,
    upto: Counts,
    n: int,
    first: int,
    weights: NDArray[np.int64],
    keys: NDArray[np.uint64],
) -> None: ...
def merge_levels(keys: NDArray[np.uint64]) -> None: ...
