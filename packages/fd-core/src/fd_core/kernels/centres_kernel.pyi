from fd_core.arrays import FloatArray, IntArray

def squared_distances(
    X: FloatArray, centres: FloatArray, metric: FloatArray, out: FloatArray
) -> None: ...
def assign(
    X: FloatArray,
    weights: FloatArray,
    centres: FloatArray,
    metric: FloatArray,
    labels: IntArray,
    margins: FloatArray,
    residual_sum: FloatArray,
    mass: FloatArray,
) -> float: ...
def memberships(squares: FloatArray, fuzziness: float) -> None: ...
def assign_fuzzy(
    X: FloatArray,
    weights: FloatArray,
    centres: FloatArray,
    metric: FloatArray,
    fuzziness: float,
    residual_sum: FloatArray,
    mass: FloatArray,
) -> float: ...
