from fd_core.arrays import FloatArray, IntArray

def condition(
    starts: IntArray,
    points: IntArray,
    values: FloatArray,
    mean: FloatArray,
    loadings: FloatArray,
    noise: float,
    scores: FloatArray,
    covariances: FloatArray,
    distances: FloatArray,
) -> float: ...
def pool(
    starts: IntArray,
    points: IntArray,
    values: FloatArray,
    scores: FloatArray,
    covariances: FloatArray,
    moments: FloatArray,
    products: FloatArray,
) -> None: ...
