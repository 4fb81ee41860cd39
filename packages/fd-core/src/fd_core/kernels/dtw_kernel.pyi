from fd_core.arrays import FloatArray, IntArray

PAIRS: int

def squared_dtw(
    X: FloatArray, Y: FloatArray, rows: IntArray, columns: IntArray, radius: int, out: FloatArray
) -> None: ...
def add_matches(
    X: FloatArray,
    Y: FloatArray,
    rows: IntArray,
    columns: IntArray,
    radius: int,
    residuals: FloatArray,
    counts: FloatArray,
) -> None: ...
def squared_lb_keogh(X: FloatArray, low: FloatArray, high: FloatArray, out: FloatArray) -> None: ...
