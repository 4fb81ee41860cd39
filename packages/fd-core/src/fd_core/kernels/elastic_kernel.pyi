from fd_core.arrays import FloatArray, IntArray

def best_warps(
    velocities: FloatArray,
    weights: FloatArray,
    steps: IntArray,
    penalties: FloatArray,
    warps: FloatArray,
    gains: FloatArray,
) -> None: ...
def interpolate_rows(X: FloatArray, positions: FloatArray, out: FloatArray) -> None: ...
