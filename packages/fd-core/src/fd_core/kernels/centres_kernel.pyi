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
    pull: FloatArray,
    mass: FloatArray,
) -> float: ...
def memberships(squares: FloatArray, fuzziness: float) -> None: ...
def share_out(
    X: FloatArray,
    weights: FloatArray,
    centres: FloatArray,
    metric: FloatArray,
    fuzziness: float,
    pull: FloatArray,
    mass: FloatArray,
) -> float: ...
