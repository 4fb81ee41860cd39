from fd_core.arrays import FloatArray, IntArray

def column_extremes(X: FloatArray, rows: IntArray, out: FloatArray) -> None: ...
def column_moments(
    X: FloatArray, weights: FloatArray, mass: float, origin: FloatArray, zeros: FloatArray
) -> None: ...
def along_axes(
    X: FloatArray,
    mean: FloatArray,
    axes: FloatArray,
    scratch: FloatArray,
    scores: FloatArray,
    products: FloatArray | None = None,
) -> None: ...
def subspace_distances(
    X: FloatArray,
    mean: FloatArray,
    scale: FloatArray,
    axes: FloatArray,
    variances: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
) -> None: ...
def largest_residual(
    X: FloatArray, centre: FloatArray, scale: FloatArray, scratch: FloatArray, out: FloatArray
) -> None: ...
def residual_moments(
    X: FloatArray,
    centre: FloatArray,
    scale: FloatArray,
    weights: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
) -> None: ...
def absolute_moments(
    X: FloatArray,
    mean: FloatArray,
    variance: FloatArray,
    weights: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
) -> None: ...
def standardise(
    X: FloatArray, weights: FloatArray, target: float, scratch: FloatArray, out: FloatArray
) -> None: ...
def regressor_sums(
    X: FloatArray, weights: FloatArray, scratch: FloatArray, sums: FloatArray
) -> int: ...
def row_covariances(
    X: FloatArray, others: FloatArray, weights: FloatArray, scratch: FloatArray, out: FloatArray
) -> None: ...
