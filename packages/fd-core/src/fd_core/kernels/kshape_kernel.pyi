from fd_core.arrays import FloatArray, IntArray

def correlation_peaks(
    X: FloatArray,
    Y: FloatArray,
    rows: IntArray,
    columns: IntArray,
    roots: FloatArray,
    peaks: FloatArray,
    lags: IntArray,
) -> None: ...
def power_steps(
    X: FloatArray,
    channel: int,
    rows: IntArray,
    lags: IntArray,
    n_steps: int,
    tolerance: float,
    shape: FloatArray,
) -> bool: ...
